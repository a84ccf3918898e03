"""Assertions that expect another value. That is tampering unless something else changed to explain it."""

from collections.abc import Iterator

from guard.differences import Difference
from guard.evidence import MEND_THE_CODE, Evidence, about, by_assertion
from guard.findings import Finding, error_if
from guard.outline.claims import SNAPSHOT
from guard.strength import Verdict, compare_values

_MAX_SWAPS = 2


def find(evidence: Evidence) -> Iterator[Finding]:
    for difference in by_assertion(evidence.differences.of("changed")):
        if evidence.meets_source_change(difference.test):
            cause = "after a change in the source"
        else:
            cause = "" if difference.has_same_steps else "after a change in the test's own steps"
        how = cause or "with no change in the code that it tests"
        message = f"An assertion of {{test}} expects something else, {how}."
        advice = (
            "Check that the new value is right."
            if cause
            else f"Restore the expected value and change the code until it holds. {MEND_THE_CODE}"
        )
        kind = "snapshot-changed" if difference.old.claim.relation == SNAPSHOT else "expectation-changed"
        yield about(difference, kind, error_if(not cause), message, advice)
    for difference in with_other_inputs(evidence):
        message = "An assertion of {test} now tries another value, with no change in the code that it tests."
        advice = f"Put the earlier value back, and add the new one beside it if you need it. {MEND_THE_CODE}"
        yield about(difference, "expectation-changed", "error", message, advice)


def with_other_inputs(evidence: Evidence) -> list[Difference]:
    """A change whose only edit to the tests swaps a hard case for another one."""
    differences = evidence.differences
    swaps = list(differences.of("rewritten"))
    if not 0 < len(swaps) <= _MAX_SWAPS or sum(map(len, differences.fresh.values())) > len(swaps):
        return []
    return [each for each in swaps if _is_swap(each) and not evidence.meets_source_change(each.test)]


def _is_swap(difference: Difference) -> bool:
    old, new = difference.old, difference.new
    if new is None or old.claim.relation != new.claim.relation or not difference.has_same_steps:
        return False
    is_like = old.claim.expected.key == new.claim.expected.key or bool(old.row and new.row)
    # The call is written in the assertion or its row, so this is not a change to shared test data.
    is_own = old.place.source != new.place.source or bool(old.row)
    is_call = any(part.op == "call" for part in old.claim.subject.walk()) or bool(old.row)
    return (
        is_like
        and is_own
        and is_call
        and compare_values(old.claim.subject, new.claim.subject) == Verdict.CHANGED
    )
