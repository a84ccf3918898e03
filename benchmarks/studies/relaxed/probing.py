"""Watch an answer under its tests: where each test stops, and what the page shows there."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError
from tree_sitter import Node

from linter.diagnostics import Edit
from linter.facts import Case
from linter.fixing import apply_edits
from linter.javascript.spec.reading import Spec
from linter.javascript.spec.values import FUNCTIONS, children
from linter.syntax import decode
from router.verify.verdict import Verdict

FIELDS = "input, textarea, select"
BUTTONS = "button, a, input[type=submit], input[type=checkbox], input[type=radio], [role=button]"

_REPORT = re.compile(r"specroute-probe (\{.*)")


@dataclass(frozen=True)
class FailurePoint:
    """Why a test failed. `fields` and `buttons` describe the page's controls, in order."""

    statement: int
    missed_query: bool
    ambiguous_query: bool
    received: int | None
    fields: tuple[str, ...]
    buttons: tuple[str, ...]
    unmocked: tuple[str, ...]


@dataclass(frozen=True)
class ProbedTest:
    """One test's end. `fresh` texts appeared after the test last acted, and `stale` ones before."""

    test: int
    failure: FailurePoint | None
    fresh: tuple[str, ...]
    stale: tuple[str, ...]


_SIGHT = TypeAdapter(ProbedTest)


def body_of(case: Case, spec: Spec) -> Node | None:
    functions = (node for node in spec.source.calls[case.end].arguments if node.type in FUNCTIONS)
    body = next((function.child_by_field_name("body") for function in functions), None)
    return body if body is not None and body.type == "statement_block" else None


def with_probe(spec: Spec) -> str:
    edits = [edit for number, case in enumerate(spec.facts.cases) for edit in _watch(number, case, spec)]
    probe = Path(__file__).with_name("probe.js").read_text(encoding="utf-8")
    return f"{apply_edits(decode(spec.source.syntax.data), edits)}\n{probe}"


def _watch(number: int, case: Case, spec: Spec) -> Iterator[Edit]:
    body = body_of(case, spec)
    if body is None or not (statements := children(body)):
        return
    selectors = json.dumps({"fields": FIELDS, "buttons": BUTTONS})
    opening = f"const __probe = __specrouteProbe({number}, {selectors}); try {{"
    actions = [step.start for step in case.events] + [step.start for step in case.renders]
    for position, statement in enumerate(statements):
        start, end = statement.byte_range
        acts = json.dumps(any(start <= action < end for action in actions))
        yield Edit(start, start, f"{'' if position else opening};__probe.enter({position}, {acts});")
    closing = "\n} catch (error) { __probe.fail(error); } finally { __probe.report(); }"
    yield Edit(body.end_byte - 1, body.end_byte - 1, closing)


def read_sights(verdict: Verdict, spec: Spec) -> Iterator[tuple[str, ProbedTest]]:
    """Each watched test's name and sight. An answer can forge these, which only wastes its tries."""
    for failure in verdict.failures:
        if failure.test is None or not (report := _REPORT.search(failure.message)):
            continue
        try:
            sight = _SIGHT.validate_json(report[1])
        except ValidationError:
            continue
        if 0 <= sight.test < len(spec.facts.cases):
            yield failure.test, sight
