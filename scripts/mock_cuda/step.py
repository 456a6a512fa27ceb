"""Measures one bf16 training step at full size. Large work is counted, and not done."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from .floor import Floor
from .runs import SKIP_BYTES, Event, Mock, new_kernels, of_kind, settings

POSITIONS = 4096
# A step now and then has a few more launches, by the race that `PICKED_BY_TIMING` describes.
MOST_LAUNCHES, LEAST_LIBRARY_SHARE, MOST_TRAFFIC, LONGEST_FIRST_STEP = 700, 0.9, 1.5, 90

DATA = """
[data]
validation_share = 0.05
simulate = { population_games = 400, prototypes = 2, games_per_prototype = 4, test_players = 1, games_per_test_player = 4 }

[prototypes]
min_positions = 10

[test]
positions = 10
"""


@dataclass
class Usage:
    """Of one kernel or library function in a step."""

    name: str
    launches: int
    bytes: int
    flop: int


@dataclass
class Step:
    launches: int
    library_calls: int
    library_flop_share: float
    library_flop: int
    kernel_flop: int
    bytes_moved: int
    bytes_floor: int
    first_step_seconds: float
    mock_seconds: float
    kernels_compiled: int
    new_kernels: int
    stray_reads: int
    bytes_sent: int
    bytes_allocated: int
    floor_by_layer: dict[str, int]
    by_kernel: list[Usage]

    def complaints(self, *, is_timed: bool) -> Iterator[str]:
        if self.launches > MOST_LAUNCHES:
            yield f"a step has over {MOST_LAUNCHES} launches"
        if self.library_flop_share < LEAST_LIBRARY_SHARE:
            yield f"the libraries do under {LEAST_LIBRARY_SHARE:.0%} of the arithmetic"
        if self.bytes_moved > MOST_TRAFFIC * self.bytes_floor:
            yield f"a step moves over {MOST_TRAFFIC} times the floor"
        if self.bytes_moved < self.bytes_floor:
            yield "a step moves less than the floor, so one of the two is miscounted"
        if is_timed and self.first_step_seconds > LONGEST_FIRST_STEP:
            yield f"the first step takes over {LONGEST_FIRST_STEP} s"
        if self.stray_reads:
            yield "a step reads from the device"

    def __str__(self) -> str:
        lines = ["| kernel or library call | launches | MB | GFLOP |", "|---|---|---|---|"]
        for each in self.by_kernel:
            lines += [
                f"| {each.name} | {each.launches} | {each.bytes / 1e6:,.1f} | {each.flop / 1e9:,.1f} |"
            ]
        lines += ["", "| layer | floor, MB |", "|---|---|"]
        lines += [f"| {layer} | {size / 1e6:,.1f} |" for layer, size in self.floor_by_layer.items()]
        moved, floor = self.bytes_moved / 1e9, self.bytes_floor / 1e9
        lines += [
            "",
            f"Launches: {self.launches}, of which {self.library_calls} are library calls",
            f"The libraries' share of the arithmetic: {self.library_flop_share:.1%}",
            f"Moved: {moved:.2f} GB, {moved / floor:.2f} times the floor of {floor:.2f} GB",
            f"Allocated: {self.bytes_allocated / 1e9:.1f} GB. Sent: {self.bytes_sent:,} bytes",
            f"Stray reads: {self.stray_reads}. New kernels: {self.new_kernels}",
            f"First step: {self.first_step_seconds:.1f} s, with {self.kernels_compiled} kernels",
            f"The mock's own time, which that leaves out: {self.mock_seconds:.1f} s",
        ]
        return "\n".join(lines)


def usage_by_name(work: Sequence[Event]) -> list[Usage]:
    usages: dict[str, Usage] = {}
    for event in work:
        usage = usages.setdefault(event.name, Usage(event.name, 0, 0, 0))
        usage.launches += 1
        usage.bytes += event.bytes
        usage.flop += event.flop
    return sorted(usages.values(), key=lambda usage: -usage.bytes)


def on_simulated_games(config: str) -> str:
    """Keeps the network and how it is trained.

    Balancing would discard most of so few games, and a teacher would have to be downloaded.
    """
    tables = re.split(r"(?m)^(?=\[)", config)
    kept = [table for table in tables if table.startswith(("[model]", "[population]"))]
    return DATA + re.sub(r"(?m)^(balance|epochs|distil|maia1) = .*", "", "".join(kept))


def measure(mock: Mock, config: Path, assignments: Sequence[str]) -> Step:
    (mock.folder / "step.toml").write_text(on_simulated_games(config.read_text()))
    run = mock.run(
        "step",
        *("train", "population", "step.toml", "--out=step"),
        *settings("precision=bf16", "checkpoint_seconds=1e9", "population.validation.size=8"),
        *settings("population.steps=3", "population.log_every=1"),
        *settings(f"population.batch_size={POSITIONS}", f"population.micro_batch_size={POSITIONS}"),
        *settings(*assignments),
        MOCK_CUDA_SKIP_BYTES=str(SKIP_BYTES),
    ).succeeded()
    model = json.loads((run.folder / "population/config.json").read_text())
    floor = Floor(model["architecture"], POSITIONS)

    first_step, step = run.events[: run.logged_at("population")[0]], run.last_steps("population")
    work = of_kind(step, "launch", "library", "copy")
    library_flop = sum(event.flop for event in of_kind(step, "library"))
    kernel_flop = sum(event.flop for event in of_kind(step, "launch"))
    # What the libraries do beyond the network's own products is padding.
    useful_flop = min(library_flop, floor.product_flop)
    return Step(
        launches=len(work),
        library_calls=len(of_kind(step, "library")),
        library_flop_share=useful_flop / (library_flop + kernel_flop),
        library_flop=library_flop,
        kernel_flop=kernel_flop,
        bytes_moved=sum(event.bytes for event in work),
        bytes_floor=floor.bytes.total(),
        first_step_seconds=first_step[-1].time - run.started - first_step[-1].overhead,
        mock_seconds=first_step[-1].overhead,
        kernels_compiled=len(of_kind(first_step, "compile")),
        new_kernels=len(new_kernels(step)),
        stray_reads=len(of_kind(step, "read", "synchronize")),
        bytes_sent=sum(event.bytes for event in of_kind(step, "upload")),
        bytes_allocated=max(event.bytes for event in of_kind(run.events, "allocate")),
        floor_by_layer=dict(floor.bytes),
        by_kernel=usage_by_name(work),
    )
