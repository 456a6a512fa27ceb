"""The `maia2` package's prediction, from FENs to named moves, on ONNX Runtime and without PyTorch."""

import csv
import itertools
import json
import sys
from argparse import Namespace
from pathlib import Path

import chess
import numpy
import onnxruntime

from peer_timing import CORES, Result, rate

# A FEN, the mover's rating and the opponent's.
Query = tuple[str, int, int]
# Each legal move's probability, and the mover's expected score.
Prediction = tuple[dict[str, float], float]

MIRRORED_RANKS = str.maketrans("12345678", "87654321")
# The package rounds its probabilities to four places.
TOLERANCE = 2e-4


def bitboards(board: chess.Board) -> list[int]:
    """The package's 18 planes, for a board with White to move."""
    pieces = [board.pieces_mask(kind, side) for side in chess.COLORS for kind in chess.PIECE_TYPES]
    rights = (board.has_kingside_castling_rights, board.has_queenside_castling_rights)
    castling = [chess.BB_ALL * has(side) for side in chess.COLORS for has in rights]
    en_passant = 0 if board.ep_square is None else chess.BB_SQUARES[board.ep_square]
    return [*pieces, chess.BB_ALL, *castling, en_passant]


class Predictor:
    def __init__(self, folder: Path) -> None:
        settings = onnxruntime.SessionOptions()
        settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
        settings.intra_op_num_threads = CORES
        settings.add_session_config_entry("session.set_denormal_as_zero", "1")
        self.session = onnxruntime.InferenceSession(
            folder / "network.onnx", settings, providers=["CPUExecutionProvider"]
        )
        self.indices: dict[str, int] = json.loads((folder / "moves.json").read_text())

    def predict(self, queries: list[Query]) -> list[Prediction]:
        boards = [chess.Board(fen) for fen, _, _ in queries]
        as_white = [board if board.turn == chess.WHITE else board.mirror() for board in boards]
        masks = numpy.array([bitboards(board) for board in as_white], dtype="<u8")
        bits = numpy.unpackbits(masks.view(numpy.uint8), bitorder="little")
        bins = numpy.array([ratings for _, *ratings in queries]).clip(1000, 2000) // 100 - 10
        inputs: dict[str, numpy.ndarray] = {
            "planes": bits.reshape(-1, 18, 8, 8).astype(numpy.float32),
            "bins": bins[:, 0].copy(),
            "opponent_bins": bins[:, 1].copy(),
        }
        policies, values = self.session.run(None, inputs)

        predictions = []
        for board, seen, policy, value in zip(boards, as_white, policies, values, strict=True):
            names = [move.uci() for move in seen.legal_moves]
            logits = policy[[self.indices[name] for name in names]]
            weights = numpy.exp(logits - logits.max())
            if board.turn == chess.BLACK:
                names = [name.translate(MIRRORED_RANKS) for name in names]
            moves = dict(zip(names, (weights / weights.sum()).tolist(), strict=True))
            predictions.append((moves, float(value) / 2 + 0.5))
        return predictions


def require_the_packages_answers(predictor: Predictor, folder: Path, batch_size: int) -> None:
    answers = json.loads((folder / "answers.json").read_text())
    for start in range(0, len(answers), batch_size):
        batch = list(itertools.islice(itertools.cycle(answers), start, start + batch_size))
        predictions = predictor.predict([query for query, _ in batch])
        for (query, expected), (found, _) in zip(batch, predictions, strict=True):
            if found.keys() != expected.keys() or not all(
                abs(found[move] - expected[move]) <= TOLERANCE for move in found
            ):
                sys.exit(f"error: ONNX Runtime and the maia2 package differ on {query}")


def predict_onnx(options: Namespace) -> Result:
    predictor, size = Predictor(options.onnx), options.batch_size
    require_the_packages_answers(predictor, options.onnx, size)
    with options.positions.open() as sheet:
        rows = list(csv.DictReader(sheet))
    queries = itertools.cycle(
        (row["board"], int(row["active_elo"]), int(row["opponent_elo"])) for row in rows
    )

    def predict() -> int:
        return len(predictor.predict(list(itertools.islice(queries, size))))

    return {"rate": rate(predict, options.seconds), "batch_size": size}
