"""What a model has learned of one person."""

import json
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._errors import ConfigError, DataError
from ._jobs import StrPath, finish


class Player:
    """An embedding, a memory of the person's moves, and their pace. It works with its own model only.

    `Model.adapt`, `Model.load_player` and `Model.new_player` make one.
    """

    def __init__(self, native: _native.Player) -> None:
        self._native = native
        self._about: dict[str, Any] = json.loads(native.about())

    @property
    def name(self) -> str:
        """As their latest game spells it."""
        return str(self._about["name"])

    @property
    def rating(self) -> int:
        """Their mean rating over the positions that were learned from."""
        return int(self._about["rating"])

    @property
    def positions(self) -> int:
        """How many positions were learned from."""
        return int(self._about["positions"])

    @property
    def games(self) -> list[str]:
        """The ids of the games that were learned from, as in the column `game`."""
        return list(self._about["games"])

    @property
    def prototypes(self) -> dict[str, float]:
        """The weight of each prototype in the embedding that the fit started from."""
        return {each["name"]: each["weight"] for each in self._about["prototypes"]}

    @property
    def embedding(self) -> NDArray[np.float32]:
        """A read-only vector. Assign a new one to change it; the memory stays as it is."""
        values = np.array(self._native.embedding(), np.float32)
        values.flags.writeable = False
        return values

    @embedding.setter
    def embedding(self, values: ArrayLike) -> None:
        try:
            vector = np.asarray(values, np.float64)
        except (TypeError, ValueError) as error:
            raise DataError(f"an embedding is a vector of numbers ({error})") from error
        if vector.ndim != 1:
            raise DataError(f"an embedding is a vector, and this has the shape {vector.shape}")
        self._native = self._native.with_embedding(vector.tolist())

    def save(self, path: StrPath, *, force: bool = False) -> None:
        """Writes a file for `Model.load_player`, and for the command's `--as`.

        It replaces only another player's file, unless `force` is set.
        """
        finish(self._native.save(path, force))

    def __deepcopy__(self, _: object) -> "Player":
        return Player(self._native)

    def __repr__(self) -> str:
        return f"<Player {self.name!r}, rated {self.rating}, from {self.positions} positions>"


def native_of(player: Player | None) -> _native.Player | None:
    if player is not None and not isinstance(player, Player):
        raise ConfigError(f"`player` is {player!r:.80}; give a Player of `adapt` or `load_player`")
    return None if player is None else player._native
