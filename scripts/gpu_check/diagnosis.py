"""Traces a failed check to a fast path, by running it again with some of them turned off."""

import contextlib
import shutil
from dataclasses import replace

from gpu_check.jobs import OUT_OF_TIME, Result, Runner
from gpu_check.verdicts import Check

# What PLAYLIKE_DISABLE takes, but for all_reduce, which needs several GPUs.
SWITCHES = (
    "convolution",
    "linear",
    "batch_norm",
    "layer_norm",
    "gelu",
    "dropout",
    "attention",
    "lookup",
    "move_policy",
    "cross_entropy",
    "binary_cross_entropy",
    "gradient_norm",
    "adamw",
    "library_ordering",
    "resident_features",
)


def diagnose(check: Check, runner: Runner, results: dict[str, Result], deadline: float) -> str:
    def passes(label: str, variants: dict[str, tuple[str, ...]]) -> dict[str, bool]:
        """For each variant that finished in time, whether it passes."""
        jobs = [
            replace(check.job, name=f"{check.job.name}.{label}-{name}", disable=disable)
            for name, disable in variants.items()
        ]
        for job in jobs:
            # Without a copy of the compiled kernels, it only takes longer.
            with contextlib.suppress(OSError):
                shutil.copytree(runner.cache(check.job), runner.cache(job), dirs_exist_ok=True)
        return {
            name: check.verdict(result, results).outcome == "ok"
            for name, result in zip(variants, runner.together(jobs, deadline), strict=True)
            if result.get("error") != OUT_OF_TIME
        }

    without = passes("without", {name: (name,) for name in ("all", *SWITCHES)})
    cures = [name for name in SWITCHES if without.get(name)]
    if len(cures) == len(SWITCHES):
        return "it passes whichever fast path is off, so it was short of time, or fails only now and then"
    if cures:
        return f"it passes with `--disable {'` or `--disable '.join(cures)}`"
    if "all" not in without:
        return "time ran out before the fault was found; run it again with `--only`"
    if not without["all"]:
        return "it fails with every fast path off too"

    # No one switch is enough, so there may be several faults, each of which shows on its own.
    others = {name: tuple(each for each in SWITCHES if each != name) for name in SWITCHES}
    if faulty := [name for name, passed in passes("only", others).items() if not passed]:
        return f"it passes with `--disable all`, and fails with any one of these on: {', '.join(faulty)}"
    return "it passes with `--disable all`, but no one fast path was found at fault"
