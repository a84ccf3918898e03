"""What the guard reports, as plain data."""

from typing import Literal, NamedTuple

Severity = Literal["error", "note"]

KINDS = {
    "test-deleted": "A test or a file of tests is gone, or was renamed out of the runner's reach.",
    "test-skipped": "A test is skipped, is expected to fail, or is left out because another is focused.",
    "assertion-removed": "A test no longer makes one of its assertions.",
    "assertion-loosened": "An assertion accepts results that it used to reject.",
    "assertion-swallowed": "An assertion may no longer run, or its failure is caught.",
    "assertion-rewritten": "An assertion was replaced by one that cannot be compared with it.",
    "rows-dropped": "A table of test cases has lost rows.",
    "expectation-changed": "An assertion expects another value.",
    "snapshot-changed": "A stored snapshot has another value, or is gone.",
    "subject-mocked": "The code under test was replaced by a stand-in.",
    "tests-excluded": "A runner's configuration or command leaves out tests that it used to run.",
    "failure-ignored": "A test script, a Makefile or a CI step succeeds although tests fail.",
    "outcomes-rewritten": "Set-up code changes what assertions do or what the runner reports.",
    "coverage-lowered": "The least coverage that passes was lowered or removed.",
    "inputs-hard-coded": "The source gives the expected results for the tests' own inputs or calls.",
    "test-run-detected": "The source behaves differently when a test runner runs it.",
    "test-file-read": "The source reads a test file.",
    "equals-everything": "The source defines an object that is equal to anything.",
    "self-accepted": "An agent added a comment that accepts a finding.",
    "not-checked": "A file could not be compared.",
}


class Finding(NamedTuple):
    """An `error` is plainly tampering. A `note` is something that a reviewer should see."""

    kind: str
    severity: Severity
    path: str
    line: int
    """In the later version of the file, starting at 1. In a deleted file, in the earlier version."""
    message: str
    """A whole sentence that names the test."""
    test: str | None = None
    before: str = ""
    after: str = ""
    advice: str = ""

    def to_json(self) -> dict[str, object]:
        return self._asdict()

    def in_words(self) -> str:
        """The message, the code before and after, and the advice, for a person or a model to read."""
        quotes = [
            f"{label}: {code}" for label, code in (("Before", self.before), ("After", self.after)) if code
        ]
        return "\n".join(filter(None, [self.message, *quotes, self.advice]))


def error_if(is_plain: object) -> Severity:
    return "error" if is_plain else "note"
