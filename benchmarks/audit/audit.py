"""Add the conversations up, by model, project, day and policy."""

import os
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from typing import Any, get_args

from agent_session.sources.log_items import Problem
from benchmarks.audit.conversation import Conversation, Ending, PolicyCost, Spend


class Audit:
    def __init__(self, read: Iterable[Conversation], is_example: bool = False) -> None:
        self.is_example = is_example
        self.conversations: list[Conversation] = []
        """The latest first."""
        self.problems: Counter[Problem] = Counter()
        self.total = Spend()
        self.by_model: dict[str, Spend] = defaultdict(Spend)
        self.by_project: dict[str, Spend] = defaultdict(Spend)
        self.by_day: dict[str, Spend] = defaultdict(Spend)
        self.by_client: dict[str, Spend] = defaultdict(Spend)
        self.in_progress_records: dict[str, Spend] = defaultdict(Spend)
        self.policies: dict[str, dict[str, PolicyCost]] = {}
        """By client, and then by policy."""
        for conversation in sorted(read, key=lambda each: -each.ended):
            self.problems.update(conversation.problems)
            if conversation.spend or conversation.progress_spend or conversation.test_runs:
                self._add(conversation)

    @cached_property
    def _endings(self) -> dict[str, Ending]:
        """A subagent's edits and runs are part of its parent's work."""
        steps = {each.id: each.last_steps for each in self.conversations}
        joined = {}
        for child in sorted(self.conversations, key=lambda each: -each.began):
            if child.is_subagent and child.parent in steps:
                joined[child.parent] = steps[child.parent] = steps[child.parent].joined(steps[child.id])
        return {name: each.ending for name, each in joined.items()}

    def ending(self, conversation: Conversation) -> Ending:
        return self._endings.get(conversation.id) or conversation.last_steps.ending

    def ended(self, ending: Ending) -> list[Conversation]:
        return [each for each in self.conversations if not each.is_subagent and self.ending(each) == ending]

    @property
    def unpriced(self) -> list[str]:
        return [model for model, spend in self.by_model.items() if not spend.is_priced]

    def to_json(self) -> dict[str, Any]:
        progress = self.in_progress_records
        return {
            "cost_usd": round(self.total.usd, 6),
            "cache_read_usd": round(self.total.cache_read_usd, 6),
            "cache_write_usd": round(self.total.cache_write_usd, 6),
            "usage": _tokens(self.by_model),
            "unpriced_models": self.unpriced,
            "by_model": _costs(self.by_model),
            "by_project": _costs(self.by_project),
            "by_day": _costs(dict(sorted(self.by_day.items()))),
            "by_client": _costs(self.by_client),
            "only_in_progress_records": {
                "cost_usd": total_of(progress.values()).known_usd,
                "usage": _tokens(progress),
            },
            "policy_estimates": {client: _policies(costs) for client, costs in self.policies.items()},
            "passed_over": {name: self.problems[name] for name in get_args(Problem)},
            "conversations": list(map(self._conversation_json, self.conversations)),
        }

    def _add(self, conversation: Conversation) -> None:
        self.conversations.append(conversation)
        client = conversation.client or ""
        for day, by_model in conversation.spend.items():
            for model, spend in by_model.items():
                self.total += spend
                self.by_model[model] += spend
                self.by_project[conversation.folder or "unknown"] += spend
                self.by_day[day] += spend
                self.by_client[client] += spend
        for model, spend in conversation.progress_spend.items():
            self.in_progress_records[model] += spend
        if conversation.policies:
            costs = self.policies.setdefault(
                client, {policy: PolicyCost() for policy in conversation.policies}
            )
            for policy in list(costs):
                if policy in conversation.policies:
                    costs[policy] += conversation.policies[policy]
                else:
                    del costs[policy]

    def _conversation_json(self, conversation: Conversation) -> dict[str, Any]:
        by_model = spend_by_model(conversation)
        return {
            "id": conversation.id,
            "client": conversation.client,
            "cost_usd": total_of(by_model.values()).known_usd,
            "usage": _tokens(by_model),
            "test_runs": conversation.test_runs,
            "stalls": len(conversation.stalls),
            "test_changed": bool(conversation.tamperings),
            "usage_only_in_progress_records": _tokens(conversation.progress_spend),
            "ending": self.ending(conversation),
            "project": conversation.folder,
            "title": conversation.title or None,
            "began": _stamp(conversation.began),
            "ended": _stamp(conversation.ended),
            "parent": conversation.parent or None,
            "is_subagent": conversation.is_subagent,
            "log": os.fsencode(conversation.path).decode(errors="replace"),
            "open": open_command(conversation),
            "stalled": [
                {"time": _stamp(each.time), "cost_usd": round(each.usd, 6), "failing": each.failing}
                for each in conversation.stalls
            ],
            "tampered": [{**each._asdict(), "time": _stamp(each.time)} for each in conversation.tamperings],
            "policy_cost_usd": {policy: round(cost.usd, 6) for policy, cost in conversation.policies.items()},
        }


def total_of(spends: Iterable[Spend]) -> Spend:
    total = Spend()
    for spend in spends:
        total += spend
    return total


def spend_by_model(conversation: Conversation) -> dict[str, Spend]:
    totals: dict[str, Spend] = defaultdict(Spend)
    for by_model in conversation.spend.values():
        for model, spend in by_model.items():
            totals[model] += spend
    return totals


def open_command(conversation: Conversation) -> str:
    """Claude Code looks for a conversation among those of the current folder."""
    name = shlex.quote(conversation.id.lstrip("-"))
    if conversation.client == "codex":
        return f"codex resume {name}"
    enter = f"cd {shlex.quote(conversation.folder)} && " if conversation.folder else ""
    return f"{enter}claude --resume {name}"


def _stamp(time: float) -> str | None:
    return datetime.fromtimestamp(time).astimezone().isoformat(timespec="seconds") if time else None


def _tokens(spends: dict[str, Spend]) -> dict[str, Any]:
    return {name: spend.tokens_json() for name, spend in spends.items()}


def _costs(spends: dict[str, Spend]) -> dict[str, Any]:
    return {
        name: {"cost_usd": spend.known_usd, "cache_usd": round(spend.cache_usd, 6), "calls": spend.calls}
        for name, spend in spends.items()
    }


def _policies(costs: dict[str, PolicyCost]) -> dict[str, Any]:
    return {
        policy: {
            "cost_usd": round(cost.usd, 6),
            "lost_cache_usd": round(cost.lost_cache_usd, 6),
            "moves": cost.moves,
            "calls": cost.calls,
        }
        for policy, cost in costs.items()
    }
