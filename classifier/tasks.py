"""A task and how each model did on it."""

import functools
import hashlib
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

_SEPARATORS = re.compile(r"[\s._,;。\u2010-\u2015\u2212-]+")


class AgentRun(NamedTuple):
    """What one run of an agent took, with 0 for what was not counted. `input_tokens` includes the cached."""

    steps: float = 0
    input_tokens: float = 0
    cached_tokens: float = 0
    output_tokens: float = 0


@dataclass(frozen=True, slots=True)
class Outcome:
    """`passed` is the share of `runs` that passed. The cost is that of one run."""

    passed: float
    runs: int = 1
    cost_usd: float | None = None
    agent_run: AgentRun | None = None

    def pooled_with(self, other: "Outcome") -> "Outcome":
        runs = self.runs + other.runs
        passed = (self.passed * self.runs + other.passed * other.runs) / runs
        cost_usd = other.cost_usd if self.cost_usd is None else self.cost_usd
        if self.cost_usd is not None and other.cost_usd is not None:
            cost_usd = (self.cost_usd * self.runs + other.cost_usd * other.runs) / runs
        # The run that counted its steps says more than one that did not.
        agent_run = max(filter(None, (self.agent_run, other.agent_run)), key=any, default=None)
        return Outcome(passed, runs, cost_usd, agent_run)


@dataclass(frozen=True, slots=True)
class Task:
    """A model that did not run is absent from `outcomes`. `extras` holds the file's other fields."""

    task_id: str
    group: str
    prompt: str
    outcomes: Mapping[str, Outcome]
    extras: Mapping[str, Any] = field(default_factory=dict)


@functools.lru_cache(maxsize=1024)
def model_key(name: str) -> str:
    """Make one model of "Claude-3.5-Sonnet", "claude-3-5-sonnet." and the same in another Unicode form."""
    letters = unicodedata.normalize("NFKC", name).casefold()
    visible = "".join(letter for letter in letters if unicodedata.category(letter) != "Cf")
    return _SEPARATORS.sub("-", visible).strip("-") or visible


def prompt_fingerprint(prompt: str) -> int:
    """Identify a prompt whatever its task id and its white space."""
    words = b" ".join(prompt.encode("utf-8", "replace").split())
    return int.from_bytes(hashlib.blake2b(words, digest_size=6).digest())
