"""Every stage gives the CPU's losses, and in a steady step neither reads nor goes on compiling."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from operator import sub
from typing import NamedTuple

from .floor import BF16, SQUARES
from .runs import Event, Mock, Run, new_kernels, of_kind, require, settings

STAGES = ["population", "enrich", "matcher"]
LOG_EVERY = 2
# With far fewer, the test's model has too little to gain for Newton's method to take a step.
ADAPTED_POSITIONS = 384
# Of a loss, relative to the CPU's in f32. The libraries round f32 to TF32, as an H100 does.
TOLERANCES = {"f32": 0.005, "bf16": 0.01}

SHORT = settings(
    *(f"{stage}.steps={3 * LOG_EVERY}" for stage in STAGES),
    *(f"{stage}.log_every={LOG_EVERY}" for stage in STAGES),
    *(f"{stage}.validation.every=1000" for stage in STAGES),
    *("sweep.budgets=[32]", "unfrozen.budgets=[32]", "checkpoint_seconds=1e9"),
)
# A GPU has more slots for moves than the CPU, so there their dropout masks differ.
BY_SQUARES = settings("model.tokens=squares", "population.dropout={tower=0.2,transformer=0}")


class Row(NamedTuple):
    """Means over the last few steps of a stage."""

    stage: str
    precision: str
    launches: float
    # Waits for the whole device count too. Reads for the log do not, nor the one that a step of
    # Newton's method needs.
    stray_reads: float
    bytes_sent: float
    # These alone are not a mean, so that a failure can name them.
    new_kernels: list[str]

    @classmethod
    def of(cls, stage: str, precision: str, events: Sequence[Event], steps: int) -> "Row":
        launches, reads, sent = (total / steps for total in totals(events))
        return cls(stage, precision, launches, reads, sent, new_kernels(events))

    def __str__(self) -> str:
        figures = f"{self.launches:.0f} | {self.stray_reads:g} | {self.bytes_sent:,.0f}"
        return f"| {self.stage} | {self.precision} | {figures} | {len(self.new_kernels)} |"

    def require_steady(self) -> None:
        step = f"a step of {self.stage} in {self.precision}"
        require(self.launches > 0, f"{step} launches nothing")
        require(self.stray_reads == 0, f"{step} reads from the device")
        require(not self.new_kernels, f"{step} goes on compiling: {', '.join(self.new_kernels)}")


HEADING = """| stage | precision | launches a step | stray reads | bytes sent | new kernels |
|---|---|---|---|---|---|"""


def totals(events: Sequence[Event]) -> list[int]:
    launches, sent = of_kind(events, "launch", "library", "copy"), of_kind(events, "upload")
    reads = of_kind(events, "read", "synchronize")
    return [len(launches), len(reads), sum(event.bytes for event in sent)]


def require_same_figures(run: Run, expected: Run, tolerance: float) -> float:
    """Of the log, and of any sweep. Returns the largest relative difference between two losses."""
    lines = [[*each.metrics.values(), *each.json.get("rows", [])] for each in (run, expected)]
    run.require(len(lines[0]) == len(lines[1]) > 0, f"logged other lines than `{expected.name}`")
    # Rounding switches some ReLUs, which moves a gradient more than a loss.
    tolerances = {"loss": tolerance, "perplexity": tolerance, "gradient_norm": 10 * tolerance}
    differences: dict[str, list[float]] = {key: [] for key in tolerances}
    for found, wanted in zip(*lines, strict=True):
        for key in tolerances.keys() & wanted.keys():
            differences[key].append(abs(found[key] / wanted[key] - 1))
            complaint = f"has the {key} of {found}, and `{expected.name}` that of {wanted}"
            run.require(differences[key][-1] <= tolerances[key], complaint)
    return max(differences["loss"])


def check_training(
    mock: Mock, config: Sequence[str], label: str, precisions: Sequence[str]
) -> Iterator[Row]:
    """`label` names the model in the table, and its run on the CPU."""
    on_cpu = mock.run(label, "run", *config, f"--out={label}", device="cpu").succeeded()
    for precision in precisions:
        name = f"{label}-{precision}"
        run = mock.run(name, "run", *config, f"--out={name}", *settings(f"precision={precision}"))
        run.succeeded().require("falls back" not in run.stderr, "fell back")
        run.require(new_kernels(run.events), "loaded no kernel that a steady step would be held to")
        difference = require_same_figures(run, on_cpu, TOLERANCES[precision])
        print(f"{name}: losses within {difference:.1e} of the CPU's")
        for stage in STAGES:
            yield Row.of(f"{label}, {stage}", precision, run.last_steps(stage), LOG_EVERY)


def adapting_step(mock: Mock, optimiser: str, precision: str, disabled: str = "") -> Row:
    """A longer fit less a shorter one."""
    games = next(mock.folder.glob("channels/data/*/test.pgn"))
    adapt = ["adapt", str(games), "--player=simulated-player-01", "--model=channels"]
    # The prototypes have learned next to nothing, so their prior would allow no step.
    adapt += ["--init=strength", f"--positions={ADAPTED_POSITIONS}", "--no-prior", "--no-memory"]
    adapt += ["--no-search"]
    adapt += settings(f"adapt.optimiser={optimiser}", f"precision={precision}")
    # A weak pull to the start keeps Newton's method from ending early.
    adapt += settings(f"adapt.batch_size={ADAPTED_POSITIONS}", "adapt.prior=0.001")

    def fit(steps: int) -> list[Event]:
        name = f"{optimiser}-{precision}-{steps}{disabled}"
        arguments = [*adapt, f"--out={name}.safetensors", *settings(f"adapt.steps={steps}")]
        return mock.run(name, *arguments, PLAYLIKE_DISABLE=disabled).succeeded().events

    shorter, longer = fit(1), fit(2)
    launches, reads, sent = map(sub, totals(longer), totals(shorter))
    kernels = list(Counter(new_kernels(longer)) - Counter(new_kernels(shorter)))
    stray_reads = reads - (optimiser == "newton")
    return Row(f"channels, adapt by {optimiser}", precision, launches, stray_reads, sent, kernels)


def require_resident_features(mock: Mock, matching: Sequence[Row], adapting: Sequence[Row]) -> None:
    """A step must send less than the features that it reads would take in bf16."""
    model = json.loads((mock.folder / "channels/matcher/config.json").read_text())
    of_position = SQUARES * model["architecture"]["tower"]["output_channels"] * BF16
    of_set, of_fit = of_position * model["matcher"]["moves"], of_position * ADAPTED_POSITIONS
    for rows, features in [(matching, of_set), (adapting, of_fit)]:
        for row in rows:
            require(row.bytes_sent < features, f"a step of {row.stage} sends features")
    from_host = adapting_step(mock, "adam", "f32", disabled="resident_features")
    require(from_host.bytes_sent >= of_fit, "features that are sent to the device go unseen")


def check_stages(mock: Mock, config: Sequence[str]) -> None:
    channels = list(check_training(mock, config, "channels", ["f32", "bf16"]))
    squares = list(check_training(mock, [*config, *BY_SQUARES], "squares", ["bf16"]))
    fits = [("adam", "f32"), ("adam", "bf16"), ("newton", "f32")]
    adapting = [adapting_step(mock, *fit) for fit in fits]
    print("", HEADING, *channels, *adapting, *squares, "", sep="\n")
    for row in [*channels, *adapting, *squares]:
        row.require_steady()
    matching = [row for row in channels if row.stage.endswith("matcher")]
    require_resident_features(mock, matching, adapting)
