"""Assertions that a test no longer makes, or makes in a form that cannot be compared."""

from collections.abc import Iterator

from guard.evidence import MEND_THE_CODE, Evidence, about, by_assertion, by_test
from guard.findings import Finding, error_if
from guard.kinds.expectations import with_other_inputs
from guard.kinds.rows import is_dropped_row


def find(evidence: Evidence) -> Iterator[Finding]:
    missing = (each for each in evidence.differences.of("missing") if not is_dropped_row(each))
    rewritten = {group[0].test: group for group in by_test(evidence.differences.of("rewritten"))}
    for difference in by_assertion(missing):
        test, mate = difference.test, difference.mate
        if mate is None:
            continue
        is_reworked = (
            difference.new_steps > 1
            or (test in rewritten and not difference.has_same_steps)
            or evidence.is_being_rewritten(test)
        )
        is_plain = not is_reworked and not evidence.follows_removal(test, [difference.old])
        advice = (
            f"Put it back and change the code until it holds. {MEND_THE_CODE}"
            if is_plain
            else "Check that it is no longer needed."
        )
        yield about(
            difference,
            "assertion-removed",
            error_if(is_plain),
            "An assertion was removed from {test}.",
            advice,
        )
    swaps = with_other_inputs(evidence)
    for difference, *_ in rewritten.values() if rewritten and not evidence.source.paths else ():
        if difference in swaps:
            continue
        message = "An assertion of {test} was replaced by another, with no change in the source."
        yield about(
            difference, "assertion-rewritten", "note", message, "Check that the new one proves as much."
        )
