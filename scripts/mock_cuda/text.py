"""The run for authors gives the CPU's losses, and a step of its enrichment is steady."""

from .runs import Mock, of_kind, settings
from .stages import HEADING, LOG_EVERY, TOLERANCES, Row, require_same_figures

SHORT = settings(
    "data={window=32,simulate={prototypes=2,unseen=2,words=60}}",
    f"enrich={{steps={3 * LOG_EVERY},log_every={LOG_EVERY},batch_size=2,validation={{size=2}}}}",
    "matcher={steps=2,batch_size=2,passages=1,validation={size=2}}",
    "matcher.features={passage=32,encoder_tokens=32}",
    "adapt={steps=2,batch_size=2,micro_batch_size=2}",
    "sweep={budgets=[64],test_tokens=64,methods=['prefix','two-step']}",
    "checkpoint_seconds=1e9",
)


def check_text(mock: Mock) -> None:
    """In bf16 with activations recomputed, as configs/authors-paper.toml has it."""
    demo = ["text", "demo", *SHORT]
    on_cpu = mock.run("text", *demo, "--out=text", device="cpu").succeeded()
    as_paper = settings("precision=bf16", "recompute=true")
    run = mock.run("text-bf16", *demo, "--out=text-bf16", *as_paper).succeeded()
    run.require("falls back" not in run.stderr, "fell back")
    # A perplexity in the hundreds moves several times as much as its loss.
    for row in [*run.json["rows"], *on_cpu.json["rows"]]:
        del row["perplexity"]
    difference = require_same_figures(run, on_cpu, TOLERANCES["bf16"])
    steps = run.last_steps("enrich")
    row = Row.of("text, enrich", "bf16", steps, LOG_EVERY)
    print(f"text-bf16: losses within {difference:.1e} of the CPU's", "", HEADING, row, "", sep="\n")
    row.require_steady()
    run.require(of_kind(steps, "library"), "left none of a step's products to cuBLASLt")
