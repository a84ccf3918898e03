"""Add up the ledger: spend, pass rates, findings, and what routing saved or cost."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from router.ledger.agent_summary import AgentSummary
from router.ledger.baseline import Baseline
from router.ledger.episodes import RecordedEpisode
from router.ledger.history import RecordedDecision
from router.settings.pool import Entry


@dataclass
class _Tally:
    count: int = 0
    passed: int = 0
    failed: int = 0
    errors: int = 0
    cost_usd: float = 0.0

    def add(self, passed: bool | None, error: bool, cost_usd: float) -> None:
        self.count += 1
        self.passed += passed is True
        self.failed += passed is False
        self.errors += error
        self.cost_usd += cost_usd

    def to_json(self) -> dict[str, Any]:
        judged = self.passed + self.failed
        return vars(self) | {"pass_rate": self.passed / judged if judged else None}


def summarize(
    decisions: Iterable[RecordedDecision], baseline_entry: Entry, episodes: Sequence[RecordedEpisode] = ()
) -> dict[str, Any]:
    total, rejected = _Tally(), 0
    policies: dict[str, _Tally] = defaultdict(_Tally)
    entries: dict[str, _Tally] = defaultdict(_Tally)
    findings: Counter[str] = Counter()
    baseline, agents, saved_usd = Baseline(baseline_entry), AgentSummary(baseline_entry), 0.0
    for decision in decisions:
        cost = sum(attempt.cost_usd for attempt in decision.attempts)
        only_errors = {attempt.verdict for attempt in decision.attempts} == {"error"}
        for tally in (total, policies[decision.policy]):
            tally.add(decision.passed, only_errors, cost)
        for attempt in decision.judged_attempts:
            passed = {"passed": True, "failed": False}.get(attempt.verdict)
            entries[attempt.entry].add(passed, attempt.verdict == "error", attempt.cost_usd)
        rejected += not decision.plan
        findings.update({finding["rule"] for finding in decision.findings})
        alone_usd = baseline.cost_usd(decision)
        saved_usd += alone_usd - cost
        agents.add(decision, cost, alone_usd)
    savings = {"alone_usd": total.cost_usd + saved_usd, "saved_usd": saved_usd}
    return {
        "total": total.to_json() | {"rejected": rejected},
        "policies": {name: tally.to_json() for name, tally in sorted(policies.items())},
        "entries": {name: tally.to_json() for name, tally in sorted(entries.items())},
        "findings": dict(findings.most_common()),
        "estimated_savings": {baseline_entry.name: savings} if baseline_entry.prices else {},
        "episodes": agents.to_json(episodes),
    }
