"""Read a Python test file once for all rules, and sum it up as facts."""

import re
from bisect import bisect_left
from collections import Counter
from typing import NamedTuple

from tree_sitter import Node

from linter.facts import Case, Expectation, FileFacts
from linter.project_view import ProjectView
from linter.python.definitions import Definition, is_skipped, read_definitions
from linter.python.grammar import arguments, parse, string_value
from linter.python.merging import ImportMerge, find_merges
from linter.python.scopes import Scopes
from linter.syntax import Syntax

_ASSERTING_CALL = re.compile(
    r"(?:^|\.)_?assert\w*$|^pytest\.(?:raises|warns|deprecated_call|fail)$|^self\.fail"
)
_HTTP_METHODS = ("get", "post", "put", "patch", "delete", "head", "options")
_HTTP_MOCKS = ("responses", "respx", "respx_mock", "requests_mock")
_DYNAMIC_NAMES = ("globals", "locals", "vars", "exec", "eval", "__builtins__")
_DYNAMIC_WORDS = re.compile(
    rb"builtins|__builtin__|modules\[__name__|f_globals|__globals__|request\.module|global_enum|\bvar\(['\"]"
    rb"|\b__name__\}?[ +'\"f]{0,5}\.|\(__name__, "
)


class Module(NamedTuple):
    """All that a rule may look at."""

    syntax: Syntax
    scopes: Scopes
    definitions: list[Definition]
    tests: list[Definition]
    """Those that exist once the file is imported, each beside its case in `facts.cases`."""
    assertions: list[Node]
    """`assert` statements, and calls such as `self.assertEqual` and `pytest.raises`, in source order."""
    merges: list[ImportMerge]
    facts: FileFacts
    path: str | None
    project: ProjectView | None

    @property
    def has_hidden_names(self) -> bool:
        """Whether names may be bound or read in ways that the scopes do not show."""
        return (
            self.syntax.root.has_error
            or any(found.member == "*" for found in self.scopes.imports)
            or any(name in self.scopes.references for name in _DYNAMIC_NAMES)
            or _DYNAMIC_WORDS.search(self.syntax.data) is not None
        )


def read_module(
    text: str, path: str | None = None, target: str | None = None, project: ProjectView | None = None
) -> Module:
    syntax = parse(text)
    scopes = Scopes(syntax)
    definitions = read_definitions(syntax, scopes)
    tests = _surviving_tests(definitions)
    called = {call: scopes.dotted(call) for call in scopes.calls}
    matchers = {
        call: name.rpartition(".")[2] for call, name in called.items() if _ASSERTING_CALL.search(name)
    }
    assertions = sorted([*scopes.asserts, *matchers], key=lambda node: node.start_byte)
    expectations = [
        Expectation(matchers.get(node, "assert"), False, None, None, None, None, *node.byte_range)
        for node in assertions
    ]
    *cases, setup = _read_cases(tests, expectations, syntax, scopes)
    merges = find_merges(syntax, scopes)
    facts = FileFacts(
        cases=tuple(cases),
        setup=setup,
        endpoints=tuple(dict.fromkeys(filter(None, (_endpoint(*pair, syntax) for pair in called.items())))),
        modules=tuple(dict.fromkeys(found.module for found in scopes.imports)),
        merged_imports=tuple(merge.describe() for merge in merges),
        uses_react=False,
        called=Counter(name.rpartition(".")[2] for name in called.values() if name),
        language="python",
    )
    return Module(syntax, scopes, definitions, tests, assertions, merges, facts, path, project)


def _surviving_tests(definitions: list[Definition]) -> list[Definition]:
    last = {(each.holder, each.name): each.node for each in definitions}
    return [
        test
        for test in definitions
        if test.is_test and all(last[each.holder, each.name] == each.node for each in (*test.classes, test))
    ]


def _read_cases(
    tests: list[Definition], expectations: list[Expectation], syntax: Syntax, scopes: Scopes
) -> list[Case]:
    """A case for each test, and a last one for the assertions outside them."""
    starts = [expectation.start for expectation in expectations]
    cases = []
    for test in tests:
        start, end = test.node.byte_range
        own = tuple(expectations[bisect_left(starts, start) : bisect_left(starts, end)])
        suites = tuple(holder.name for holder in test.classes)
        is_parameterized = any("paramet" in name for name, _ in test.marks)
        skipped = is_skipped(test, scopes)
        cases.append(Case(test.name, suites, skipped, is_parameterized, start, end, (), (), (), own, ()))
    inside = {expectation for case in cases for expectation in case.expectations}
    outside = tuple(expectation for expectation in expectations if expectation not in inside)
    return [*cases, Case(None, (), False, False, 0, len(syntax.data), (), (), (), outside, ())]


def _endpoint(call: Node, name: str, syntax: Syntax) -> str | None:
    """The request that a call mocks, as in `responses.get(url)` and `responses.add(responses.GET, url)`."""
    library, _, method = name.partition(".")
    if library not in _HTTP_MOCKS:
        return None
    given = arguments(call)
    if method in ("add", "register_uri") and given:
        method = syntax.text(given.pop(0)).rpartition(".")[2].strip("'\"").lower()
    url = string_value(given[0], syntax) if given and method in _HTTP_METHODS else None
    return url and f"{method.upper()} {url.partition('?')[0]}"
