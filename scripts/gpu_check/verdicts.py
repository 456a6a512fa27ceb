"""What the jobs' results mean."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from gpu_check.jobs import Job, Result

# Shares of the CPU's figure. Rounding sends two runs down different paths, and a GPU multiplies f32
# in TF32. For scale, a learning rate 1% higher moves the CPU's loss by up to 0.2% and a perplexity
# by 0.4%, and a third of the steps leaves the loss over 3% higher.
LOSS_TOLERANCE = {"f32": 0.01, "bf16": 0.015}
PERPLEXITY_TOLERANCE = 0.03
GAIN_TOLERANCE = 0.1
FALLBACKS = {"implicit-gemm", "stock", "synchronize", "mpi", "host"}
PROFILE_LINES = 10


@dataclass(frozen=True)
class Verdict:
    outcome: Literal["ok", "FAILED", "note"]
    text: str


def verdict(passed: bool, text: str) -> Verdict:
    return Verdict("ok" if passed else "FAILED", text)


@dataclass(frozen=True)
class Check:
    """A job, and how its result is judged."""

    job: Job
    # Takes the job's result and the reference's.
    judge: Callable[[Result, Result], Verdict]
    reference: Job | None = None
    # Runs earlier, beside other jobs, to compile the kernels and load the libraries.
    warm_up: Job | None = None
    # It runs only if time allows, and so cannot fail the whole.
    is_optional: bool = False

    def reference_result(self, results: dict[str, Result]) -> Result | None:
        """None if it is missing or failed, and empty if the check needs none."""
        if self.reference is None:
            return {}
        found = results.get(self.reference.name)
        return None if found is None or "error" in found else found

    def verdict(self, result: Result | None, results: dict[str, Result]) -> Verdict:
        if result is None:
            return Verdict("FAILED", "it has not run")
        # `doctor` fails when it finds a difference, and its figures say more than its log.
        if "error" in result and "check" not in result:
            return Verdict("FAILED", failure(result))
        try:
            found = self.judge(result, self.reference_result(results) or {})
        except (LookupError, TypeError, ArithmeticError) as error:
            # JSON has null where playlike had a NaN.
            return Verdict("FAILED", f"a figure is missing, or is not a number: {error!r}")
        if "error" in result and found.outcome != "FAILED":
            return Verdict("FAILED", f"{found.text}; but {failure(result)}")
        return found


def failure(result: Result) -> str:
    ending = result.get("log", "").strip()[-300:]
    return "\n".join([result["error"], *ending.splitlines()])


def doctor(result: Result, _: Result) -> Verdict:
    check = result["check"]
    text = f"outputs are {check['outputs']:.1e} from the CPU's, gradients {check['gradients']:.1e}"
    return verdict(check["passed"], text)


def near_the_cpus(what: str, found: float, expected: float | None, tolerance: float) -> Verdict:
    if expected is None:
        return Verdict("FAILED", f"{what} is {found:.5g}, but the CPU gave none to compare")
    off = abs(found / expected - 1)
    text = f"{what} is {found:.5g}, the CPU's {expected:.5g}: {off:.2%} off, of {tolerance:.1%} allowed"
    return verdict(off <= tolerance, text)


def newton(result: Result, on_cpu: Result) -> Verdict:
    def gain(each: Result) -> float:
        return float(each["steps"][0]["starting_loss"] - each["steps"][0]["loss"])

    return near_the_cpus("the gain", gain(result), gain(on_cpu) if on_cpu else None, GAIN_TOLERANCE)


def validation_loss(precision: str, result: Result, on_cpu: Result) -> Verdict:
    what = f"the validation loss after {result['steps']} steps"
    return near_the_cpus(what, result["loss"], on_cpu.get("loss"), LOSS_TOLERANCE[precision])


def sweep(result: Result, on_cpu: Result) -> Verdict:
    """Judges the method that is furthest from the CPU's."""
    found, expected = (
        {row["method"]: float(row["perplexity"]) for row in each.get("rows", [])}
        for each in (result, on_cpu)
    )
    worst = max(
        expected, key=lambda name: abs(found[name] / expected[name] - 1), default="prototype"
    )
    what = f"the perplexity of `{worst}`"
    return near_the_cpus(what, found[worst], expected.get(worst), PERPLEXITY_TOLERANCE)


def timing(result: Result) -> Result:
    """playlike lists its steps, and PyTorch has one."""
    return dict(result["steps"][0]) if "steps" in result else result


def speed(against: str | None, target: float | None, result: Result, other: Result) -> Verdict:
    step = timing(result)
    text = f"{step['rate']:,.0f} positions/s"
    if "loss" in step and step["loss"] is None:
        return Verdict("FAILED", f"{text}, but its loss is not a number")
    if against is None:
        return Verdict("note", text)
    if not other:
        return Verdict("FAILED" if target else "note", f"{text}; {against} gave no rate to compare")
    if step["parameters"] != timing(other)["parameters"]:
        return Verdict("FAILED", f"{text}, but {against} timed a network of another size")
    ratio = step["rate"] / timing(other)["rate"]
    text += f", {ratio:.2f} times {against}"
    if target is None:
        return Verdict("note", text)
    return verdict(ratio >= target, f"{text}; the target is {target}")


def profile(on_gpu: bool, result: Result, _: Result) -> Verdict:
    kernels = timing(result)["profile"]
    if not kernels:
        return Verdict("FAILED" if on_gpu else "note", "no kernel was recorded")
    launches, total = (sum(each[key] for each in kernels) for key in ("launches", "milliseconds"))
    lines = [
        f"{each['milliseconds']:8.2f} ms {each['launches']:4} x {each['kernel'][:80]}"
        for each in kernels[:PROFILE_LINES]
    ]
    return Verdict("note", "\n".join([f"{launches} launches take {total:.1f} ms", *lines]))


def fallbacks(results: list[Result]) -> list[Verdict]:
    """A fallback computes the right numbers, so only `doctor`'s list gives it away."""
    names: dict[tuple[str, str], dict[str, None]] = {}
    for result in results:
        for each in result.get("operations", []):
            if each["implementation"] in FALLBACKS:
                names.setdefault((each["implementation"], each["reason"]), {})[each["name"]] = None
    return [
        Verdict("note", f"{', '.join(operations)}: fell back to {implementation} ({reason})")
        for (implementation, reason), operations in names.items()
    ]
