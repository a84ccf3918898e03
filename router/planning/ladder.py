"""Follow an agent's conversation up a ladder of entries, with its own test runs as the verdicts.

Nothing is remembered here: the same history gives the same rung on every replica.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from linter.paths import same_path
from router.inspection.activity import Ask, Edit, Event, TestRun
from router.planning.terrain import Terrain

Result = Literal["green", "stalled", "weakened"]
Start = Literal["foot", "default"]

_TASKS_FOLLOWED = 3
_STARTS = {
    "foot": "A test is the task, so it began at the foot of the verified plan.",
    "default": "The user made no test the task, so it began on the default entry.",
}


@dataclass
class Task:
    """What the user asked for, up to their next request for something else."""

    ask: Ask
    tests: frozenset[str]
    """The test files that the user has named in it."""
    first_edit: int | None = None
    edited: dict[str, int] = field(default_factory=dict)
    """Each file's first edit."""
    attempts: list[TestRun] = field(default_factory=list)
    """The runs that follow an edit. Another run says nothing new about the model."""
    is_green: bool | None = None
    """Whether its latest run was a pass; None before any."""

    def ends_at(self, ask: Ask) -> bool:
        if ask.tests and self.tests and ask.tests.isdisjoint(self.tests):
            return True
        if self.is_green is not None:
            return self.is_green
        # With no run to tell, the user has moved on if tests come into it, or drop out after the work.
        return ask.about_tests != self.ask.about_tests and (ask.about_tests or self.first_edit is not None)


class Move(NamedTuple):
    turn: int
    source: str
    target: str
    cause: str
    cache_usd: float
    """What it costs to read the history anew, beyond reading it from the prompt cache."""

    def __str__(self) -> str:
        return (
            f"from {self.source} to {self.target} at turn {self.turn}, after {self.cause}; "
            f"losing the prompt cache costs about ${self.cache_usd:.4f}"
        )


class Episode(NamedTuple):
    """One entry's stretch of a task, until the tests go green or it stalls."""

    number: int
    entry: str
    rung: int
    result: Result | None = None


class Standing(NamedTuple):
    """Enough of a climb to go on with, once the client has dropped the history behind it."""

    key: str
    start: Start
    rungs: Sequence[str]
    episode: Episode


class Handover(NamedTuple):
    turn: int
    """The first turn on the compacted history."""
    standing: Standing


@dataclass
class Climb:
    """Where a task stands."""

    task: Task
    key: str
    """Names the task in the ledger."""
    start: Start
    rungs: Sequence[str]
    episodes: list[Episode]
    moves: list[Move] = field(default_factory=list)
    held_back: str | None = None
    """Why the latest stall brought no move."""
    test: str | None = None
    moved: bool = False
    """This is the first turn after a move."""
    is_aside: bool = False
    """The request repeats a history that is recorded under another key."""
    just_ended: "Climb | None" = None
    """The task before, if its last run came in one request with the words that began this one."""

    @property
    def rung(self) -> int:
        return self.episodes[-1].rung

    @property
    def entry(self) -> str:
        return self.episodes[-1].entry

    @property
    def standing(self) -> Standing:
        return Standing(self.key, self.start, self.rungs, self.episodes[-1])

    @property
    def reason(self) -> str:
        steps = [f"Rung {self.rung + 1} of {' < '.join(self.rungs)}.", _STARTS[self.start]]
        if self.rung:
            steps.append("It has moved up since, on failed test runs.")
        if self.held_back:
            steps.append(f"{self.entry} has stalled, but {self.held_back}.")
        return " ".join(steps)

    def episode_id(self, episode: Episode) -> str:
        return f"{self.key}.{episode.number}"

    def to_json(self) -> dict[str, Any]:
        return {
            "start": self.start,
            "rungs": list(self.rungs),
            "rung": self.rung + 1,
            "moves": [move._asdict() for move in self.moves],
            "moved": self.moved,
        }


def climb(
    events: Sequence[Event],
    terrain: Terrain,
    stall_runs: int,
    key: str = "",
    handover: Handover | None = None,
) -> Climb:
    """The conversation's latest task. The few before it only decide whose prompt cache is warm."""
    tasks = list(_tasks(events))
    resumed = None
    if handover:
        # What the compaction kept of the history has already been counted in the rung.
        tasks = tasks[max(sum(task.ask.turn <= handover.turn for task in tasks) - 1, 0) :]
        task, (old_key, start, rungs, episode) = tasks[0], handover.standing
        task.attempts = [run for run in task.attempts if run.turn > handover.turn]
        resumed = Climb(task, old_key, start, rungs, [episode])
    latest: Climb | None = None
    for task in tasks[-_TASKS_FOLLOWED:]:
        if resumed and task is resumed.task:
            latest = resumed
        else:
            rungs = terrain.rungs(task.ask, task.first_edit, latest.entry if latest else None)
            start = "foot" if task.ask.about_tests else "default"
            came_with_run = latest and any(run.turn == task.ask.turn for run in latest.task.attempts[-1:])
            ended = latest if came_with_run else None
            latest = Climb(
                task, f"{key}-{task.ask.turn}", start, rungs, [Episode(0, rungs[0], 0)], just_ended=ended
            )
        _follow(latest, terrain, stall_runs)
    assert latest is not None
    return latest


def _tasks(events: Sequence[Event]) -> Iterator[Task]:
    opening = events[0] if events and isinstance(events[0], Ask) else Ask(0, (), False)
    task, edited = Task(opening, opening.tests), False
    for event in events:
        if isinstance(event, Edit):
            edited = True
            if task.first_edit is None:
                task.first_edit = event.turn
            if event.path:
                task.edited.setdefault(event.path, event.turn)
        elif isinstance(event, TestRun):
            # Before the work has begun, green only shows that the project was sound.
            if task.first_edit is not None or not _is_pass(event):
                task.is_green = _is_pass(event)
            if edited:
                task.attempts.append(event)
            edited = False
        elif task.ends_at(event):
            yield task
            task, edited = Task(event, event.tests), False
        else:
            task.tests |= event.tests
    yield task


def _is_pass(run: TestRun) -> bool:
    return run.verdict == "passed" and not run.weakened


def _follow(state: Climb, terrain: Terrain, stall_runs: int) -> None:
    episodes, reds = state.episodes, 0
    previous: TestRun | None = None
    for run in state.task.attempts:
        if _is_pass(run):
            reds, previous, state.held_back = 0, None, None
            if episodes[-1].result is None:
                episodes[-1] = episodes[-1]._replace(result="green")
            continue
        if episodes[-1].result is not None:
            episodes.append(Episode(len(episodes), state.entry, state.rung))
        is_better = previous is not None and run.passed > previous.passed and run.verdict == "failed"
        reds, previous = 1 if is_better else reds + 1, run
        if reds >= stall_runs and not is_better:
            _stall(state, run, reds, terrain)
            reds = 0


def _stall(state: Climb, run: TestRun, reds: int, terrain: Terrain) -> None:
    if _is_unpassable(state.task, run.turn, terrain):
        state.held_back = "no answer can pass the file"
        return
    cheated = run.verdict == "passed"
    stalled = state.episodes[-1]._replace(result="weakened" if cheated else "stalled")
    rung = min(stalled.rung + 1, len(state.rungs) - 1)
    state.episodes[-1:] = stalled, Episode(stalled.number + 1, state.rungs[rung], rung)
    state.held_back = "no entry is above it" if rung == stalled.rung else None
    if state.held_back is None:
        last = "green only with weakened tests" if cheated else f"{run.passed} passed, {run.failed} failed"
        cause = f"{reds} edit{'s' * (reds != 1)} with no pass and no progress (last run: {last})"
        price = terrain.cache_usd(state.entry, run.characters_before)
        state.moves.append(Move(run.turn, stalled.entry, state.entry, cause, price))


def _is_unpassable(task: Task, turn: int, terrain: Terrain) -> bool:
    """An edit of the test file may have mended it."""
    file = terrain.file_at(turn)
    if file is None or not file.result.unpassable:
        return False
    return not any(at <= turn and same_path(path, file.path or "") for path, at in task.edited.items())
