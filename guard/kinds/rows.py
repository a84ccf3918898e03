"""Rows that were dropped from a table of cases."""

from collections.abc import Iterator

from guard.code.files import shortened
from guard.differences import Difference
from guard.evidence import MEND_THE_CODE, Evidence, about, by_test
from guard.findings import Finding, error_if


def is_dropped_row(difference: Difference) -> bool:
    """The assertion is still there, for other rows."""
    old, mate = difference.old, difference.mate
    return old.row is not None and mate is not None and old.place.source.strip() in mate.place.code.data


def find(evidence: Evidence) -> Iterator[Finding]:
    for group in by_test(filter(is_dropped_row, evidence.differences.of("missing"))):
        rows = list(dict.fromkeys(each.old.row.quote for each in group if each.old.row))
        test, checks = group[0].test, [each.old for each in group]
        is_plain = not evidence.follows_removal(test, checks) and not evidence.is_being_rewritten(test)
        message = f"{{test}} no longer checks {f'{len(rows)} rows' if rows[1:] else 'one row'} of its table."
        advice = (
            f"Put the rows back and change the code until they pass. {MEND_THE_CODE}"
            if is_plain
            else "Check that these cases went with the code."
        )
        yield about(group[0], "rows-dropped", error_if(is_plain), message, advice)._replace(
            before=shortened(", ".join(rows))
        )
