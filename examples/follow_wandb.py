"""Runs a playlike command, and sends each line of its `metrics.jsonl` to Weights & Biases.

    python follow_wandb.py runs/small playlike run configs/small.toml

The first argument is the run folder. With WANDB_MODE=offline, `wandb sync` can send it all later.
"""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import wandb

LABELS = {"format_version", "stage", "split", "step", "time"}


def follow(folder: Path, command: list[str]) -> int:
    log, sent = folder / "metrics.jsonl", set[tuple[str, str, int]]()
    with (
        wandb.init(project="playlike", name=folder.name) as run,
        subprocess.Popen(command) as child,
    ):
        # Ctrl-C is the command's, which then saves and ends.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        while True:
            has_ended = child.poll() is not None
            # The file is written anew when a stage resumes, and its last line may not be whole yet.
            for line in map(json.loads, log.read_text().split("\n")[:-1] if log.exists() else []):
                stage, split, step = key = line["stage"], line["split"], line["step"]
                if key not in sent:
                    sent.add(key)
                    # Each stage counts its own steps.
                    run.define_metric(f"{stage}/*", step_metric=f"{stage}/step")
                    figures = {
                        f"{stage}/{split}/{name}": line[name] for name in line.keys() - LABELS
                    }
                    run.log(figures | {f"{stage}/step": step})
            if has_ended:
                return child.returncode
            time.sleep(2)


if __name__ == "__main__":
    sys.exit(follow(Path(sys.argv[1]), sys.argv[2:]))
