"""The installed package is tested, against the command that the same wheel installs."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import playlike

ROOT = Path(__file__).resolve().parents[2]
TINY = ROOT / "tests/cli/tiny.toml"
COMMAND = Path(sys.executable).with_name("playlike")
NAME = "simulated-player-01"


def command(*arguments, status=0):
    """Its JSON, or its stderr if it is to fail."""
    done = subprocess.run(
        [COMMAND, *map(str, arguments), "--json"], capture_output=True, text=True, check=False
    )
    assert done.returncode == status, done.stderr
    return done.stderr if status else json.loads(done.stdout)


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PLAYLIKE_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def tiny_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    playlike.run(
        TINY,
        out=folder,
        set={"sweep.methods": ["population"], "data.simulate.games_per_test_player": 30},
    )
    return folder


@pytest.fixture(scope="session")
def games(tiny_run):
    """Simulated games of two people, with a time control and no clocks."""
    return next(tiny_run.glob("data/simulated-*/test.pgn"))


@pytest.fixture(scope="session")
def dataset(games, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dataset")
    playlike.prepare(games, folder)
    return folder


@pytest.fixture(scope="session")
def model():
    return playlike.Model.load("starter", "cpu")


@pytest.fixture(scope="session")
def me(model, games):
    return model.adapt(games, NAME, positions=150, hold_out=120, search=False)


@pytest.fixture(scope="session")
def table(games):
    return playlike.positions(games, player=NAME, last=120)


@pytest.fixture(scope="session")
def out(model, table, me):
    return model.predict(table, player=me, think_times=True)
