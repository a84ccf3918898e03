"""What the recorded requests would have cost with no routing: one entry, which keeps its prompt cache."""

from collections.abc import Iterable
from typing import NamedTuple

from router.dialects.usage import Usage
from router.ledger.attempt import Attempt
from router.ledger.history import RecordedDecision
from router.planning.lineup import line_up
from router.settings.config import Config
from router.settings.defaults import default_pool
from router.settings.pool import POLICIES, Entry
from router.upstream.cost import cost_of

_CACHE_SECONDS = 300


def baseline_entry(config: Config, called: Iterable[tuple[str, str | None]]) -> Entry:
    """The one that `auto` starts an ordinary task on. `called` has the ledger's entries with their models.

    A report may be asked for in a shell without the proxy's keys, so a key that was used counts as set.
    """
    is_default_pool = "models" not in config.model_fields_set
    configured = {entry.name: entry for entry in config.models}
    used = [
        Entry(name=name, model=model) if model and is_default_pool else configured.get(name)
        for name, model in called
    ]
    keys = {entry.key_variable for entry in used if entry}

    def has_key(entry: Entry) -> bool:
        return entry.has_key() or entry.key_variable in keys

    if config.routing.default and not is_default_pool:
        return config.entry(config.routing.default)
    pool = default_pool(has_key) if is_default_pool else config.models
    return line_up([entry for entry in pool if has_key(entry)] or pool, config.routing).strong


class _Previous(NamedTuple):
    ended: float
    call: Attempt


class Baseline:
    """Give it the decisions in the order in which they were made."""

    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        self._previous: dict[str, _Previous] = {}

    def cost_usd(self, decision: RecordedDecision) -> float:
        spent = sum(call.cost_usd for call in decision.attempts)
        # A client sends its side requests to a small model by itself, so they are no saving of ours.
        if decision.policy not in POLICIES or decision.role == "side":
            return spent
        # One entry alone would have answered the request as it came, before any retry grew it.
        answers = [call for call in decision.attempts if call.input_tokens]
        call = min(answers, key=lambda each: (each.verdict == "error", each.number), default=None)
        if call is None:
            return spent
        previous = self._follow(decision, call)
        if self._is_own(call) and (previous is None or self._is_own(previous)):
            return sum(each.cost_usd for each in decision.attempts if self._is_own(each))
        return cost_of(_with_cache_kept(call, previous), self.entry)

    def _is_own(self, call: Attempt) -> bool:
        return call.entry == self.entry.name and call.model in (None, self.entry.model)

    def _follow(self, decision: RecordedDecision, call: Attempt) -> Attempt | None:
        """The conversation's call before this one, if its prompt would still have been in the cache."""
        if (conversation := decision.conversation or decision.task) is None:
            return None
        previous = self._previous.get(conversation)
        self._previous[conversation] = _Previous(decision.time + call.latency_s, call)
        return previous.call if previous and decision.time - previous.ended <= _CACHE_SECONDS else None


def _with_cache_kept(call: Attempt, previous: Attempt | None) -> Usage:
    cached = max(call.cached_tokens, min(previous.input_tokens, call.input_tokens) if previous else 0)
    written = max(min(call.cache_write_tokens, call.input_tokens - cached), 0)
    return Usage(
        call.input_tokens,
        call.output_tokens,
        cached_tokens=cached,
        cache_write_tokens=written,
        long_cache_write_tokens=min(call.long_cache_write_tokens, written),
    )
