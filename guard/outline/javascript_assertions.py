"""The assertions of Jest, Vitest, Jasmine, Chai, Node, AVA, tape, should.js and supertest, as claims."""

import re
from collections.abc import Sequence

from guard.code.terms import FALSE, NOTHING, NULL, TRUE, UNDEFINED, Term, chain, entries, number_in
from guard.outline.claims import (
    CALLED,
    CONTAINS,
    EQUALS,
    HELPER,
    MATCHES,
    NEAR,
    SNAPSHOT,
    THROWS,
    TRUTHY,
    TYPE,
    length_of,
    related,
)
from guard.outline.model import Claim

_SPELLINGS = {
    EQUALS: "be equal equals eq eql eqls is same strictequal deepequal deepstrictequal strictsame exactly",
    TRUTHY: "truthy ok assert",
    CONTAINS: "contain contains containequal containeql include includes deepinclude string property"
    " matchobject partialdeepstrictequal like",
    MATCHES: "match matches regex",
    TYPE: "instanceof typeof a an",
    THROWS: "throw throws throwerror throwsasync rejects rejected rejectedwith rejectedwitherror",
    ">": "greaterthan above gt",
    ">=": "greaterthanorequal least atleast gte",
    "<": "lessthan below lt",
    "<=": "lessthanorequal most atmost lte",
    "among": "oneof",
    "in any order": "members samemembers includesamemembers",
}
_RELATIONS = {word: relation for relation, words in _SPELLINGS.items() for word in words.split()}
_VALUES = {"null": NULL, "undefined": UNDEFINED, "true": TRUE, "false": FALSE, "nan": Term("name", "NaN")}
_ABSENCES = {"defined": UNDEFINED, "exist": NULL, "exists": NULL}
_FLAGS = {*_VALUES, *_ABSENCES, "ok", "empty", "called", "calledonce", "calledtwice", "rejected", "fulfilled"}
_PREFIX = re.compile(r"^(?:to(?:HaveBeen|Have|Be)?|is|doesNot|not)(?=[A-Z])|^(?:isNot)(?=[A-Z])")
_DENIAL = re.compile(r"(?:not|doesNot|isNot)[A-Z]")
_CONTEXTS = ("t", "tap")
_NO_MATCHERS = ("assertions", "hasAssertions", "extend", "addSnapshotSerializer", "setState", "getState")
_HELPER = re.compile(r"(?:expect|assert|check|verify|should)[A-Z_]\w*")
_FINDS = re.compile(r"(?:get|find)(?:All)?By[A-Z]")


def claims_in(term: Term) -> tuple[list[Claim], str] | None:
    """What a call, or one of Chai's properties, asserts, and the matcher's name."""
    callee, given = (term.kids[0], term.kids[1:]) if term.op == "call" else (term, ())
    names = chain(callee)
    name = names[-1]
    if term.op == "attr" and name.lower() not in _FLAGS:
        return None
    if subject := _expected_of(callee):
        if callee.op != "attr" or name in ("then", "catch", "finally"):
            return None
        if "rejects" in names[:-1] and not name.startswith("toThrow"):
            subject = Term("attr", "rejection", [subject])
        if "lengthOf" in names[-4:-1] or "length" in names[-3:-1]:
            subject = (
                length_of(subject)
                if names[-2] in ("lengthOf", "length", "at", "of")
                and _word(name) in _RELATIONS
                and name != "equal"
                else subject
            )
        return _claims(subject, name, given, "not" in names), name
    if term.op == "attr":
        return None
    is_assert = "assert" in names[:3] or (len(names) == 2 and names[0] in _CONTEXTS and _is_known(name))
    if name == "fail":
        return [Claim(NOTHING, "fails")], name
    if is_assert and given:
        name = "ok" if name == "strict" else name
        spelling = f"strict.{name}" if "strict" in names or "assert" not in names else f"assert.{name}"
        return _claims(given[0], name, given[1:], name == "not"), spelling
    if name == "expect" and callee.op == "attr" and given:  # supertest
        request = callee.kids[0]
        while request.op == "call" and request.kids[0].op == "attr" and request.kids[0].text == "expect":
            request = request.kids[0].kids[0]
        return _response_claims(
            request, [each for each in given if each.op not in ("name", "callback")]
        ), name
    if _HELPER.fullmatch(name) and not name.endswith(("TypeOf", "Type")) and len(names) <= 2:
        return [Claim(Term("list", "", given), HELPER, Term("str", name))], name
    return None


def query_claim(call: Term) -> Claim | None:
    """Testing Library's `getBy` throws, so on its own it is an assertion."""
    is_query = call.op == "call" and _FINDS.match(chain(call.kids[0])[-1])
    return Claim(call, "inthedocument") if is_query else None


def _response_claims(request: Term, given: list[Term]) -> list[Claim]:
    if len(given) == 2 and given[0].op == "str":
        return [Claim(Term("attr", given[0].text.lower(), [request]), EQUALS, given[1])]
    return [
        Claim(Term("attr", "status" if each.op == "num" else "body", [request]), EQUALS, each)
        for each in given
    ]


def _expected_of(term: Term) -> Term | None:
    """The x of `expect(x).to.be` or `x.should.be`."""
    while term.op in ("attr", "call"):
        inner = term.kids[0]
        if term.op == "attr" and term.text == "should":
            return inner
        if term.op == "call" and chain(inner) in (
            ["expect"],
            ["expectAsync"],
            ["expect", "soft"],
            ["expect", "poll"],
        ):
            return term.kids[1] if term.kids[1:] else NOTHING
        term = inner
    return None


def _word(name: str) -> str:
    return (_PREFIX.sub("", name.replace("isNot", "is"), count=1) or name).lower()


def _is_known(name: str) -> bool:
    return _word(name) in _RELATIONS or _word(name) in (*_VALUES, "falsy", "not", "snapshot")


def _claims(subject: Term, name: str, given: Sequence[Term], negated: bool) -> list[Claim]:
    word, negated = _word(name), negated != bool(_DENIAL.match(name))
    first, relation = given[0] if given else NOTHING, _RELATIONS.get("is" if word == "not" else word)
    if word in _VALUES or word in _ABSENCES:
        return related(subject, EQUALS, {**_VALUES, **_ABSENCES}[word], negated != (word in _ABSENCES))
    if word == "falsy":
        return related(subject, TRUTHY, negated=not negated)
    if word in ("length", "lengthof", "empty"):
        return related(length_of(subject), EQUALS, Term("num", "0") if word == "empty" else first, negated)
    if word in ("closeto", "approximately"):
        second = number_in(given[1]) if given[1:] else None
        tolerance = (
            10 ** -min(max(2 if second is None else second, -99), 99) / 2 if name == "toBeCloseTo" else second
        )
        return [Claim(subject, NEAR, first, negated, tolerance or 0.0)]
    if word == "property" and given[1:]:
        return related(Term("attr", first.text, [subject]), EQUALS, given[1], negated)
    if "snapshot" in word:
        inline = [each for each in given if each.op == "str" and ("inline" in word or "file" in word)]
        value = Term("str", " ".join(inline[0].text.split())) if inline else NOTHING
        return [Claim(subject, SNAPSHOT, value)]
    if relation == THROWS:
        thrower = subject.kids[-1] if subject.op == "callback" and subject.kids else subject
        wanted = given[:1] if name in ("throws", "rejects") else given
        if wanted and wanted[0].op == "call" and chain(wanted[0])[-1].endswith("Error"):
            wanted = wanted[0].kids[:2]  # `new TypeError(message)` asks for both.
        elif wanted and {"message"} <= (fields := entries(wanted[0])).keys() <= {"message", "name"}:
            kind = [Term("name", fields["name"].text)] if "name" in fields else []
            wanted = [*kind, fields["message"]]
        return [Claim(thrower, THROWS, Term("list", "", wanted), negated)]
    if "called" in word:
        return _call_claims(subject, word, given, negated)
    return (
        related(subject, relation, first, negated)
        if relation
        else [Claim(subject, word, Term("list", "", given), negated)]
    )


def _call_claims(spy: Term, word: str, given: Sequence[Term], negated: bool) -> list[Claim]:
    count = {"calledonce": Term("num", "1"), "calledtwice": Term("num", "2")}.get(word)
    if count or (word == "calledtimes" and given):
        count = count or given[0]
        if count.text != "0":
            return [Claim(spy, "called times", count, negated)]
        word, negated = CALLED, not negated
    return [
        Claim(spy, CALLED, negated=negated)
        if word == CALLED
        else Claim(spy, "called with", Term("list", "", given), negated)
    ]
