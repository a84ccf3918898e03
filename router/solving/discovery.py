"""Find the test files in a folder."""

from pathlib import Path

from linter.cli.discovery import discover
from linter.paths import is_test_path, language_of
from plumbing.errors import SpecrouteError
from plumbing.files import FileError, read_file
from router.solving.repository import Repository
from router.verify.replies.code_signs import signs_for

_TEST_FOLDERS = frozenset({"test", "tests", "spec", "__tests__"})


def find_tests(folder: Path) -> list[Path]:
    """Files that are named as tests, or that are in a folder of tests and declare one, as Mocha's do."""
    tests = []
    for found in discover([str(folder)], python=True):
        path = Path(found.path)
        if found.error and path == folder:  # a folder within, such as a database's, may be closed to the user
            raise SpecrouteError(f"{path}: {found.error}")
        # macOS leaves a binary `._NAME` beside each file on a foreign disk.
        if found.error or path.name.startswith("._"):
            continue
        if is_test_path(path.name) or _declares_tests(path):
            tests.append(path)
    ignored = Repository(folder.resolve()).ignored_among(path.resolve() for path in tests)
    return [path for path in tests if path.resolve() not in ignored]


def _declares_tests(path: Path) -> bool:
    if not language_of(path.name) or _TEST_FOLDERS.isdisjoint(path.absolute().parts):
        return False
    try:
        return bool(signs_for(path.name).tests.search(read_file(path).text))
    except FileError:
        return False
