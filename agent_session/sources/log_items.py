"""What the reader of any client's log yields."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from agent_session.records import Record, Tokens

Client = Literal["claude-code", "codex"]
Problem = Literal["broken_lines", "unknown_records", "unreadable_files", "other_files"]


class Logged(NamedTuple):
    record: Record
    time: float
    """Seconds since 1970, or 0 where the log has given no time yet."""
    thread: str = ""
    """Empty for the main agent. Each subagent has a history of its own."""
    is_inherited: bool = False
    """A fork repeats it from its parent, where it counts."""


class ModelCall(NamedTuple):
    """What one answer was billed for. It follows the reply, and may come again with larger counts."""

    id: str
    model: str
    tokens: Tokens
    time: float
    thread: str = ""
    tiers: tuple[str, ...] = ()
    searches: int = 0
    kind: Literal["answer", "compaction", "advice", "progress"] = "answer"
    """`progress` is a subagent's answer that only its parent's log tells of."""


@dataclass
class About:
    """What a log says of its conversation. A reader fills this in as it goes."""

    id: str = ""
    client: Client | None = None
    folder: str = ""
    title: str = ""
    parent: str = ""
    is_subagent: bool = False
    problems: Counter[Problem] = field(default_factory=Counter)
