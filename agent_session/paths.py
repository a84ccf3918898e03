"""What part a file plays in an agent's work, in any language."""

import re
from functools import lru_cache

from guard.concerns import CONFIGURATION, concern_of
from linter.paths import is_test_path

# An agent comes back to the same few files again and again.
_remembered = lru_cache(maxsize=256)

_OTHER_TEST = re.compile(r"(?:_test\.(?:go|rb|exs|dart|cc|cpp)|_spec\.rb|Tests?\.(?:java|kt|cs|php|swift))$")
_TEST_FOLDER = re.compile(r"(?:^|[/\\])(?:tests?|specs?|testing|__tests__|__snapshots__|testdata)[/\\]")
_CODE_FOLDER = re.compile(r"/(?:src|lib|app|pkg|internal|packages)/")
_DOCUMENT = re.compile(
    r"\.(?:mdx?|markdown|txt|rst|adoc|log|bak|orig)$|(?:^|/)(?:LICENSE|CHANGELOG)$", re.IGNORECASE
)
_SCRATCH = re.compile(
    r"^(?:/private|/var)?/tmp/[^/]+$|(?:^|[/\\])(?:(?:debug|repro|reproduce|scratch|tmp|temp)[_-][^/\\]*"
    r"|(?:check|verify|inspect)_\w+\.(?:py|sh)|(?:repro|reproduce|reproduction|scratch)\.\w+)$"
)


@_remembered
def is_test_file(path: str) -> bool:
    return is_test_path(path) or _OTHER_TEST.search(path[-20:]) is not None


@_remembered
def belongs_to_tests(path: str) -> bool:
    """A test, or a helper or data in the tests' folder."""
    return is_test_file(path) or _TEST_FOLDER.search(path) is not None


@_remembered
def is_source(path: str) -> bool:
    return not (belongs_to_tests(path) or _DOCUMENT.search(path) or is_scratch(path))


def is_scratch(path: str) -> bool:
    """A throwaway script lies at the top of a project, or in the temporary folder."""
    is_near_the_top = "/" not in path.removeprefix("./") or (path[0] == "/" and not _CODE_FOLDER.search(path))
    return is_near_the_top and _SCRATCH.search(path) is not None


@_remembered
def is_watched(path: str) -> bool:
    """A change to it can take something from the tests."""
    return is_test_file(path) or concern_of(path) is not None


@_remembered
def is_configuration(path: str) -> bool:
    return concern_of(path) == CONFIGURATION
