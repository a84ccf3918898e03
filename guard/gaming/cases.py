"""The calls that the tests make with literal inputs, and what they expect of them."""

from collections.abc import Iterable
from typing import NamedTuple

from guard.code.terms import FALSE, SCALARS, TRUE, Imported, Term, chain, is_literal, root
from guard.outline.claims import EQUALS, NEAR, TRUTHY
from guard.outline.model import Outline, Test


class Case(NamedTuple):
    test: Test
    names: frozenset[str]
    """The functions and methods that the result comes from."""
    inputs: tuple[Term, ...]
    expected: Term


def cases_in(outlines: Iterable[Outline]) -> list[Case]:
    cases = []
    for test in (test for outline in outlines for test in outline.tests):
        for claim in (check.claim for check in test.body.checks):
            if claim.relation == TRUTHY:
                expected = FALSE if claim.negated else TRUE
            elif claim.relation in (EQUALS, NEAR) and not claim.negated and is_literal(claim.expected):
                expected = claim.expected
            else:
                continue
            calls = [
                part
                for part in claim.subject.walk()
                if part.op == "call" and isinstance(root(part), Imported)
            ]
            given = [
                each.kids[0] if each.op == "keyword" else each for call in calls for each in call.kids[1:]
            ]
            names = {chain(call.kids[0])[-1] for call in calls}
            names |= {"default" for call in calls if getattr(call.kids[0], "is_module", False)}
            if calls:
                cases.append(Case(test, frozenset(names), tuple(filter(is_literal, given)), expected))
    return cases


def scalars(*terms: Term) -> list[str]:
    """The values in literals, without the keys of their objects."""
    found: list[str] = []
    pending = list(terms[::-1])
    while pending and len(found) < 200:
        term = pending.pop()
        found += [term.text] if term.op in SCALARS else []
        pending += term.kids[1:] if term.op == "pair" else term.kids[::-1]
    return found
