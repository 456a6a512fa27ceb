"""Cuts the bundle's few real games from the project's collections."""

import re
import subprocess
import tomllib
from pathlib import Path

CONFIG = Path(__file__).with_name("real-games.toml")
SOURCES = ["population.pgn.zst", "prototypes.pgn.zst"]
POPULATION_GAMES = 8000
GAMES_PER_PLAYER = 150


def read(archive: Path) -> list[bytes]:
    text = subprocess.run(["zstd", "-dc", archive], stdout=subprocess.PIPE, check=True).stdout
    return re.split(rb"(?m)^(?=\[Event )", text)[1:]


def cut(source: Path, folder: Path) -> None:
    folder.mkdir()
    population, prototypes = (read(source / name) for name in SOURCES)
    # The file is in order of date, so a stride samples all of its years.
    stride = max(1, len(population) // POPULATION_GAMES)
    (folder / "population.pgn").write_bytes(b"".join(population[::stride]))

    config, kept = tomllib.loads(CONFIG.read_text()), set[int]()
    for name in config["prototypes"]["names"] + config["test"]["names"]:
        tag = f' "{name}"]'.encode()
        own = [index for index, game in enumerate(prototypes) if tag in game]
        if not own:
            raise ValueError(f"{source / SOURCES[1]} has no games of {name}, whom {CONFIG} names")
        kept.update(own[-GAMES_PER_PLAYER:])
    (folder / "prototypes.pgn").write_bytes(b"".join(prototypes[index] for index in sorted(kept)))
