"""Two tests want different results from the same call.

One of them is probably wrong. Only an answer that remembers its earlier calls can pass both.

```js
import { shipping } from './shipping';

test('charges for a small order', () => { expect(shipping(50)).toBe(5); });
test('is free from 50 upwards', () => { expect(shipping(50)).toBe(0); });
```

The arguments and both results must be spelt out. The rule says nothing if a hook, a mock or any statement
between the two could have changed the result. It cannot know that the function keeps no state, so it never
calls the file unpassable.
"""

import re
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from linter.facts import Case, Expectation
from linter.javascript.spec.assertions import EQUALITY, read_assertion
from linter.javascript.spec.calls import Call
from linter.javascript.spec.literals import literal
from linter.javascript.spec.reading import Spec
from linter.rule import Evidence, Finding, Rule, quote

_CHANGES = ("assignment_expression", "augmented_assignment_expression", "update_expression", "new_expression")
_BRANCHES = ("if_statement", "switch_statement", "try_statement", "ternary_expression")
_NAMES_A_CHANGE = (
    "add|clear|config|create|delete|disable|enable|init|insert|load|log|push|put|register|remove|reset|save|set"
    "|toggle|update|use"
)
# Each conflict takes a walk over the code between its tests.
_MAX_CONFLICTS = 20
_MAX_BYTES_APART = 50_000


class _Demand(NamedTuple):
    case: Case
    expectation: Expectation
    call: Call
    result: tuple[str, Hashable]


def check(spec: Spec) -> Iterator[Finding]:
    latest: dict[Hashable, _Demand] = {}
    conflicts = []
    for key, demand in _demands(spec):
        if (earlier := latest.get(key)) and _disagree(earlier, demand):
            conflicts.append((earlier, demand))
        latest[key] = demand
    stateful = {one.call.path for one, other in conflicts if one.case is other.case}
    for earlier, later in conflicts[:_MAX_CONFLICTS]:
        if later.call.path not in stateful and _nothing_changes_between(earlier, later, spec):
            call, title = spec.source.values.excerpt(later.call.node), earlier.case.title or ""
            message = (
                f"The test {quote(title)} wants a different result from {quote(call)}. Correct one of them."
            )
            yield Finding(later.expectation.start, later.expectation.end, message)


def _demands(spec: Spec) -> Iterator[tuple[Hashable, _Demand]]:
    """Each assertion that a function of the project, given constants, returns a constant."""
    source, values = spec.source, spec.source.values
    own = {name.binding for found in source.imports if found.is_own_code for name in found.names}
    if own.isdisjoint(call.binding for call in source.calls.values()):
        return
    optional = {block.call.start for block in spec.blocks if block.optional}
    for case in spec.facts.cases:
        for expectation in () if case.skipped or case.start in optional else case.expectations:
            found = read_assertion(expectation, source) if expectation.matcher in EQUALITY else None
            call = found and source.call_of(found.actual)
            if not (found and found.expected and call and call.binding in own) or call.receiver:
                continue
            given = tuple(_constant(node, case, spec) for node in call.arguments)
            result = literal(values.resolve(found.expected), values)
            if given and None not in given and result and case.start < call.start < case.end:
                yield (call.binding, call.path, given), _Demand(case, expectation, call, result)


def _constant(node: Node, case: Case, spec: Spec) -> Hashable:
    """An object that tests share may have been changed by a call."""
    node = spec.source.values.resolve(node)
    is_shared = node.type in ("array", "object") and not case.start < node.start_byte < case.end
    return None if is_shared else literal(node, spec.source.values)


def _disagree(one: _Demand, other: _Demand) -> bool:
    if not (one.expectation.negated or other.expectation.negated):
        is_loose = not {"equal", "deepEqual"}.isdisjoint((one.expectation.matcher, other.expectation.matcher))
        return one.result != other.result and not (is_loose and one.result[0] != other.result[0])
    is_scalar = one.result[0] not in ("array", "object")
    return is_scalar and one.expectation.negated != other.expectation.negated and one.result == other.result


def _nothing_changes_between(earlier: _Demand, later: _Demand, spec: Spec) -> bool:
    start, end = earlier.case.start, later.case.end
    if earlier.case.suites != later.case.suites and any(b.kind == "hook" and b.suites for b in spec.blocks):
        return False
    if end - start > _MAX_BYTES_APART or any(name.endswith("Once") for name in spec.facts.called):
        return False
    declarations = {block.call.first() for block in spec.blocks if block.kind != "hook"}
    checks = {found.end for case in spec.facts.cases for found in case.expectations}
    pending = [spec.syntax.root]
    for node in pending:
        is_inside = start <= node.start_byte and node.end_byte <= end
        if node.type in _BRANCHES or (is_inside and node.type in _CHANGES):
            return False
        if is_inside and node.type == "call_expression" and (call := spec.source.calls.get(node.end_byte)):
            is_check = call.root == "expect" or call.end in checks
            if not (is_check or call.first() in declarations or _only_asks(call, earlier, later, spec)):
                return False
        pending += [
            child for child in node.named_children if child.end_byte > start and child.start_byte < end
        ]
    return True


def _only_asks(call: Call, earlier: _Demand, later: _Demand, spec: Spec) -> bool:
    """Its result is used. It is the disputed function, or is in a third test and named for no change."""
    around = (node for node in spec.syntax.ancestors(call.node) if node.type != "await_expression")
    if next(around).type == "expression_statement":
        return False
    is_elsewhere = earlier.case.end < call.start < later.case.start
    return call.path == later.call.path or (is_elsewhere and not re.match(_NAMES_A_CHANGE, call.name))


RULE = Rule("conflicting-tests", __doc__, Evidence.REASONED, check, needs_whole_file=True)
