"""Read `expect(a).toBe(b)`, `expect(a).to.equal(b)` and `assert.equal(a, b)` as one kind of claim."""

from typing import NamedTuple

from tree_sitter import Node

from linter.facts import Expectation
from linter.javascript.spec.calls import Call
from linter.javascript.spec.source import Source

EQUALITY = frozenset(
    (
        "toBe",
        "toEqual",
        "toStrictEqual",
        "equal",
        "equals",
        "eql",
        "strictEqual",
        "deepEqual",
        "deepStrictEqual",
    )
)


class Assertion(NamedTuple):
    call: Call  # of the matcher
    actual: Node
    expected: Node | None


def read_assertion(expectation: Expectation, source: Source) -> Assertion | None:
    """None for an assertion about nothing, or about a part of its subject, as `.property('a').equal(1)`."""
    call = source.calls[expectation.end]
    subject = call.receiver
    if subject is None:
        is_known = call.root == "t" or (call.root != "expect" and is_from_a_library(call, source))
        given = call.arguments if is_known and "should" not in call.path else []
    elif subject.root == "expect" and {"not", "to", "be", "deep", "resolves"}.issuperset(call.path[:-1]):
        given = subject.arguments[:1] and [subject.arguments[0], *call.arguments]
    else:
        given = []
    return Assertion(call, given[0], given[1] if len(given) > 1 else None) if given else None


def is_from_a_library(call: Call, source: Source) -> bool:
    """An `expect` or `assert` that the project wrote may mean something else."""
    return call.binding is None or source.origin(call.binding)[0][:1] not in ("", ".")
