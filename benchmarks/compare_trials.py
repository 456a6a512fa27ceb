"""Finds a row's fastest peer by a brief trial of each, and remembers what it found."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from compare_rows import ADAM, LBFGS, ROWS, Peer
from compare_sides import KEPT, Failed, Result, Sides, say

MOST_SECONDS = 1.0


@dataclass(frozen=True)
class Trials:
    # For each peer its `rate`, and an `error` if it was passed over.
    results: dict[str, Result]
    # The loss at which everyone stops adapting.
    goal: float | None = None

    def fastest(self) -> str:
        rates = {name: each["rate"] for name, each in self.results.items() if "error" not in each}
        if not rates:
            raise Failed("every peer failed")
        return max(rates, key=rates.__getitem__)


class Tryout:
    """One row's peers, on the work that `flags` describe."""

    def __init__(self, key: str, sides: Sides, flags: list[str], seconds: float) -> None:
        self.key, self.sides, self.flags = key, sides, flags
        self.seconds = min(seconds, MOST_SECONDS)

    def trials(self, reuse: bool, machine: str) -> Trials:
        memo = self.memo(machine)
        if reuse and memo.exists():
            say(f"{self.key}: reusing the trials in {memo}")
            return Trials(**json.loads(memo.read_text()))
        trials = self.adapting() if self.key == "adapt" else Trials(self.each(ROWS[self.key].peers))
        memo.parent.mkdir(parents=True, exist_ok=True)
        memo.write_text(json.dumps(asdict(trials), indent=2))
        return trials

    def memo(self, machine: str) -> Path:
        """Trials hold only for the same peers, work and machine."""
        work = (self.flags, self.sides.positions.read_text())
        facts = repr((ROWS[self.key].peers, self.sides.python, work, machine))
        return KEPT / f"trials/{self.key}-{hashlib.sha256(facts.encode()).hexdigest()[:12]}.json"

    def each(self, peers: dict[str, Peer], *flags: str) -> dict[str, Result]:
        results = {}
        for name, peer in peers.items():
            try:
                found = self.sides.theirs(ROWS[self.key], peer, self.seconds, *self.flags, *flags)
                say(
                    f"{self.key}: in its trial, {name} does {found['rate']:.4g} {ROWS[self.key].unit}"
                )
            except Failed as failure:
                found = {"error": str(failure)}
                say(f"warning: {self.key}: passing over {name}: {failure}")
            results[name] = found
        return results

    def adapting(self) -> Trials:
        """Adam's steps at its best learning rate set the loss that everyone must reach."""
        results = self.each(ADAM)
        losses = [each["loss"] for each in results.values() if "loss" in each]
        if not losses:
            raise Failed("adapt: Adam failed, so there is no loss to stop at")
        goal = min(losses)
        results |= self.each(LBFGS, f"--until-loss={goal}")
        for name, each in results.items():
            if each.get("loss", goal) > goal:
                each["error"] = f"its loss of {each['loss']:.6f} falls short of {goal:.6f}"
                say(f"adapt: passing over {name}: {each['error']}")
        return Trials(results, goal)
