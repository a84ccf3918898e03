"""What the ledger is told about the task and the conversation that a request belongs to."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

Role = Literal["main", "subagent", "side"]
TestState = Literal["red", "green", "weakened", "stale"]
"""`weakened` is green only with weakened tests, and `stale` is green before the latest edit."""

LAUNCH_VARIABLE = "SPECROUTE_LAUNCH"
"""Marks every record of a proxy, so that whoever started it can tell them from other proxies' records."""

JUDGED_RESULTS = ("green", "stalled", "weakened")
"""An episode that ends in any other way, such as `handed_down`, says nothing about its entry."""


class Move(NamedTuple):
    number: int
    """Its place among the task's moves, from 0. A move that is given again is stored once."""
    source: str
    target: str
    direction: str
    """`up` or `down`."""
    cause: str
    """A short code, such as `stall`."""
    reason: str = ""
    """Plain words that can follow "because", and quote nothing."""
    price_usd: float = 0.0
    """What the lost prompt cache costs."""
    source_effort: str | None = None
    target_effort: str | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "from": self.source,
            "to": self.target,
            "direction": self.direction,
            "cause": self.cause,
            "reason": self.reason,
            "cache_usd": self.price_usd,
            "from_effort": self.source_effort,
            "to_effort": self.target_effort,
        }


class Episode(NamedTuple):
    """One entry's stretch of a task."""

    number: int
    entry: str
    effort: str | None = None
    rung: int = 1
    """The entry's place among those that the task can use, from 1 for the weakest."""
    result: str | None = None
    """The first result that is given stays."""


class WeakenedFile(NamedTuple):
    path: str
    kinds: Sequence[str] = ()
    """What was done to it, such as `skipped`, once for each time."""
    titles: Sequence[str] = ()
    """The titles of the tests that were affected. Never their source."""


class TaskReport(NamedTuple):
    """It is written later, by another thread, so it must hold nothing that will change."""

    client_session: str | None = None
    """The client's own id for its session, which its subagents and side requests share."""
    conversation: str | None = None
    role: Role = "main"
    """A side request is charged to its task, but does not say how the task stands."""
    task: str | None = None
    episodes: Sequence[Episode] = ()
    """Those that may have changed, with the one that this request belongs to last."""
    moves: Sequence[Move] = ()
    tests: TestState | None = None
    """None before the task's first test run."""
    passed: int | None = None
    failed: int | None = None
    test_file: str | None = None
    weakened: Sequence[WeakenedFile] = ()
    """What is weakened now, and has not been restored."""
    ended: "TaskReport | None" = None
    """How the task before ended, if its last run came in one request with the words that began this one."""
