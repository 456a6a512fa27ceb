"""From a FEN to moves, with an ONNX export of the paper's architecture and without playlike.

    playlike export MODEL --format onnx --out model.onnx
    python onnx_moves.py model.onnx "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - 0 1" 1500

It needs the packages chess, numpy and onnxruntime. docs/exports.md has the other architectures.
"""

import bisect
import json
import sys

import chess
import numpy as np
import onnxruntime


def probabilities(path: str, fen: str, rating: int) -> dict[str, float]:
    session = onnxruntime.InferenceSession(path)
    metadata = session.get_modelmeta().custom_metadata_map
    real = chess.Board(fen)
    board = real if real.turn == chess.WHITE else real.mirror()  # The model always plays White.

    planes: np.ndarray = np.zeros((18, 64), np.float32)
    for square, piece in board.piece_map().items():
        planes[piece.piece_type - 1 + (0 if piece.color else 6), square] = 1
    planes[12] = 1
    for plane, rook in enumerate([chess.BB_H1, chess.BB_A1, chess.BB_H8, chess.BB_A8], start=13):
        planes[plane] = bool(board.clean_castling_rights() & rook)
    if board.has_legal_en_passant():
        planes[17, board.ep_square] = 1
    row = bisect.bisect(json.loads(metadata["rating_bins"]), rating)
    embedding = json.loads(metadata["rating_embeddings"])[row]
    inputs = {"planes": planes.reshape(1, 18, 8, 8), "embedding": np.array([embedding * 2], "f")}
    policy = dict(
        zip(json.loads(metadata["moves"]), session.run(["policy"], inputs)[0][0], strict=True)
    )

    ranks = str.maketrans("12345678", "12345678" if real.turn else "87654321")
    logits = {move.uci().translate(ranks): policy[move.uci()] for move in board.legal_moves}
    total = np.logaddexp.reduce(list(logits.values()))
    return {move: float(np.exp(logit - total)) for move, logit in logits.items()}


if __name__ == "__main__":
    moves = probabilities(sys.argv[1], sys.argv[2], int(sys.argv[3]))
    for move, probability in sorted(moves.items(), key=lambda entry: -entry[1]):
        print(move, f"{probability:.2%}")
