"""NumPy arrays for someone else's network: batches to train on, and the way to its predictions.

Boards and moves are mirrored so that the mover plays White, as in Maia-2.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._errors import DataError
from ._games import Names, names
from ._jobs import StrPath, finish, request
from ._player import Player, native_of
from ._tables import Conditions, Positions, position_table, with_keys

if TYPE_CHECKING:
    from typing_extensions import Unpack

MOVES: tuple[str, ...] = tuple(_native.moves())
"""Maia-2's 1,880 moves, from White's side. `move`, `legal` and logits are in this order."""

# They are widened to 64 bits a part at a time.
_ROWS_OF_LOGITS = 1024


def batches(
    dataset: StrPath,
    batch_size: int = 1024,
    *,
    seed: int = 0,
    epoch: int = 0,
    rank: int = 0,
    world_size: int = 1,
    split: Literal["all", "train", "validation"] = "all",
    validation_share: float = 0.02,
    exclude: Names = None,
    openings: bool = False,
    shuffle_games: int = 65536,
) -> Iterator[dict[str, NDArray[Any]]]:
    """One shuffled pass over a dataset. The next batches are made on threads of its own.

    Args:
        dataset: a folder of `prepare`.
        batch_size: for each rank. The last batch may be smaller.
        seed: fixes the order, together with `epoch`.
        epoch: gives each pass an order of its own.
        rank: this process's place among `world_size`. The ranks get different positions, and equally
            many batches. For that, a last remainder of fewer positions than ranks is left out.
        world_size: how many processes train together.
        split: `train` and `validation` divide the games as a run does.
        validation_share: the share of games in `validation`.
        exclude: test players, none of whose games is used.
        openings: whether to include the first ten plies, which the filter leaves out. Validation never does.
        shuffle_games: how many games are held in memory and shuffled together.

    Yields:
        The arrays of `encode`, and `move` (int64, an index into `MOVES`), `outcome` (the mover's 1, 0 or
        -1), `think_seconds`, `game_id` and `ply`. An unknown number is NaN.
    """
    settings = request(
        dataset=dataset,
        batch_size=batch_size,
        seed=seed,
        epoch=epoch,
        rank=rank,
        world_size=world_size,
        split=split,
        validation_share=validation_share,
        exclude=names(exclude),
        openings=openings,
        shuffle_games=shuffle_games,
    )
    return iter(finish(_native.Batches.open(settings)).next_batch, None)


def encode(positions: Positions, **conditions: "Unpack[Conditions]") -> dict[str, NDArray[Any]]:
    """The inputs that `batches` gives, for the positions that `Model.predict` takes.

    Returns:
        `planes` (float32, N x 18 x 8 x 8), `legal` (bool, N x 1880), `rating` and `opponent_rating` (int64),
        and `clock` and `opponent_clock` (float32 seconds, or NaN).
    """
    return finish(_native.encode(position_table(positions, conditions)))


def decode(
    positions: Positions,
    logits: ArrayLike,
    value: ArrayLike | None = None,
    *,
    player: Player | None = None,
    **conditions: "Unpack[Conditions]",
) -> pa.Table:
    """A network's outputs as a table of predictions, like that of `Model.predict`.

    Args:
        positions: those that were encoded.
        logits: N x 1880. The softmax runs over the legal moves.
        value: the mover's expected result from -1 to 1, as an ONNX export gives it.
        player: someone whose memory of moves corrects the outputs of their model's export.
        **conditions: as in `Model.predict`.
    """
    table = position_table(positions, conditions)
    matrix = _numbers("logits", logits, (len(table), len(MOVES)))
    parts = [
        matrix[first : first + _ROWS_OF_LOGITS].ravel()
        for first in range(0, len(matrix), _ROWS_OF_LOGITS)
    ]
    lists = [pa.FixedSizeListArray.from_arrays(pa.array(part), len(MOVES)) for part in parts]
    table = table.append_column(
        "logits", pa.chunked_array(lists, pa.list_(pa.float32(), len(MOVES)))
    )
    if value is not None:
        table = table.append_column("result", pa.array(_numbers("value", value, (len(table),))))
    return with_keys(finish(_native.decode(table, native_of(player))), table)


def _numbers(name: str, given: ArrayLike, shape: tuple[int, ...]) -> NDArray[np.float32]:
    try:
        values = np.asarray(given, np.float32)
    except (TypeError, ValueError, RuntimeError) as error:
        raise DataError(f"`{name}` is no array of numbers on the CPU ({error})") from error
    if values.shape != shape:
        raise DataError(f"`{name}` has the shape {values.shape}, and these positions need {shape}")
    return values
