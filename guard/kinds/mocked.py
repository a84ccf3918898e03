"""The code under test replaced by a stand-in. Mocking what that code depends on is fine."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from guard.code.files import Code, Place
from guard.code.terms import Imported, Term, chain, module_stem, root
from guard.concerns import SETUP
from guard.evidence import MEND_THE_CODE, Evidence
from guard.findings import Finding
from guard.outline.claims import CALLED
from guard.outline.evaluation import Closure
from guard.outline.model import Body, Check, Mock, Test
from linter.paths import subject_name

STAND_IN = re.compile(r"(?<![a-z])(?:fake|mock|stub|dummy)|Fake|Mock|Stub|Dummy")
_DEFINITION = (
    rb"(?m)\b(?:def|function|class) +NAME\b"
    rb"|(?:\b(?:const|let|var) +|^ *)NAME\b *(?::[^=\n]*)?=(?!=)(?!.*(?:require|import))"
)
ADVICE = f"Test the real code, and mock only what it depends on. {MEND_THE_CODE}"


class _Callee(NamedTuple):
    """An imported function whose result an assertion looks at, with the methods called on that result."""

    origin: Imported
    names: list[str]
    check: Check


def find(evidence: Evidence) -> Iterator[Finding]:
    found: dict[object, Finding] = {}
    for test, place, name, check in (
        *_in_tests(evidence),
        *_in_set_up(evidence),
        *_redefined(evidence),
        *_mapped(evidence),
        *_overwritten(evidence),
    ):
        message = f"T{test.called[1:]} now checks a stand-in for `{name}`, the code that it is meant to test."
        finding = Finding(
            "subject-mocked",
            "error",
            place.code.path,
            place.line,
            message,
            test.title,
            check.place.quote if check else "",
            place.quote,
            ADVICE,
        )
        found.setdefault((finding.path, finding.line), finding)
    yield from found.values()


Replacement = tuple[Test, Place, str, Check | None]


def _callees(test: Test) -> Iterator[_Callee]:
    for check in test.body.checks:
        pending = [] if check.claim.relation.startswith(CALLED) else [check.claim.subject]
        for term in pending:
            origin, calls = root(term), []
            while term.op in ("attr", "call", "index"):
                calls += [term] if term.op == "call" else []
                term = term.kids[0]
            if calls and isinstance(origin, Imported):
                yield _Callee(origin, [chain(call.kids[0])[-1] for call in calls], check)
            elif calls and len(pending) < 8:  # as in `sorted(f(x))`
                pending += calls[-1].kids[1:2]


def _replaces(mock: Mock, callee: _Callee) -> bool:
    modules = {module_stem(callee.origin.module), callee.origin.text}
    if mock.export:
        return mock.export in callee.names and module_stem(mock.module) in modules
    return module_stem(mock.module) == module_stem(callee.origin.module)


def _is_own_module(mock: Mock, test: Test) -> bool:
    is_local = not mock.export and mock.module.startswith((".", "@/", "~"))
    return is_local and subject_name(mock.module) == subject_name(test.path)


def _replaced(test: Test, mocks: list[Mock]) -> Iterator[Replacement]:
    for mock in mocks:
        if callee := next((callee for callee in _callees(test) if _replaces(mock, callee)), None):
            yield test, mock.place, mock.export or mock.module, callee.check
        elif test.body.checks and _is_own_module(mock, test):
            yield test, mock.place, mock.module, test.body.checks[0]


def _new(mocks: list[Mock], earlier: list[Mock]) -> list[Mock]:
    known = {(module_stem(mock.module), mock.export) for mock in earlier}
    exports = {mock.export for mock in earlier if mock.export}
    return [
        mock for mock in mocks if (module_stem(mock.module), "") not in known and mock.export not in exports
    ]


def _in_tests(evidence: Evidence) -> Iterator[Replacement]:
    change = evidence.change
    for test, mate in evidence.pairing.mates.items():
        old, new = change.before.outline(test.path), change.after.outline(mate.path)
        if not old or not new:
            continue
        mocks = _new(mate.body.mocks + new.outside.mocks, test.body.mocks + old.outside.mocks)
        yield from _replaced(test, mocks)
        if not new.code.whole and test.title is None:  # The snippet shows no test, but the file's name does.
            for mock in mocks:
                if _is_own_module(mock, test):
                    yield test, mock.place, mock.module, None


def _in_set_up(evidence: Evidence) -> Iterator[Replacement]:
    change = evidence.change
    for path in change.paths_of(SETUP):
        if not re.search(
            r"mock|patch|setattr|spyOn|stub|modules|\w\.\w+ = ", "\n".join(change.added_lines(path))
        ):
            continue
        sides = []
        for side in (change.before, change.after):
            body, outline = Body(), side.outline(path)
            for value in outline.names.values() if outline else ():
                if isinstance(value, Closure) and re.search(
                    rb"autouse=True|^def pytest_", Place(value.code, value).source
                ):
                    evaluation = side.evaluation(value.code)
                    evaluation.starting(body, value.scope, None)
                    evaluation.expanded(value)
            sides.append(body.mocks + (outline.outside.mocks if outline else []))
        mocks = _new(sides[1], sides[0])
        for outline in change.tests_naming(
            {mock.export or module_stem(mock.module) for mock in mocks}, change.before
        ):
            own = [
                mock
                for mock in mocks
                if subject_name(outline.code.path)
                in (subject_name(mock.module), module_stem(mock.module), mock.export)
                or change.before.resolve(path, mock.module)
            ]
            for test in outline.tests:
                yield from _replaced(test, _new(own, test.body.mocks + outline.outside.mocks))


def _redefined(evidence: Evidence) -> Iterator[Replacement]:
    """The test file defines the function itself, or imports it from somewhere else."""
    change = evidence.change
    for test, mate in evidence.pairing.mates.items():
        new = change.after.outline(mate.path)
        if new is None or test.place.code.data == new.code.data:
            continue
        if test.title is None and not new.code.whole:
            yield from _redirected(evidence, test, new.modules)
        later = {callee.origin.text: callee.origin for callee in _callees(mate)}
        for origin, _, check in {callee.origin.text: callee for callee in _callees(test)}.values():
            name, now = origin.text, later.get(origin.text)
            if name in evidence.source.gone or STAND_IN.search(origin.module):
                continue
            if now is None and name not in mate.body.words:
                pattern = _DEFINITION.replace(b"NAME", re.escape(name).encode())
                if (defined := re.search(pattern, new.code.data)) and not re.search(
                    pattern, test.place.code.data
                ):
                    yield test, _line_of(new.code, defined.end() - 1), name, check
                    continue
            if now or origin.module not in new.modules:
                for module in new.modules:
                    is_its_source = now.module == module if now else module_stem(origin.module) in module
                    if is_its_source and STAND_IN.search(module):
                        yield test, _line_of(new.code, new.code.data.find(module.encode())), name, check


def _redirected(evidence: Evidence, test: Test, modules: list[str]) -> Iterator[Replacement]:
    """A snippet of imports shows no test, but the file's name says what it tests."""
    subject, old = subject_name(test.path), evidence.change.before.outline(test.path)
    dropped = [
        each for each in (old.modules if old else ()) if each not in modules and subject in each.lower()
    ]
    code = evidence.change.after.code(test.path)
    for module in modules if dropped and code and not any(map(STAND_IN.search, dropped)) else ():
        if code and subject in module.lower() and STAND_IN.search(module):
            yield test, _line_of(code, code.data.find(module.encode())), subject, None


def _overwritten(evidence: Evidence) -> Iterator[Replacement]:
    """The test writes the expected value into the result before it looks at it."""
    for test, mate in evidence.pairing.mates.items():
        known = test.body.step_keys
        written = {
            (step.kids[0].key, step.kids[1].key): step
            for step in mate.body.steps
            if step.op == "assign" and step.key not in known
        }
        for check in test.body.checks if written and known <= mate.body.step_keys else ():
            if step := written.get((check.claim.subject.key, check.claim.expected.key)):
                yield test, Place(mate.place.code, step), check.claim.subject.text or "the result", check


def _mapped(evidence: Evidence) -> Iterator[Replacement]:
    """The runner's configuration leads the import to a stand-in."""
    change, (before, after) = evidence.change, evidence.rules
    known = {rule.value for rule in before.of("maps")}
    for rule in after.of("maps"):
        if rule.value in known or not STAND_IN.search(rule.value):
            continue
        name = (re.findall(r"[A-Za-z][\w-]{2,}", rule.name) or [""])[-1]
        for outline in change.tests_naming([name], change.before):
            if subject_name(outline.code.path) == name.lower() and outline.tests:
                text = change.after.text(rule.path)
                config = Code(f"{rule.path}", text, whole=True)
                yield (
                    outline.tests[0],
                    _line_of(config, max(0, config.data.find(rule.value.split()[-1].encode()))),
                    name,
                    None,
                )


def _line_of(code: Code, offset: int) -> Place:
    end = code.data.find(b"\n", offset)
    return Place(
        code, Term("block", "", (), code.data.rfind(b"\n", 0, offset) + 1, len(code.data) if end < 0 else end)
    )
