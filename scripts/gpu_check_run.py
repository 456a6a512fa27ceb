"""Checks playlike on this machine's GPU: against the CPU, on the demo, and for speed beside PyTorch.

It runs from the bundle that `scripts/gpu-check` packs. A job that is still going at the deadline is
reported as failed. Compiled kernels and the demo's checkpoints are kept in the bundle's folder, so the
same command then goes on from there.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

Result = dict[str, Any]

HERE = Path(__file__).resolve().parent
PRECISIONS = ["f32", "bf16"]
# Shares of the time: for all the untimed jobs, and then for each timing, alone on the GPU.
UNTIMED, FOR_PYTORCH, FOR_PLAYLIKE = 0.62, 0.08, 0.11


class Check:
    def __init__(self, options: argparse.Namespace) -> None:
        self.device, self.out, self.seconds = options.device, options.out, options.minutes * 60
        self.on_gpu = self.device != "cpu"
        self.start = time.monotonic()
        self.sizes = tomllib.loads((HERE / "paper.toml").read_text())["model"]
        self.batch_size = options.batch_size or (4096 if self.on_gpu else 2)
        self.jobs: dict[str, Result] = {}

    def job(self, name: str, command: list[Any], until: float, **variables: str) -> None:
        """Keeps the command's JSON, and any `error`. `until` is a share of the whole time."""
        # Processes cannot write to one cache of kernels at once.
        defaults = {"PLAYLIKE_HOME": str(HERE / "cache"), "CUBECL_ENVIRONMENT": name}
        defaults["CUBECL_AUTOTUNE_LEVEL"] = "minimal"
        began = time.monotonic()
        result: Result
        with tempfile.TemporaryFile("w+") as log:
            try:
                done = subprocess.run(
                    command,
                    env=os.environ | defaults | variables,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    timeout=max(0, self.start + until * self.seconds - began),
                    check=False,
                )
                result = json.loads(done.stdout or "{}")
                result |= {"error": f"exit status {done.returncode}"} if done.returncode else {}
            except subprocess.TimeoutExpired:
                result = {"error": "out of time"}
            except json.JSONDecodeError:
                result = {"error": "its output is not JSON"}
            log.seek(0)
            result |= {"seconds": round(time.monotonic() - began, 1), "log": log.read()[-20_000:]}
        self.jobs[name] = result
        print(f"{name}: {result.get('error', 'done')}, {result['seconds']} s", file=sys.stderr)

    def save(self) -> None:
        self.out.write_text(json.dumps(self.jobs, indent=2))

    def playlike(self, *arguments: str, device: str = "") -> list[Any]:
        return [HERE / "playlike", *arguments, f"--device={device or self.device}", "--json"]

    def paper(self, precision: str, batch_size: int) -> list[str]:
        settings = {"precision": precision, "model.embedding": self.sizes["embedding"]}
        for table in ("tower", "transformer"):
            settings |= {f"model.{table}.{key}": value for key, value in self.sizes[table].items()}
        settings |= {f"population.{key}": batch_size for key in ("batch_size", "micro_batch_size")}
        return [f"--set={key}={value}" for key, value in settings.items()]

    def bench(self, precision: str, seconds: float) -> list[Any]:
        settings = self.paper(precision, self.batch_size)
        return self.playlike("bench", "train_paper", f"--seconds={seconds}", *settings)

    def untimed(self) -> None:
        """Most of this is compiling kernels, on one core for each job."""
        newton = ["bench", "adapt", "--seconds=0", "--until-loss=0", "--set=adapt.steps=2"]
        jobs = {
            "newton": self.playlike(*newton),
            "newton-cpu": self.playlike(*newton, device="cpu"),
        }
        for precision in PRECISIONS:
            settings = self.paper(precision, min(256, self.batch_size))
            jobs[f"doctor-{precision}"] = self.playlike("doctor", *settings)
            if self.on_gpu:
                jobs[f"compile-{precision}"] = self.bench(precision, 0)
        jobs["demo"] = self.playlike("demo", f"--out={HERE / 'demo'}")
        with ThreadPoolExecutor(len(jobs) if self.on_gpu else 1) as pool:
            for _ in pool.map(lambda name: self.job(name, jobs[name], UNTIMED), jobs):
                self.save()

    def timed(self) -> None:
        until = UNTIMED
        for precision in PRECISIONS:
            settings = [json.dumps(self.sizes), str(self.batch_size), self.device, precision]
            until += FOR_PYTORCH
            self.job(
                f"pytorch-{precision}", [sys.executable, HERE / "peer_timing.py", *settings], until
            )
            # The kernels are compiled by now. They are tuned again, since the GPU was shared then.
            cache = {"CUBECL_ENVIRONMENT": f"compile-{precision}", "CUBECL_AUTOTUNE_CACHE": "0"}
            until += FOR_PLAYLIKE
            self.job(f"playlike-{precision}", self.bench(precision, 3), until, **cache)
            self.save()


def verdicts(jobs: dict[str, Result], on_gpu: bool) -> list[tuple[bool, str]]:
    found = [
        (False, f"{name}: {job['error']}\n{job['log'][-600:]}")
        for name, job in jobs.items()
        if "error" in job
    ]
    if "rows" in jobs["demo"]:
        rows = jobs["demo"]["rows"]
        top1 = {row["method"]: row["top1"] for row in rows if row["budget"] == 800}
        own, other = top1["prototype"], top1["other-player"]
        text = f"demo: top-1 is {own:.1%} with a player's embedding, {other:.1%} with another's"
        found.append((own > max(other, top1["population"]), text))
    if fits := [
        jobs[name]["steps"][0] for name in ("newton", "newton-cpu") if "steps" in jobs[name]
    ]:
        gains = [fit["starting_loss"] - fit["loss"] for fit in fits]
        text = (
            f"Newton's method lowers the loss by {gains[0]:.5f}, and on the CPU by {gains[-1]:.5f}"
        )
        found.append((abs(gains[0] - gains[-1]) < 0.1 * gains[-1], text))
    for precision in PRECISIONS:
        if check := jobs[f"doctor-{precision}"].get("check"):
            text = f"outputs are {check['outputs']} from the CPU's, gradients {check['gradients']}"
            found.append((check["passed"], f"{precision}: {text}"))
        ours, theirs = jobs[f"playlike-{precision}"], jobs[f"pytorch-{precision}"]
        if "steps" in ours and "rate" in theirs:
            step = ours["steps"][0]
            ratio, is_same = (
                step["rate"] / theirs["rate"],
                step["parameters"] == theirs["parameters"],
            )
            text = (
                f"{step['rate']:,.1f} positions/s, PyTorch {theirs['rate']:,.1f}: {ratio:.2f} times"
            )
            # A rehearsal's batches are too small for its speeds to mean anything.
            found.append((is_same and (ratio >= 1 or not on_gpu), f"{precision}: {text}"))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda", help="cpu rehearses")
    parser.add_argument("--out", type=Path, default=Path("gpu-check.json"))
    parser.add_argument("--minutes", type=float, default=7.8, help="the deadline [7.8]")
    parser.add_argument("--batch-size", type=int, help="of the timed steps [4096, for 80 GB]")
    options = parser.parse_args()

    check = Check(options)
    check.untimed()
    check.timed()
    found = verdicts(check.jobs, check.on_gpu)
    for passed, text in found:
        print("ok    " if passed else "FAILED", text)
    print(
        f"{time.monotonic() - check.start:.0f} s on {options.device}; details are in {options.out}"
    )
    sys.exit(0 if all(passed for passed, _ in found) else 1)


if __name__ == "__main__":
    main()
