"""Runs commands against a deadline. Whatever becomes of one is recorded, and stops no other."""

import contextlib
import json
import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# A job's JSON, with its `seconds`, its `log`, and an `error` unless it ended well.
Result = dict[str, Any]

LOG_CHARACTERS = 20_000
OUT_OF_TIME = "out of time"


@dataclass(frozen=True)
class Job:
    name: str
    command: tuple[str | Path, ...]
    # Another job, whose compiled kernels it uses. A cache takes one writer, so that one must be over.
    kernels_of: str | None = None
    # Fast paths to turn off.
    disable: tuple[str, ...] = ()


def execute(job: Job, variables: dict[str, str], seconds: float) -> Result:
    if seconds <= 0:
        return {"error": OUT_OF_TIME}
    # Files and not pipes, which a child of a killed process could hold open. An empty working
    # folder, so that a run cannot resume an earlier one.
    with (
        tempfile.TemporaryFile() as output,
        tempfile.TemporaryFile() as log,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
    ):
        process = subprocess.Popen(
            job.command, cwd=folder, env=os.environ | variables, stdout=output, stderr=log
        )
        error = wait(process, seconds)
        output.seek(0)
        log.seek(0)
        try:
            result = dict(json.load(output))
        except (ValueError, TypeError):
            result, error = {}, error or "its output is not JSON"
        result["log"] = log.read().decode(errors="replace")[-LOG_CHARACTERS:]
    return result | ({"error": error} if error else {})


def wait(process: subprocess.Popen[bytes], seconds: float) -> str | None:
    """What went wrong, if anything did."""
    try:
        status = process.wait(seconds)
    except subprocess.TimeoutExpired:
        process.kill()
        # A process that is stuck in the driver may never end.
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(2)
        return OUT_OF_TIME
    if status < 0:
        return f"ended by a signal: {signal.strsignal(-status)}"
    return f"exit status {status}" if status else None


class Runner:
    def __init__(
        self,
        caches: Path,
        variables: dict[str, str],
        disable: Sequence[str],
        at_once: int,
        on_result: Callable[[str, Result], None],
    ) -> None:
        self.caches, self.variables, self.disable = caches, variables, disable
        self.at_once, self.on_result = at_once, on_result
        self.lock = threading.Lock()

    def cache(self, job: Job) -> Path:
        return self.caches / (job.kernels_of or job.name)

    def run(self, job: Job, deadline: float) -> Result:
        names = [*self.disable, *job.disable]
        variables = self.variables | {"PLAYLIKE_HOME": str(self.cache(job))}
        if names:
            variables["PLAYLIKE_DISABLE"] = "all" if "all" in names else ",".join(names)
        began = time.monotonic()
        try:
            result = execute(job, variables, deadline - began)
        except OSError as error:
            result = {"error": str(error)}
        result["seconds"] = round(time.monotonic() - began, 1)
        with self.lock:
            self.on_result(job.name, result)
        return result

    def together(self, jobs: Sequence[Job], deadline: float) -> list[Result]:
        """For jobs that mostly compile kernels, each on one core."""
        with ThreadPoolExecutor(self.at_once) as pool:
            return list(pool.map(lambda job: self.run(job, deadline), jobs))

    def in_turn(self, jobs: Sequence[Job], deadline: float) -> None:
        """For timings. Each may take about twice its share, so one that hangs leaves time over."""
        for done, job in enumerate(jobs):
            now = time.monotonic()
            self.run(job, now + (deadline - now) * 2 / (len(jobs) - done + 1))
