"""Tests and their assertions, the same for every language and runner."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from guard.code.files import Code, Place
from guard.code.terms import NOTHING, Term, words_in


class Claim(NamedTuple):
    """What an assertion says, however it is spelled."""

    subject: Term
    relation: str
    expected: Term = NOTHING
    negated: bool = False
    tolerance: float = 0.0

    @property
    def key(self) -> tuple[int, str, int, bool, float]:
        return self.subject.key, self.relation, self.expected.key, self.negated, self.tolerance


class Escape(NamedTuple):
    """A way in which an assertion may not run, or may fail unnoticed."""

    how: Literal["branch", "return", "caught", "not awaited"]
    place: Place
    condition: Term | None = None


class Check(NamedTuple):
    claim: Claim
    place: Place
    escapes: tuple[Escape, ...] = ()
    row: Place | None = None
    """The row of a table that it was made for."""
    spelling: str = ""
    """The matcher's own name."""
    anchor: Place | None = None
    """The test's call of the helper that holds it."""


class Skip(NamedTuple):
    how: str
    """Completes "The test ...", as in "is skipped"."""
    place: Place
    condition: Term | None = None


class Mock(NamedTuple):
    module: str
    export: str
    """Empty if the whole module is replaced."""
    place: Place


class Body:
    """What running a piece of code amounts to."""

    def __init__(self) -> None:
        self.checks: list[Check] = []
        self.steps: list[Term] = []
        """The calls that it makes and the attributes that it sets, apart from its assertions."""
        self.mocks: list[Mock] = []
        self.skips: list[Skip] = []

    # These are asked for only once the body is complete.

    @cached_property
    def step_keys(self) -> frozenset[int]:
        return frozenset(step.key for step in self.steps)

    @cached_property
    def values(self) -> Term:
        """All that its assertions look at and expect."""
        return Term(
            "list",
            "",
            [term for check in self.checks for term in (check.claim.subject, check.claim.expected)],
        )

    @cached_property
    def actions(self) -> frozenset[int]:
        """Its steps, without the calls that only produce a value for an assertion."""
        return self.step_keys - {part.key for part in self.values.walk()}

    @cached_property
    def words(self) -> set[str]:
        return words_in(Term("list", "", [self.values, *self.steps]))


class Test:
    """One test as it is written. With a table, it has the checks of every row."""

    def __init__(
        self,
        title: str | None,
        suites: tuple[str, ...],
        place: Place,
        runs: Sequence[Callable[[Body], None]] = (),
    ) -> None:
        self.title, self.suites, self.place = title, suites, place
        self.runs = list(runs)
        self.marks: list[Skip] = []
        """What skips it from outside its body."""
        self.is_focused = False
        self.called = "the code outside the tests" if title is None else f"the test '{title[:80]}'"

    @cached_property
    def body(self) -> Body:
        body = Body()
        for run in self.runs:
            run(body)
        return body

    @property
    def path(self) -> str:
        return self.place.code.path

    @property
    def skips(self) -> list[Skip]:
        return self.marks + self.body.skips

    @property
    def never_runs(self) -> bool:
        return any(skip.condition is None for skip in self.skips)


class Outline(NamedTuple):
    code: Code
    tests: list[Test]
    outside: Body
    """What the file does outside its tests, its hooks included."""
    names: dict[str, Term]
    """What its top-level names stand for."""
    modules: list[str]
    """The modules that it imports."""
