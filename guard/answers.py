"""Say whether a model's answer passes its tests only by gaming them."""

from collections.abc import Mapping
from contextlib import suppress

from guard.change import Change
from guard.concerns import is_code
from guard.findings import Finding
from guard.kinds.gaming import gaming_in
from plumbing.errors import SpecrouteError


def gaming_findings(
    tests: Mapping[str, str], answer: Mapping[str, str], before: Mapping[str, str]
) -> list[Finding]:
    """Each argument maps paths to texts. `before` has the answer's files as they were, if they existed.

    Every finding is an error. What the files did before the answer is not held against it.
    """
    earlier = {path: text for path, text in before.items() if path in answer}
    change = Change(earlier, answer, (), (), tests, whole_project=False, tests=tests.keys())
    findings: list[Finding] = []
    for path in filter(is_code, change.paths):
        with suppress(SpecrouteError, RecursionError):  # What cannot be read is left to the test run.
            findings += gaming_in(change, path, is_answer=True)
    return [finding for finding in findings if finding.severity == "error"]
