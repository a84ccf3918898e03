"""Changes of one statement that might suit an answer. None deletes a check or accepts just anything."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import chain, islice
from typing import Literal

from tree_sitter import Node

from benchmarks.studies.relaxed.probing import BUTTONS, FIELDS, FailurePoint, ProbedTest, body_of
from linter.diagnostics import Edit
from linter.facts import Case, Event, Expectation, Query
from linter.javascript.spec.reading import Spec
from linter.javascript.spec.values import children
from linter.syntax import decode

Kind = Literal["expected text", "control", "text that matches twice", "number of requests", "mocked URL"]

MAX_TRIES = 5
_TYPING = ("change", "input", "type", "clear", "selectOptions", "upload", "blur", "focus", "keyDown")
_TEXT_MATCHERS = ("toHaveTextContent", "toBe", "toEqual", "toContain", "toMatch")


@dataclass(frozen=True)
class Relaxation:
    kind: Kind
    edit: Edit
    before: str


def propose(spec: Spec, sight: ProbedTest, shown_elsewhere: Collection[str]) -> list[Relaxation]:
    """The likeliest changes for one failed test.

    An expected text may become only one that appeared after the test's last action and that no other
    test ends with. Otherwise a heading, or one message for both success and failure, would pass.
    """
    case, stop = spec.facts.cases[sight.test], sight.failure
    body = body_of(case, spec)
    if stop is None or body is None or not 0 <= stop.statement < len(children(body)):
        return []
    texts = [text for text in sight.fresh if text not in shown_elsewhere]
    proposer = _RelaxationFinder(spec, case, children(body)[stop.statement], stop, texts)
    return list(islice(chain(proposer.mocked_urls(), proposer.queries(), proposer.expectations()), MAX_TRIES))


@dataclass(frozen=True)
class _RelaxationFinder:
    spec: Spec
    case: Case
    statement: Node
    stop: FailurePoint
    texts: Sequence[str]

    def mocked_urls(self) -> Iterator[Relaxation]:
        for url in dict.fromkeys(self.stop.unmocked):
            mocks = [mock for mock in self.case.mocks if mock.library == "fetch-mock" and mock.url != url]
            if mocks:
                nearest = max(mocks, key=lambda mock: _likeness(mock.url or "", url))
                yield from self._with_argument("mocked URL", nearest.end, json.dumps(url))

    def queries(self) -> Iterator[Relaxation]:
        if not (self.stop.missed_query or self.stop.ambiguous_query):
            return
        event_on = {event.query: event for event in self.case.events}
        for query in self.case.queries:
            if not self._holds(query.start):
                continue
            if query in event_on:
                yield from self._other_controls(query, event_on[query])
            elif self.stop.ambiguous_query:
                yield from self._first_match(query)
            else:
                for text in self._texts_like(query.name or query.text):
                    yield self._requery("expected text", query, query.method.partition("By")[0], text)

    def expectations(self) -> Iterator[Relaxation]:
        if self.stop.missed_query or self.stop.ambiguous_query:
            return
        for expectation in self.case.expectations:
            if self._holds(expectation.start) and not expectation.negated:
                yield from self._other_values(expectation)

    def _other_values(self, expectation: Expectation) -> Iterator[Relaxation]:
        if expectation.requests is not None:
            # Expecting no request would leave a test with no other assertion checking nothing.
            if self.stop.received or (self.stop.received == 0 and len(self.case.expectations) > 1):
                yield from self._with_argument("number of requests", expectation.end, str(self.stop.received))
        elif expectation.matcher in _TEXT_MATCHERS and isinstance(expectation.expected, str | None):
            for text in self._texts_like(expectation.expected):
                yield from self._with_argument("expected text", expectation.end, json.dumps(text))

    def _other_controls(self, query: Query, event: Event) -> Iterator[Relaxation]:
        selector, controls = (
            (FIELDS, self.stop.fields) if event.name in _TYPING else (BUTTONS, self.stop.buttons)
        )
        wanted = query.name or query.text or ""
        for position in sorted(range(len(controls)), key=lambda at: -_likeness(wanted, controls[at])):
            element = f"document.querySelectorAll({json.dumps(selector)})[{position}]"
            yield self._change(
                "control", query.start, query.end, f"[{element}]" if "All" in query.method else element
            )

    def _first_match(self, query: Query) -> Iterator[Relaxation]:
        call = self._text(query.start, query.end).replace(
            query.method, query.method.replace("By", "AllBy", 1), 1
        )
        first = ".then((all) => all[0])" if query.method.startswith("find") else "[0]"
        yield self._change("text that matches twice", query.start, query.end, call + first)

    def _requery(self, kind: Kind, query: Query, verb: str, text: str) -> Relaxation:
        receiver, dot, _ = self._text(query.start, query.end).partition(f".{query.method}")
        if dot:
            return self._change(kind, query.start, query.end, f"{receiver}.{verb}ByText({json.dumps(text)})")
        return self._change(kind, query.start, query.end, f"{query.method}({json.dumps(text)})")

    def _with_argument(self, kind: Kind, call_end: int, text: str) -> Iterator[Relaxation]:
        if call := self.spec.source.calls.get(call_end):
            yield from (self._change(kind, *first.byte_range, text) for first in call.arguments[:1])

    def _texts_like(self, wanted: str | None) -> list[str]:
        return sorted(self.texts, key=lambda text: -_likeness(wanted or "", text))

    def _holds(self, offset: int) -> bool:
        return self.statement.start_byte <= offset < self.statement.end_byte

    def _text(self, start: int, end: int) -> str:
        return decode(self.spec.source.syntax.data[start:end])

    def _change(self, kind: Kind, start: int, end: int, text: str) -> Relaxation:
        return Relaxation(kind, Edit(start, end, text), self._text(start, end))


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one[:200].lower(), other[:200].lower()).ratio()
