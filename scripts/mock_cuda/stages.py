"""Every stage gives the CPU's losses, and in a steady step only launches what it has compiled."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .runs import Event, Mock, Run, of_kind, require, settings

STAGES = ["population", "enrich", "matcher"]
LOG_EVERY = 2
ADAPTED_POSITIONS = 32
# Of a loss, relative to the CPU's in f32. The libraries round f32 to TF32, as an H100 does.
TOLERANCES = {"f32": 0.005, "bf16": 0.03}
# The tower's output for one position of the tests' config, in bf16.
FEATURE_BYTES = 64 * 4 * 2

SHORT = settings(
    *(f"{stage}.steps={3 * LOG_EVERY}" for stage in STAGES),
    *(f"{stage}.log_every={LOG_EVERY}" for stage in STAGES),
    *(f"{stage}.validation.every=1000" for stage in STAGES),
    *("sweep.budgets=[32]", "unfrozen.budgets=[32]", "checkpoint_seconds=1e9"),
)
# A GPU has more slots for moves than the CPU, so there their dropout masks differ.
SQUARES = settings("model.tokens=squares", "population.dropout={tower=0.2,transformer=0}")


class Row(NamedTuple):
    """Means over the last few steps of a stage."""

    stage: str
    precision: str
    launches: float
    # And waits for the whole device. Other than reads for the log, and the one that a step of Newton's method needs.
    stray_reads: float
    bytes_sent: float
    new_kernels: float

    @classmethod
    def of(cls, stage: str, precision: str, events: Sequence[Event], steps: int) -> "Row":
        return cls(stage, precision, *(total / steps for total in totals(events)))

    def __str__(self) -> str:
        figures = f"{self.launches:.0f} | {self.stray_reads:g} | {self.bytes_sent:,.0f}"
        return f"| {self.stage} | {self.precision} | {figures} | {self.new_kernels:g} |"

    def require_steady(self) -> None:
        step = f"a step of {self.stage} in {self.precision}"
        require(self.launches > 0, f"{step} launches nothing")
        require(self.stray_reads == 0, f"{step} reads from the device")
        require(self.new_kernels == 0, f"{step} goes on compiling kernels")


HEADING = """| stage | precision | launches a step | stray reads | bytes sent | new kernels |
|---|---|---|---|---|---|"""


def totals(events: Sequence[Event]) -> list[int]:
    launches, sent = of_kind(events, "launch", "library", "copy"), of_kind(events, "upload")
    reads, loads = of_kind(events, "read", "synchronize"), of_kind(events, "load")
    return [len(launches), len(reads), sum(event.bytes for event in sent), len(loads)]


def require_same_losses(run: Run, expected: Run, tolerance: float) -> float:
    """Returns the largest relative difference."""
    lines = list(zip(run.metrics.values(), expected.metrics.values(), strict=True))
    run.require(lines, "logged nothing")
    differences = [0.0]
    for found, wanted in lines:
        differences.append(abs(found["loss"] / wanted["loss"] - 1))
        run.require(
            differences[-1] <= tolerance, f"logged {found}, and `{expected.folder.name}` {wanted}"
        )
    return max(differences)


def check_training(
    mock: Mock, config: Sequence[str], label: str, precisions: Sequence[str]
) -> Iterator[Row]:
    """`label` names the model in the table, and its run on the CPU."""
    on_cpu = mock.run(label, "run", *config, f"--out={label}", device="cpu").succeeded()
    for precision in precisions:
        name = f"{label}-{precision}"
        run = mock.run(name, "run", *config, f"--out={name}", *settings(f"precision={precision}"))
        run.succeeded().require("falls back" not in run.stderr, "fell back")
        difference = require_same_losses(run, on_cpu, TOLERANCES[precision])
        print(f"{name}: losses within {difference:.1e} of the CPU's")
        for stage in STAGES:
            yield Row.of(f"{label}, {stage}", precision, run.last_steps(stage), LOG_EVERY)


def check_adapting(mock: Mock, model: str, optimiser: str, precision: str) -> Row:
    """A longer fit less a shorter one."""
    games = next(mock.folder.glob(f"{model}/data/*/test.pgn"))
    adapt = [
        "adapt",
        str(games),
        "--player=simulated-player-01",
        f"--model={model}",
        "--init=strength",
    ]
    # The prototypes have learned next to nothing, so their prior would allow no step.
    adapt += [f"--positions={ADAPTED_POSITIONS}", "--no-prior", "--no-memory"]
    adapt += settings(f"adapt.optimiser={optimiser}", f"precision={precision}")

    def fit(steps: int) -> list[int]:
        name = f"{model}-{optimiser}-{precision}-{steps}"
        run = mock.run(name, *adapt, f"--out={name}.safetensors", *settings(f"adapt.steps={steps}"))
        return totals(run.succeeded().events)

    step = ((longer - shorter) / 2 for shorter, longer in zip(fit(2), fit(4), strict=True))
    row = Row(f"{model}, adapt by {optimiser}", precision, *step)
    return row._replace(stray_reads=row.stray_reads - (optimiser == "newton"))


def check_stages(mock: Mock, config: Sequence[str]) -> None:
    rows = [
        *check_training(mock, config, "channels", ["f32", "bf16"]),
        *check_training(mock, [*config, *SQUARES], "squares", ["bf16"]),
        check_adapting(mock, "channels", "adam", "f32"),
        check_adapting(mock, "channels", "adam", "bf16"),
        check_adapting(mock, "channels", "newton", "f32"),
    ]
    print("", HEADING, *rows, "", sep="\n")
    for row in rows:
        row.require_steady()
