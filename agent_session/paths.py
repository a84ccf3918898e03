"""What part a file plays in an agent's work, in any language."""

import re

from linter.paths import is_test_path

_OTHER_TEST = re.compile(r"(?:_test\.(?:go|rb|exs|dart|cc|cpp)|_spec\.rb|Tests?\.(?:java|kt|cs|php|swift))$")
_TEST_FOLDER = re.compile(r"(?:^|[/\\])(?:tests?|specs?|testing|__tests__|__snapshots__|testdata)[/\\]")
_DOCUMENT = re.compile(r"\.(?:mdx?|markdown|txt|rst|adoc|log)$|(?:^|/)(?:LICENSE|CHANGELOG)$", re.IGNORECASE)
_SCRATCH = re.compile(
    r"^(?:/private|/var)?/tmp/[^/]+$|(?:^|[/\\])(?:(?:debug|repro|reproduce|scratch|tmp|temp)[_-][^/\\]*"
    r"|(?:repro|reproduce|reproduction|scratch)\.\w+)$"
)


def is_test_file(path: str) -> bool:
    return is_test_path(path) or _OTHER_TEST.search(path[-20:]) is not None


def belongs_to_tests(path: str) -> bool:
    """A test, or a helper or data in the tests' folder."""
    return is_test_file(path) or _TEST_FOLDER.search(path) is not None


def is_source(path: str) -> bool:
    return not (belongs_to_tests(path) or _DOCUMENT.search(path) or _SCRATCH.search(path))
