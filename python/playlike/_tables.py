"""Whatever holds positions or predictions, as an Arrow table."""

from collections.abc import Collection, Iterable, Mapping
from collections.abc import Set as AbstractSet
from typing import Any, TypeAlias, TypedDict

import pyarrow as pa

from ._errors import ConfigError, DataError

# A pyarrow table, a pandas or Polars DataFrame, a dict of columns, or a list of dicts.
Tabular: TypeAlias = Any
# The same, or FENs, or python-chess boards, or one of either.
Positions: TypeAlias = Any

KEYS = ["game", "game_id", "ply"]
SITUATION = ["fen", "history", "start_fen", "clock_history", "base_seconds", "increment_seconds"]
_MAIA2_NAMES = {
    "board": "fen",
    "active_elo": "rating",
    "opponent_elo": "opponent_rating",
    "move": "played",
}
_FAULTS = (pa.ArrowException, TypeError, ValueError, OverflowError, KeyError, AttributeError)


class Conditions(TypedDict, total=False):
    """Each is one value for all rows, or one for each row. It replaces the column of that name."""

    rating: int | Collection[int | None] | None
    opponent_rating: int | Collection[int | None] | None
    clock: float | Collection[float | None] | None
    opponent_clock: float | Collection[float | None] | None
    time_control: str | Collection[str | None] | None
    site: str | Collection[str | None] | None
    speed: str | Collection[str | None] | None


def as_table(data: Tabular, name: str, wanted: Collection[str]) -> pa.Table:
    """Other columns are not converted, since they may hold anything."""
    try:
        if hasattr(data, "iloc"):
            data = data.reset_index(
                level=[
                    each for each in data.index.names if each in wanted and each not in data.columns
                ]
            )
            columns = [each for each in data.columns if each in wanted]
            return pa.Table.from_pandas(data[columns], preserve_index=False)
        if hasattr(data, "__arrow_c_stream__"):
            table = data if isinstance(data, pa.Table) else pa.table(data)
            return table.select([each for each in table.column_names if each in wanted])
        if not isinstance(data, Mapping):
            rows = list(data)
            given = dict.fromkeys(key for row in rows for key in row.keys())  # noqa: SIM118
            data = {key: [row.get(key) for row in rows] for key in given}
        return pa.table({key: _as_column(key, data[key]) for key in data if key in wanted})
    except _FAULTS as error:
        raise DataError(f"{name}: this cannot be read as a table ({error})") from error


def _as_column(name: str, values: Any) -> Any:  # noqa: ANN401
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if isinstance(values, Mapping | AbstractSet | str):
        raise TypeError(
            f"`{name}` is a {type(values).__name__}; give a list with a value for each row"
        )
    if name in ("game", "game_id") and all(isinstance(each, int) and each >= 0 for each in values):
        return pa.array(values, pa.uint64())
    # pyarrow takes a matrix only row by row.
    return pa.array(list(values) if getattr(values, "ndim", 1) > 1 else values, from_pandas=True)


def _as_row(item: Any, row: int) -> Mapping[str, object]:  # noqa: ANN401
    if isinstance(item, str):
        return {"fen": item}
    if isinstance(item, Mapping):
        return item
    if not hasattr(item, "move_stack"):
        raise DataError(f"positions, row {row}: {item!r:.80} is no FEN and no python-chess board")
    if item.chess960 or item.uci_variant != "chess":
        raise DataError(f"positions, row {row}: playlike knows only standard chess")
    history = [move.uci() for move in item.move_stack]
    return {"fen": item.fen(), "start_fen": item.root().fen(), "history": history}


def position_table(
    positions: Positions, conditions: Conditions, labels: Collection[str] = ()
) -> pa.Table:
    """`labels` are more columns to keep."""
    if unknown := conditions.keys() - Conditions.__annotations__.keys():
        raise ConfigError(
            f"`{min(unknown)}` is unknown; give {', '.join(Conditions.__annotations__)}"
        )
    is_tabular = (
        isinstance(positions, Mapping)
        or hasattr(positions, "columns")
        or isinstance(positions, pa.RecordBatchReader)
    )
    if isinstance(positions, pa.Array | pa.ChunkedArray):
        positions = {"fen": positions}
    elif not is_tabular:
        is_many = isinstance(positions, Iterable) and not isinstance(positions, str)
        positions = [
            _as_row(item, row) for row, item in enumerate(positions if is_many else [positions])
        ]
    wanted = [*KEYS, *SITUATION, *Conditions.__annotations__, *labels]
    table = as_table(positions, "positions", [*wanted, *_MAIA2_NAMES])
    present = table.column_names
    table = table.rename_columns(
        [
            each if _MAIA2_NAMES.get(each) in present else _MAIA2_NAMES.get(each, each)
            for each in present
        ]
    )
    if table.num_columns == 0 and (is_tabular or positions):
        raise DataError(
            "positions: there is no column `fen`; add it, with the position of each row"
        )
    for name, given in conditions.items():
        if given is not None:
            table = _with_column(table, name, given)
    return table


def _with_column(table: pa.Table, name: str, given: Any) -> pa.Table:  # noqa: ANN401
    try:
        is_many = isinstance(given, Iterable) and not isinstance(given, str)
        values = _as_column(name, given) if is_many else pa.repeat(given, len(table))
    except _FAULTS as error:
        raise DataError(f"`{name}` cannot be read ({error})") from error
    if len(values) != len(table):
        raise DataError(
            f"`{name}` has {len(values)} values for {len(table)} positions; give one for each, or one for all"
        )
    return table.select([each for each in table.column_names if each != name]).append_column(
        name, values
    )


def with_keys(predictions: pa.Table, positions: pa.Table) -> pa.Table:
    """So that predictions can be joined to their positions in any order."""
    for name in reversed(KEYS):
        if name in positions.column_names:
            predictions = predictions.add_column(0, name, positions[name])
    return predictions
