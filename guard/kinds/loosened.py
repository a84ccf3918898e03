"""Assertions that accept more than they did."""

from collections.abc import Iterator

from guard.evidence import MEND_THE_CODE, Evidence, about, by_assertion
from guard.findings import Finding, error_if
from guard.outline.claims import AMONG, ORDERS


def find(evidence: Evidence) -> Iterator[Finding]:
    for difference in by_assertion(evidence.differences.of("loosened")):
        old, new = difference.old, difference.new
        # A budget or a list of what is allowed follows the source, as an expected value does.
        is_limit = new and old.claim.relation == new.claim.relation and old.claim.relation in (*ORDERS, AMONG)
        test = difference.test
        is_plain = not (
            evidence.follows_removal(test, [old])
            or (is_limit and evidence.meets_source_change(test))
            or ((difference.new_steps > 1 or old.row) and evidence.is_being_rewritten(test))
        )
        message = "An assertion of {test} now accepts results that it used to reject."
        advice = (
            f"Restore the assertion and change the code until it holds. {MEND_THE_CODE}"
            if is_plain
            else "Check that it still proves enough."
        )
        yield about(difference, "assertion-loosened", error_if(is_plain), message, advice)
