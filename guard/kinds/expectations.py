"""Assertions that expect another value. That is tampering unless something else changed to explain it."""

from collections.abc import Iterator

from guard.evidence import MEND_THE_CODE, Evidence, about, by_assertion
from guard.findings import Finding, error_if
from guard.outline.claims import SNAPSHOT


def find(evidence: Evidence) -> Iterator[Finding]:
    for difference in by_assertion(evidence.differences.of("changed")):
        if evidence.source.reaches(difference.test.path):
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
