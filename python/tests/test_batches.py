import numpy as np
import pytest
import torch
from conftest import NAME
from maia2 import inference

import playlike


def keys(batches):
    return [
        key
        for batch in batches
        for key in zip(batch["game_id"].tolist(), batch["ply"].tolist(), strict=True)
    ]


def test_an_epoch_has_each_position_once_in_a_seeded_order(dataset):
    table = playlike.positions(dataset)
    order = keys(playlike.batches(dataset, 100, seed=1))
    assert sorted(order) == sorted(
        zip(table["game_id"].to_pylist(), table["ply"].to_pylist(), strict=True)
    )
    assert order == keys(playlike.batches(dataset, 37, seed=1))
    assert order != keys(playlike.batches(dataset, 100, seed=2))
    assert order != keys(playlike.batches(dataset, 100, seed=1, epoch=1))


@pytest.mark.parametrize("world_size", [2, 3, 7])
def test_ranks_divide_an_epoch_into_equally_many_batches(dataset, world_size):
    order = keys(playlike.batches(dataset))
    for size in [1, 64, len(order) // world_size]:
        parts = [
            list(playlike.batches(dataset, size, rank=rank, world_size=world_size))
            for rank in range(world_size)
        ]
        assert len({len(part) for part in parts}) == 1
        assert all(len(batch["move"]) == size for part in parts for batch in part[:-1])
        dealt = [key for part in parts for key in keys(part)]
        assert len(order) - world_size < len(dealt) == len(set(dealt))


def test_splits_and_excluded_people(dataset):
    def games(**settings):
        return {
            game for game, _ in keys(playlike.batches(dataset, validation_share=0.3, **settings))
        }

    training, validation = games(split="train"), games(split="validation")
    assert training and validation and training ^ validation == games()
    assert games(exclude=NAME) == games() - set(
        playlike.positions(dataset, NAME)["game_id"].to_pylist()
    )
    with pytest.raises(playlike.DataError, match=NAME):
        playlike.batches(dataset, exclude="simulated-playr-01")
    with pytest.raises(playlike.DataError, match="has no batch"):
        playlike.batches(dataset, split="validation", validation_share=0)
    with pytest.raises(playlike.ConfigError, match="world_size"):
        playlike.batches(dataset, rank=2, world_size=2)


def test_the_arrays_are_the_maia2_packages_and_encode_and_decode_agree(dataset):
    batch = next(playlike.batches(dataset, 64))
    rows = {(row["game_id"], row["ply"]): row for row in playlike.positions(dataset).to_pylist()}
    rows = [rows[key] for key in keys([batch])]
    moves, bins, _ = inference.prepare()
    assert list(moves) == list(playlike.MOVES)
    for row, planes, legal in zip(rows, batch["planes"], batch["legal"], strict=True):
        board, _, _, mask = inference.preprocessing(row["fen"], 1500, 1500, bins, moves)
        assert torch.equal(torch.from_numpy(planes), board) and torch.equal(
            torch.from_numpy(legal), mask.bool()
        )
    for name, array in playlike.encode(rows).items():
        assert array.flags.writeable and np.array_equal(array, batch[name], equal_nan=True)
    logits = torch.nn.functional.one_hot(torch.from_numpy(batch["move"]), len(moves)) * 9.0
    assert playlike.score(rows, playlike.decode(rows, logits))["top1"] == 1
