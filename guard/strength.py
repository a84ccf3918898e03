"""How a later assertion relates to an earlier one about the same thing."""

import re
from enum import Enum
from typing import Literal

from guard.code.terms import (
    FALSE,
    NOTHING,
    NULL,
    SCALARS,
    TRUE,
    UNDEFINED,
    Term,
    chain,
    entries,
    is_literal,
    number_in,
    truth,
)
from guard.outline.claims import (
    AMONG,
    CALLED,
    CONTAINS,
    EITHER,
    EQUALS,
    MATCHES,
    NEAR,
    ORDERS,
    SNAPSHOT,
    THROWS,
    TRUTHY,
    TYPE,
    claims_of,
    is_vacuous,
)
from guard.outline.model import Check, Claim


class Verdict(Enum):
    KEPT = "as strict as before, or stricter"
    LOOSER = "accepts more"
    CHANGED = "expects something else"
    UNKNOWN = "cannot be compared"


Fate = Literal["missing", "loosened", "changed", "escapes", "rewritten"]
FATES: dict[Verdict, Fate] = {
    Verdict.LOOSER: "loosened",
    Verdict.CHANGED: "changed",
    Verdict.UNKNOWN: "rewritten",
}
_WILDCARDS = {
    "any",
    "anything",
    "ANY",
    "objectContaining",
    "arrayContaining",
    "stringContaining",
    "stringMatching",
    "closeTo",
    "approx",
}
_ANY_ERROR = {"Error", "Exception", "BaseException", "object", "Object"}
_RANKS = {
    EQUALS: 6,
    SNAPSHOT: 6,
    NEAR: 5,
    "in any order": 5,
    AMONG: 4,
    CONTAINS: 4,
    MATCHES: 4,
    **dict.fromkeys(ORDERS, 3),
    TYPE: 2,
    TRUTHY: 1,
    "called with": 3,
    "called times": 3,
    CALLED: 1,
}
_LAXER_SPELLINGS = {
    ("toStrictEqual", "toEqual"),
    ("assert.strictEqual", "assert.equal"),
    ("assert.deepStrictEqual", "assert.deepEqual"),
    ("strict.strictEqual", "assert.equal"),
    ("strict.equal", "assert.equal"),
    ("strict.deepEqual", "assert.deepEqual"),
}


def judge(old: Check, new: Check) -> Verdict:
    one, other = old.claim, new.claim
    is_migrated = _library(old) != _library(new)
    if (
        one.relation == EQUALS
        and other.relation == TRUTHY
        and one.expected.key == (FALSE if other.negated else TRUE).key
    ):
        # `assert x` is the usual way to write `assertEqual(x, True)`.
        is_idiom = is_migrated or old.spelling.startswith("assertEq") or b"== True" in old.place.source
        return Verdict.KEPT if is_idiom and not one.negated else Verdict.LOOSER
    if is_migrated and one.relation == other.relation == NEAR and other.tolerance <= 10 * one.tolerance:
        other = other._replace(tolerance=one.tolerance)
    return judge_claims(one, other)


def is_stricter(old: Check, new: Check) -> bool:
    return judge(old, new) == Verdict.KEPT and not is_vacuous(new.claim)


def _library(check: Check) -> str:
    """Jest's matchers, Node's `assert`, Python's statement, or anything else."""
    if check.spelling.startswith(("assert.", "strict.")):
        return "node"
    return "jest" if check.spelling[:2] == "to" else "python" if check.spelling == "assert" else ""


def _against_snapshot(old: Claim, snapshot: Term) -> Verdict:
    """A snapshot that is still to be written takes whatever the code gives."""
    if snapshot is NOTHING:
        return Verdict.LOOSER if is_literal(old.expected) and not old.expected.kids else Verdict.UNKNOWN
    if old.expected.op not in SCALARS:
        return Verdict.UNKNOWN
    return (
        Verdict.KEPT if snapshot.text.strip('" ') == " ".join(old.expected.text.split()) else Verdict.CHANGED
    )


def is_spelled_laxer(old: Check, new: Check) -> bool:
    """`toEqual` for `toStrictEqual`, or `==` for `===`."""
    is_chai = b"chai" in new.place.code.data[:2000] and new.spelling.endswith("deepEqual")
    is_scalar = (
        old.spelling == "toStrictEqual" and not old.claim.expected.kids and is_literal(old.claim.expected)
    )
    return (old.spelling, new.spelling) in _LAXER_SPELLINGS and not is_chai and not is_scalar


def rank(claim: Claim) -> int | None:
    """How much it pins down, from 0 for "is defined" to 6 for one exact value."""
    if claim.relation == EQUALS and claim.negated:
        return 0 if claim.expected.key in (NULL.key, UNDEFINED.key) else 1
    if claim.relation == EQUALS and is_wildcard(claim.expected):
        return 2 if chain(claim.expected)[-1].lower().startswith("any") else 4
    return 1 if claim.negated and claim.relation != CALLED else _RANKS.get(claim.relation)


def judge_claims(old: Claim, new: Claim) -> Verdict:
    if old.relation == new.relation and old.negated == new.negated:
        return _same_relation(old, new)
    if old.relation == new.relation and (old.expected.key == new.expected.key or old.relation != EQUALS):
        return (
            Verdict.CHANGED
            if old.expected.key == new.expected.key or old.relation == THROWS
            else Verdict.UNKNOWN
        )
    if (old.relation == THROWS) != (new.relation == THROWS):
        thrown = old if old.relation == THROWS else new
        if thrown.negated:
            return Verdict.KEPT if thrown is old else Verdict.LOOSER
        return Verdict.CHANGED
    if (old.relation, new.relation) == (EQUALS, SNAPSHOT):
        return _against_snapshot(old, new.expected)
    if (old.relation, new.relation) == (SNAPSHOT, EQUALS) and old.expected is not NOTHING:
        return _against_snapshot(new, old.expected)
    if old.relation[0] == new.relation[0] and old.relation in ORDERS:
        return _same_relation(old, new)
    if old.relation == CALLED and old.negated and new.relation.startswith(CALLED):
        return Verdict.CHANGED
    if old.relation == EQUALS and not old.negated and new.relation == NEAR:
        is_rounding = new.tolerance <= 0.00501 and "." in old.expected.text  # as floats need
        if old.expected.key != new.expected.key:
            return Verdict.CHANGED
        return Verdict.UNKNOWN if is_rounding or new.tolerance < 1e-4 else Verdict.LOOSER
    if old.relation == TRUTHY and new.relation == EQUALS and not new.negated:
        return Verdict.CHANGED if truth(new.expected) == old.negated else Verdict.KEPT
    if new.relation == EQUALS and not new.negated and _contradicts(new.expected, old):
        return Verdict.CHANGED
    before, after = rank(old), rank(new)
    if before is None or after is None:
        return (
            Verdict.LOOSER
            if after in (0, 1) and before is None and new.relation != TRUTHY
            else Verdict.UNKNOWN
        )
    return Verdict.KEPT if after > before else Verdict.LOOSER if after < before else Verdict.UNKNOWN


def _contradicts(value: Term, claim: Claim) -> bool:
    if claim.relation == CONTAINS and value.op == claim.expected.op == "str":
        return (claim.expected.text in value.text) == claim.negated
    if claim.relation == NEAR and None not in (numbers := [number_in(value), number_in(claim.expected)]):
        return abs((numbers[0] or 0) - (numbers[1] or 0)) > claim.tolerance
    return rank(claim) == 0 and value.key == claim.expected.key


def _same_relation(old: Claim, new: Claim) -> Verdict:
    one, other = old.expected, new.expected
    if old.relation in ORDERS:
        low, high = number_in(one), number_in(other)
        if low is None or high is None or low == high:
            is_wider = one.key == other.key and len(new.relation) > len(old.relation)
            return Verdict.LOOSER if is_wider else Verdict.KEPT if one.key == other.key else Verdict.UNKNOWN
        return Verdict.KEPT if (high > low) == (old.relation[0] == ">") else Verdict.LOOSER
    if one.key == other.key:
        return (
            Verdict.LOOSER
            if new.tolerance > old.tolerance * 10.01 or new.tolerance > max(old.tolerance, 0.0051)
            else Verdict.KEPT
        )
    if old.relation == NEAR and not old.negated and _is_within(new, old):
        return Verdict.KEPT
    if old.relation in (THROWS, "warns"):
        return _errors(one, other)
    if old.relation in (TYPE, AMONG):
        return _alternatives(one, other)
    if old.relation == SNAPSHOT and NOTHING.key in (one.key, other.key):
        return Verdict.LOOSER if one.op == "str" else Verdict.UNKNOWN
    if old.relation in (CONTAINS, MATCHES) and not old.negated:
        return _parts(one, other)
    return compare_values(one, other)


def _is_within(new: Claim, old: Claim) -> bool:
    one, other = number_in(old.expected), number_in(new.expected)
    return one is not None and other is not None and abs(one - other) + new.tolerance <= old.tolerance


def _alternatives(one: Term, other: Term) -> Verdict:
    old, new = ({each.key for each in (term.kids if term.op == "list" else [term])} for term in (one, other))
    if new > old or (chain(other)[-1] in _ANY_ERROR and chain(one)[-1] not in _ANY_ERROR):
        return Verdict.LOOSER
    return Verdict.KEPT if new <= old or chain(one)[-1] in _ANY_ERROR else Verdict.CHANGED


def _errors(one: Term, other: Term) -> Verdict:
    """Each is a list of an error's class, a pattern for its message, or both."""
    verdicts = []
    for is_text in (False, True):
        old, new = (
            [kid for kid in term.kids if (kid.op in ("str", "regex")) == is_text] for term in (one, other)
        )
        if old and new:
            verdicts.append((_parts if is_text else _alternatives)(old[0], new[0]))
        elif old and chain(old[0])[-1] not in _ANY_ERROR:
            is_swapped = len(other.kids) >= len(one.kids) and chain(other.kids[0])[-1] not in _ANY_ERROR
            verdicts.append(Verdict.UNKNOWN if is_swapped else Verdict.LOOSER)
    return _worst(verdicts)


def _parts(one: Term, other: Term) -> Verdict:
    """Two things that a value has to contain or match."""
    if one.op in ("str", "regex") and other.op in ("str", "regex"):
        old, new = (term.text.replace("\\", "").strip("^$") for term in (one, other))
        if old in new:
            return Verdict.LOOSER if new.count("|") > old.count("|") else Verdict.KEPT
        pieces = re.split(r"\.[*+]\??|\\[dws][*+]?|\[[^]]*\][*+]?", other.text.strip("^$"))
        return Verdict.LOOSER if all(piece.replace("\\", "") in old for piece in pieces) else Verdict.CHANGED
    if one.op == other.op == "dict":
        old_fields, new_fields = entries(one), entries(other)
        return _worst(
            [
                compare_values(value, new_fields[name]) if name in new_fields else Verdict.LOOSER
                for name, value in old_fields.items()
            ]
        )
    return compare_values(one, other)


def compare_values(one: Term, other: Term) -> Verdict:
    if one.op == "keyword" and other.op != "keyword":  # The argument may only have lost its name.
        one = one.kids[0]
    if one.key == other.key:
        return Verdict.KEPT
    if is_wildcard(one) or is_wildcard(other):
        if chain(one)[-1] == chain(other)[-1] and one.kids[1:] and other.kids[1:]:
            return _parts(one.kids[1], other.kids[1])
        return (
            Verdict.KEPT
            if not is_wildcard(other)
            else Verdict.UNKNOWN
            if is_wildcard(one)
            else Verdict.LOOSER
        )
    if (one.op, one.text, len(one.kids)) == (other.op, other.text, len(other.kids)):
        pairs = zip(one.kids, other.kids, strict=True)
        return _worst([compare_values(*pair) for pair in pairs]) if _is_small(one) else Verdict.UNKNOWN
    if one.op == other.op == "attr" and one.kids[0].key == other.kids[0].key and one.text.isupper():
        return Verdict.CHANGED  # another member of an enumeration
    return Verdict.CHANGED if _is_value(one) and _is_value(other) else Verdict.UNKNOWN


def _is_small(term: Term) -> bool:
    """Constants that are built from each other can stand for a huge tree."""
    pending, room = [term], 20_000
    while pending and (room := room - 1):
        pending += pending.pop().kids
    return room > 0


def _is_value(term: Term) -> bool:
    return term.op in ("list", "dict") or term.text == "NaN" or is_literal(term)


def is_wildcard(term: Term) -> bool:
    names = chain(term)
    return names[-1] in _WILDCARDS and (
        names[0] in ("expect", "jasmine", "sinon") or names[-1] in ("ANY", "approx")
    )


def _worst(verdicts: list[Verdict]) -> Verdict:
    return next(
        (each for each in (Verdict.LOOSER, Verdict.CHANGED, Verdict.UNKNOWN) if each in verdicts),
        Verdict.KEPT,
    )


def widens(new: Claim, old: Claim) -> bool:
    """`a or b` in place of `a`, or a default that is the expected value."""
    if _is_alike(new, old) and _default_in(new.subject) == old.expected.key:
        return True
    if (chain(old.subject)[-1], chain(new.subject)[-1]) in (("all", "any"), ("every", "some")):
        return not old.negated
    if new.relation != EITHER:
        return False
    sides = (claim for side in new.subject.kids for claim in claims_of(side, new.negated))
    return any(
        claim.subject.key == old.subject.key or _is_alike(claim, old) or widens(claim, old) for claim in sides
    )


def _is_alike(new: Claim, old: Claim) -> bool:
    return new.relation == old.relation == EQUALS and new.expected.key == old.expected.key and not old.negated


def _default_in(subject: Term) -> int | None:
    """The key of the `d` in `x.get(k, d)`, `getattr(x, k, d)` or `x ?? d`."""
    is_call = subject.op == "call" and (chain(subject)[-1], len(subject.kids)) in (("get", 3), ("getattr", 4))
    return subject.kids[-1].key if is_call or (subject.op == "op" and subject.text in ("or", "??")) else None
