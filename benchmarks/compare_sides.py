"""Runs a step of playlike or of a peer, each in a process of its own."""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import tempfile
import tomllib
from functools import cached_property
from pathlib import Path
from typing import Any

from compare_rows import Peer, Row

Result = dict[str, Any]

HERE = Path(__file__).resolve().parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", HERE.parent / "target")).resolve()
# What outlasts a run: the peers' packages and compiled kernels, their trials, and the model to adapt.
KEPT = TARGET / "compare"
CACHES = {
    "TORCHINDUCTOR_CACHE_DIR": str(KEPT / "inductor"),
    # A PyTorch that was installed without bytecode would be compiled again at every import.
    "PYTHONPYCACHEPREFIX": str(KEPT / "bytecode"),
    "PYTHONDONTWRITEBYTECODE": "",
}


class Failed(Exception):
    pass


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def run(command: list[Any], one_core: bool = False) -> Result:
    """The command's JSON, with the peak memory of its largest process."""
    words, cores = [str(part) for part in command], os.sched_getaffinity(0)
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as log:
        os.sched_setaffinity(0, {min(cores)} if one_core else cores)
        process = subprocess.Popen(words, env=os.environ | CACHES, stdout=output, stderr=log)
        os.sched_setaffinity(0, cores)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        log.seek(0)
        if process.returncode != 0:
            ending = log.read()[-2000:].strip()
            raise Failed(f"exit status {process.returncode} from {' '.join(words)}\n{ending}")
        return dict(json.load(output), peak_mib=usage.ru_maxrss / 1024)


def set_up(*command: str | Path) -> None:
    if subprocess.run(command, cwd=HERE.parent, stdout=sys.stderr, check=False).returncode != 0:
        raise Failed(f"this failed: {' '.join(map(str, command))}")


def built_playlike() -> Path:
    set_up("cargo", "build", "--release", "--locked", "--target-dir", TARGET)
    return TARGET / "release/playlike"


def installed_peers() -> Path:
    python = KEPT / "venv/bin/python"
    say("installing the peers, if they are not there yet")
    set_up(sys.executable, "-m", "venv", python.parents[1])
    set_up(python, "-m", "pip", "install", "--quiet", "-r", HERE / "requirements.txt")
    return python


class Sides:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.playlike = options.playlike or built_playlike()
        self.python = options.python or installed_peers()
        self.folder, self.own_model = folder, options.model
        self.language_model = f"--language-model={options.language_model}"
        self.text_bench = [self.playlike, "text", "bench", f"--model={options.language_model}"]
        own_games = [f"--games={options.games}"] if options.games else []
        run([*self.bench("gemm"), "--seconds=0", f"--save-inputs={folder}", *own_games])
        self.games = options.games or folder / "simulated.pgn.zst"
        self.positions = folder / "positions.csv"
        self.already_set_up: set[tuple[str, Peer]] = set()

    def bench(self, step: str) -> list[Any]:
        return [self.playlike, "bench", step, "--json", "--device=cpu", "--filter=maia2"]

    @cached_property
    def model(self) -> Path:
        """The model that both sides adapt."""
        if self.own_model:
            return Path(self.own_model)
        config = HERE / "adapt.toml"
        small = tomllib.loads((HERE.parent / "configs/small.toml").read_text())["model"]
        sizes = [
            f"--set=model.{table}.{key}={value}"
            for table in ("tower", "transformer")
            for key, value in small[table].items()
        ]
        sizes.append(f"--set=model.embedding={small['embedding']}")
        recipe = hashlib.sha256(f"{config.read_text()}{sizes}".encode()).hexdigest()[:12]
        model = KEPT / f"model-{recipe}"
        if not model.exists():
            say("training the model to adapt")
            KEPT.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=KEPT) as out:
                common = [config, *sizes, f"--out={out}/run", "--device=cpu", "--json"]
                run([self.playlike, "train", "population", *common])
                Path(run([self.playlike, "train", "enrich", *common])["model"]).rename(model)
        return model

    def ours(self, row: Row, seconds: float, *work: str) -> Result:
        inputs = [f"--games={self.games}", f"--seconds={seconds}"]
        command = [*self.bench(row.step), *inputs, *work]
        if row.step.startswith("text_"):
            command = [*self.text_bench, row.step, "--json", "--device=cpu", f"--seconds={seconds}"]
        found = run(command, row.one_core)
        return dict(found["steps"][0], peak_mib=found["peak_mib"])

    def theirs(self, row: Row, peer: Peer, seconds: float, *work: str) -> Result:
        program = [self.python, HERE / "peer.py", f"--seconds={seconds}", *work]
        program += [f"--games={self.games}", f"--positions={self.positions}"]
        program += [f"--onnx={self.folder / row.step}", self.language_model]
        if peer.set_up and (row.step, peer) not in self.already_set_up:
            run([*program, peer.set_up])
            self.already_set_up.add((row.step, peer))
        return run([*program, peer.step, *peer.settings], row.one_core)
