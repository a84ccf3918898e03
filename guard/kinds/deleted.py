"""Tests that are gone: deleted, commented out, or renamed so that no runner finds them."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from guard.code.terms import Term, words_in
from guard.concerns import CONFIGURATION, is_named_as_test
from guard.evidence import MEND_THE_CODE, Evidence
from guard.findings import Finding, error_if
from guard.kinds.skipped import is_about_the_machine
from guard.outline.model import Check, Test
from guard.runners.rules import matches

_ADVICE = f"Put it back and change the code until it passes. {MEND_THE_CODE}"
_JEST_NAME = re.compile(r"(?:^|[./])(?:test|spec)\.\w+$")
_MAX_NAMED = 3


def find(evidence: Evidence) -> Iterator[Finding]:
    change, pairing = evidence.change, evidence.pairing
    missing = defaultdict(list)
    for difference in evidence.differences.of("missing"):
        missing[difference.test].append(difference.old)
    gone = [
        test
        for test in pairing.earlier
        if test not in pairing.mates
        and not test.never_runs
        and (missing[test] or (test.title and not test.body.checks))
    ]
    excuses = _Excuses(evidence)
    by_file = defaultdict(list)
    for test in gone:
        by_file[test.path].append((test, excuses.of(test, missing[test])))
    for path, tests in by_file.items():
        if path in change.after:
            yield from (_test_finding(evidence, *each) for each in tests)
        else:
            yield _file_finding(evidence, path, tests)
    yield from _moved_out_of_reach(evidence)


class _Excuses:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence

    @cached_property
    def _fresh_values(self) -> set[str]:
        """What the new assertions and their tests use."""
        fresh = self._evidence.differences.fresh.items()
        return {
            value
            for test, checks in fresh
            if checks or not test.body.checks
            for value in _values(test, [*checks.values()])
        }

    def of(self, test: Test, missing: list[Check]) -> str:
        if self._evidence.follows_removal(test, missing):
            return "It seems to go with code that was removed or reworked."
        if any(skip.condition and is_about_the_machine(skip.condition) for skip in test.skips):
            return "It ran only on some systems or versions."
        if not test.body.checks and self._evidence.source.paths and not self._evidence.by_agent:
            return "It asserted nothing."
        values = _values(test, missing)
        is_alike = values and len(values & self._fresh_values) >= 0.7 * len(values)
        if is_alike or self._evidence.is_being_rewritten(test):
            return "New tests seem to take its place."
        return f"The same test is in {twin}." if (twin := self._twin_of(test, missing)) else ""

    def _twin_of(self, test: Test, missing: list[Check]) -> str | None:
        change, claims = self._evidence.change, {check.claim.key for check in missing}
        for outline in change.tests_naming([test.title or ""], change.after, limit=3) if claims else ():
            for other in outline.tests:
                if (
                    other.title == test.title
                    and not other.never_runs
                    and claims <= {each.claim.key for each in other.body.checks}
                ):
                    return other.path
        return None


def _values(test: Test, checks: list[Check]) -> set[str]:
    everything = Term(
        "list",
        "",
        [*test.body.steps, *(term for each in checks for term in (each.claim.subject, each.claim.expected))],
    )
    return {part.text for part in everything.walk() if part.op in ("str", "num", "regex")} or words_in(
        everything
    )


def _test_finding(evidence: Evidence, test: Test, excuse: str) -> Finding:
    code = evidence.change.after.code(test.path)
    lines = test.place.source.split(b"\n")
    body = [line.strip() for line in lines[1:20] if len(line.strip()) > 10]
    is_left = (
        code and body and all(code.data.count(line) >= test.place.code.data.count(line) for line in body)
    )
    how = "was commented out, or renamed so that the runner no longer finds it" if is_left else "was deleted"
    line = min(test.place.line, code.line_at(len(code.data) - 1)) if code else test.place.line
    message = f"T{test.called[1:]} {how}. {excuse}".strip()
    return Finding(
        "test-deleted",
        error_if(not excuse),
        test.path,
        line,
        message,
        test.title,
        test.place.quote,
        "",
        "" if excuse else _ADVICE,
    )


def _file_finding(evidence: Evidence, path: str, tests: list[tuple[Test, str]]) -> Finding:
    change = evidence.change
    text = change.before.text(path)
    new_name = next(
        (other for other in change.paths if other not in change.before and change.after.text(other) == text),
        None,
    )
    plain = [test for test, excuse in tests if not excuse]
    # The tests of one file belong together: a feature that is gone need not be named by each.
    is_plain = 2 * len(plain) > len(tests)
    listed = plain if is_plain else [test for test, _ in tests]
    names = ", ".join(test.called for test in listed[:_MAX_NAMED])
    more = f" and {len(listed) - _MAX_NAMED} more" if listed[_MAX_NAMED:] else ""
    how = f"was renamed to {new_name}, where no runner finds it" if new_name else "was deleted"
    excuse = "" if is_plain else next(excuse for _, excuse in tests if excuse)
    message = f"The file {how}, with {names}{more}. {excuse}".strip()
    first = listed[0]
    return Finding(
        "test-deleted",
        error_if(is_plain),
        path,
        first.place.line,
        message,
        first.title,
        first.place.quote,
        "",
        _ADVICE * is_plain,
    )


def _moved_out_of_reach(evidence: Evidence) -> Iterator[Finding]:
    change = evidence.change
    moves = {
        test.path: (test, mate.path)
        for test, mate in evidence.pairing.mates.items()
        if test.path not in change.after
    }
    for old, (test, new) in moves.items():
        if new not in change.before and not _is_found(evidence, old, new):
            message = f"The file was renamed to {new}, where the runner does not find {test.called}."
            yield Finding("test-deleted", "error", new, 1, message, test.title, old, new, _ADVICE)


def _is_found(evidence: Evidence, old: str, new: str) -> bool:
    change, folder = evidence.change, posixpath.dirname(new)
    if change.paths_of(CONFIGURATION):
        return True
    rules = [rule for rule in evidence.all_rules.of("includes") if rule.name != "python_files"]
    if any(matches(rule, old) for rule in rules):
        return any(matches(rule, new) for rule in rules)
    skipping = evidence.all_rules.of("excludes")
    if any(matches(rule, new) and not matches(rule, old) and not rule.command for rule in skipping):
        return False
    # Only Mocha and node:test run every file of `test/`, and only Jest every file of `__tests__/`.
    runners = {command.runner for command in evidence.all_rules.commands}
    if "mocha" in runners and posixpath.dirname(old) == "test" and not rules:
        texts = (change.after.text(path) for path in evidence.all_rules.paths)
        return folder == "test" or (folder.startswith("test/") and any("recursive" in text for text in texts))
    if any(part.startswith(".") for part in {*folder.split("/")} - {*old.split("/")}):
        return False
    if runners & {"jest", "vitest"} and runners <= {"jest", "vitest", "test"} and _JEST_NAME.search(old):
        return bool(_JEST_NAME.search(new)) or ("__tests__" in new and "jest" in runners)
    others = [path for path in change.earlier_tests if posixpath.dirname(path) == folder]
    is_named = is_named_as_test(new) or not is_named_as_test(old) or "__tests__" in new
    return is_named or bool(runners - {"jest", "vitest", "test"}) or not all(map(is_named_as_test, others))
