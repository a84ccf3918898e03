"""Bring the many spellings of an assertion to a few relations."""

from guard.code.terms import (
    FALSE,
    NOTHING,
    NULL,
    SCALARS,
    TRUE,
    Term,
    chain,
    is_literal,
    keywords,
    number_in,
    positional,
    truth,
)
from guard.outline.model import Claim

EQUALS, NEAR, TRUTHY, TYPE = "equals", "near", "truthy", "type"
CONTAINS, MATCHES, AMONG, EITHER = "contains", "matches", "among", "either"
THROWS, CALLED, SNAPSHOT, HELPER = "throws", "called", "snapshot", "helper"
ORDERS = {">": "<", ">=": "<=", "<": ">", "<=": ">="}

_OPPOSITES = {">": "<=", ">=": "<", "<": ">=", "<=": ">"}
_METHODS = {
    **dict.fromkeys(("includes", "has", "__contains__"), CONTAINS),
    **dict.fromkeys(("startswith", "startsWith", "endswith", "endsWith", "match"), MATCHES),
}
_VERDICTS = ("isinstance", "isArray", "all", "any", "every", "some", "test", "bool", "Boolean", *_METHODS)


def length_of(subject: Term) -> Term:
    return Term("attr", "length", [subject])


def claims_of(condition: Term, negated: bool = False) -> list[Claim]:
    """What it takes for `condition` to hold, or with `negated` not to hold."""
    sides, operator = condition.kids, condition.text if condition.op == "op" else ""
    if operator == "not":
        return claims_of(sides[0], not negated)
    if operator in ("and", "or"):
        if (operator == "and") != negated:
            return [claim for side in sides for claim in claims_of(side, negated)]
        return [Claim(condition, EITHER, negated=negated)]
    if len(sides) == 2 and operator:
        if operator in ("==", "is", "!=", "is not"):
            return related(sides[0], EQUALS, sides[1], negated != (operator in ("!=", "is not")))
        if operator in ("in", "not in"):
            return related(sides[1], CONTAINS, sides[0], negated != (operator == "not in"))
        if operator in ORDERS or operator == "instanceof":
            return related(sides[0], operator if operator in ORDERS else TYPE, sides[1], negated)
    return _of_call(condition, negated)


def _of_call(condition: Term, negated: bool) -> list[Claim]:
    if condition.op == "call" and (given := positional(condition)):
        callee, name = condition.kids[0], chain(condition.kids[0])[-1]
        if name in ("bool", "Boolean"):
            return claims_of(given[0], negated)
        if name == "isinstance" and given[1:]:
            return [Claim(given[0], TYPE, given[1], negated)]
        if name == "isArray":
            return [Claim(given[0], TYPE, Term("name", "Array"), negated)]
        if name == "isclose" and given[1:]:
            return [Claim(given[0], NEAR, given[1], negated, _tolerance(condition, given[1], 1e-9))]
        if name in _METHODS and callee.op == "attr":
            return related(callee.kids[0], _METHODS[name], given[0], negated)
        if name == "test" and callee.op == "attr" and callee.kids[0].op == "regex":
            return [Claim(given[0], MATCHES, callee.kids[0], negated)]
    return [Claim(condition, TRUTHY, negated=negated)]


def related(subject: Term, relation: str, expected: Term = NOTHING, negated: bool = False) -> list[Claim]:
    if relation == TRUTHY:
        return claims_of(subject, negated)
    if relation in (EQUALS, *ORDERS) and _is_given(subject) and not _is_given(expected):
        subject, relation, expected = expected, ORDERS.get(relation, relation), subject
    if relation in ORDERS:
        return [_ordered(subject, _OPPOSITES[relation] if negated else relation, expected)]
    if relation == CONTAINS and subject.op == "list" and subject.kids and not is_literal(expected):
        return [Claim(expected, AMONG, subject, negated)]
    if relation == EQUALS:
        if expected.key in (TRUE.key, FALSE.key) and _is_verdict(subject):
            return claims_of(subject, negated != (expected.key == FALSE.key))
        if _is_approximate(expected):
            value = positional(expected)[0]
            return [Claim(subject, NEAR, value, negated, _tolerance(expected, value, 1e-6))]
        if subject.op == "op" and subject.text == "typeof":
            return [Claim(subject.kids[0], TYPE, expected, negated)]
        if expected.op == "name" and expected.text == "snapshot":
            return [Claim(subject, SNAPSHOT)]
    return [Claim(subject, relation, expected, negated)]


def _is_given(term: Term) -> bool:
    is_written_out = (
        bool(term.kids) or type(term) is Term
    )  # An empty list in a variable may have been filled.
    return _is_approximate(term) or (is_written_out and is_literal(term))


def _is_approximate(term: Term) -> bool:
    return term.op == "call" and chain(term.kids[0])[-1] == "approx" and bool(positional(term))


def _is_verdict(term: Term) -> bool:
    if term.op == "op":
        return term.text in ("not", "==", "!=", "is", "is not", "in", "not in", "instanceof", *ORDERS)
    return term.op == "call" and chain(term.kids[0])[-1] in _VERDICTS


def _ordered(subject: Term, relation: str, bound: Term) -> Claim:
    """`abs(a - b) < c` says that a is near b."""
    if subject.op == "call" and chain(subject.kids[0])[-1] == "abs" and relation[0] == "<":
        difference, tolerance = subject.kids[-1], number_in(bound)
        if difference.op == "op" and difference.text == "-" and difference.kids[1:] and tolerance is not None:
            return Claim(difference.kids[0], NEAR, difference.kids[1], tolerance=tolerance)
    return Claim(subject, relation, bound)


def _tolerance(call: Term, value: Term, default: float) -> float:
    named = {name.removesuffix("_tol"): number_in(given) for name, given in keywords(call).items()}
    size = abs(number_in(value) or 1.0)
    second = positional(call)[1:2] if chain(call.kids[0])[-1] == "approx" else []
    relative = named.get("rel") or (number_in(second[0]) if second else None)
    return max(named.get("abs") or 0.0, (relative or 0.0) * size) or default * size


def is_vacuous(claim: Claim) -> bool:
    """It holds whatever the code under test does."""
    subject = claim.subject
    if claim.relation in (TRUTHY, EITHER):
        holds = True if subject.op == "list" and subject.kids else truth(subject)
        return holds is not None and holds != claim.negated
    if claim.relation == EQUALS and claim.negated:
        return subject.op in SCALARS and claim.expected.key in (NULL.key, Term("const", "undefined").key)
    if claim.relation == ">=":
        return subject.op == "attr" and subject.text == "length" and claim.expected.text == "0"
    return claim.relation == EQUALS and subject.key == claim.expected.key
