import json
import os
import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat
from conftest import COMMAND, ROOT, TINY


def test_the_notebook_runs_and_plots():
    notebook = nbformat.read(ROOT / "examples/tour.ipynb", as_version=4)
    done = nbclient.execute(notebook, cwd=".", timeout=900)
    outputs = [output for cell in done.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert "baseline" in Path("playlike-tour/report.html").read_text()


def test_weights_and_biases_follows_a_run_offline():
    offline = {"WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false", "WANDB_CONSOLE": "off"}
    follow = [
        sys.executable,
        ROOT / "examples/follow_wandb.py",
        "run",
        COMMAND,
        "run",
        TINY,
        "--out=run",
    ]
    done = subprocess.run(
        [*follow, "--set=sweep.methods=['population']"],
        env=os.environ | offline,
        capture_output=True,
        text=True,
        check=True,
    )
    stored = next(Path("wandb").glob("offline-run-*/*.wandb")).read_bytes()
    lines = [json.loads(line) for line in Path("run/metrics.jsonl").read_text().splitlines()]
    assert len(lines) > 10, done.stderr
    assert all(str(line["loss"])[:10].encode() in stored for line in lines)
    assert b"matcher/validation/loss" in stored
