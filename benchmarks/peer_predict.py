"""Prediction by the `maia2` package's own functions, and its network's export for ONNX Runtime."""

import itertools
import json
from argparse import Namespace

import pandas
import torch
from maia2 import inference

import peer_network
from peer_timing import Result, rate


def predict_batch(options: Namespace) -> Result:
    model, size = peer_network.build(options.sizes, options.channels_last), options.batch_size
    rows = pandas.read_csv(options.positions)[:size]

    def predict() -> int:
        with torch.inference_mode():
            return len(inference.inference_batch(rows.copy(), model, False, size, 0)[0])

    return {"rate": rate(predict, options.seconds), "batch_size": len(rows)}


def predict_one(options: Namespace) -> Result:
    model, tables = peer_network.build(options.sizes, options.channels_last), inference.prepare()
    queries = itertools.cycle(pandas.read_csv(options.positions).values.tolist())

    def predict() -> int:
        fen, _, rating, opponent_rating = next(queries)
        with torch.inference_mode():
            inference.inference_each(model, tables, fen, rating, opponent_rating)
        return 1

    return {"rate": rate(predict, options.seconds), "batch_size": 1}


def export_onnx(options: Namespace) -> Result:
    """Writes the network, the names of its moves, and the package's answers to hold it to."""
    model, tables = peer_network.build(options.sizes, channels_last=False), inference.prepare()
    rows = pandas.read_csv(options.positions).values.tolist()
    answers = [
        ((fen, *ratings), inference.inference_each(model, tables, fen, *ratings)[0])
        for fen, _, *ratings in rows[:: max(1, len(rows) // 8)]
    ]
    options.onnx.mkdir(parents=True, exist_ok=True)
    (options.onnx / "moves.json").write_text(json.dumps(tables[0]))
    (options.onnx / "answers.json").write_text(json.dumps(answers))

    # A prediction needs no side information, and the export drops a head that has no output.
    model.register_forward_hook(lambda _module, _inputs, outputs: (outputs[0], outputs[2]))
    # With a fixed batch size, ONNX Runtime can work out every shape beforehand.
    bins = torch.zeros(2, options.batch_size, dtype=torch.long)
    torch.onnx.export(
        model.eval(),
        (torch.zeros(options.batch_size, 18, 8, 8), *bins),
        options.onnx / "network.onnx",
        input_names=["planes", "bins", "opponent_bins"],
        output_names=["policy", "value"],
        opset_version=20,
        dynamo=False,
    )
    return {}
