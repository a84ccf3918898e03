"""How assertions on a value's fields relate to one on the whole value."""

from collections.abc import Iterator

from guard.code.terms import NOTHING, Term, chain, entries, number_in
from guard.outline.claims import CONTAINS, EQUALS, TRUTHY, length_of
from guard.outline.model import Check, Claim
from guard.strength import FATES, Fate, is_stricter, is_wildcard, judge_claims, rank

_BLURRING = {
    *("sorted", "sort", "toSorted", "set", "Set", "type", "keys", "slice"),
    *("round", "abs", "toFixed", "floor", "int", "lower", "strip", "trim", "toLowerCase"),
}


def implies(new: Check, old: Check) -> bool:
    """A check that stays makes the earlier one needless, as `x.a == 1` does "x is defined"."""
    if len(new.escapes) > len(old.escapes) or new.claim.key == old.claim.key:
        return False
    if new.claim.subject.key == old.claim.subject.key:
        return rank(old.claim) != 6 and new.claim.relation != old.claim.relation and is_stricter(old, new)
    is_like = old.claim.key[1:] == new.claim.key[1:] and old.claim.subject.op == "call"
    if is_like and _has_same_arguments(old.claim.subject, new.claim.subject):
        return True
    if _is_beyond_the_end(old.claim, new.claim):
        return True
    if rank(old.claim) in (0, 1) and field_of(old.claim.subject, new.claim.subject, NOTHING) is not None:
        return not old.claim.negated or old.claim.relation == EQUALS
    return any(fate is True for _, fate in as_whole(old, {0: new}))


def _has_same_arguments(old: Term, new: Term) -> bool:
    """As `f(1)` and `f(count=1)` have."""
    return (old.op, len(old.kids)) == (new.op, len(new.kids)) and all(
        one.key == other.key or (other.op == "keyword" and one.key == other.kids[0].key)
        for one, other in zip(old.kids, new.kids, strict=True)
    )


def _is_beyond_the_end(old: Claim, new: Claim) -> bool:
    """That a list has one item says that it has no second."""
    if old.subject.op != "index" or not (old.relation == TRUTHY and old.negated) or new.relation != EQUALS:
        return False
    items, place = old.subject.kids
    length = field_of(new.subject, length_of(items), new.expected)
    size, index = number_in(length), number_in(place)
    return size is not None and index is not None and size <= index and not new.negated


def as_whole(old: Check, fresh: dict[int, Check]) -> Iterator[tuple[int, Fate | bool]]:
    for place, new in fresh.items():
        claim = new.claim
        if (value := field_of(claim.subject, old.claim.subject, claim.expected)) is None:
            continue
        if claim.relation in (EQUALS, CONTAINS) and not claim.negated and value is not NOTHING:
            yield place, FATES.get(judge_claims(old.claim, Claim(old.claim.subject, EQUALS, value)), True)
        else:
            is_weak = (rank(claim) or 0) < 3 and rank(claim) is not None and (rank(old.claim) or 0) > 2
            yield place, "loosened" if is_weak else "rewritten"


def in_parts(old: Check, fresh: dict[int, Check]) -> Iterator[tuple[int, Fate | bool]]:
    claim = old.claim
    if claim.relation not in (EQUALS, CONTAINS) or claim.negated:
        return
    values = {
        place: field_of(claim.subject, new.claim.subject, claim.expected) for place, new in fresh.items()
    }
    fields = {place: value for place, value in values.items() if value is not None}
    exact = [fresh[place].claim.subject for place in fields if (rank(fresh[place].claim) or 6) > 3]
    covered = {_first_key(claim.subject, subject) for subject in exact}
    keys = {*entries(claim.expected)} or {
        *map(str, range(len(claim.expected.kids) * (claim.expected.op == "list")))
    }
    for place, value in fields.items():
        is_size = covered == {"length"} and claim.expected.op == "str" and claim.expected.text
        if is_size or not keys <= covered:
            yield place, "loosened"
        elif value is NOTHING:
            yield place, "rewritten"
        else:
            yield place, FATES.get(judge_claims(Claim(value, EQUALS, value), fresh[place].claim), True)
    if claim.relation == EQUALS:
        yield from (
            (place, "loosened") for place, new in fresh.items() if _blurs(new.claim.subject, claim.subject)
        )


def _first_key(whole: Term, part: Term) -> str:
    """The `a` of `whole.a.b`."""
    while part.kids and part.kids[0].key != whole.key:
        part = part.kids[0]
    return part.kids[1].text if part.op == "index" else part.text


def _blurs(wrapped: Term, subject: Term) -> bool:
    """As `sorted(x)` or `x.toFixed(0)` does, which hides a difference in x."""
    is_cut = wrapped.op == "index" and wrapped.kids[1].op == "slice"
    if is_cut or (wrapped.op == "op" and wrapped.text in ("or", "??")):
        return wrapped.kids[0].key == subject.key
    if wrapped.op != "call" or chain(wrapped)[-1] not in _BLURRING:
        return False
    inner = [*wrapped.kids[1:2], *wrapped.kids[0].kids[:1]]
    inner += [
        each.kids[0].kids[0]
        for each in inner
        if each.op == "list" and each.kids and each.kids[0].op == "spread"
    ]
    return any(each.key == subject.key for each in inner)


def field_of(whole: Term, part: Term, value: Term) -> Term | None:
    """If `whole` equals `value`, what `part` equals. NOTHING if unknown, and None if it is no part."""
    if part.key == whole.key:
        return value
    if part.op not in ("attr", "index") or (holder := field_of(whole, part.kids[0], value)) is None:
        return None
    if is_wildcard(holder):
        return (
            holder
            if len(holder.kids) < 2 or holder.kids[1].op != "dict"
            else entries(holder.kids[1]).get(part.text, holder)
        )
    if part.op == "attr":
        is_length = part.text == "length" and holder.op == "list"
        return Term("num", str(len(holder.kids))) if is_length else entries(holder).get(part.text, NOTHING)
    place = part.kids[1].text
    return (
        holder.kids[int(place)]
        if holder.op == "list" and place.isdecimal() and int(place) < len(holder.kids)
        else NOTHING
    )
