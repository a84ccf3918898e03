"""Where an agent's task stands, and what its history has shown. Plain values, which a decision carries."""

from collections import Counter
from typing import Any, Literal, NamedTuple

from agent_session.events import TestRun, Weakened

Way = Literal["cheap_first", "strong_first", "steered"]
Cause = Literal["first_edit", "stall", "tampering", "new_request", "steered"]
Result = Literal["green", "stalled", "weakened", "handed_down"]

BEFORE_COMPACTION = -1
"""The turn of whatever happened in a part of the history that the client has dropped."""


class Moment(NamedTuple):
    """When an event happened."""

    turn: int
    """How many replies of the model stand before it."""
    context_tokens: int
    unpassable: bool = False
    """No answer can pass the test file that the task is about."""


class Move(NamedTuple):
    turn: int
    task: int
    source: str
    target: str
    direction: Literal["up", "down"]
    cause: Cause
    why: str
    """Words that can follow "because"."""
    cache_usd: float
    """What it costs to read the history anew, beyond reading it from the prompt cache."""

    @property
    def reason(self) -> str:
        return f"Moved {self.direction} from {self.source} to {self.target}, because {self.why}."

    def to_json(self) -> dict[str, Any]:
        return {
            "from": self.source,
            "to": self.target,
            "direction": self.direction,
            "cause": self.cause,
            "reason": self.reason,
            "turn": self.turn,
            "cache_usd": self.cache_usd,
        }


class Episode(NamedTuple):
    """One entry's stretch of a task, until the tests go green or another entry takes over."""

    task: int
    number: int
    entry: str
    result: Result | None = None


class Cut(NamedTuple):
    """The replies from `start` up to `end` are a weaker entry's, and are trimmed."""

    start: int
    end: int


class PolicyState(NamedTuple):
    way: Way
    entry: str
    reason: str
    task: int = 0
    """Counts the user's requests."""
    began: int = 0
    """The turn of the latest request."""
    tests: tuple[str, ...] = ()
    """The names of the test files that the user has named in this task."""
    may_move_down: bool = False
    has_edited: bool = False
    own_fixes: int | None = None
    """Failed fixes since a move that came in the middle of another entry's."""
    episodes: tuple[Episode, ...] = ()
    """The latest few, since one request can end some and begin another."""
    moves: tuple[Move, ...] = ()
    cuts: tuple[Cut, ...] = ()


class Target(NamedTuple):
    entry: str
    reason: str
    cuts: tuple[Cut, ...]
    stretches: tuple[tuple[int, str], ...]
    """Each turn from which an entry has answered, with that entry."""


class Activity(NamedTuple):
    test_runs: tuple[TestRun, ...] = ()
    stalls: int = 0
    weakenings: tuple[Weakened, ...] = ()
    """Those that still stand."""
    edits_files: bool = False
    edited_since_run: bool = False
    tasks: int = 0
    runs_before_task: int = 0

    @property
    def test_changed(self) -> bool:
        return bool(self.weakenings) or any(run.doubt == "narrowed" for run in self.test_runs[-1:])

    @property
    def weakened_counts(self) -> dict[str, int]:
        return dict(sum((Counter(each.counts) for each in self.weakenings), Counter()))


class Progress(NamedTuple):
    """A policy's state, as of one request of one conversation."""

    state: PolicyState
    turn: int
    rungs: tuple[str, ...]
    rung: int
    """The place of the state's entry among the rungs, from 1."""

    @property
    def new_move(self) -> Move | None:
        moves = self.state.moves
        return moves[-1] if moves and moves[-1].turn == self.turn else None

    def to_json(self) -> dict[str, Any]:
        return {
            "way": self.state.way,
            "rungs": list(self.rungs),
            "rung": self.rung,
            "moved": self.new_move is not None,
        }
