"""Runs playlike under the mock, and reads what the mock saw."""

import json
import os
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from .toolkit import Toolkit

MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader"]
LONGEST_LOG = 10_000
# playlike's checks of an operation on its first use stay under this, and so are really computed.
SKIP_BYTES = 2 << 20
# Burn's kernels for elements write in place unless their input is shared, and an array seems shared
# while CubeCL's own thread allocates it. Out of place, a result's rows are padded, which changes the
# copies and casts after it. So that race may bring another of their few variants at any step.
PICKED_BY_TIMING = (
    *("kernel_binop", "kernel_scalar_binop", "kernel_cmp", "kernel_scalar_cmp", "unary_", "mask_"),
    *("cast_element", "copy_kernel", "slice_kernel", "slice_assign_kernel"),
)


class CheckFailed(Exception):
    pass


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise CheckFailed(complaint)


def settings(*assignments: str) -> list[str]:
    return [f"--set={each}" for each in assignments]


class Event(NamedTuple):
    """A line of the driver's trace."""

    kind: str
    name: str
    hash: str
    bytes: int
    flop: int
    # On the clock of `time.monotonic`.
    time: float
    # Seconds so far in g++ and in computing on the host.
    overhead: float
    # Of the run's metrics.jsonl.
    log_size: int


def of_kind(events: Sequence[Event], *kinds: str) -> list[Event]:
    return [event for event in events if event.kind in kinds]


def new_kernels(events: Sequence[Event]) -> list[str]:
    """The kernels that these events load, less those that timing picks."""
    names = (event.name for event in of_kind(events, "load"))
    return [name for name in names if not name.startswith(PICKED_BY_TIMING)]


@dataclass
class Run:
    """A command that has ended. If it has a run folder, that is `folder`."""

    folder: Path
    started: float
    status: int
    stdout: str
    stderr: str

    @property
    def name(self) -> str:
        return self.folder.name

    def require(self, condition: object, complaint: str) -> None:
        log = self.stderr[-LONGEST_LOG:]
        require(condition, f"`{self.name}` {complaint}. Its log:\n{log}")

    def succeeded(self) -> "Run":
        self.require(self.status == 0, f"ended with status {self.status}")
        self.require(not of_kind(self.events, "refusal"), "made a call that a library refuses")
        self.require("panicked" not in self.stderr, "panicked")
        return self

    @cached_property
    def json(self) -> Any:  # noqa: ANN401
        return json.loads(self.stdout)

    @cached_property
    def events(self) -> list[Event]:
        """Of the first rank."""
        trace = self.folder.with_suffix(".trace")
        lines = trace.read_text().splitlines() if trace.exists() else []
        return [Event(**json.loads(line)) for line in lines]

    @cached_property
    def metrics(self) -> dict[int, dict[str, Any]]:
        """The lines of metrics.jsonl, by where they start in it."""
        lines = (self.folder / "metrics.jsonl").read_bytes().splitlines(keepends=True)
        starts = accumulate(map(len, lines), initial=0)
        return dict(zip(starts, map(json.loads, lines), strict=False))

    def logged_at(self, stage: str) -> list[int]:
        """For each line that training logged, how many events there were up to its figures' read."""
        last_reads = {
            event.log_size: count
            for count, event in enumerate(self.events, start=1)
            if event.kind == "read"
        }
        return [
            last_reads[start]
            for start, line in self.metrics.items()
            if (line["stage"], line["split"]) == (stage, "train")
        ]

    def last_steps(self, stage: str) -> list[Event]:
        """The events between the stage's last two lines of the log, less the read for the second."""
        *_, start, end = self.logged_at(stage)
        return self.events[start : end - 1]


@dataclass
class Mock:
    """Commands share a folder, and a cache of kernels that starts empty."""

    toolkit: Toolkit
    playlike: Path
    folder: Path

    def run(
        self,
        name: str,
        *arguments: str,
        device: str = "cuda",
        faults: Sequence[str] = (),
        ranks: int = 1,
        **variables: str,
    ) -> Run:
        inherited = {key: value for key, value in os.environ.items() if key != "PLAYLIKE_DISABLE"}
        own = {
            "MOCK_CUDA_DEVICES": str(ranks),
            "MOCK_CUDA_TRACE": str(self.folder / f"{name}.trace"),
            "MOCK_CUDA_WATCH": str(self.folder / name / "metrics.jsonl"),
            "PLAYLIKE_HOME": str(self.folder / "home"),
        }
        launcher = [*MPIRUN, "-n", str(ranks)] if ranks > 1 else []
        started = time.monotonic()
        ended = subprocess.run(
            [*launcher, self.playlike, *arguments, f"--device={device}", "--json"],
            cwd=self.folder,
            env=inherited | self.toolkit.environment(faults) | own | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        (self.folder / f"{name}.log").write_text(ended.stderr)
        return Run(self.folder / name, started, ended.returncode, ended.stdout, ended.stderr)
