"""Times one step of the `maia2` package, and prints the result as `playlike bench` would.

Each step goes through the package's own functions. Where it has a choice, it gets the easier task:
its training batches wait in memory, and its tower runs only once while it adapts.
"""

import argparse
import contextlib
import io
import json
import math
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import chess.pgn
import pandas
import torch
from maia2 import inference, utils
from maia2 import main as maia2

import peer_network
import peer_timing

Result = dict[str, Any]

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
ADAM_STEPS = 100


class Peer:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.cores = len(os.sched_getaffinity(0))
        torch.set_num_threads(self.cores)
        peer_timing.set_up()

    def rate(self, work: Callable[[], int]) -> float:
        return peer_timing.rate(work, self.options.seconds)

    def network(self) -> torch.nn.Module:
        return peer_network.build(self.options.sizes, self.options.channels_last)

    def unpacked(self, folder: str) -> Path:
        path = Path(folder, "games.pgn")
        utils.decompress_zst(self.options.games, path)
        return path

    def prepare(self) -> Result:
        with tempfile.TemporaryDirectory() as folder:
            start = time.perf_counter()
            path = self.unpacked(folder)
            # One chunk for each core, as `process_chunks` starts a process for each chunk.
            games = path.read_bytes().count(b"[Event ")
            chunks = utils.get_chunks(path, math.ceil(games / self.cores))
            positions, _, _ = maia2.process_chunks(FILTER, path, chunks, utils.create_elo_dict())
            rate = len(positions) / (time.perf_counter() - start)
        return {"rate": rate, "positions": len(positions)}

    def parse(self) -> Result:
        """python-chess alone, on text that is already in memory."""
        with tempfile.TemporaryDirectory() as folder:
            text = io.StringIO(self.unpacked(folder).read_text())

        def read_game() -> int:
            if chess.pgn.read_game(text) is None:
                text.seek(0)
                return 0
            return 1

        return {"rate": self.rate(read_game)}

    def batches(self) -> Result:
        with tempfile.TemporaryDirectory() as folder:
            path = self.unpacked(folder)
            first, last = utils.get_chunks(path, 400)[0]
            task = (first, last, path, utils.create_elo_dict(), FILTER)
            positions, _, _ = maia2.process_per_chunk(task)
        dataset = maia2.MAIA2Dataset(positions, inference.prepare()[0], FILTER)
        loader = torch.utils.data.DataLoader(dataset, self.options.batch_size, shuffle=True)
        batches = (batch for _ in range(sys.maxsize) for batch in loader)
        return {"rate": self.rate(lambda: len(next(batches)[0]))}

    def train(self) -> Result:
        return peer_timing.training(self.network(), self.options.batch_size, self.options.seconds)

    def predict_batch(self) -> Result:
        model, size = self.network(), self.options.batch_size
        rows = pandas.read_csv(self.options.positions)[:size]

        def predict() -> int:
            with torch.inference_mode():
                return len(inference.inference_batch(rows.copy(), model, False, size, 0)[0])

        return {"rate": self.rate(predict)}

    def predict_one(self) -> Result:
        model, tables = self.network(), inference.prepare()
        rows = pandas.read_csv(self.options.positions).values.tolist()
        queries = (row for _ in range(sys.maxsize) for row in rows)

        def predict() -> int:
            fen, _, rating, opponent_rating = next(queries)
            with torch.inference_mode():
                inference.inference_each(model, tables, fen, rating, opponent_rating)
            return 1

        return {"rate": self.rate(predict)}

    def adapt(self) -> Result:
        """Full-batch Adam on one embedding, which starts at the rating's and fills both slots."""
        model = peer_network.load(self.options.model, self.options.channels_last)
        model.eval().requires_grad_(False)
        indices, bins, _ = inference.prepare()
        rows = pandas.read_csv(self.options.positions)
        encoded = [inference.preprocessing(fen, 0, 0, bins, indices) for fen in rows["board"]]
        boards, legal = (torch.stack([each[part] for each in encoded]) for part in (0, 3))
        as_white = [
            move if " w " in fen else utils.mirror_move(move)
            for fen, move in zip(rows["board"], rows["move"], strict=True)
        ]
        played, illegal = torch.tensor([indices[move] for move in as_white]), legal == 0
        own_bin = utils.map_to_category(int(rows["active_elo"].mean()), bins)
        embedding = model.elo_embedding.weight[own_bin].clone().requires_grad_()
        optimiser = torch.optim.Adam([embedding], lr=self.options.learning_rate)

        start = time.perf_counter()
        tokens = model.to_patch_embedding(model.chess_cnn(boards).flatten(2)) + model.pos_embedding

        def loss() -> torch.Tensor:
            pooled = model.transformer(tokens, embedding.repeat(len(tokens), 2)).mean(dim=1)
            logits = model.fc_1(model.last_ln(pooled)).masked_fill(illegal, -math.inf)
            return torch.nn.functional.cross_entropy(logits, played)

        losses = []
        for _ in range(ADAM_STEPS):
            optimiser.zero_grad()
            losses.append(loss())
            losses[-1].backward()
            optimiser.step()
        rate = 1 / (time.perf_counter() - start)
        return {"rate": rate, "starting_loss": losses[0].item(), "loss": loss().item()}

    def gemm(self) -> Result:
        side = 2048
        x, product = torch.randn(side, side), torch.empty(side, side)
        return {"rate": self.rate(lambda: 2 * side * torch.mm(x, x, out=product).numel()) / 1e9}


def main() -> None:
    steps = [
        "prepare",
        "parse",
        "batches",
        "train",
        "predict_batch",
        "predict_one",
        "adapt",
        "gemm",
    ]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=steps)
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--games", type=Path, help="a .pgn.zst file")
    parser.add_argument("--positions", type=Path, help="from `playlike bench --save-inputs`")
    parser.add_argument("--model", type=Path, help="a playlike model folder, to adapt")
    parser.add_argument("--sizes", type=json.loads, help="a playlike `[model]` table, as JSON")
    parser.add_argument("--batch-size", type=int, default=256)
    parser.add_argument("--learning-rate", type=float, default=0.1)
    parser.add_argument("--channels-last", action="store_true")
    options = parser.parse_args()
    # The package prints as it works.
    with contextlib.redirect_stdout(sys.stderr):
        result = getattr(Peer(options), options.step)()
    print(json.dumps(result | {"torch": torch.__version__}))


if __name__ == "__main__":
    main()
