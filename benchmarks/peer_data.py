"""The `maia2` package's steps before the network."""

import io
import itertools
import math
import tempfile
import time
from argparse import Namespace
from pathlib import Path
from types import SimpleNamespace

import chess.pgn
import torch
from maia2 import inference, utils
from maia2 import main as maia2

from peer_timing import CORES, Result, rate

# The package's own training config, without its cap on games for each pair of ratings.
FILTER = SimpleNamespace(
    game_type="blitz",
    first_n_moves=10,
    max_ply=300,
    clock_threshold=30,
    max_games_per_elo_range=math.inf,
    side_info=True,
    verbose=False,
)


def unpacked(games: Path, folder: str) -> Path:
    path = Path(folder, "games.pgn")
    utils.decompress_zst(games, path)
    return path


def prepare(options: Namespace) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        path = unpacked(options.games, folder)
        # One chunk for each core, as `process_chunks` starts a process for each chunk.
        games = path.read_bytes().count(b"[Event ")
        chunks = utils.get_chunks(path, math.ceil(games / CORES))
        positions, _, _ = maia2.process_chunks(FILTER, path, chunks, utils.create_elo_dict())
        seconds = time.perf_counter() - start
    return {"rate": len(positions) / seconds, "positions": len(positions)}


def parse(options: Namespace) -> Result:
    """python-chess alone, on text that is already in memory."""
    with tempfile.TemporaryDirectory() as folder:
        text = io.StringIO(unpacked(options.games, folder).read_text())

    def read_game() -> int:
        if chess.pgn.read_game(text) is None:
            text.seek(0)
            return 0
        return 1

    return {"rate": rate(read_game, options.seconds)}


def batches(options: Namespace) -> Result:
    torch.set_num_threads(CORES)
    with tempfile.TemporaryDirectory() as folder:
        path = unpacked(options.games, folder)
        first, last = utils.get_chunks(path, 400)[0]
        task = (first, last, path, utils.create_elo_dict(), FILTER)
        positions, _, _ = maia2.process_per_chunk(task)
    dataset = maia2.MAIA2Dataset(positions, inference.prepare()[0], FILTER)
    loader = torch.utils.data.DataLoader(dataset, options.batch_size, shuffle=True)
    endless = itertools.chain.from_iterable(itertools.repeat(loader))
    return {"rate": rate(lambda: len(next(endless)[0]), options.seconds)}
