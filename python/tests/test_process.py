"""The package as a guest in someone else's process."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from conftest import COMMAND, NAME, ROOT, TINY, command

import playlike

ENDLESS = {"population.steps": 10**9, "population.validation.every": 10**9}
BRIEFLY = {"sweep.methods": ["population"], "sweep.budgets": [32]}


def interrupt_when(has_happened):
    """From another thread, which can run only if the GIL is free."""

    def watch():
        while not has_happened():
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=watch, daemon=True).start()


def test_ctrl_c_saves_a_run_which_can_then_be_accepted(caplog):
    log = Path("run/metrics.jsonl")
    interrupt_when(lambda: log.exists() and '"step":3' in log.read_text())
    with pytest.raises(KeyboardInterrupt):
        playlike.run(TINY, out="run", set=ENDLESS | BRIEFLY)
    assert "stopped and saved after step" in caplog.text
    assert playlike.run(TINY, out="run", set=ENDLESS | BRIEFLY, accept=True)["rows"]
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_ctrl_c_stops_a_prediction_that_shows_its_progress_and_the_model_goes_on(model, capfd):
    shown = []
    interrupt_when(lambda: shown.append(capfd.readouterr().err) or "predicting" in "".join(shown))
    lines = ["startpos moves e4 e5 Nf3", "startpos moves d4"] * 200_000
    with pytest.raises(KeyboardInterrupt):
        model.predict(lines)
    assert "100%" not in "".join(shown).split("predicting", 1)[1]
    assert len(model.predict("startpos")["moves"][0]) == 20


def test_a_run_is_the_commands(tiny_run):
    ours = playlike.run(TINY, out="ours", set=BRIEFLY)
    theirs = command(
        "run",
        TINY,
        "--out=theirs",
        "--set=sweep.methods=['population']",
        "--set=sweep.budgets=[32]",
    )
    assert ours["rows"] == theirs["rows"]
    plan = playlike.run(TINY, set={"enrich": {"steps": 5}}, from_run="ours", dry_run=True)
    assert [stage["found"] for stage in plan["stages"]] == [
        str(Path("ours/population")),
        None,
        None,
    ]


def test_each_failure_has_its_type(model, games, tiny_run, me):
    Path("notes.txt").write_text("mine")
    failures = [
        (playlike.ModelError, "there is no model", lambda: playlike.Model.load("nowhere")),
        (
            playlike.ModelError,
            "another model",
            lambda: playlike.Model.load(tiny_run).predict("startpos", me),
        ),
        (playlike.DeviceError, "is no device", lambda: playlike.Model.load(device="tpu")),
        (playlike.EngineError, "nowhere", lambda: playlike.Model.load(engine="nowhere")),
        (FileNotFoundError, "does not exist", lambda: model.adapt("nowhere.pgn")),
        (playlike.FileError, "notes.txt", lambda: model.load_player("notes.txt")),
        (playlike.FileError, "`force=True`", lambda: me.save("notes.txt")),
        (playlike.DataError, "`player=NAME`", lambda: model.adapt(games)),
        (playlike.DataError, "^PGN text holds no", lambda: model.adapt("some\nwords")),
        (playlike.DataError, "list of games is empty", lambda: playlike.positions([])),
        (playlike.DataError, "playlike.prepare", lambda: playlike.batches(games)),
        (playlike.ConfigError, "`positions`", lambda: model.adapt(games, NAME, positions=-1)),
        (playlike.ConfigError, "`speed`", lambda: playlike.positions(games, speed="blitz")),
        (playlike.ConfigError, "`elo` is unknown", lambda: model.predict("startpos", elo=1500)),
        (
            playlike.ConfigError,
            "did you mean `steps`",
            lambda: playlike.run(TINY, set={"enrich.step": 1}),
        ),
        (
            playlike.TrainingError,
            "diverged",
            lambda: playlike.run(TINY, set={"population.learning_rate": 1e9}),
        ),
    ]
    for kind, message, call in failures:
        with pytest.raises(kind, match=message) as raised:
            call()
        assert isinstance(raised.value, playlike.PlaylikeError)
    assert Path("notes.txt").read_text() == "mine"


def test_threads_share_a_model(model, table, me, out):
    results = []
    threads = [
        threading.Thread(target=lambda: results.append(model.predict(table, me, think_times=True)))
        for _ in range(3)
    ]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert results == [out] * 3


def test_a_forked_child_is_told_and_does_not_hang(dataset):
    with (
        multiprocessing.get_context("fork").Pool(1) as pool,
        pytest.raises(playlike.ConfigError, match="spawn"),
    ):
        pool.apply_async(playlike.positions, [dataset]).get(60)


def test_the_command_speaks_uci_and_does_not_import_pyarrow():
    answer = subprocess.run(
        [COMMAND], input="uci\nquit\n", capture_output=True, text=True, check=True
    )
    assert "uciok" in answer.stdout
    subprocess.run(
        [sys.executable, "-c", "import sys, playlike; assert 'pyarrow' not in sys.modules"],
        check=True,
    )


def test_the_stubs_are_of_the_native_module():
    stubtest = [
        sys.executable,
        "-m",
        "mypy.stubtest",
        "playlike._native",
        "--mypy-config-file",
        "it.ini",
    ]
    Path("it.ini").write_text("[mypy]\nignore_missing_imports = True\nfollow_imports = silent\n")
    subprocess.run(stubtest, check=True)


def test_the_readmes_example_runs(games):
    text = (ROOT / "README.md").read_text().split("```python\n")[1].split("```")[0]
    Path("my-games.pgn").write_text(games.read_text().replace(NAME, "NAME"))
    exec(text.replace("800", "200"), {})  # noqa: S102
    assert Path("me.safetensors").exists()
