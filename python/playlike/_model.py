"""A trained model."""

import json
import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._games import Games, Names, Selection, as_files, names
from ._jobs import StrPath, finish, request
from ._player import Player, native_of
from ._tables import Conditions, Positions, position_table, with_keys

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Model:
    """Predicts anyone's moves from their rating, and learns one person's. Threads can share it.

    `Model.load` makes one.
    """

    def __init__(self, native: _native.Model, name: str) -> None:
        self._native = native
        self._name = name

    @classmethod
    def load(
        cls, name: StrPath = "starter", device: str = "auto", *, engine: StrPath | None = None
    ) -> "Model":
        """Opens a model.

        Args:
            name: `starter`, `maia1-plus`, `maia1`, `maia3-5m`, or any path that the command's `--model` takes.
            device: `auto`, `cpu`, `cuda`, `cuda:N` or `wgpu`. A GPU needs a build for it.
            engine: a UCI engine, such as `stockfish`, whose values then go into every fit and prediction.
        """
        return cls(finish(_native.Model.load(name, device, engine)), os.fspath(name))

    def adapt(
        self,
        games: Games,
        player: Names = None,
        *,
        positions: int | None = None,
        hold_out: int = 0,
        window: Literal["recent", "first"] | None = None,
        init: Literal["prototype", "strength"] | None = None,
        prior: bool = True,
        memory: bool = True,
        search: bool = True,
        set: Mapping[str, object] | None = None,
        **selection: "Unpack[Selection]",
    ) -> Player:
        """Learns one person from their games, as `playlike adapt` does.

        Args:
            games: PGN files, folders of them, a dataset, or PGN text.
            player: their name, or several. By default the one name that is in every game.
            positions: how many to learn from. By default all, up to 20,000.
            hold_out: leaves out the games of so many of their last positions, to test on.
            window: whether the positions are their latest, as by default, or their first.
            init: whether the embedding starts from the matched prototypes, or from the rating.
            prior: whether it is fitted under the prior that is learned from the prototypes.
            memory: whether the player keeps a memory of their own moves.
            search: whether to fit how often they err. Only play uses that, and it takes most of the time.
            set: other settings, such as `{"adapt.top_k": 4}`.
            **selection: which games count, as in `positions`.
        """
        with as_files(games, selection) as files:
            settings = request(
                games=files,
                player=names(player),
                positions=positions,
                hold_out=hold_out,
                window=window,
                init=init,
                prior=prior,
                memory=memory,
                search=search,
                set=dict(set or {}),
            )
            return Player(finish(self._native.adapt(settings)))

    def load_player(self, path: StrPath) -> Player:
        """Opens a file of `Player.save` or of `playlike adapt`, which must be of this model."""
        return Player(finish(self._native.load_player(path)))

    def new_player(
        self, embedding: ArrayLike | None = None, *, rating: int = 1500, name: str = "player"
    ) -> Player:
        """Someone without a memory, who has this embedding, or else that of anyone with their rating."""
        player = Player(finish(self._native.new_player(name, rating)))
        if embedding is not None:
            player.embedding = embedding
        return player

    def prototypes(self) -> pa.Table:
        """The `name`, `rating` and `embedding` of each player that the model was enriched on."""
        columns = {"name": pa.string(), "rating": pa.int32(), "embedding": pa.list_(pa.float32())}
        return pa.Table.from_pylist(
            json.loads(finish(self._native.prototypes())), pa.schema(columns)
        )

    def predict(
        self,
        positions: Positions,
        player: Player | None = None,
        *,
        think_times: bool = False,
        use_engine: bool = True,
        **conditions: "Unpack[Conditions]",
    ) -> pa.Table:
        """The probability of every legal move, in each position.

        Args:
            positions: a table with the columns of `playlike.positions`, of which only `fen` is needed.
                It may be of pyarrow, pandas or Polars, or a dict. Or FENs, or python-chess boards.
                The built-in models predict better from a `history`, or a board with its moves.
            player: whose moves to predict. By default those of anyone with each row's rating.
            think_times: whether to fill in `typical_think_seconds`, which takes 40% longer.
            use_engine: false predicts without the engine that the player was fitted with.
            **conditions: `rating`, `opponent_rating`, `clock`, `opponent_clock`, `time_control`, `site` and
                `speed`: one value for all rows, or one for each. Each replaces the column of its name.

        Returns:
            A row for each position, in order. `moves`, `san` and `probabilities` are lists, likeliest
            first. `value` is the mover's expected score from 0 to 1. `win`, `draw`, `loss` and
            `typical_think_seconds` are null where the model cannot tell. It also has `fen`, and any
            `game`, `game_id` and `ply` of the positions.
        """
        table = position_table(positions, conditions)
        return with_keys(
            finish(self._native.predict(table, native_of(player), use_engine, think_times)), table
        )

    def encode(
        self, positions: Positions, player: Player | None = None, **conditions: "Unpack[Conditions]"
    ) -> dict[str, NDArray[Any]]:
        """The inputs of this model's ONNX export, by their names, for any number of positions.

        The arguments are those of `predict`. With a player, the input `embedding` is theirs, so any export
        of the model will do. `playlike.decode` makes predictions of the outputs, and adds the memory.
        """
        return finish(self._native.encode(position_table(positions, conditions), native_of(player)))

    def identify(
        self,
        games: Games,
        player: Names = None,
        *,
        among: StrPath | Player | Sequence[StrPath | Player] = (),
        last: int = 2000,
        openings: bool = True,
        **selection: "Unpack[Selection]",
    ) -> dict[str, Any]:
        """Ranks who may have made a player's moves, as `playlike identify` does.

        This can unmask an anonymous account. Use it only where the people concerned would agree.

        Args:
            games: as in `adapt`.
            player: the name whose moves are in question.
            among: players, their files, or galleries. By default the model's prototypes.
            last: how many of the latest positions to go by.
            openings: whether the first ten plies of those games count too.
            **selection: which games count, as in `positions`.

        Returns:
            `positions`, and `candidates`, likeliest first, each with `name` and `probability`.
        """
        with as_files(games, selection) as files, tempfile.TemporaryDirectory() as folder:
            paths = []
            for place, each in enumerate(
                [among] if isinstance(among, str | os.PathLike | Player) else among
            ):
                paths.append(Path(folder, f"among[{place}]") if isinstance(each, Player) else each)
                if isinstance(each, Player):
                    each.save(paths[-1])
            settings = request(
                games=files, player=names(player), among=paths, last=last, openings=openings
            )
            found: dict[str, Any] = json.loads(finish(self._native.identify(settings)))
        for candidate in found["candidates"]:
            if candidate.get("path", "").startswith(folder):
                del candidate["path"]
        return found

    def __repr__(self) -> str:
        return f"<Model {self._name!r}>"
