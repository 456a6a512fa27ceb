import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest
from conftest import NAME, command

import playlike

CHOICE = ["--player", NAME, "--last", 120]


def uniform(table):
    moves = table["legal_moves"].to_pylist()
    return (
        table.select(["game", "ply"])
        .to_pandas()
        .assign(moves=moves, probabilities=[[1 / len(each)] * len(each) for each in moves])
    )


def test_score_is_evals(games, me, table, out):
    me.save("me")
    theirs, ours = command("eval", games, *CHOICE, "--as=me"), playlike.score(table, out)
    for key in [
        "positions",
        "top1",
        "perplexity",
        "result_cross_entropy",
        "games",
        "calibration_error",
    ]:
        assert ours[key] == pytest.approx(theirs[key])
    assert ours["intervals"]["perplexity"] == pytest.approx(theirs["intervals"]["perplexity"])
    assert ours["top1"] == np.mean(
        [moves[0] == played for moves, played in zip(out["moves"], table["played"], strict=True)]
    )


def test_a_uniform_guess_has_the_perplexity_of_the_legal_moves_in_any_order(table, out):
    guess = uniform(table)
    scores = playlike.score(table, guess.sample(frac=1, random_state=0), out, report="page.html")
    assert scores["perplexity"] == pytest.approx(math.exp(np.log(guess["moves"].map(len)).mean()))
    difference = scores["versus"]["perplexity"]
    assert difference["estimate"] == pytest.approx(
        scores["perplexity"] - scores["baseline"]["perplexity"]
    )
    assert difference["low"] < difference["estimate"] < difference["high"]
    assert NAME in Path("page.html").read_text()
    assert (
        playlike.score(table, guess[["moves", "probabilities"]])["perplexity"]
        == scores["perplexity"]
    )

    played = table["played"].to_pylist()
    guess["moves"] = [
        sorted(moves, key=lambda move, own=own: move != own)
        for moves, own in zip(guess["moves"], played, strict=True)
    ]
    assert playlike.score(table, guess)["top1"] == scores["top1"], (
        "listing the answer first gains nothing"
    )


def test_a_move_that_is_left_out_has_no_chance(table, out, caplog):
    likeliest = {
        "moves": [[moves[0].as_py()] for moves in out["moves"]],
        "probabilities": np.ones((len(out), 1)),
    }
    scores = playlike.score(table, likeliest)
    assert (scores["top1"], scores["perplexity"]) == (playlike.score(table, out)["top1"], math.inf)
    assert "perplexity is infinite" in caplog.text


def changed(column, change):
    def apply(frame):
        frame.at[7, column] = change(list(frame.at[7, column]))
        return frame

    return apply


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda frame: frame.drop(7), "row 7 of the positions is missing"),
        (changed("moves", lambda moves: ["a1h7", *moves[1:]]), 'row 7: the move "a1h7" is illegal'),
        (
            changed("moves", lambda moves: [moves[1], *moves[1:]]),
            "row 7: the move .* is there twice",
        ),
        (changed("moves", lambda moves: moves[1:]), "row 7: it has .* moves and .* probabilities"),
        (
            changed("probabilities", lambda each: [0.99 * it for it in each]),
            "row 7: its probabilities sum to 0.99",
        ),
        (
            changed("probabilities", lambda each: [math.nan, *each[1:]]),
            "row 7: the probability of .* is NaN",
        ),
        (
            changed("probabilities", lambda each: [-1, each[0] + each[1] + 1, *each[2:]]),
            "row 7: the probability",
        ),
        (
            lambda frame: frame.assign(
                ply=frame["ply"].where(frame.index != 7, frame["ply"][6]),
                game=frame["game"].where(frame.index != 7, frame["game"][6]),
            ),
            "row 7: .* another prediction in row 6",
        ),
        (lambda frame: frame.drop(columns="probabilities"), "no column `probabilities`"),
        (
            lambda frame: frame.assign(value=0.5, draw=np.where(frame.index == 7, np.nan, 0.1)),
            "row 7: it lacks",
        ),
        (lambda frame: frame.assign(value=0.05, draw=0.9), "row 0: a `draw` of 0.9 cannot"),
        (lambda frame: frame.assign(game=1.5), "holds floats"),
    ],
)
def test_wrong_predictions_are_refused_with_the_row(games, table, spoil, message):
    frame = spoil(uniform(table))
    with pytest.raises(playlike.DataError, match=message) as raised:
        playlike.score(table, frame)
    frame.to_parquet("predictions")
    assert str(raised.value) in command("eval", games, *CHOICE, "--external=predictions", status=1)


def test_rows_without_keys_must_be_as_many(table, out):
    with pytest.raises(playlike.DataError, match="row 119: it is missing"):
        playlike.score(table, out.select(["moves", "probabilities"]).slice(0, 119))


def test_eval_reads_what_pandas_and_polars_write(games, table, model):
    guess = uniform(table)
    expected = playlike.score(table, guess, model.predict(table))
    by_number = (
        pl.from_pandas(guess).with_columns(game_id=pl.from_arrow(table["game_id"])).drop("game")
    )
    writers = [
        lambda name=name: guess.to_parquet("it", compression=name)
        for name in ["snappy", "gzip", None]
    ]
    writers.append(
        lambda: by_number.cast({"probabilities": pl.List(pl.Float32)}).write_parquet(
            "it", compression="lz4"
        )
    )
    for write in writers:
        write()
        assert command("eval", games, *CHOICE, "--external=it")["perplexity"] == pytest.approx(
            expected["perplexity"]
        )
    both = command("eval", games, *CHOICE, "--external=it", "--model=starter")
    assert both["versus"]["perplexity"] == pytest.approx(expected["versus"]["perplexity"], rel=1e-5)


def test_a_games_id_joins_across_all_files(games, dataset, table, tiny_run):
    command("eval", games, *CHOICE, "--predictions=it.csv")
    sheet = pd.read_csv("it.csv", dtype={"game": str})
    assert (
        sheet[["game", "game_id", "ply"]].values.tolist()
        == table.select(["game", "game_id", "ply"]).to_pandas().values.tolist()
    )
    ids = set(table["game_id"].to_pylist())
    assert {f"{each:016x}" for each in ids} == set(sheet["game"])
    assert ids < set(pq.read_table(dataset / "games")["id"].to_pylist())
    assert ids < {each for batch in playlike.batches(dataset) for each in batch["game_id"].tolist()}
    swept = json.loads((tiny_run / "scores.json").read_text())["players"][0]["scores"][0][
        "tallies"
    ]["games"]
    assert set(map(int, swept)) < ids
