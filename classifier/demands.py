"""Count what a file's tests demand of an answer: each test on its own, then the tests together.

These are the places where a reasonable component goes wrong. A request is sent on mount that another
test counts; a label is worded so that a loose pattern finds it too; JSON is read from an empty reply.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from linter.facts import Case, Mock, Query

# Comparing patterns with texts is quadratic. More than this is far outside any training range.
_MOST_COMPARED = 40
_PLAIN_EVENTS = frozenset({"click", "change", "type"})
_PRESENCE = frozenset({"toBeInTheDocument", "toBeTruthy", "toBeVisible", "toBeDefined"})
_FIELD_KINDS = frozenset({"LabelText", "PlaceholderText", "DisplayValue"})

_Control = tuple[str, str] | None


def _path(mock: Mock) -> str:
    return (mock.url or "").partition("?")[0]


def _mock_demands(mock: Mock, supplied: str) -> Iterator[str]:
    url = mock.url or ""
    status = mock.status if isinstance(mock.status, int) else 200
    yield "reads" if mock.method == "GET" else "writes"
    if mock.method in ("PUT", "PATCH", "DELETE"):
        yield "edits"
    if status >= 500:
        yield "server_errors"
    elif status >= 400:
        yield "client_errors"
    if not mock.depth and not mock.texts:
        yield "empty_successes" if status < 400 else "empty_errors"
    if "?" in url:
        yield "query_strings"
        values = (pair.partition("=")[2] for pair in url.partition("?")[2].split("&"))
        if any(value.lower() not in supplied for value in values):
            yield "unexplained_query_values"
    if " " in url or "%" in url or "@" in url:
        yield "urls_to_encode"
    if any(part.isdigit() and part not in supplied for part in _path(mock).split("/")):
        yield "unexplained_ids"


def _event_demands(case: Case) -> Iterator[str]:
    names = {event.name for event in case.events}
    if not names:
        yield "tests_on_mount"
    elif "click" not in names and "submit" not in names:
        yield "tests_without_click"
    for event in case.events:
        if event.name not in _PLAIN_EVENTS:
            yield "unusual_events"
        elif event.name != "click":
            yield "typed_values" if event.value else "blank_values" if event.value == "" else "opaque_values"
    if sum(event.name == "click" for event in case.events) > 1:
        yield "tests_with_several_clicks"


def _text_demands(query: Query, served: Sequence[str], typed: Sequence[str], failing: bool) -> Iterator[str]:
    text = (query.text or "").lower()
    if query.kind != "Text":
        yield "expected_elements"
    elif text in served:
        yield "error_texts_from_server" if failing else "texts_from_server"
    elif any(part in text for part in served if len(part) > 1):
        yield "texts_built_from_server"
    elif failing and served:
        yield "error_texts_unlike_server"
    else:
        yield "fixed_error_texts" if failing else "fixed_texts"
    if query.kind == "Text":
        if text in typed:
            yield "texts_also_typed"
        if " " not in text:
            yield "one_word_texts" if query.flags is None else "one_word_patterns"
        if any(map(str.isdigit, text)):
            yield "texts_with_numbers"


def _case_demands(case: Case) -> Iterator[str]:
    typed = [event.value.lower() for event in case.events[:_MOST_COMPARED] if event.value]
    props = [str(value).lower() for render in case.renders for value in render.props.values()]
    served = [text.lower() for mock in case.mocks for text in mock.texts][:_MOST_COMPARED]
    failing = any(isinstance(mock.status, int) and mock.status >= 400 for mock in case.mocks)
    supplied = " ".join(typed + props[:_MOST_COMPARED])
    if len(case.mocks) > 1:
        yield "tests_with_several_mocks"
    if props:
        yield "tests_with_props"
    for mock in case.mocks[:_MOST_COMPARED]:
        yield from _mock_demands(mock, supplied)
    yield from _event_demands(case)
    for expectation in case.expectations:
        if expectation.requests is not None:
            yield "checks_of_one_url" if expectation.requests else "checks_of_all_requests"
            if expectation.request_count == 0:
                yield "checks_of_no_request"
        elif expectation.negated or expectation.matcher not in _PRESENCE:
            yield "other_checks"
        elif expectation.query:
            yield from _text_demands(expectation.query, served, typed, failing)


def _overlaps(patterns: Iterable[str], texts: Iterable[str]) -> int:
    """How many loose patterns also match a longer text."""
    texts = sorted(texts)[:_MOST_COMPARED]
    return sum(
        any(pattern in text and pattern != text for text in texts)
        for pattern in sorted(patterns)[:_MOST_COMPARED]
    )


def _name_clashes(cases: Sequence[Case]) -> dict[str, int]:
    """A pattern such as /search/i finds the button, and the field labelled "Search by name" as well."""
    buttons: set[str] = set()
    fields: set[str] = set()
    results: set[str] = set()
    patterns: set[str] = set()
    for case in cases:
        acted_on = [event.query for event in case.events]
        for query in case.queries:
            if query.text and query.kind != "TestId":
                text = query.text.lower()
                is_button = query in acted_on[:_MOST_COMPARED]
                (fields if query.kind in _FIELD_KINDS else buttons if is_button else results).add(text)
                if query.flags is not None:
                    patterns.add(text)
    return {
        "patterns": len(patterns),
        "one_word_button_patterns": sum(" " not in text for text in buttons & patterns),
        "buttons_matching_controls": _overlaps(buttons & patterns, buttons | fields),
        "fields_matching_fields": _overlaps(fields & patterns, fields),
        "results_matching_others": _overlaps(results & patterns, buttons | fields | results),
        "names_used_twice": len(buttons & fields) + len(results & (buttons | fields)),
    }


def _control(query: Query | None) -> _Control:
    return (query.kind, (query.name or query.text or "").lower()) if query else None


def _flow_clashes(cases: Sequence[Case]) -> dict[str, int]:
    """One component has to serve every test, though the tests were written as if each had it alone."""
    urls_by_trigger: dict[_Control, set[tuple[str, str]]] = defaultdict(set)
    forms_by_trigger = defaultdict(set)
    fields: set[_Control] = set()
    for case in cases:
        trigger = _control(case.events[-1].query) if case.events else ("mount", "")
        form = frozenset(_control(event.query) for event in case.events if event.name != "click")
        fields |= form
        forms_by_trigger[trigger].add(form)
        urls_by_trigger[trigger] |= {(mock.method, _path(mock)) for mock in case.mocks[:1]}
    on_mount = len(urls_by_trigger.pop(("mount", ""), ()))
    count_all = [case for case in cases if any(check.requests == "" for check in case.expectations)]
    unmocked = sum(not case.mocks for case in cases)
    acting = [case for case in cases if case.events]
    return {
        "unmocked_tests_beside_mocked": unmocked if unmocked < len(cases) else 0,
        "fields": len(fields),
        "triggers": len(urls_by_trigger),
        "triggers_with_several_endpoints": sum(len(urls) > 1 for urls in urls_by_trigger.values()),
        "triggers_with_several_forms": sum(len(forms) > 1 for forms in forms_by_trigger.values()),
        "loads_beside_actions": bool(on_mount and acting),
        "loads_beside_counted_actions": bool(on_mount and any(case.events for case in count_all)),
        "several_loads": on_mount > 1,
        "several_counted_loads": on_mount > 1 and any(not case.events for case in count_all),
    }


def count_demands(cases: Sequence[Case]) -> dict[str, int]:
    """Counts of zero are left out."""
    counts = dict(Counter(demand for case in cases for demand in _case_demands(case)))
    clashes = _name_clashes(cases) | _flow_clashes(cases)
    return counts | {name: int(count) for name, count in clashes.items() if count}
