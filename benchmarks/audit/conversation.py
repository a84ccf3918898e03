"""What an audit keeps of one conversation. The cache stores these values."""

from typing import Any, Literal, NamedTuple, Self

from msgspec import Struct, field

from agent_session.sources.log_items import Client, Problem

Ending = Literal["green", "doubtful", "red", "untested", "no_edits"]
MarkKind = Literal["request", "edit", "green", "doubtful", "red", "stall", "tampering", "move", "compaction"]

CLIENT_NAMES = {"claude-code": "Claude Code", "codex": "Codex"}


class Spend(Struct, array_like=True, gc=False):
    calls: int = 0
    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0
    usd: float = 0.0
    cache_read_usd: float = 0.0
    cache_write_usd: float = 0.0
    is_priced: bool = True

    def __iadd__(self, other: "Spend") -> Self:
        self.calls += other.calls
        self.input += other.input
        self.cache_read += other.cache_read
        self.cache_write += other.cache_write
        self.output += other.output
        self.usd += other.usd
        self.cache_read_usd += other.cache_read_usd
        self.cache_write_usd += other.cache_write_usd
        self.is_priced &= other.is_priced
        return self

    @property
    def cache_usd(self) -> float:
        return self.cache_read_usd + self.cache_write_usd

    @property
    def known_usd(self) -> float | None:
        """None where nothing has a price, which is not the same as free."""
        return round(self.usd, 6) if self.is_priced or self.usd else None

    def tokens_json(self) -> dict[str, Any]:
        return {
            name: getattr(self, name) for name in ("calls", "input", "cache_read", "cache_write", "output")
        }


class PolicyCost(Struct, array_like=True, gc=False):
    usd: float = 0.0
    lost_cache_usd: float = 0.0
    """The part of `usd` that went on reading the history anew after a move."""
    moves: int = 0
    calls: dict[str, int] = field(default_factory=dict)
    """By the description of the entry that would have answered."""

    def __iadd__(self, other: "PolicyCost") -> Self:
        self.usd += other.usd
        self.lost_cache_usd += other.lost_cache_usd
        self.moves += other.moves
        for entry, calls in other.calls.items():
            self.calls[entry] = self.calls.get(entry, 0) + calls
        return self


class Mark(NamedTuple):
    """One event on a conversation's timeline."""

    time: float
    kind: MarkKind
    text: str


class Stalled(NamedTuple):
    time: float
    usd: float
    """Spent from the first of the failing runs until the tests passed or the request was over."""
    failing: tuple[str, ...]


class Tampering(NamedTuple):
    time: float
    path: str
    tests: tuple[str, ...]
    kinds: tuple[str, ...]


class LastSteps(NamedTuple):
    """The time of the last edit to code or tests, and the last test run."""

    edit: float | None = None
    run: Mark | None = None
    is_run_later: bool = False

    @property
    def ending(self) -> Ending:
        if self.edit is not None and not self.is_run_later:
            return "untested"
        if self.run is None:
            return "no_edits"
        return "red" if self.run.kind == "red" else "green" if self.run.kind == "green" else "doubtful"

    def joined(self, other: "LastSteps") -> "LastSteps":
        """With the work of a subagent, which only the clock puts in order."""
        if other.edit is None and other.run is None:
            return self
        if self.edit is None and self.run is None:
            return other
        edit = max((time for time in (self.edit, other.edit) if time is not None), default=None)
        run = max(filter(None, (self.run, other.run)), default=None)
        return LastSteps(edit, run, run is not None and run.time >= (edit or 0))


class Conversation(Struct, array_like=True, gc=False):
    id: str
    client: Client | None
    """None for files that are no log."""
    path: str
    folder: str
    title: str
    parent: str
    is_subagent: bool
    problems: dict[Problem, int]
    began: float = 0.0
    ended: float = 0.0
    call_ids: bytes = b""
    """A 64-bit hash for each call, in rising order, by which a copy in another log is known."""
    call_sizes: bytes = b""
    spend: dict[str, dict[str, Spend]] = field(default_factory=dict)
    """By day, and then by model."""
    progress_spend: dict[str, Spend] = field(default_factory=dict)
    """By model: subagents' calls that have no log but their parent's progress records."""
    policies: dict[str, PolicyCost] = field(default_factory=dict)
    test_runs: int = 0
    stalls: list[Stalled] = field(default_factory=list)
    tamperings: list[Tampering] = field(default_factory=list)
    """Those that were never undone."""
    last_steps: LastSteps = LastSteps()
    understates_output: bool = False
    timeline: list[Mark] = field(default_factory=list)
