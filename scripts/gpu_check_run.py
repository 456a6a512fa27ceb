"""Checks playlike on this machine's GPU: against the CPU, then for speed beside PyTorch, by kernel too.

It runs from the bundle that `scripts/gpu-check` packs, and writes each result as it comes. A check that
fails is run again with fast paths turned off, to find the one at fault. Compiled kernels are kept in the
bundle's folder, so a second run is quicker.
"""

import argparse
import os
import sys
import time
from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import Path

from gpu_check import libraries
from gpu_check.diagnosis import SWITCHES, diagnose
from gpu_check.jobs import Job, Runner
from gpu_check.plan import Plan
from gpu_check.report import Report
from gpu_check.verdicts import Check

BUNDLE = Path(__file__).resolve().parent
# Shares of the time: the most for correctness, and what the timings leave for tracing a failure.
FOR_CORRECTNESS, FOR_DIAGNOSIS = 0.5, 0.2


def arguments() -> argparse.Namespace:
    def switches(text: str) -> list[str]:
        names, known = text.split(","), ["all", *SWITCHES, "all_reduce"]
        if not set(names) <= set(known):
            raise argparse.ArgumentTypeError(f"use any of {','.join(known)}")
        return names

    out = Path(os.environ.get("OUT", "."), "gpu-check.json")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda", help="cpu rehearses")
    parser.add_argument("--out", type=Path, default=out, help="[gpu-check.json, in $OUT if set]")
    parser.add_argument("--minutes", type=float, default=7.8, help="the deadline [7.8]")
    parser.add_argument("--batch-size", type=int, help="of the timed steps [4096, for 80 GB]")
    parser.add_argument(
        "--disable", type=switches, default=[], metavar="NAMES", help="fast paths, with commas"
    )
    parser.add_argument(
        "--only", nargs="+", metavar="JOB", help="names, or patterns like 'doctor*'"
    )
    return parser.parse_args()


def chosen(checks: list[Check], patterns: list[str]) -> list[Check]:
    """Those that match, and those that they are compared with."""
    for pattern in patterns:
        if not any(fnmatch(check.job.name, pattern) for check in checks):
            names = ", ".join(check.job.name for check in checks)
            sys.exit(f"error: no job matches `{pattern}`; there are {names}")
    wanted = {c.job.name for c in checks if any(fnmatch(c.job.name, each) for each in patterns)}
    # A reference comes before whatever is compared with it.
    for check in reversed(checks):
        if check.job.name in wanted and check.reference:
            wanted.add(check.reference.name)
    return [check for check in checks if check.job.name in wanted]


def distinct(jobs: Iterable[Job | None]) -> list[Job]:
    return list(dict.fromkeys(job for job in jobs if job))


def main() -> None:
    start, options = time.monotonic(), arguments()
    seconds = options.minutes * 60
    plan = Plan(BUNDLE, options.device, options.batch_size)
    correctness, timings = list(plan.correctness()), list(plan.timings())
    # Compiling would double a rehearsal's time.
    extras = [plan.compiled_pytorch()] if plan.on_gpu or options.only else []
    checks = chosen([*correctness, *timings, *extras], options.only or ["*"])
    for group in (correctness, timings, extras):
        group[:] = [check for check in group if check in checks]

    variables = libraries.variables()
    machine = {"gpu": libraries.gpus(), "disabled": ",".join(options.disable)} | variables
    report = Report(options.out, machine, checks)
    at_once = 32 if plan.on_gpu else len(os.sched_getaffinity(0))
    runner = Runner(BUNDLE / "cache", variables, options.disable, at_once, report.record)

    untimed = [job for check in correctness for job in (check.job, check.reference)]
    untimed += [check.warm_up for check in checks]
    share = FOR_CORRECTNESS if timings else 1 - FOR_DIAGNOSIS
    runner.together(distinct(untimed), start + share * seconds)

    # Without the CPU's figure, no switch could make a check pass.
    failed = [
        check
        for check in correctness
        if report.verdict(check).outcome == "FAILED"
        and check.reference_result(report.results) is not None
    ]
    share = 1 - FOR_DIAGNOSIS if failed else 1
    runner.in_turn([check.job for check in timings], start + share * seconds)
    for check in failed:
        if time.monotonic() < start + seconds:
            report.record_diagnosis(check, diagnose(check, runner, report.results, start + seconds))
    runner.in_turn([check.job for check in extras], start + seconds)

    print(f"\n{machine['gpu'] if plan.on_gpu else 'A rehearsal on the CPU'}\n{report}")
    print(f"{time.monotonic() - start:.0f} s; details are in {options.out}")
    sys.exit(any(verdict.outcome == "FAILED" for verdict in report.verdicts()))


if __name__ == "__main__":
    main()
