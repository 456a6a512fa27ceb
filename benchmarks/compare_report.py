"""What `compare` prints."""

import platform
import statistics
from pathlib import Path

from compare_sides import Result

# The widest first, by their flags in /proc/cpuinfo.
VECTORS = {"avx512f": "AVX-512", "avx2": "AVX2", "sve": "SVE", "asimd": "NEON"}


def processor() -> str:
    """A virtual machine may give only a brand, so the family and model tell the generation."""
    lines = Path("/proc/cpuinfo").read_text().partition("\n\n")[0].splitlines()
    facts = {
        name.strip(): value.strip() for name, _, value in (line.partition(":") for line in lines)
    }
    flags = facts.get("flags", facts.get("Features", "")).split()
    labels = {"cpu family": "family", "model": "model", "CPU part": "part"}
    details = [f"{label} {facts[name]}" for name, label in labels.items() if name in facts]
    details += [name for flag, name in VECTORS.items() if flag in flags][:1]
    name = facts.get("model name", platform.machine())
    return f"{name} ({', '.join(details)})" if details else name


def shares_of_peak(rows: dict[str, Result]) -> dict[str, float]:
    """The arithmetic that training does, over the better side's rate at a large matrix product."""
    if "gemm" not in rows:
        return {}
    peak = max(rows["gemm"][side]["median"] for side in ("playlike", "peer"))
    return {
        key: statistics.median(each["gflops"] for each in row["playlike"]["runs"]) / peak
        for key, row in rows.items()
        if key.startswith("train_")
    }


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def spread(side: Result) -> str:
    return f"{number(side['median'])} ({number(side['min'])} to {number(side['max'])})"


def trial(name: str, result: Result) -> str:
    if "error" not in result:
        return f"{name} {number(result['rate'])}"
    return f"{name} {'fell short of the loss' if 'loss' in result else 'FAILED'}"


def table(report: Result) -> str:
    lines = [
        f"{report['cores']} cores of {report['processor']}; medians of {report['rounds']} rounds\n",
        "| step | unit | playlike | fastest peer | its rate | ratio | target | MiB, playlike | MiB, peer |",
        "|---|---|---|---|---|---|---|---|---|",
    ]
    for key, row in report["rows"].items():
        ours, peer = row["playlike"], row["peer"]
        target = f"{row['target'] or ''}{'' if row['met'] else ', missed'}"
        cells = [f"`{key}`", row["unit"], spread(ours), peer["name"], spread(peer)]
        cells += [number(row["ratio"]), target, number(ours["peak_mib"]), number(peer["peak_mib"])]
        lines.append(f"| {' | '.join(cells)} |")
    notes = [
        f"Trials of {key}: {', '.join(trial(*each) for each in row['trials'].items())}"
        for key, row in report["rows"].items()
        if row["trials"]
    ]
    if shares := [f"{key} {share:.0%}" for key, share in report["share_of_gemm_peak"].items()]:
        notes.append(f"Share of the GEMM peak: {', '.join(shares)}")
    return "\n".join([*lines, "", *notes]).rstrip()
