import chess
import chess.pgn
import numpy as np
import onnxruntime
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import NAME, ROOT, command

import playlike

START = chess.STARTING_FEN


def as_dicts(out):
    rows = zip(out["moves"].to_pylist(), out["probabilities"].to_pylist(), strict=True)
    return [dict(zip(*row, strict=True)) for row in rows]


def assert_close(one, other, tolerance=1e-6):
    for ours, theirs in zip(as_dicts(one), as_dicts(other), strict=True):
        assert ours == pytest.approx(theirs, abs=tolerance)


def test_a_player_and_their_predictions_are_the_commands(model, games, me, table, out):
    settings = ["--player", NAME, "--positions", 150, "--hold-out", 120, "--no-search"]
    command("adapt", games, *settings, "--out", "theirs")
    me.save("ours")
    with open("ours", "rb") as ours, open("theirs", "rb") as theirs:
        assert ours.read() == theirs.read()

    command(
        "eval",
        games,
        "--player",
        NAME,
        "--last",
        120,
        "--as",
        "ours",
        "--predictions",
        "it.parquet",
    )
    written = pq.read_table("it.parquet")
    assert written.select(table.column_names).equals(table)
    assert written.select(out.column_names).equals(out)
    assert out["typical_think_seconds"].null_count == 0


def test_predictions_from_the_clocks_of_games_are_the_commands(model):
    games = ROOT / "tests/data/formats/v2/dataset"
    command("eval", games, "--last=100", "--predictions=it.parquet")
    table = playlike.positions(games, last=100)
    out = model.predict(table, think_times=True)
    assert pq.read_table("it.parquet").select(out.column_names).equals(out)
    without_clocks = table.drop_columns(["clock", "opponent_clock"])
    assert model.predict(without_clocks)["probabilities"] != out["probabilities"]


def test_each_row_has_its_own_ratings_history_and_clock(model, me):
    rows = [
        {
            "history": "e2e4 c7c5",
            "rating": 1100,
            "opponent_rating": 1900,
            "clock": 5,
            "time_control": "180+2",
        },
        {
            "history": "d4 Nf6 c4",
            "rating": 2200,
            "opponent_rating": 2100,
            "clock": 500,
            "time_control": "600+0",
        },
    ]
    me.save("me")
    for row, ours in zip(rows, model.predict(rows, me, think_times=True).to_pylist(), strict=True):
        options = [f"--{key.replace('_', '-')}={row[key]}" for key in row if key != "history"]
        theirs = command(
            "predict", "--as=me", "--fen=startpos", "--moves", row["history"], *options
        )
        assert ours["moves"] == [move["uci"] for move in theirs["moves"]]
        assert ours["probabilities"] == pytest.approx(
            [move["probability"] for move in theirs["moves"]], abs=1e-6
        )
        assert ours["typical_think_seconds"] == pytest.approx(theirs["think_seconds"], rel=1e-5)
        assert [ours["fen"], ours["win"]] == [
            theirs["fen"],
            pytest.approx(theirs["wdl"]["win"], abs=1e-6),
        ]


def test_every_kind_of_table_gives_the_same(model, me, table, out):
    table, out = table.slice(50, 12), out.slice(50, 12)
    frame = table.to_pandas().assign(note=[1, "mixed", object()] * 4)
    loose = frame.astype({"rating": float, "site": "category", "fen": "string"})
    loose["history"] = loose["history"].map(" ".join)
    indexed = frame.set_index(["game", "fen"])
    for given in [
        frame,
        loose,
        indexed,
        pl.from_arrow(table),
        table.to_pydict(),
        table.to_pylist(),
        table.to_reader(),
    ]:
        assert_close(model.predict(given, me), out)


def test_fens_and_boards(model):
    board, composed = chess.Board(), chess.Board("4k3/8/8/8/8/8/4P3/4K3 b - - 0 40")
    for move in ["e4", "e5", "Qh5", "Nc6", "Bc4", "Nf6"]:
        board.push_san(move)
    composed.push_san("Kd7")
    out = model.predict(
        [board, composed, board.fen(), "startpos moves e4 e5 Qh5 Nc6 Bc4 Nf6"], rating=1300
    )
    assert out["fen"].to_pylist() == [board.fen(), composed.fen(), board.fen(), board.fen()]
    with_moves, _, bare, as_text = as_dicts(out)
    assert with_moves.keys() == {move.uci() for move in board.legal_moves}
    assert with_moves == pytest.approx(as_text) != bare
    assert out["san"][0][0].as_py() == "Qxf7#"
    for given in [
        board.fen(),
        pd.Series([board.fen()]),
        np.array([board.fen()]),
        pa.array([board.fen()]),
    ]:
        assert as_dicts(model.predict(given, rating=[1300])) == [pytest.approx(bare, abs=1e-6)]
    as_maia2_has_it = pd.DataFrame(
        {"board": [board.fen()], "active_elo": [1300], "opponent_elo": [1300]}
    )
    assert as_dicts(model.predict(as_maia2_has_it)) == [pytest.approx(bare, abs=1e-6)]

    board.push_san("Qxf7#")
    assert model.predict(board).select(["moves", "value"]).to_pylist() == [
        {"moves": [], "value": 0}
    ]
    assert model.predict([]).column_names == out.column_names


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"fen": "nonsense"}, "is no position"),
        ({"fen": None}, "no `fen` and no `history`"),
        ({"history": None}, "no `fen` and no `history`"),
        ({"fen": START, "history": "e4"}, "`history` leads to"),
        ({"history": "e4 e4"}, "move 2"),
        ({"fen": START, "rating": 15000}, "`rating` is 15000"),
        ({"fen": START, "clock": -1}, "`clock` has -1"),
        ({"fen": START, "time_control": "3+2"}, r"write 180\+2"),
        ({"history": "e4 e5", "clock_history": [60.0]}, "1 clocks for the 2 moves"),
    ],
)
def test_a_wrong_row_is_named(model, second, message):
    with pytest.raises(playlike.DataError, match=f"positions, row 1: .*{message}"):
        model.predict([{"fen": START}, second])


def test_what_could_be_misread_is_refused(model):
    edited = chess.Board()
    edited.push_san("e4")
    edited.castling_rights = 0
    for given, message in [
        (edited, "`history` leads to"),
        (pd.DataFrame({"history": ["e4", None]}), "row 1: it has no `fen`"),
        (pd.DataFrame({"fen": [START], "clock": pd.to_timedelta([1], "ms")}), "as seconds"),
        ({"fen": [START], "rating": [True]}, "true and false"),
        (pd.DataFrame({"fen": [START], "rating": [1800]}).to_dict(), "is a dict"),
    ]:
        with pytest.raises(playlike.DataError, match=message):
            model.predict(given)


def test_a_keyword_may_be_a_column(table):
    assert (
        playlike.encode(table, rating=table["ply"])["rating"].tolist() == table["ply"].to_pylist()
    )


def test_positions_are_those_that_python_chess_reads():
    path = ROOT / "tests/data/awkward/clean.pgn"
    expected = []
    with open(path) as file:
        while game := chess.pgn.read_game(file):
            for node in game.mainline():
                board = node.parent.board()
                name = game.headers["White" if board.turn else "Black"]
                expected.append(
                    (
                        board.ply(),
                        name,
                        board.fen(),
                        [move.uci() for move in board.move_stack],
                        node.uci(),
                        node.parent.clock(),
                    )
                )
    for games in [path, path.read_text()]:
        table = playlike.positions(games, min_ply=0, min_clock=0)
        rows = table.select(["ply", "player", "fen", "history", "played", "opponent_clock"])
        assert [tuple(row.values()) for row in rows.to_pylist()] == expected


def test_an_embedding_can_be_read_and_set(model, me, table):
    me.save("me")
    other, table = model.load_player("me"), table.slice(0, 4)
    other.embedding = me.embedding + 0.5
    other.save("other")
    assert np.array_equal(model.load_player("other").embedding, me.embedding + np.float32(0.5))
    assert as_dicts(model.predict(table, other)) != as_dicts(model.predict(table, me))
    prototype = model.prototypes().to_pylist()[0]
    assert model.new_player(prototype["embedding"]).embedding.tolist() == prototype["embedding"]
    assert_close(
        model.predict(START, model.new_player(rating=1800)), model.predict(START, rating=1800), 1e-5
    )
    for wrong in [[1.0], me.embedding * np.nan, [me.embedding], "text"]:
        with pytest.raises(playlike.DataError):
            other.embedding = wrong


def test_an_export_with_encode_and_decode_predicts_as_the_player_with_their_memory(
    model, games, me, tiny_run
):
    table = playlike.positions(games, NAME, last=300, min_ply=0)
    tiny = playlike.Model.load(tiny_run)
    for name, own, player in [
        ("starter", model, me),
        (tiny_run, tiny, tiny.adapt(games, NAME, positions=100, search=False)),
    ]:
        command("export", name, "--format=onnx", "--out=it.onnx")
        policy, value = onnxruntime.InferenceSession("it.onnx").run(None, own.encode(table, player))
        out, expected = (
            playlike.decode(table, policy, value, player=player),
            own.predict(table, player),
        )
        assert_close(out, expected, 1e-4)
        assert out["value"].to_numpy() == pytest.approx(expected["value"].to_numpy(), abs=1e-4)
        with pytest.raises(AssertionError):
            assert_close(playlike.decode(table, policy), expected, 1e-2)


def test_identify_is_the_commands(model, games, me):
    me.save("me")
    model.new_player(name="anyone").save("anyone")
    theirs = command("identify", games, "--player", NAME, "--last=60", "--among", "me", "anyone")
    assert model.identify(games, NAME, among=["me", "anyone"], last=60) == theirs
    from_objects = model.identify(games, NAME, among=[me, "anyone"], last=60)["candidates"]
    assert [each["probability"] for each in from_objects] == [
        each["probability"] for each in theirs["candidates"]
    ]
