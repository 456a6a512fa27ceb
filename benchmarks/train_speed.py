"""Times CPU training beside the `maia2` package on PyTorch: the same network, batch and cores.

    pip install maia2==0.11.0
    cargo build --release
    python benchmarks/train_speed.py

The two sides take turns. PyTorch gets its batches ready in memory and the faster of its two memory
layouts; playlike's time includes making its batches.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import torch
from maia2 import main as maia2
from maia2 import utils

BATCH = 256
WARM_UP_STEPS = 1


@dataclass(frozen=True)
class Size:
    """A network that both sides can build: the package fixes attention at 16 heads of 64."""

    channels: int
    blocks: int
    width: int
    embedding: int
    timed_steps: int


SIZES = {
    "small": Size(channels=48, blocks=3, width=128, embedding=32, timed_steps=12),
    "released": Size(channels=256, blocks=5, width=1024, embedding=128, timed_steps=2),
    "paper": Size(channels=256, blocks=12, width=1024, embedding=128, timed_steps=2),
}


def playlike_rate(binary: Path, size: Size, threads: int) -> float:
    config = f"""
        [data.simulate]
        population_games = 500
        prototypes = 1
        games_per_prototype = 100
        test_players = 1
        games_per_test_player = 1
        [model]
        embedding = {size.embedding}
        tower = {{ channels = {size.channels}, blocks = {size.blocks} }}
        transformer = {{ width = {size.width} }}
        [population]
        steps = {WARM_UP_STEPS + size.timed_steps}
        batch_size = {BATCH}
        micro_batch_size = {BATCH}
        clip_norm = 0
        dropout = {{ tower = 0.5, transformer = 0.1 }}
        validation = {{ size = 0 }}
        log_every = 1
    """
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "speed.toml").write_text(config)
        command = [str(binary.resolve()), "train", "population", "speed.toml", "--out=run"]
        options = ["--device=cpu", f"--threads={threads}"]
        subprocess.run(command + options, cwd=folder, check=True, capture_output=True)
        lines = Path(folder, "run", "metrics.jsonl").read_text().splitlines()
    rates: list[float] = [json.loads(line)["examples_per_second"] for line in lines]
    return statistics.harmonic_mean(rates[WARM_UP_STEPS:])


def pytorch_rate(size: Size, layout: torch.memory_format) -> float:
    config = SimpleNamespace(
        input_channels=18,
        dim_cnn=size.channels,
        num_blocks_cnn=size.blocks,
        vit_length=8,
        dim_vit=size.width,
        num_blocks_vit=2,
        elo_dim=size.embedding,
    )
    model = maia2.MAIA2Model(1880, utils.create_elo_dict(), config)
    model = model.to(memory_format=layout).train()
    # The package flattens the tower's output with `view`, which needs the plain layout.
    model.chess_cnn.register_forward_hook(lambda _module, _input, output: output.contiguous())
    # It also reshapes its input, which is where the layout has to be set.
    model.chess_cnn.register_forward_pre_hook(
        lambda _module, inputs: inputs[0].contiguous(memory_format=layout)
    )
    optimiser = torch.optim.AdamW(model.parameters(), lr=1e-4, weight_decay=1e-5, fused=True)

    boards = (torch.rand(BATCH, 18, 8, 8) < 0.1).float()
    moves, bins = torch.randint(1880, (BATCH,)), torch.randint(11, (BATCH,))
    labels, outcomes = (torch.rand(BATCH, 2021) < 0.02).float(), torch.randn(BATCH)
    losses = torch.nn.functional
    times = []
    for _ in range(WARM_UP_STEPS + size.timed_steps):
        start = time.perf_counter()
        policy, side_info, value = model(boards, bins, bins)
        loss = losses.cross_entropy(policy, moves) + losses.mse_loss(value, outcomes)
        optimiser.zero_grad()
        torch.autograd.backward(loss + losses.binary_cross_entropy_with_logits(side_info, labels))
        optimiser.step()
        times.append(time.perf_counter() - start)
    return BATCH / statistics.mean(times[WARM_UP_STEPS:])


def spread(rates: list[float]) -> str:
    return f"{statistics.median(rates):.1f} ({min(rates):.1f} to {max(rates):.1f})"


def main() -> None:
    parser = argparse.ArgumentParser(description="Times CPU training beside PyTorch.")
    parser.add_argument("--playlike", type=Path, default=Path("target/release/playlike"))
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)

    print("| size | playlike, positions/s | PyTorch, positions/s | ratio |\n|---|---|---|---|")
    for name in arguments.sizes:
        size = SIZES[name]
        layouts = {
            layout: pytorch_rate(size, layout)
            for layout in (torch.contiguous_format, torch.channels_last)
        }
        fastest = max(layouts, key=lambda layout: layouts[layout])
        ours, theirs = [], []
        for _ in range(arguments.rounds):
            ours.append(playlike_rate(arguments.playlike, size, arguments.threads))
            theirs.append(pytorch_rate(size, fastest))
        ratio = statistics.median(ours) / statistics.median(theirs)
        print(f"| {name} | {spread(ours)} | {spread(theirs)} | {ratio:.2f} |", flush=True)


if __name__ == "__main__":
    main()
