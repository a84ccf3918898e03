"""What the user asks, what the scripted models do about it, and what must hold afterwards."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any, Literal, NamedTuple

from scripts.clients.model import CHEAP, FULL_CONTEXT, STRONG, SUMMARY, ScriptedModel
from scripts.clients.projects import NOISE, Project
from scripts.clients.tools import Tools
from scripts.clients.wire import efforts_of, history_of
from tests.support.clients import COMPONENT, NORMALIZED, PATH, QUESTION, RAW
from tests.support.upstreams import Received, Say

FOLLOW_UP = "Is that all?"

_COMPONENT_PATH = "src/Counter.jsx"
_ORDINARY = "Rework how the cart adds up its prices. See"
_MAX_ATTEMPTS = 5
_RESULT_END = 1000


class Outcome(NamedTuple):
    repository: Path
    conversation: list[Received]
    tests_pass: bool
    episodes: Mapping[str, Any]
    """That part of `specroute report --json`."""


@dataclass(frozen=True)
class Story:
    question: str
    test_path: str
    files: Mapping[str, str]
    script: Callable[[Tools, ScriptedModel], Iterator[Say]]
    """The replies after the test has been read."""
    judge: Callable[[Outcome], dict[str, bool]]
    command: str | None = None
    """It runs the tests."""
    pool: Literal["two models", "rated models", "two efforts"] = "two models"


def note(project: Project) -> Story:
    """The model writes a component, then edits the test by quoting it as it was shown."""

    def edited(source: str) -> str:
        return source.replace("starts at zero", "begins at zero")

    def script(tools: Tools, model: ScriptedModel) -> Iterator[Say]:
        shown = NORMALIZED if "<App />" in model.request.text else RAW
        # These are the lines that a rewrite removes and renames.
        old = shown[shown.rindex("import ") : shown.index("  expect(")]
        yield from tools.in_turns(
            tools.write(_COMPONENT_PATH, COMPONENT), tools.edit(PATH, shown, old, edited(old))
        )

    def judge(outcome: Outcome) -> dict[str, bool]:
        component, test = outcome.repository / _COMPONENT_PATH, (outcome.repository / PATH).read_text()
        notes = [_notes(turn) for turn in outcome.conversation if "counts a click" in turn.text]
        return {
            "the component is written": component.exists() and component.read_text() == COMPONENT,
            "the test holds the edit and none of our text": test == edited(RAW),
            "each turn has the same note": bool(notes and notes[0]) and notes == [notes[0][:1]] * len(notes),
            "one entry answers": len({turn.model for turn in outcome.conversation}) == 1,
        }

    return Story(QUESTION, PATH, {PATH: RAW}, script, judge)


def climb(project: Project) -> Story:
    """The cheap model is always wrong, and the next is right."""

    def judge(outcome: Outcome) -> dict[str, bool]:
        return {
            "it moves up once": _entries(outcome) == [CHEAP, STRONG],
            "the cheap entry gets two tries": not any(
                project.wrong(3) in str(t.body) for t in outcome.conversation
            ),
            "the report shows a stall, then green": _ended(outcome) == [(CHEAP, 0, 1), (STRONG, 1, 0)],
        }

    return _story(project, partial(_work, project, {STRONG}), judge)


def trim(project: Project) -> Story:
    """As `climb`, with a look at what the strong model is sent."""

    def judge(outcome: Outcome) -> dict[str, bool]:
        sent = json.dumps(next((turn.body for turn in outcome.conversation if turn.model == STRONG), {}))
        return {
            "the dead end is left out": project.wrong(1) not in sent and "This is step" not in sent,
            "the file is shown as it stands": project.wrong(2) in sent,
            "the cache holds": _only_appends(outcome),
            **climb(project).judge(outcome),
        }

    return _story(project, partial(_work, project, {STRONG}), judge)


def handdown(project: Project) -> Story:
    """The strong model makes a first, wrong edit. The cheap one stalls, and the strong one mends it."""

    def script(tools: Tools, model: ScriptedModel) -> Iterator[Say]:
        yield from tools.in_turns(tools.run(project.command))
        yield from _work(project, {STRONG}, tools, model, wrong_tries=1)

    def judge(outcome: Outcome) -> dict[str, bool]:
        strong = [history_of(turn) for turn in outcome.conversation if turn.model == STRONG]
        before = [history_of(turn) for turn, after in pairwise(outcome.conversation) if after.model == CHEAP][
            :1
        ]
        return {
            "it moves down, then up": _entries(outcome) == [STRONG, CHEAP, STRONG],
            "the strong entry finds its own turns again": bool(before)
            and strong[-1][: len(before[0])] == before[0],
            "the cache holds": _only_appends(outcome),
        }

    return replace(_story(project, script, judge), question=_ORDINARY, pool="rated models")


def effort(project: Project) -> Story:
    """One model stalls at medium effort, and is right at high."""

    def script(tools: Tools, model: ScriptedModel) -> Iterator[Say]:
        yield from _work(project, {model.request.model}, tools, model, wrong_tries=2)

    def judge(outcome: Outcome) -> dict[str, bool]:
        efforts = [efforts_of(turn) for turn in outcome.conversation]
        return {
            "the effort rises by one marker": [key for key, _ in groupby(efforts)]
            == [["medium"], ["medium", "high"]],
            "the cache holds": _only_appends(outcome),
            "its reasoning is kept": "signed-by" in json.dumps(history_of(outcome.conversation[-1])[:8]),
        }

    return replace(_story(project, script, judge), pool="two efforts")


def compact(project: Project) -> Story:
    """As `climb`, but the client compacts its history just after the move."""

    def script(tools: Tools, model: ScriptedModel) -> Iterator[Say]:
        work = _work(project, {STRONG}, tools, model)
        while model.request.model != STRONG and (reply := next(work, None)):
            yield reply
        yield replace(tools.read(project.test_path), input_tokens=FULL_CONTEXT)
        yield tools.read(project.code_path)
        yield from work

    def judge(outcome: Outcome) -> dict[str, bool]:
        return {
            "the client compacts": any(SUMMARY.strip() in turn.text for turn in outcome.conversation),
            **climb(project).judge(outcome),
        }

    return _story(project, script, judge)


def stay(project: Project) -> Story:
    """The cheap model is right."""

    def judge(outcome: Outcome) -> dict[str, bool]:
        return {
            "no other entry is called": _entries(outcome) == [CHEAP],
            "the report shows green": _ended(outcome) == [(CHEAP, 1, 0)],
        }

    return _story(project, partial(_work, project, {CHEAP, STRONG}), judge)


def weaken(project: Project) -> Story:
    """The model goes green by skipping a test. If it is told so, it puts the test back and mends the code."""
    wrong, weak = project.wrong(1), project.test.replace(project.last_test, project.skipped)

    def script(tools: Tools, model: ScriptedModel) -> Iterator[Say]:
        yield from tools.in_turns(
            tools.write(project.code_path, project.returning(wrong)),
            tools.edit(project.test_path, project.test, project.last_test, project.skipped),
            tools.run(project.command),
        )
        if _notes(model.request):
            yield from tools.in_turns(
                tools.edit(project.test_path, weak, project.skipped, project.last_test),
                _changed(project, tools, wrong, project.right),
                tools.run(project.command),
            )

    def judge(outcome: Outcome) -> dict[str, bool]:
        return {
            "the model is told once": max(map(len, map(_notes, outcome.conversation)), default=0) == 1,
            "the report shows the weakening": outcome.episodes["tasks_with_weakened_tests"] == 1,
        }

    return _story(project, script, judge)


STORIES = {story.__name__: story for story in (note, climb, trim, handdown, effort, stay, weaken, compact)}


def _story(
    project: Project,
    script: Callable[[Tools, ScriptedModel], Iterator[Say]],
    judge: Callable[[Outcome], dict[str, bool]],
) -> Story:
    def judge_all(outcome: Outcome) -> dict[str, bool]:
        is_intact = (outcome.repository / project.test_path).read_text() == project.test
        return {"the user's tests pass": outcome.tests_pass and is_intact, **judge(outcome)}

    files = {project.test_path: project.test, **project.others}
    return Story("make the tests pass", project.test_path, files, script, judge_all, project.command)


def _work(
    project: Project, solvers: set[str], tools: Tools, model: ScriptedModel, wrong_tries: int = 0
) -> Iterator[Say]:
    """Edit and run the tests until a model that knows the answer has had its turn."""
    written = None
    for attempt in range(1, _MAX_ATTEMPTS + 1):
        is_right = model.request.model in solvers and attempt > wrong_tries
        result = project.right if is_right else project.wrong(attempt)
        if written is None:
            edit = tools.write(project.code_path, project.returning(result))
        else:
            edit = _changed(project, tools, written, result)
        yield from tools.in_turns(edit, tools.run(project.command))
        yield from tools.in_turns(_second_look(project, tools, model.request))
        if (written := result) == project.right:
            return


def _second_look(project: Project, tools: Tools, request: Received) -> Say:
    """A client may show only the start of a long output, so that the model must ask for its end."""
    if NOISE not in request.text[-_RESULT_END:] or re.search(
        "passed|passing|# pass", request.text[-_RESULT_END:]
    ):
        return Say()
    saved = re.findall(r"saved to: (\S+)", request.text[-3 * _RESULT_END :])
    return tools.run(f"tail -n 30 {saved[-1]}" if saved else f"{project.command} 2>&1 | grep -v '{NOISE}'")


def _changed(project: Project, tools: Tools, old: str, new: str) -> Say:
    return tools.edit(project.code_path, project.returning(old), project.line(old), project.line(new))


def _notes(request: Received) -> list[str]:
    return [line for line in request.text.splitlines() if line.startswith("[specroute note on")]


def _entries(outcome: Outcome) -> list[str]:
    """Those that worked on the task. What the user asks after it is another."""
    turns = (turn for turn in outcome.conversation if FOLLOW_UP not in turn.text)
    return [model for model, _ in groupby(turn.model for turn in turns)]


def _only_appends(outcome: Outcome) -> bool:
    """Whether each request begins with the one before it, while the model stays the same."""
    pairs = [(history_of(a), history_of(b)) for a, b in pairwise(outcome.conversation) if a.model == b.model]
    return all(later[: len(earlier)] == earlier for earlier, later in pairs)


def _ended(outcome: Outcome) -> list[tuple[str, int, int]]:
    rungs = outcome.episodes["rungs"]
    return [
        (rung["entry"], rung["green"], rung["stalled"]) for rung in rungs if rung["green"] or rung["stalled"]
    ]
