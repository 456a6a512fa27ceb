"""Every job of the check."""

import json
import sys
import tomllib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from gpu_check import verdicts
from gpu_check.games import CONFIG
from gpu_check.jobs import Job
from gpu_check.verdicts import Check

Settings = dict[str, Any]

# The paper's architecture, and the one with squares as tokens that the built-in models have.
ARCHITECTURES = ["paper", "squares"]
PRECISIONS = ["bf16", "f32"]
# Of playlike's rate over eager PyTorch's, at the paper's size in bf16.
TARGET = 1.2
DOCTOR_BATCH = 256
# Kernels hardly depend on the batch, and full ones would not all fit on the GPU at once.
WARM_UP_BATCH = 512

REHEARSAL_MODEL = {
    "embedding": 8,
    "tower": {"channels": 8, "blocks": 1, "output_channels": 8},
    "transformer": {"width": 16, "blocks": 1, "heads": 2, "head_width": 8},
}
REHEARSAL_STAGE = {"steps": 4, "batch_size": 16, "warmup_steps": 0, "validation": {"size": 32}}
REHEARSAL_RUN = dict.fromkeys(["population", "enrich", "matcher"], REHEARSAL_STAGE) | {
    "test": {"positions": 64},
    "sweep": {"budgets": [64]},
}


def flags(settings: Settings, prefix: str = "") -> Iterator[str]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from flags(value, f"{prefix}{key}.")
        else:
            yield f"--set={prefix}{key}={json.dumps(value, ensure_ascii=False)}"


class Plan:
    def __init__(self, bundle: Path, device: str, batch_size: int | None) -> None:
        self.bundle, self.device, self.on_gpu = bundle, device, device != "cpu"
        self.batch_size = batch_size or (4096 if self.on_gpu else 8)
        self.seconds = 3 if self.on_gpu else 0
        self.models = {"paper": self.model("paper"), "squares": self.model("starter")}
        # The CPU has to train these too.
        self.small_models = self.models | {"paper": self.model("small")}

    def model(self, config: str) -> Settings:
        model = tomllib.loads((self.bundle / f"configs/{config}.toml").read_text())["model"]
        return dict(model if self.on_gpu else model | REHEARSAL_MODEL)

    def playlike(self, name: str, *arguments: str, on_cpu: bool = False) -> Job:
        device = "cpu" if on_cpu else self.device
        return Job(name, (self.bundle / "playlike", *arguments, f"--device={device}", "--json"))

    def step(self, architecture: str, precision: str, most: int) -> Iterator[str]:
        batch = dict.fromkeys(["batch_size", "micro_batch_size"], min(most, self.batch_size))
        model = self.models[architecture]
        return flags({"precision": precision, "model": model, "population": batch})

    def real_games(self, architecture: str, precision: str) -> list[str]:
        settings: Settings = {"precision": precision, "model": self.small_models[architecture]}
        settings["data"] = {"dir": str(self.bundle / "games")}
        if architecture == "paper":
            # Only here does a GPU draw the CPU's dropout masks. The squares' run covers Newton's method.
            settings["population"] = {"dropout": {"tower": 0.1, "transformer": 0.1}}
            settings["adapt"] = {"optimiser": "adam"}
        return [str(CONFIG), *flags(settings), *flags({} if self.on_gpu else REHEARSAL_RUN)]

    def correctness(self) -> Iterator[Check]:
        """The simplest come first, since failures are traced in this order."""
        for architecture in ARCHITECTURES:
            for precision in PRECISIONS:
                arguments = ["doctor", *self.step(architecture, precision, DOCTOR_BATCH)]
                job = self.playlike(f"doctor-{architecture}-{precision}", *arguments)
                yield Check(job, verdicts.doctor)

        newton = ["bench", "adapt", "--seconds=0", "--until-loss=0", "--set=adapt.steps=2"]
        on_cpu = self.playlike("newton-cpu", *newton, on_cpu=True)
        yield Check(self.playlike("newton", *newton), verdicts.newton, on_cpu)

        for architecture in ARCHITECTURES:
            for precision in PRECISIONS:
                job, on_cpu = self.trained(["train", "population"], architecture, precision)
                yield Check(job, partial(verdicts.validation_loss, precision), on_cpu)
        for architecture in ARCHITECTURES:
            job, on_cpu = self.trained(["run"], architecture, "bf16")
            yield Check(job, verdicts.sweep, on_cpu)

    def trained(self, command: list[str], architecture: str, precision: str) -> tuple[Job, Job]:
        """A command on the real games, and the same on the CPU in f32."""
        name = f"{command[0]}-{architecture}"
        ours, plain = (self.real_games(architecture, each) for each in (precision, "f32"))
        on_cpu = self.playlike(f"{name}-cpu", *command, *plain, on_cpu=True)
        return self.playlike(f"{name}-{precision}", *command, *ours), on_cpu

    def pytorch(self, name: str, precision: str, *extra: str) -> Job:
        program = (sys.executable, self.bundle / "peer/peer.py", "train", "--channels-last")
        work = (f"--sizes={json.dumps(self.models['paper'])}", f"--batch-size={self.batch_size}")
        how = (f"--device={self.device}", f"--precision={precision}", f"--seconds={self.seconds}")
        return Job(name, (*program, *work, *how, *extra))

    def bench(self, name: str, architecture: str, precision: str, *extra: str) -> tuple[Job, Job]:
        """A timing of playlike's training step, and its warm-up."""
        bench = ["bench", "train_paper"]
        small, full = (
            self.step(architecture, precision, n) for n in (WARM_UP_BATCH, self.batch_size)
        )
        warm_up = self.playlike(
            f"warm-up-{architecture}-{precision}", *bench, "--seconds=0", *small
        )
        job = self.playlike(name, *bench, f"--seconds={self.seconds}", *full, *extra)
        return replace(job, kernels_of=warm_up.name), warm_up

    def timings(self) -> Iterator[Check]:
        eager = {each: self.pytorch(f"pytorch-{each}", each) for each in PRECISIONS}
        # On a bare machine, reading PyTorch's libraries from disk takes longer than timing it.
        warm_up = self.pytorch("warm-up-pytorch", "bf16", "--batch-size=8", "--seconds=0")
        for job in eager.values():
            yield timed(job, warm_up)

        for precision, peer in eager.items():
            # A rehearsal is too small for its speeds to mean anything.
            target = TARGET if self.on_gpu and precision == "bf16" else None
            yield timed(
                *self.bench(f"playlike-paper-{precision}", "paper", precision), peer, target
            )
        for precision in PRECISIONS:
            yield timed(*self.bench(f"playlike-squares-{precision}", "squares", precision))

        with_events, warm_up = self.bench("playlike-paper-bf16", "paper", "bf16")
        job = replace(with_events, name="playlike-synchronize", disable=("library_ordering",))
        yield timed(job, warm_up, with_events)

        for architecture in ARCHITECTURES:
            job, warm_up = self.bench(f"profile-{architecture}", architecture, "bf16", "--profile")
            yield Check(job, partial(verdicts.profile, self.on_gpu), warm_up=warm_up)

    def compiled_pytorch(self) -> Check:
        ours, warm_up = self.bench("playlike-paper-bf16", "paper", "bf16")
        job = self.pytorch("torch-compile", "bf16", "--compile")
        return replace(timed(job, warm_up, ours), is_optional=True)


def timed(job: Job, warm_up: Job, against: Job | None = None, target: float | None = None) -> Check:
    judge = partial(verdicts.speed, against.name if against else None, target)
    return Check(job, judge, against, warm_up)
