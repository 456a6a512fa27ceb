"""Scoring anyone's predictions."""

import json
import math
from typing import Any

from . import _native
from ._jobs import StrPath, finish
from ._tables import KEYS, Tabular, as_table, position_table

_LABELS = ["played", "player", "think_seconds", "outcome"]
_PREDICTED = [*KEYS, "moves", "probabilities", "value", "draw"]


def score(
    positions: Tabular,
    predictions: Tabular,
    baseline: Tabular | None = None,
    *,
    report: StrPath | None = None,
    force: bool = False,
) -> dict[str, Any]:
    """Scores predictions as `playlike eval` scores a model.

    A missing row, an illegal move, or probabilities that do not sum to 1 raise a `DataError` with the row.

    Args:
        positions: a table of `playlike.positions`, or any with `fen` and `played`.
        predictions: a table with the lists `moves` and `probabilities`. If both tables have `game` and `ply`,
            rows are matched by those, and otherwise in order. A legal move that is left out has probability 0.
        baseline: other predictions for the same positions, to compare with.
        report: an HTML page to write.
        force: lets it replace a file of another kind.

    Returns:
        The JSON of `eval`: `positions`, `top1`, `perplexity`, their `intervals`, and the same by `phases`,
        `categories`, `slices` and `players`. With a baseline also `baseline`, and the paired difference `versus`.
    """
    job = _native.score(
        position_table(positions, {}, _LABELS),
        as_table(predictions, "predictions", _PREDICTED),
        None if baseline is None else as_table(baseline, "baseline", _PREDICTED),
        report,
        force,
    )
    return dict(json.loads(finish(job), object_hook=_with_infinity))


def _with_infinity(figures: dict[str, Any]) -> dict[str, Any]:
    """JSON has none."""
    return figures | {"perplexity": math.inf} if figures.get("perplexity", 0) is None else figures
