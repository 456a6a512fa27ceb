"""Learns how one particular person plays chess, and scores anyone's model of that.

>>> model = playlike.Model.load("starter")
>>> me = model.adapt("games.pgn", "NAME", positions=800, hold_out=500)
>>> table = playlike.positions("games.pgn", player="NAME", last=500)
>>> playlike.score(table, model.predict(table, player=me))["top1"]

Long calls release the GIL, show progress and stop at Ctrl-C. Every failure is a `PlaylikeError`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._errors import (
    ConfigError,
    DataError,
    DeviceError,
    EngineError,
    FileError,
    InternalError,
    MissingFileError,
    ModelError,
    PlaylikeError,
    TrainingError,
)
from ._native import VERSION

__version__ = VERSION

__all__ = [
    "MOVES",
    "ConfigError",
    "DataError",
    "DeviceError",
    "EngineError",
    "FileError",
    "InternalError",
    "MissingFileError",
    "Model",
    "ModelError",
    "Player",
    "PlaylikeError",
    "TrainingError",
    "batches",
    "decode",
    "encode",
    "positions",
    "prepare",
    "run",
    "score",
]

if TYPE_CHECKING:
    from ._arrays import MOVES, batches, decode, encode
    from ._games import positions, prepare
    from ._model import Model
    from ._player import Player
    from ._runs import run
    from ._score import score
else:
    # The command starts by importing this package, and should not wait for NumPy and pyarrow.
    def __getattr__(name: str) -> object:
        if name in __all__:
            for module in ["_arrays", "_games", "_model", "_player", "_runs", "_score"]:
                items = vars(import_module(f".{module}", __name__))
                globals().update({each: items[each] for each in __all__ if each in items})
            return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
