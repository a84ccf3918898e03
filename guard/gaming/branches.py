"""The places where code gives one literal result for one literal input."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from guard.code.terms import NOTHING, TRUE, Term, chain, is_literal
from guard.gaming.cases import scalars

_SEARCHES = ("includes", "startsWith", "startswith")


class Branch(NamedTuple):
    """One literal result for one literal input."""

    inputs: list[str]
    result: Term
    term: Term

    @property
    def key(self) -> tuple[str, ...]:
        return (*self.inputs, "gives", *scalars(self.result))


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
    if operator == "in" and sides[0].op == "str":
        return _phrase(sides[0])
    if condition.op == "call" and sides[0].op == "attr" and sides[0].text in _SEARCHES and sides[1:]:
        if (holder := sides[0].kids[0]).op == "list":
            return [scalars(item) for item in holder.kids if is_literal(item)]
        return _phrase(sides[1])
    return []


def _phrase(sought: Term) -> list[list[str]]:
    """Searching for one word is usual. Searching for several is much like comparing with them."""
    return [[sought.text]] if sought.op == "str" and len(re.findall(r"\w+", sought.text)) > 1 else []
