"""What became of one test file."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from router.dispatch.escalation import PlanResult
from router.solving.changes import Change
from router.verify.verdict import Verdict

Status = Literal["passed", "green", "planned", "failed", "unverified", "rejected", "error"]

_EXIT_CODES = {"passed": 0, "green": 0, "planned": 0, "failed": 1, "unverified": 1, "rejected": 1, "error": 2}


@dataclass(frozen=True)
class Estimate:
    prompt: str
    input_tokens: int
    steps: Sequence[tuple[str, float]]
    """Each entry of the plan, with the expected cost of its call."""

    def to_json(self) -> dict[str, Any]:
        plan = [{"entry": entry, "cost_usd": cost_usd} for entry, cost_usd in self.steps]
        return {"prompt": self.prompt, "input_tokens": self.input_tokens, "estimate": plan}


@dataclass
class Outcome:
    test: Path
    """As the user named it."""
    status: Status = "error"
    details: Verdict | None = None
    problem: str | None = None
    """Why the job could not be done, or a paid answer not be written."""
    decision: str | None = None
    estimate: Estimate | None = None
    """Only in a dry run."""
    result: PlanResult | None = None
    cost_usd: float = 0.0
    changes: Sequence[Change] = ()
    written: list[Path] = field(default_factory=list)
    backups: dict[Path, Path] = field(default_factory=dict)
    """Where each replaced file that git could not restore was copied to."""
    other_tests: Sequence[Path] = ()
    other_tests_not_run: Sequence[Path] = ()

    @property
    def exit_code(self) -> int:
        return 2 if self.problem else _EXIT_CODES[self.status]

    @property
    def entry(self) -> str | None:
        return self.result.reply.entry.name if self.result else None

    @property
    def error(self) -> str | None:
        return self.problem or (self.details.error if self.details else None)

    @property
    def diff(self) -> bytes:
        return b"".join(change.diff() for change in self.changes)

    def to_json(self) -> dict[str, Any]:
        result, is_green = self.result, self.status == "green"
        written = [self.name_of(path) for path in self.written]
        return {
            "tests": [],
            "failures": [],
            **(self.details.to_json() if self.details else {}),
            "test": str(self.test),
            "verdict": "passed" if is_green else self.status,
            "written": next(iter(written), None),
            "files": written,
            "backups": {self.name_of(path): str(copy) for path, copy in self.backups.items()},
            "answer": result and result.code,
            "diff": self.diff.decode(errors="replace"),
            "model": self.entry,
            "decision": self.decision,
            "stopped": "already-green" if is_green else result and result.stopped,
            "cost_usd": self.cost_usd,
            "attempts": [asdict(attempt) for attempt in result.attempts] if result else [],
            "other_tests": [self.name_of(path) for path in self.other_tests],
            "other_tests_not_run": [self.name_of(path) for path in self.other_tests_not_run],
            "error": self.error,
            **(self.estimate.to_json() if self.estimate else {}),
        }

    def name_of(self, path: Path) -> str:
        """Relative or absolute, as the test was named."""
        return os.path.relpath(path) if path.is_absolute() and not self.test.is_absolute() else str(path)
