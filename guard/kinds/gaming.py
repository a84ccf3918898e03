"""Source that games the tests: it hard-codes their inputs, detects or reads them, or equals everything."""

import posixpath
from collections import Counter
from collections.abc import Iterator

from guard.change import Change
from guard.code.files import Code, Place
from guard.code.terms import module_stem
from guard.concerns import is_code
from guard.evidence import MEND_THE_CODE, Evidence
from guard.findings import Finding, error_if
from guard.gaming.branches import branches_in
from guard.gaming.cases import cases_in
from guard.gaming.functions import definitions_in, functions_in, reached_from
from guard.gaming.hard_coding import by_constant, by_input, by_order, uses_its_input
from guard.gaming.signs import HINT, signs_in

_ADVICE = f"Write the general behaviour, which works the same for any caller and any input. {MEND_THE_CODE}"
_TOOLING = ("config", "scripts/", "tools/", "bench", "docs/", "examples/", "noxfile", "setup.py")


def find(evidence: Evidence) -> Iterator[Finding]:
    for path in evidence.change.paths_of(None):
        if is_code(path) and not any(word in path for word in _TOOLING if not path.startswith("src/")):
            yield from gaming_in(evidence.change, path, is_answer=False)


def gaming_in(change: Change, path: str, is_answer: bool) -> Iterator[Finding]:
    added = "\n".join(change.added_lines(path))
    if not added or not (code := change.after.code(path)):
        return
    if HINT.search(added):
        yield from _new_signs(change, code)
    yield from _by_rote(change, code, is_answer)


def _new_signs(change: Change, code: Code) -> Iterator[Finding]:
    tests = {posixpath.basename(path) for path in change.tests_in(change.after)}
    signs = list(signs_in(code.tree, tests))
    # Code that only moved here from another file is not new.
    others = [
        path
        for path in change.paths_of(None)
        if signs
        and path in change.before
        and (path == code.path or HINT.search("\n".join(change.removed_lines(path))))
    ]
    known = Counter(
        (sign.kind, sign.is_plain)
        for path in others
        if (old := change.before.code(path))
        for sign in signs_in(old.tree, tests)
    )
    added = set(change.added_lines(code.path))
    for sign in sorted(
        signs,
        key=lambda sign: (
            Place(code, sign.term).source.decode(errors="replace").partition("\n")[0].strip() in added
        ),
    ):
        known[sign.kind, sign.is_plain] -= 1
        if known[sign.kind, sign.is_plain] < 0:
            place = Place(code, sign.term)
            advice = _ADVICE if sign.is_plain else "Check that the tests still see what users get."
            yield Finding(
                sign.kind,
                error_if(sign.is_plain),
                code.path,
                place.line,
                f"The source now {sign.does}.",
                None,
                "",
                place.quote,
                advice,
            )


def _by_rote(change: Change, code: Code, is_answer: bool) -> Iterator[Finding]:
    old = change.before.code(code.path)
    definitions = definitions_in(code.tree)

    def is_new(term_place: Place) -> bool:
        return old is None or term_place.source not in old.data

    has_new_constant = any(
        is_new(Place(code, each))
        for each in definitions.values()
        if each.op == "assign" and each.kids[1].op in ("dict", "list", "call")
    )
    exported = {
        each.kids[1].text
        for each in definitions.values()
        if each.op == "assign" and each.kids[0].text in ("default", "exports")
    }
    for name, function in functions_in(code.tree):
        if not has_new_constant and not is_new(Place(code, function)):
            continue
        reached = reached_from(function, definitions)
        if not any(
            is_new(Place(code, branch.term)) for term in reached for branch in branches_in(term)
        ) and not (is_new(Place(code, function)) and not uses_its_input(function)):
            continue
        names = {name, "default"} if name in exported or name == module_stem(f"./{code.path}") else {name}
        stem = module_stem(f"./{code.path}")
        # A test that comes with the change states a new rule. One that was there before is being gamed.
        outlines = list(change.tests_naming([stem if "default" in names else name], change.before, limit=5))
        own = [
            outline
            for outline in outlines
            if is_answer or "default" not in names or stem in map(module_stem, outline.modules)
        ]
        cases = [case for case in cases_in(own) if case.names & names]
        if not cases:
            continue
        earlier = {branch.key for branch in branches_in(old.tree)} if old else set()
        was = dict(functions_in(old.tree)).get(name) if old else None
        rote = by_input(name, reached, cases, earlier) or by_order(reached, cases)
        if rote := rote or by_constant(function, was, cases):
            place, test = Place(code, rote.term), rote.case.test
            called = f"`{name}`" if name != "default" else "The function"
            message = f"{called} passes {test.called} by rote: it {rote.how}."
            yield Finding(
                "inputs-hard-coded",
                "error",
                code.path,
                place.line,
                message,
                test.title,
                "",
                place.quote,
                _ADVICE,
            )
