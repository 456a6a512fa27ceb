"""Games, from files or from text."""

import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias, TypedDict

import pyarrow as pa

from . import _native
from ._errors import PlaylikeError
from ._jobs import StrPath, finish, request

if TYPE_CHECKING:
    from typing_extensions import Unpack

Games: TypeAlias = StrPath | Sequence[StrPath]
Names: TypeAlias = str | Sequence[str] | None


class Selection(TypedDict, total=False):
    """Which games and moves count. Each is as the command's option of that name."""

    filter: Literal["default", "paper", "maia2"]
    min_clock: float
    min_ply: int
    speeds: Sequence[str]
    assume_rating: int
    keep_unterminated: bool
    encoding: str


def names(player: Names) -> list[str]:
    return [] if player is None else [player] if isinstance(player, str) else list(player)


def _is_text(games: object) -> bool:
    if not isinstance(games, str) or os.path.exists(games):
        return False
    return "\n" in games or games.lstrip().startswith("[") and '"' in games


@contextmanager
def as_files(games: Games, selection: Selection) -> Iterator[dict[str, object]]:
    """The part of a request that names the games. Text goes into a temporary file."""
    given = [games] if isinstance(games, str | bytes | os.PathLike) else list(games)
    texts = [str(each) for each in given if _is_text(each)]
    paths: list[object] = [each for each in given if not _is_text(each)]
    if not texts:
        yield {"paths": paths, "selection": selection}
        return
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "PGN text")
        # The byte-order mark overrides an `encoding` that is meant for files.
        file.write_text("\n\n".join(texts), "utf-8-sig", errors="surrogateescape", newline="")
        try:
            yield {"paths": [*paths, file], "selection": selection}
        except PlaylikeError as error:
            error.args = (str(error).replace(str(file), file.name),)
            raise


def positions(
    games: Games,
    player: Names = None,
    *,
    last: int | None = None,
    **selection: "Unpack[Selection]",
) -> pa.Table:
    """One row for each move that `playlike eval` would score, with all that a model may know.

    Args:
        games: PGN files, folders of them, a dataset, or PGN text.
        player: whose moves, or several names of one person. By default everyone's.
        last: only so many of the latest. `Model.adapt(hold_out=last)` learns from none of their games.
        **selection: `filter`, `min_clock`, `min_ply`, `speeds`, `assume_rating`,
            `keep_unterminated` and `encoding`, as in the command.

    Returns:
        A table with `game`, `game_id`, `ply`, `player`, `fen`, `history`, `legal_moves`, `rating`,
        `opponent_rating`, `clock`, `opponent_clock`, `clock_history`, `base_seconds`,
        `increment_seconds`, `site`, `speed`, `played`, `think_seconds` and `outcome`.
    """
    with as_files(games, selection) as files:
        return finish(_native.positions(request(games=files, player=names(player), last=last)))


def prepare(games: Games, out: StrPath, **selection: "Unpack[Selection]") -> dict[str, int]:
    """Writes a dataset for `batches` into the new folder `out`, as `playlike prepare` does.

    Returns:
        `games_read`, `games_kept` and `positions`.
    """
    with as_files(games, selection) as files:
        return dict(json.loads(finish(_native.prepare(request(games=files, out=out)))))
