"""What the benchmarks of play share: making clones of people, and playing games through UCI."""

import argparse
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import chess
import chess.engine

HELD_OUT = 4096
LONGEST_GAME = 400
# lichess-bot's default.
RESIGN_SCORE, RESIGN_MOVES = chess.engine.Cp(-1000), 3
# No clocks, as in most of the people's games. playlike ignores the rest.
UNTIMED = chess.engine.Limit(nodes=1)


@dataclass(frozen=True)
class Clone:
    name: str
    rating: int
    path: Path


def parser_of(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("games", type=Path)
    parser.add_argument("--players", nargs="+", required=True)
    parser.add_argument("--playlike", default="playlike")
    parser.add_argument("--model", default="starter")
    parser.add_argument("--engine", help="adapt and play with this engine's values")
    parser.add_argument("--no-search", action="store_true", help="draw from the network alone")
    parser.add_argument("--as-fitted", action="store_true", help="switch MatchStrength off")
    parser.add_argument("--positions", type=int, default=2000, help="to adapt on")
    parser.add_argument("--hold-out", type=int, default=HELD_OUT)
    return parser


def engine_options(given: argparse.Namespace) -> list[str]:
    return ["--engine", given.engine] if given.engine else []


def adapt(given: argparse.Namespace, folder: Path) -> list[Clone]:
    """Each from the positions before those that are held out. The weakest comes first."""
    (folder / "names").write_text("\n".join(given.players))
    amounts = ["--positions", given.positions, "--hold-out", given.hold_out]
    where = ["--players", folder / "names", "--out", folder, "--model", given.model]
    command = [
        given.playlike,
        "--json",
        "adapt",
        given.games,
        *where,
        *amounts,
        *engine_options(given),
    ]
    done = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, check=True)
    found = json.loads(done.stdout)["players"]
    clones = [Clone(each["name"], each["rating"], Path(each["path"])) for each in found]
    return sorted(clones, key=lambda clone: clone.rating)


def start(given: argparse.Namespace, clone: Clone | None, seed: int) -> chess.engine.SimpleEngine:
    """With no clone, the population."""
    command = [given.playlike, "uci", "--threads=1", "--device=cpu", f"--model={given.model}"]
    command += [f"--as={clone.path}"] if clone else []
    engine = chess.engine.SimpleEngine.popen_uci(
        command + engine_options(given), timeout=120, stderr=subprocess.DEVNULL
    )
    engine.configure(
        {"Seed": seed, "Search": not given.no_search, "MatchStrength": not given.as_fitted}
    )
    return engine


def white_score(board: chess.Board) -> float | None:
    """None while the game goes on. Draws are claimed at once, and nobody resigns."""
    if board.is_checkmate():
        return float(board.turn == chess.BLACK)
    is_claimed = board.halfmove_clock >= 100 or board.is_repetition(3)
    return 0.5 if is_claimed or board.is_game_over() or board.ply() >= LONGEST_GAME else None


def play_out(
    board: chess.Board, engines: dict[chess.Color, chess.engine.SimpleEngine]
) -> tuple[float, float]:
    """White's score, and what it would have been if both sides resigned as lichess-bot can."""
    game, lost_for, by_resigning = object(), dict.fromkeys(chess.COLORS, 0), None
    while (score := white_score(board)) is None:
        mover = board.turn
        reply = engines[mover].play(board, UNTIMED, game=game, info=chess.engine.INFO_SCORE)
        lost_for[mover] = lost_for[mover] + 1 if reply.info["score"].relative <= RESIGN_SCORE else 0
        if by_resigning is None and lost_for[mover] >= RESIGN_MOVES:
            by_resigning = float(mover == chess.BLACK)
        board.push(reply.move)
    return score, score if by_resigning is None else by_resigning
