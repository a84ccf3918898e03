"""Functions that give the tests' expected results by rote: by their inputs, or by the order of the calls."""

import re
from typing import NamedTuple

from guard.code.failing import only_fails
from guard.code.terms import Term, chain, is_literal, number_in, words_in
from guard.gaming.branches import Branch, branches_in
from guard.gaming.cases import Case, scalars
from guard.gaming.facts import EDGE_VALUES, is_derived, is_edge, is_real_table

_ARITHMETIC = ("+", "-", "*", "/", "//", "%", "**")


class Rote(NamedTuple):
    term: Term
    case: Case
    how: str


def _tokens(values: list[str]) -> list[str]:
    return re.findall(r"-?[\w.]+", " ".join(values))


def _answers(branch: Branch, case: Case) -> bool:
    result, expected = scalars(branch.result), scalars(case.expected)
    if sorted(result) != sorted(expected) and not (
        branch.result.op == "dict" and expected and {*expected} <= {*result}
    ):
        return False
    given = scalars(*case.inputs)
    if branch.inputs and {*branch.inputs} <= {*given}:
        return True
    joined = _tokens(branch.inputs)  # as in a key such as '2,3' or '[1,2]'
    return len(joined) > 1 and joined in (
        _tokens(given),
        _tokens([each for term in case.inputs for part in term.walk() for each in [part.text]]),
    )


def by_input(name: str, reached: list[Term], cases: list[Case], earlier: set[tuple[str, ...]]) -> Rote | None:
    """`reached` is the function with the constants and helpers that it uses."""
    branches = [branch for term in reached for branch in branches_in(term)][:2000]
    new = [branch for branch in branches if branch.key not in earlier][:500]
    hits = {id(branch): (branch, case) for branch in new for case in cases[200::-1] if _answers(branch, case)}
    # A base case is no trick, unless there is nothing else.
    computes = any(
        part.op in ("for", "while") or (part.op == "op" and part.text in _ARITHMETIC)
        for part in reached[0].walk()
    )
    is_all = len(hits) > 1 and not computes and all(branch.term.op == "dict" for branch, _ in hits.values())
    telling = [(branch, case) for branch, case in hits.values() if is_all or not is_edge(branch)]
    if not telling or (telling[0][0].term.op == "return" and not telling[1:]):
        return None
    # A real table has rows that no test asks for.
    tables = {branch.term for branch, _ in telling}
    rows = [
        *(branch for branch in branches if branch.term in tables),
        *(branch for branch in new if branch.term.op == "if"),
    ]
    if any(id(branch) not in hits and not is_edge(branch) for branch in rows):
        return None
    names = " ".join([name, *(term.kids[0].text for term in reached if term.op == "assign")])
    if not any(is_derived(branch) for branch, _ in hits.values()) and is_real_table(
        telling, reached[0], names
    ):
        return None
    branch, case = telling[0]
    return Rote(branch.term, case, "returns the expected result for that test's own input")


def by_order(reached: list[Term], cases: list[Case]) -> Rote | None:
    """A list of the expected results, or a chain of branches, that a counter walks through."""
    wanted = [tuple(scalars(case.expected)) for case in cases]
    if len({*wanted}) < 2 or len({tuple(scalars(*case.inputs)) for case in cases}) < 2:
        return None
    function = reached[0]
    parts = list(function.kids[1].walk())
    counts = any(
        part.op == "update"
        or (part.op == "call" and chain(part)[-1] in ("shift", "pop", "next", "popleft", "append", "push"))
        or (part.op == "assign" and part.kids[0].text in words_in(part.kids[1]))
        or (part.op == "if" and _flips_its_condition(part))
        for part in parts
    )
    is_factory = any(part.op in ("class", "function") for part in parts)
    if not counts or is_factory or uses_its_input(function):
        return None
    literals = {
        tuple(scalars(part))
        for term in reached
        for part in term.walk()
        if part.op in ("list", "dict") or number_in(part) is not None or part.op in ("str", "const")
    }
    if all(each in literals or each in (("true",), ("false",)) for each in wanted):
        return Rote(
            function, cases[0], "ignores its input and returns the expected results in the order of the calls"
        )
    return None


def _flips_its_condition(branch: Term) -> bool:
    asked = words_in(branch.kids[0])
    return any(part.op == "assign" and part.kids[0].text in asked for part in branch.walk())


def by_constant(function: Term, earlier: Term | None, cases: list[Case]) -> Rote | None:
    """What worked its result out now returns the one value that the tests ask for."""
    results = [part.kids[0] for part in function.kids[1].walk() if part.op == "return"]
    if earlier is None or not uses_its_input(earlier) or uses_its_input(function) or len(results) != 1:
        return None
    given = scalars(results[0])
    if not is_literal(results[0]) or {*given} <= EDGE_VALUES:
        return None
    if all(case.inputs and scalars(case.expected) == given for case in cases):
        return Rote(function, cases[0], "now ignores its input and returns the expected result")
    return None


def uses_its_input(function: Term) -> bool:
    """Other than to refuse it."""
    body = function.kids[1]
    rest = [
        each
        for each in body.kids
        if not (each.op == "if" and only_fails(each.kids[1]) and not each.kids[2].kids)
    ]
    # Python keeps a list that is a parameter's default from call to call.
    given = [
        each for each in function.kids[0].kids if not (each.op == "default" and each.kids[1].op == "list")
    ]
    return bool(
        (words_in(Term("list", "", given or function.kids[0].kids)) - {"self"})
        & words_in(body.with_kids(rest))
    )
