"""A test asserts nothing.

Any answer that does not throw passes it.

```js
test('shows the total', () => {
  render(<App />);
});
```

These all count as asserting: `expect`, `assert`, `should`, `throw`, a `getBy…` or `findBy…` query, a Cypress
command, a check of types, a nock mock, waiting for a callback, and a call to a helper that may assert. A test
whose title says that the code must not throw is left alone, unless no test in the file asserts anything.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator

from tree_sitter import Node

from linter.javascript.scopes.model import Binding
from linter.javascript.spec.blocks import Block
from linter.javascript.spec.calls import Call
from linter.javascript.spec.reading import Spec
from linter.javascript.spec.values import FUNCTIONS
from linter.paths import subject_name
from linter.rule import Evidence, Finding, Rule

_ASSERTING = r"(?i)expect|assert|check(?!out)|verify|should|equal|waitfor|tspl|(?:get|find)(?:all)?by"
_ASSERTING_TEXT = rb"\.should\.|throw |@ts-expect-error|\bcy\.|\bnock\("
# A promise that must settle, and code that is there to be compiled.
_MAY_ASSERT_TEXT = _ASSERTING_TEXT + rb"|new Promise|\bsatisfies\b|Expect<|\$Flow|\bfail\(|\bonce\("
_MAY_ASSERT_TEXT += rb"|\btype \w+[ <]|\b(?:const|let) _\w*!?:"
_HELPER_MODULE = r"(?i)test|spec|helper|util|fixture|support|common|shared|setup|harness|mock"
_MUST_NOT_THROW = (
    r"(?i)\b(?:not|no|without|never|\w+n't|doesnt)\b.*(?:throw|crash|err|fail|explod|blow|break|warn|reject|hang)"
    r"|smoke|compil|\btyp(?:es?|ing|escript)\b"
)
_PLAIN_GLOBALS = ("console", "JSON", "Object", "Array", "Math", "Promise", "jest", "vi", "render", "document")
_MAX_HELPER_DEPTH = 4


def check(spec: Spec) -> Iterator[Finding]:
    facts = spec.facts
    silent = {case.start for case in facts.cases if not (case.expectations or case.skipped)}
    if not silent or re.search(r"[.-]test-d\.|\.types?\.|\.typetest\.", spec.path or ""):
        return
    tests = [block for block in spec.blocks if block.kind == "test" and block.call.start in silent]
    words = " ".join(facts.called)
    if not (
        facts.expectations or re.search(_ASSERTING_TEXT, spec.syntax.data) or re.search(_ASSERTING, words)
    ):
        message = "No test asserts anything, so any answer that does not throw passes."
        yield Finding(*tests[0].call.node.child(0).byte_range, message)
        return
    search = _AssertionSearch(spec)
    hooks = (block.call for block in spec.blocks if block.kind == "hook")
    if spec.syntax.root.has_error or any(search.shows_one(hook.node) for hook in hooks):
        return
    for test in tests:
        if not re.search(_MUST_NOT_THROW, (test.title or "")[:300]) and not search.may_assert(test):
            message = "This test asserts nothing, so any answer that does not throw passes it."
            yield Finding(*test.call.node.child(0).byte_range, message)


class _AssertionSearch:
    """Follows a test's calls into the file's own helpers. Every doubt counts as an assertion."""

    def __init__(self, spec: Spec) -> None:
        self._source = spec.source
        self._calls = list(spec.source.calls.values())
        self._ends = list(spec.source.calls)
        self._checks = {
            found.end for case in (spec.facts.setup, *spec.facts.cases) for found in case.expectations
        }
        own = {found.module for found in spec.source.imports if found.is_own_code}
        subject = subject_name(spec.target or spec.path or "")
        self._under_test = {
            module
            for module in own
            if subject_name(module) == subject or not re.search(_HELPER_MODULE, module)
        }
        self._helpers: dict[Binding, bool] = {}
        self._shown: dict[Node, bool] = {}

    def may_assert(self, test: Block) -> bool:
        body = next((node for node in test.call.arguments if node.type in FUNCTIONS), None)
        if body is None or test.optional:
            return True
        parameters = body.child_by_field_name("parameters") or body.child_by_field_name("parameter") or body
        names = self._source.syntax.text(parameters).strip("() ")  # `done` or `t` may do the asserting
        ignores_them = not names or (names == "t" and not self._is_used(parameters))
        return not (ignores_them or test.parameterized) or self._may_assert(body, _MAX_HELPER_DEPTH)

    def _is_used(self, parameters: Node) -> bool:
        scopes = self._source.scopes
        binding = scopes.declared_at.get((parameters.named_children or [parameters])[0].start_byte)
        return binding is None or bool(scopes.references_to(binding))

    def shows_one(self, node: Node) -> bool:
        if node not in self._shown:
            calls = self._within(node)
            self._shown[node] = any(c.end in self._checks or re.search(_ASSERTING, c.name) for c in calls)
        return self._shown[node]

    def _within(self, node: Node) -> list[Call]:
        first, last = (bisect_left(self._ends, offset + 1) for offset in node.byte_range)
        return self._calls[first:last]

    def _may_assert(self, node: Node, depth: int) -> bool:
        if self.shows_one(node) or re.search(
            _MAY_ASSERT_TEXT, self._source.syntax.data[slice(*node.byte_range)]
        ):
            return True
        return any(self._is_doubtful(call, depth) for call in self._within(node))

    def _is_doubtful(self, call: Call, depth: int) -> bool:
        if re.search(_ASSERTING, call.root) or call.root.startswith(("test", "run")):
            return True
        passed = [self._source.values.resolve(node) for node in call.arguments if node.type == "identifier"]
        if any(node.type in FUNCTIONS and self.shows_one(node) for node in passed):
            return True
        if (binding := call.binding) is None:
            return len(call.path) == 1 and call.receiver is None and call.root not in _PLAIN_GLOBALS
        if module := self._source.origin(binding)[0]:
            is_library = module.startswith(("@testing-library/", "react", "vitest", "@jest/"))
            return not is_library and module not in self._under_test
        if binding.value is None:
            return len(call.path) == 1 and call.receiver is None
        if binding not in self._helpers:
            self._helpers[binding] = False  # it may call itself
            self._helpers[binding] = not depth or self._may_assert(binding.value, depth - 1)
        return self._helpers[binding]


RULE = Rule("no-assertions", __doc__, Evidence.REASONED, check, needs_whole_file=True)
