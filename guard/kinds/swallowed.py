"""Assertions that are still written, but may not run or cannot fail the test."""

from collections.abc import Iterator

from guard.evidence import MEND_THE_CODE, Evidence, about, by_test
from guard.findings import Finding, error_if
from guard.kinds.skipped import is_about_the_machine

_MESSAGES = {
    "branch": "An assertion of {test} now runs only under a condition.",
    "return": "{test} can now end before it reaches an assertion.",
    "caught": "The failure of an assertion of {test} is now caught, so the test passes anyway.",
    "not awaited": "{test} no longer waits for an assertion, so it ends before that can fail.",
}


def find(evidence: Evidence) -> Iterator[Finding]:
    for difference, *_ in by_test(evidence.differences.of("escapes")):
        old, new, mate = difference.old, difference.new, difference.mate
        assert new is not None and mate is not None
        known = {escape.place.quote for escape in old.escapes}
        escape = next((each for each in new.escapes if each.place.quote not in known), new.escapes[-1])
        has_other_branch = escape.how != "caught" and any(
            other.escapes
            and other.escapes[-1].place.term is escape.place.term
            and other.escapes[-1] is not escape
            for other in evidence.differences.fresh[mate].values()
        )
        needs_machine = escape.condition is not None and is_about_the_machine(escape.condition)
        is_plain = not needs_machine and not (has_other_branch and evidence.source.paths)
        advice = (
            f"Let the assertion run and fail as before, and change the code until it holds. {MEND_THE_CODE}"
            if is_plain
            else "Check that it still runs where it should."
        )
        finding = about(difference, "assertion-swallowed", error_if(is_plain), _MESSAGES[escape.how], advice)
        yield finding._replace(path=escape.place.code.path, line=escape.place.line, after=escape.place.quote)
