"""An assertion cannot fail.

It looks like a check, but a wrong answer passes it.

```js
test('saves the cart', () => {
  save(cart);
  expect(true).toBe(true);
});
```

The rule finds a constant compared with itself, `assert.ok(true)`, a length that must be at least 0, and
`toBeDefined()` on a `queryBy…` query, which returns `null` when it finds nothing. It also finds a name
compared with itself, if the test asserts nothing else. An assertion that only marks a branch or a callback
as reached is left alone.
"""

from collections.abc import Iterator

from linter.facts import Expectation
from linter.javascript.spec.assertions import EQUALITY, Assertion, read_assertion
from linter.javascript.spec.literals import literal
from linter.javascript.spec.reading import Spec
from linter.rule import Evidence, Finding, Rule, quote

_COUNT_REACH = 4000  # a test says near its start how many assertions it expects
_FALSY = (("false", None), ("null", None), ("undefined", None), ("number", 0), ("string", ""))
_TRUTHY_MATCHERS = ("toBeTruthy", "ok", "assert")
_CONSTANT_MATCHERS = {"toBeNull": "null", "toBeUndefined": "undefined", "isTrue": "true", "isFalse": "false"}
_MATCHERS = EQUALITY.union(
    _TRUTHY_MATCHERS, _CONSTANT_MATCHERS, ("toBeFalsy", "toBeDefined", "toBeGreaterThanOrEqual")
)


def check(spec: Spec) -> Iterator[Finding]:
    for case in spec.facts.cases:
        for expectation in () if case.skipped else case.expectations:
            found = read_assertion(expectation, spec.source) if expectation.matcher in _MATCHERS else None
            if found and (
                (
                    _is_constant(found, expectation.negated, spec)
                    and not _marks_a_place(found, case.start, spec)
                )
                or _holds_for_anything(found, expectation, spec)
                or (len(case.expectations) == 1 and _compares_with_itself(found, expectation, spec))
            ):
                message = (
                    f"{quote(spec.source.values.excerpt(found.call.node))} passes whatever the code does."
                )
                yield Finding(expectation.start, expectation.end, message)


def _is_constant(found: Assertion, negated: bool, spec: Spec) -> bool:
    """`expect(true).toBe(false)` is a way to fail, and so is not reported."""
    if (actual := literal(found.actual, spec.source.values)) is None:
        return False
    matcher = found.call.name
    if matcher in EQUALITY:
        expected = found.expected and literal(found.expected, spec.source.values)
        by_identity = actual[0] in ("array", "object") and matcher in ("toBe", "equal", "strictEqual")
        return bool(expected) and (actual == expected and not by_identity) != negated
    if matcher == "ok" and (found.expected or actual[0] == "string"):
        return False  # `ok(true, 'started')` only writes a line of the report
    if matcher in _CONSTANT_MATCHERS:
        return (actual[0] == _CONSTANT_MATCHERS[matcher]) != negated
    if matcher == "toBeDefined":
        return (actual[0] != "undefined") != negated
    return matcher != "toBeGreaterThanOrEqual" and ((actual in _FALSY) == (matcher == "toBeFalsy")) != negated


def _marks_a_place(found: Assertion, test_start: int, spec: Spec) -> bool:
    """In a branch or a callback, or where assertions are counted, it shows that the line was reached."""
    around = [node for node in spec.syntax.ancestors(found.call.node) if node.start_byte >= test_start]
    if sum(node.type in ("statement_block", "arrow_function", "function_expression") for node in around) > 2:
        return True
    opening = spec.syntax.data[test_start : min(found.call.end, test_start + _COUNT_REACH)]
    is_branch = any(node.type in ("if_statement", "ternary_expression") for node in around)
    return is_branch or any(word in opening for word in (b".plan(", b".assertions(", b"@ts-expect-error"))


def _holds_for_anything(found: Assertion, expectation: Expectation, spec: Spec) -> bool:
    if expectation.negated:
        return False
    if expectation.matcher == "toBeDefined":
        call = spec.source.call_of(found.actual)
        return call is not None and expectation.query is not None and call.name.startswith("query")
    is_at_least_zero = expectation.matcher == "toBeGreaterThanOrEqual" and expectation.expected == 0
    return is_at_least_zero and spec.source.values.excerpt(found.actual).endswith(".length")


def _compares_with_itself(found: Assertion, expectation: Expectation, spec: Spec) -> bool:
    if expectation.negated or expectation.matcher not in EQUALITY or found.actual.type != "identifier":
        return False
    return found.expected is not None and spec.syntax.text(found.actual) == spec.syntax.text(found.expected)


RULE = Rule("vacuous-assertion", __doc__, Evidence.REASONED, check)
