"""What no history can tell of a conversation. It is pinned in the ledger for a day, so replicas share it.

A conversation has one key, which outlasts its compactions. The key is found by how the history opens.
"""

import secrets
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar, cast

import msgspec

from plumbing.digest import digest
from router.conversations.history import History
from router.dialects.encoding import dumps
from router.ledger.recorder import Recorder
from router.planning.progress import PolicyState
from router.policies import auto

Pinned = TypeVar("Pinned")

_SESSION_HEADERS = (
    "x-specroute-conversation",
    "thread-id",
    "session-id",
    "session_id",
    "x-session-id",
    "x-claude-code-session-id",
)
_IDENTIFYING_CHARACTERS = 1000
_SIBLINGS = 16
_CLAIMED = "null"


class Latest(NamedTuple):
    """Where a conversation stood at a turn."""

    turn: int = 0
    state: PolicyState | None = None
    home: tuple[str, str, bool] | None = None
    """Outside an agent's task: the policy, the entry that answered, and whether it was for a test file."""


class Origin(NamedTuple):
    key: str
    lessons: str
    """What had been learnt when it began. Later lessons must not move it."""
    before_compaction: Latest | None = None


class _Sibling(NamedTuple):
    """One of the conversations that share a client's id, or share a client that gives none."""

    key: str
    clues: tuple[str, ...]
    wants_summary: bool


class Lineage(NamedTuple):
    origin: Origin
    family: str
    summary: tuple[str, int] | None
    is_settled: bool
    """Its first reply is known, which tells it from others that open with the same words."""
    is_aside: bool
    resumed: Latest | None
    """Where it stood when the client dropped a part of its history."""
    announced: _Sibling | None = None


def session_id(headers: Mapping[str, str]) -> str | None:
    for name in _SESSION_HEADERS:
        if given := headers.get(name):
            return given
    return None


def thread_id(headers: Mapping[str, str]) -> str | None:
    """A subagent has a history of its own."""
    session, agent = session_id(headers), headers.get("x-claude-code-agent-id")
    return f"{session} {agent}" if agent else session


class Lineages:
    def __init__(self, pins: Recorder) -> None:
        self._pins = pins

    def trace(
        self,
        history: History,
        known: Lineage | None,
        thread: str | None,
        lessons: str,
        continues: bool,
        remember: bool,
    ) -> Lineage:
        """`continues` says that the provider keeps the earlier history."""
        if known and known.summary is not history.summary:
            known = None
        if known and (known.is_settled or history.first_reply is None):
            is_new = not known.is_settled and not history.summary and known.origin.lessons != lessons
            if not is_new:  # until its first reply, it may be another that opens with the same words
                return known
        family = known.family if known else digest(f"{history.has_tools} {thread or _client_text(history)}")
        words = history.first_words or history.opening_text
        # aider adds its rules to whichever request comes last.
        words = words if history.has_tools or history.summary else words.partition("\n")[0]
        opening = digest(f"{family} {words}")
        reply = history.first_reply
        name = digest(f"{opening} {[text for _, text in reply.passages]} {reply.calls}") if reply else opening

        origin = known.origin if known else self._read(name, Origin) or self._read(opening, Origin)
        # Qwen Code asks for its summary under another system prompt.
        is_aside = origin is None and history.wants_summary
        if origin is None or (continues and not known):
            origin = self._inherited(history, family, thread, lessons, continues) or Origin(
                digest(name) if reply else secrets.token_hex(12), lessons
            )
        elif not reply and not history.summary:
            origin = origin._replace(lessons=lessons)
        if remember and not is_aside:
            self._write(name, origin)
            if reply and self._pins.pinned(opening):
                self._pins.hold(opening, _CLAIMED)
        resumed = known.resumed if known else self._resumed(origin, history)
        return Lineage(origin, family, history.summary, reply is not None, is_aside, resumed)

    def _resumed(self, origin: Origin, history: History) -> Latest | None:
        latest = self.latest(origin.key) if history.has_cleared_runs else None
        is_of_this_history = latest and latest.state and latest.turn <= history.turn
        return latest if is_of_this_history else origin.before_compaction

    def latest(self, key: str) -> Latest:
        return self._read(key, Latest) or Latest()

    def keep(self, key: str, latest: Latest) -> None:
        self._write(key, latest)

    def announce(self, lineage: Lineage, history: History, has_id: bool) -> Lineage:
        """Let a later history that opens with a summary find this conversation."""
        sibling = _Sibling(lineage.origin.key, history.clues, history.wants_summary)
        if sibling != lineage.announced or has_id:
            others = [each for each in self._siblings(lineage.family) if each.key != sibling.key]
            self._write(lineage.family, [sibling, *others[: _SIBLINGS - 1]])
        return lineage if sibling == lineage.announced else lineage._replace(announced=sibling)

    def _inherited(
        self, history: History, family: str, thread: str | None, lessons: str, continues: bool
    ) -> Origin | None:
        if history.summary is None and not (continues and thread):
            return None
        summary = history.summary[0] if history.summary else ""

        def likelihood(sibling: _Sibling) -> tuple[bool, bool, int]:
            named = sum(clue in summary for clue in sibling.clues)
            return bool(thread or named), sibling.wants_summary, named

        # Among equals the latest comes first, which is right for one id. With no id it would be a guess.
        siblings = self._siblings(family)
        best = max(siblings, key=likelihood, default=None)
        if best is None or not any(likelihood(best)):
            return None
        if not thread and list(map(likelihood, siblings)).count(likelihood(best)) > 1:
            return None
        state = self.latest(best.key).state
        return Origin(best.key, lessons, Latest(history.turn, state and auto.compacted(state)))

    def _siblings(self, family: str) -> list[_Sibling]:
        return self._read(family, list[_Sibling]) or []

    def _read(self, name: str, kind: type[Pinned]) -> Pinned | None:
        stored = self._pins.pinned(name)
        return _parsed(stored, cast(Any, kind)) if stored and stored != _CLAIMED else None

    def _write(self, name: str, value: object) -> None:
        self._pins.hold(name, dumps(value).decode())


@lru_cache(maxsize=512)
def _parsed(stored: str, kind: Any) -> Any:
    try:
        return msgspec.json.decode(stored, type=kind)
    except ValueError:  # a replica of another release wrote it
        return None


def _client_text(history: History) -> str:
    """What a compaction leaves as it was."""
    longest = max((text for _, text in history.instructions), key=len, default="")
    return f"{history.head.tools} {longest[:_IDENTIFYING_CHARACTERS]}"
