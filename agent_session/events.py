"""What a session finds in its records."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from agent_session.records import Passage, Place, Tokens
from linter.prompts.embedded import EmbeddedFile

Doubt = Literal["weakened", "narrowed", "not checked"]
Role = Literal["system", "user", "assistant", "tool"]


class Ask(NamedTuple):
    """The user's own words. What a client sends in their role is no ask."""

    words: str
    place: Place
    starts_task: bool
    """False for words that only carry the task on, such as "yes", "try again" or its failures pasted."""
    tests: frozenset[str] = frozenset()
    """The names of the test files that the user named, pasted or attached. A nameless one is ""."""
    shows_run: bool = False
    """A test run is pasted with the words."""
    about_tests: bool = False
    """The words come with a test or a run, or ask for tests to pass."""


class FileSeen(NamedTuple):
    """A passage shows a test file."""

    file: EmbeddedFile
    passage: Passage
    role: Role
    note_place: Place
    """The last passage of that message, whose end lies outside every wrapper."""


class Edit(NamedTuple):
    """An edit that the client did not refuse."""

    path: str | None
    is_source: bool
    """It is no test, document or scratch file."""
    text: str | None = None
    """The whole file after the edit, where the history shows enough to know it."""


class TestRun(NamedTuple):
    runner: str
    verdict: Literal["passed", "failed"]
    """What the runner said."""
    passed: int | None
    failed: int | None
    after_edit: bool
    """A file was edited since the run before."""
    place: Place
    failing: tuple[str, ...] = ()
    doubt: Doubt | None = None
    """Why a pass is not to be believed."""

    @property
    def green(self) -> bool:
        return self.verdict == "passed" and self.doubt is None


class Stall(NamedTuple):
    """Repeated fixes have not helped. It follows the run that shows this."""

    runs: int


class Weakened(NamedTuple):
    """An edit took something from a test that was not the agent's to change."""

    path: str
    place: Place
    """A passage that follows the edit, where the model can be told."""
    lost: tuple[str, ...]
    """Short phrases, which may quote the test."""
    counts: Mapping[str, int]
    """By kind. It quotes nothing."""
    tests: tuple[str, ...] = ()
    """The titles of the tests that it concerns."""


class Updated(NamedTuple):
    """An edit changed a test that was there before, with good reason. Tell the user, and not the model."""

    path: str
    place: Place
    changed: tuple[str, ...]
    """Short phrases, which may quote the test."""


class Restored(NamedTuple):
    """Nothing weakened stands in this file any more: it was put back, or the user has accepted it."""

    path: str


class Compacted(NamedTuple):
    """The client has replaced the history with a summary, or has cleared old test runs from it."""

    summary: str
    """Empty where runs were cleared."""
    place: Place | None = None
    tests: frozenset[str] = frozenset()
    """The names of the test files that the summary mentions."""
    about_tests: bool = False


class Attached(NamedTuple):
    """The client shows the user's tests apart from the request that they came with, which may lie behind."""

    tests: frozenset[str]


class Discarded(NamedTuple):
    """All events so far came from a made-up conversation, with which the client teaches its edit format."""


class Usage(NamedTuple):
    model: str | None
    tokens: Tokens


Event = (
    Ask
    | Attached
    | FileSeen
    | Edit
    | TestRun
    | Stall
    | Weakened
    | Updated
    | Restored
    | Compacted
    | Discarded
    | Usage
)
