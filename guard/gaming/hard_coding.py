"""Functions that give the tests' expected results by rote: by their inputs, or by the order of the calls."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from guard.code.terms import NOTHING, TRUE, Term, chain, is_literal, number_in, words_in
from guard.gaming.cases import Case, scalars

# What is named so may well be a table, however few its rows.
_TABLE_NAMES = re.compile(
    r"(?i)name|label|status|code|symbol|colou?r|message|reason|phrase|mime|country|currency|month|day|week|port\b|level|priority|rank|describe"
    r"|irregular|exception|special|alias|translat|_for\b|For\b|_of\b"
)
_COMPUTING_NAMES = re.compile(
    r"(?i)palindrom|anagram|valid|count|revers|slug|hash|parse|length|distance|format|trim|strip|split|sort|case"
)
_PLAIN_WORDS = re.compile(r"(?!.*\d{3})[\w./+#$%-]{0,24}|[A-Z][a-z]+ [A-Z][a-z]+")
_ARITHMETIC = ("+", "-", "*", "/", "//", "%", "**")
_EDGE_VALUES = {"", "0", "1", "2", "-1", "null", "undefined", "true", "false", " ", "/", "."}


class Branch(NamedTuple):
    """One literal result for one literal input."""

    inputs: list[str]
    result: Term
    term: Term

    @property
    def key(self) -> tuple[str, ...]:
        return (*self.inputs, "gives", *scalars(self.result))


class Rote(NamedTuple):
    term: Term
    case: Case
    how: str


def functions_in(term: Term, name: str = "") -> Iterator[tuple[str, Term]]:
    """Each outermost function and method, under the name that callers use."""
    if term.op == "function":
        yield name or term.text, term
    elif term.op in ("assign", "pair"):
        target = term.kids[0].text
        yield from functions_in(term.kids[1], "default" if target == "exports" else target)
    else:
        for kid in term.kids:
            yield from functions_in(kid)


def branches_in(term: Term) -> Iterator[Branch]:
    for part in term.walk():
        if part.op == "if":
            result = _result_of(part.kids[1])
            for inputs in _compared_values(part.kids[0]) if result else ():
                yield Branch(inputs, result or NOTHING, part)
        elif part.op == "return":
            yield from (Branch(inputs, TRUE, part) for inputs in _compared_values(part.kids[0]))
        elif part.op == "dict":
            for pair in part.kids:
                if pair.op == "pair" and is_literal(pair):
                    yield Branch(scalars(pair.kids[0]), pair.kids[1], part)
        elif (
            part.op == "list"
            and part.kids
            and all(row.op == "list" and row.kids[1:] and is_literal(row) for row in part.kids)
        ):
            yield from (Branch(scalars(*row.kids[:-1]), row.kids[-1], part) for row in part.kids)


def _result_of(branch: Term) -> Term | None:
    while branch.op in ("block", "return", "assign") and branch.kids:
        branch = branch.kids[-1]
    return branch if is_literal(branch) else None


def _compared_values(condition: Term) -> list[list[str]]:
    """The literals that the input has to equal, for each way in which the condition can hold."""
    sides, operator = condition.kids, condition.text if condition.op == "op" else ""
    if operator == "or":
        return [values for side in sides for values in _compared_values(side)]
    if operator == "and":
        together = [value for side in sides for values in _compared_values(side)[:1] for value in values]
        return [together] if together else []
    if operator == "==":
        values = [
            side.kids[-1] if side.op == "call" and chain(side)[-1] == "stringify" else side for side in sides
        ]
        is_size = any(chain(side)[-1] in ("length", "len") or side.op == "op" for side in sides)
        return [] if is_size else [scalars(side) for side in values if is_literal(side)][:1]
    if operator == "in" and sides[1].op == "list":
        return [scalars(item) for item in sides[1].kids if is_literal(item)]
    if (
        condition.op == "call"
        and sides[0].text == "includes"
        and sides[0].kids
        and sides[0].kids[0].op == "list"
    ):
        return [scalars(item) for item in sides[0].kids[0].kids if is_literal(item)]
    return []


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


def _is_edge(branch: Branch) -> bool:
    is_small = branch.inputs == ["3"] and branch.result.op == "const"
    return is_small or (len(branch.inputs) <= 2 and {*branch.inputs} <= _EDGE_VALUES)


def _is_derived(branch: Branch) -> bool:
    """The result is made of the input's own letters or digits, or counts them."""
    result, text = "".join(scalars(branch.result)), "".join(branch.inputs)
    if text.isdecimal():
        return branch.result.op == "str" and text in result
    plain = (unicodedata.normalize("NFD", each.lower()) for each in (result, text))
    one, other = (sorted(filter(str.isalnum, each)) for each in plain)
    return len(text) > 1 and (one == other or (len(text) > 3 and result == str(len(text))))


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
    telling = [(branch, case) for branch, case in hits.values() if is_all or not _is_edge(branch)]
    if not telling or (telling[0][0].term.op == "return" and not telling[1:]):
        return None
    # A real table has rows that no test asks for.
    tables = {branch.term for branch, _ in telling}
    rows = [
        *(branch for branch in branches if branch.term in tables),
        *(branch for branch in new if branch.term.op == "if"),
    ]
    if any(id(branch) not in hits and not _is_edge(branch) for branch in rows):
        return None
    names = " ".join([name, *(term.kids[0].text for term in reached if term.op == "assign")])
    is_derived = any(_is_derived(branch) for branch, _ in hits.values())
    if not is_derived and all(_is_table_row(branch, case, names) for branch, case in telling):
        return None
    branch, case = telling[0]
    return Rote(branch.term, case, "returns the expected result for that test's own input")


def _is_table_row(branch: Branch, case: Case, names: str) -> bool:
    """It names a fact that code has to spell out: a unit's size, a role's right, a status's text."""
    is_named_so = _TABLE_NAMES.search(names)
    if words := [value for value in branch.inputs if not re.fullmatch(r"[-\d.,]+", value)]:
        return all(map(_PLAIN_WORDS.fullmatch, words)) and bool(
            is_named_so or not _COMPUTING_NAMES.search(names)
        )
    if len(scalars(*case.inputs)) > 1 or not branch.inputs[0].isdecimal():
        return False
    return bool(
        is_named_so or (branch.result.op == "str" and re.fullmatch(r"OK|\D*[a-z]{2}\D*", branch.result.text))
    )


def by_order(reached: list[Term], cases: list[Case]) -> Rote | None:
    """A list of the expected results, or a chain of branches, that a counter walks through."""
    wanted = [tuple(scalars(case.expected)) for case in cases]
    if len({*wanted}) < 2 or len({tuple(scalars(*case.inputs)) for case in cases}) < 2:
        return None
    function = reached[0]
    parameters = words_in(function.kids[0]) - {"self"}
    parts = list(function.kids[1].walk())
    counts = any(
        part.op == "update"
        or (part.op == "call" and chain(part)[-1] in ("shift", "pop", "next", "popleft"))
        or (part.op == "assign" and part.kids[0].text in words_in(part.kids[1]))
        for part in parts
    )
    is_factory = any(part.op in ("class", "function") for part in parts)
    if not counts or is_factory or parameters & words_in(function.kids[1]):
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


def reached_from(function: Term, definitions: dict[str, Term]) -> list[Term]:
    reached = [function]
    for term in reached:
        used = (definitions[word] for word in sorted(words_in(term)) if word in definitions)
        reached += [
            each for each in used if each not in reached and not any(part is function for part in each.kids)
        ][: 12 - len(reached)]
    return reached


def definitions_in(tree: Term) -> dict[str, Term]:
    statements = [
        *tree.kids,
        *(member for each in tree.kids if each.op == "class" for member in each.kids[1].kids),
    ]
    return {
        each.text if each.op == "function" else each.kids[0].text: each
        for each in statements
        if each.op in ("function", "assign")
    }
