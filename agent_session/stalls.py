"""Tell when repeated fixes do not help."""

from dataclasses import dataclass

from agent_session.events import Stall, TestRun


@dataclass
class StallCounter:
    limit: int
    reds: int = 0
    passed: int | None = None

    def count(self, run: TestRun) -> Stall | None:
        if run.green:
            self.reds, self.passed = 0, None
        elif run.after_edit:
            is_better = (
                self.passed is not None and (run.passed or 0) > self.passed and run.verdict == "failed"
            )
            self.reds, self.passed = 1 if is_better else self.reds + 1, run.passed
            if self.reds >= self.limit and not is_better:
                self.reds = 0
                return Stall(self.limit)
        return None
