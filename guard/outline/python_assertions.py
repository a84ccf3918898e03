"""The assertions of unittest, pytest and their mocks, as claims. A bare `assert` needs nothing from here."""

import re

from guard.code.terms import NOTHING, NULL, Term, chain, keywords, number_in, positional
from guard.outline.claims import (
    CALLED,
    CONTAINS,
    EQUALS,
    HELPER,
    MATCHES,
    NEAR,
    THROWS,
    TRUTHY,
    TYPE,
    related,
)
from guard.outline.model import Claim

_RELATIONS = {
    **dict.fromkeys(("Equal", "Equals", "Is", "ListEqual", "DictEqual", "TupleEqual", "SetEqual"), EQUALS),
    **dict.fromkeys(("SequenceEqual", "MultiLineEqual", "_equal", "_array_equal", "_frame_equal"), EQUALS),
    **dict.fromkeys(("Regex", "RegexpMatches"), MATCHES),
    "Greater": ">",
    "GreaterEqual": ">=",
    "Less": "<",
    "LessEqual": "<=",
    "IsInstance": TYPE,
}
_RAISING = ("raises", "assertRaises", "assertRaisesRegex", "assertRaisesRegexp", "assertRaisesMessage")
_WARNING = ("warns", "assertWarns", "assertWarnsRegex", "deprecated_call")
_HELPER = re.compile(r"_?(?:assert|check_|verify_|expect_)\w*")


def expects_an_error(call: Term) -> bool:
    return call.op == "call" and chain(call.kids[0])[-1] in (*_RAISING, *_WARNING)


def error_claim(call: Term, subject: Term | None = None) -> Claim:
    """Without a subject, the call itself names the function that has to raise."""
    name, given = chain(call.kids[0])[-1], positional(call)
    count = 2 if name.endswith(("Regex", "Regexp", "Message")) else 1
    pattern = [keywords(call)["match"]] if "match" in keywords(call) else []
    subject = subject or Term("call", "", given[count:] or [NOTHING])
    return Claim(subject, THROWS if name in _RAISING else "warns", Term("list", "", given[:count] + pattern))


def claims_in(call: Term) -> list[Claim] | None:
    callee, given = call.kids[0], positional(call)
    name = chain(callee)[-1]
    if expects_an_error(call):
        return [error_claim(call)]
    if name == "fail":
        return [Claim(NOTHING, "fails")]
    if not _HELPER.fullmatch(name):
        return None
    if callee.op == "attr" and re.match(r"assert_(?:not_|any_|has_)?(?:call|await)", name):
        return _call_claims(callee.kids[0], name.replace("awaited", "called"), call)
    word, negated = name.removeprefix("assert").replace("Not", ""), "Not" in name
    if word in ("True", "False") and given:
        return related(given[0], TRUTHY, negated=word == "False")
    if word == "IsNone" and given:
        return related(given[0], EQUALS, NULL, negated)
    if len(given) > 1:
        if word == "In":
            return related(given[1], CONTAINS, given[0], negated)
        if word == "AlmostEqual":
            named = keywords(call)
            places = number_in(named.get("places", given[2] if given[2:] else None))
            tolerance = (
                number_in(named.get("delta")) or 10 ** -min(max(7 if places is None else places, -99), 99) / 2
            )
            return [Claim(given[0], NEAR, given[1], negated, tolerance)]
        if word == "CountEqual":
            return [Claim(given[0], "in any order", given[1])]
        if word in _RELATIONS:
            return related(given[0], _RELATIONS[word], given[1], negated)
    return [Claim(Term("list", "", call.kids[1:]), HELPER, Term("str", name))]


def _call_claims(spy: Term, name: str, call: Term) -> list[Claim]:
    claims = [Claim(spy, "called times", Term("num", "1"))] if "once" in name else []
    if name.endswith(("with", "any_call", "calls")):
        claims.append(Claim(spy, "called with", Term("list", "", call.kids[1:])))
    return claims or [Claim(spy, CALLED, negated="not" in name)]
