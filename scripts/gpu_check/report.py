"""Everything found so far, kept in a file that is whole at every moment."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from gpu_check.jobs import Result
from gpu_check.verdicts import Check, Verdict, failure, fallbacks


class Report:
    def __init__(self, path: Path, machine: dict[str, str], checks: list[Check]) -> None:
        self.path, self.machine, self.checks = path, machine, checks
        self.results: dict[str, Result] = {}
        self.diagnoses: dict[str, str] = {}
        path.parent.mkdir(parents=True, exist_ok=True)
        self.save()

    def record(self, name: str, result: Result) -> None:
        self.results[name] = result
        self.save()
        print(f"{name}: {result.get('error', 'done')}, {result['seconds']} s", file=sys.stderr)

    def record_diagnosis(self, check: Check, text: str) -> None:
        self.diagnoses[check.job.name] = text
        self.save()

    def verdict(self, check: Check) -> Verdict:
        return check.verdict(self.results.get(check.job.name), self.results)

    def verdicts(self) -> list[Verdict]:
        found = []
        for check in self.checks:
            name, own = check.job.name, self.verdict(check)
            diagnosis = f"\n=> {self.diagnoses[name]}" if name in self.diagnoses else ""
            outcome = "note" if check.is_optional else own.outcome
            found.append(Verdict(outcome, f"{name}: {own.text}{diagnosis}"))
        judged = {check.job.name for check in self.checks}
        references = {check.reference.name for check in self.checks if check.reference}
        for name in sorted(references - judged):
            if "error" in self.results.get(name, {}):
                found.append(Verdict("FAILED", f"{name}: {failure(self.results[name])}"))
        # A diagnosis turns fast paths off on purpose, so its fallbacks are no finding.
        return found + fallbacks([self.results.get(check.job.name, {}) for check in self.checks])

    def save(self) -> None:
        verdicts = [asdict(each) for each in self.verdicts()]
        document = {"machine": self.machine, "verdicts": verdicts, "jobs": self.results}
        partial = self.path.with_name(f"{self.path.name}.partial")
        partial.write_text(json.dumps(document, indent=2))
        partial.replace(self.path)

    def __str__(self) -> str:
        indent = "\n" + " " * 9
        return "\n".join(
            f"{each.outcome:6} {indent.join(each.text.splitlines())}" for each in self.verdicts()
        )
