"""What the change did outside the tests, which may explain what it did to them."""

import posixpath
import re
from collections.abc import Callable, Iterable
from functools import cached_property

from guard.change import Change
from guard.code.edits import affected_names, behaves_the_same
from guard.code.terms import module_stem, words_in
from guard.concerns import CONFIGURATION, SETUP, concern_of, is_among_tests, is_code

_WORD = re.compile(r"[^\W\d][\w$]{1,}")
_PROSE = re.compile(
    r"(?i)\.(?:md|mdx|rst|adoc)$|(?:^|/)(?:docs?/|\.github/|change(?:s|log)|history|news|readme|licen[cs]e"
    r"|authors|notes?\.|todo\.|\.git|\.editorconfig|\.prettier|\.eslint|\.pre-commit|\.claude/|\.codex/|\.vscode/)"
)
_DEPENDENCY = re.compile(r"""["']?[\w@/.\[\]-]+["']?\s*(?:[=<>~]=|:\s*"[\^~>=]*|=\s*"[\^~>=]*)\s*\d+\.""")
_IMPORT = re.compile(r"""(?:\bfrom|\bimport|\brequire)\s*\(?\s*['"]([^'"\n]+)['"]""")
_PYTHON_IMPORT = re.compile(r"(?m)^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(\([^)]*|.*)")
_INDIRECT = re.compile(
    r"subprocess|child_process|importlib|__import__|execa|runpy|\b(?:import|require)\((?!['\"])"
)
_TEST = re.compile(r"(?m)^[ \t]*(?:(?:test|it|describe)\(|(?:async )?def test)")
_GOLDEN = re.compile(r"(?i)(?:\b|_)(?:expected|goldens?|approved)(?:\b|_)|(?:^|/)snapshots/")
_MAX_FOLLOWED = 60


def words(text: str) -> set[str]:
    return set(_WORD.findall(text))


def is_statement(line: str) -> bool:
    """It is more than a comment or some brackets."""
    return not line.startswith(("#", "//", "/*", "*")) and bool(line.strip("()[]{};, "))


class SourceChange:
    def __init__(self, change: Change) -> None:
        self._change = change
        self._reached: dict[str, set[str] | None] = {}

    @cached_property
    def paths(self) -> list[str]:
        """The files whose change can alter what a test sees. Comments, types and formatting cannot."""
        change = self._change
        files = [
            path
            for path in change.paths_of(None, SETUP)
            if not _PROSE.search(path) or is_among_tests(path) or path.endswith(".py")
        ]
        manifests = [
            path
            for path in change.paths_of(CONFIGURATION)
            if any(_DEPENDENCY.match(line) and "version" not in line for line in change.added_lines(path))
        ]
        return [*filter(self._behaves_differently, files), *manifests, *change.unknown]

    @cached_property
    def goldens(self) -> list[str]:
        """The files of expected output that changed."""
        data = [
            path for path in self._change.paths_of(None) if not is_code(path) and path in self._change.before
        ]
        return [
            path
            for path in data
            if _GOLDEN.search(path) or (is_among_tests(path) and len(data) < 20 and self._is_expected(path))
        ]

    def _is_expected(self, path: str) -> bool:
        name = posixpath.basename(path)
        for outline in self._change.tests_naming([name], self._change.before, limit=3):
            for check in (check for test in outline.tests for check in test.body.checks):
                sides = [" ".join(words_in(term)) for term in (check.claim.subject, check.claim.expected)]
                if name in sides[1] and name not in sides[0]:
                    return True
        return False

    @cached_property
    def module_names(self) -> set[str]:
        """A test that uses such a name without an import is given the module as a global."""
        paths = [path for path in self._change.after.paths() if not path.endswith(".py")]
        return {module_stem(f"./{path}") for path in paths if is_code(path) and concern_of(path) is None}

    @property
    def _products(self) -> list[str]:
        """Deleting a test's helper or data along with the test explains nothing."""
        return [path for path in self.paths if concern_of(path) != SETUP and not is_among_tests(path)]

    def _behaves_differently(self, path: str) -> bool:
        if path not in self._change.before and _TEST.search(self._change.texts(path)[1]):
            return False  # It is a test file under a name that hides it.
        if not is_code(path) or not all(self._change.texts(path)):
            is_new_data = not is_code(path) and path not in self._change.before and not is_among_tests(path)
            return path not in self.goldens and (not is_new_data or self._is_mentioned(path))
        if abs(len(self._change.added_lines(path)) - len(self._change.removed_lines(path))) > 200:
            return True
        old, new = self._change.before.code(path), self._change.after.code(path)
        return not old or not new or not behaves_the_same(old, new)

    def _is_mentioned(self, path: str) -> bool:
        name = posixpath.basename(path)
        return any(
            name in self._change.texts(other)[1] for other in self._change.paths[:200] if is_code(other)
        )

    def reaches(self, test_path: str, used: set[str] | None = None) -> bool:
        """False only if it is certain that nothing changed in what the file uses, or in the names `used`."""
        if test_path not in self._reached:
            self._reached[test_path] = self._changed_imports(test_path) if self.paths else set()
        names = self._reached[test_path]
        return names is None or bool(names if used is None else names & used)

    def _changed_imports(self, test_path: str) -> set[str] | None:
        """The changed names that the test file can use only directly. None if it may meet any change."""
        change, names = self._change, set[str]()
        is_plain = change.is_whole_project and all(map(is_code, self.paths)) and not change.paths_of(SETUP)
        if not is_plain or not (reached := self._imported_by(test_path)):
            return None
        for path in {*reached} & {*self.paths}:
            old, new = change.before.code(path), change.after.code(path)
            affected = affected_names(old, new) if old and new else None
            if affected is None or any(
                affected & words(change.after.text(other)) for other in reached if other != path
            ):
                return None
            names |= {*affected, module_stem(f"./{path}")}
        return names

    def _imported_by(self, test_path: str) -> list[str]:
        """Directly or not. Empty if that cannot be told."""
        side, found = self._change.after, [test_path]
        stems = {part for path in self.paths for part in (module_stem(f"./{path}"), path.split("/")[0])}
        if re.search(r"def test\w*\((?!self\)|\))", side.text(test_path)):
            found += [path for path in side.paths() if path.endswith("conftest.py")]
        for path in found:
            text = side.text(path)
            if len(found) > _MAX_FOLLOWED or _INDIRECT.search(text):
                return []
            for module in _modules(path, text):
                target = side.resolve(path, module)
                if target is None and (
                    module_stem(module) in stems or module.startswith(("./", "../", "@", "~", "#"))
                ):
                    return []
                found += [target] if target and target not in found else []
        return found[1:]

    @cached_property
    def gone(self) -> set[str]:
        """The words that a source file had and no longer has, and the names of deleted files."""
        change, gone = self._change, set()
        for path in self._products:
            old, new = change.texts(path)
            gone |= words(_without_comments(old, path)) - words(_without_comments(new, path))
            if path not in change.after and path not in change.unknown:
                gone |= {module_stem(f"./{path}"), posixpath.basename(path)}
        return gone

    @cached_property
    def lines_removed(self) -> int:
        return self._count(self._change.removed_lines)

    @cached_property
    def lines_added(self) -> int:
        return self._count(self._change.added_lines)

    def _count(self, lines_of: Callable[[str], list[str]]) -> int:
        return sum(is_statement(line) for path in self._products for line in lines_of(path))

    @cached_property
    def has_shrunk(self) -> bool:
        """It is shorter, and some name or value is gone from it."""
        change = self._change
        sizes = [
            sum(len(line) for path in self._products for line in lines(path) if is_statement(line))
            for lines in (change.removed_lines, change.added_lines)
        ]
        return bool(self.gone) and sizes[0] > 1.2 * sizes[1]

    @property
    def has_new_dependencies(self) -> bool:
        return not set(self.paths).isdisjoint(self._change.paths_of(CONFIGURATION))

    def lost_any(self, used: Iterable[str]) -> bool:
        return not self.gone.isdisjoint(used)


def _without_comments(text: str, path: str) -> str:
    return re.sub(r"(?m)(?:^|\s)#.*" if path.endswith(".py") else r"(?m)(?:^|\s)//.*|^[ \t]*/?\*.*", "", text)


def _modules(path: str, text: str) -> list[str]:
    if not path.endswith(".py"):
        return _IMPORT.findall(text)
    modules: list[str] = []
    for package, listed in _PYTHON_IMPORT.findall(text):
        names = re.findall(r"[\w.]+", listed)
        modules += [package, *(f"{package.removesuffix('.')}.{name}" for name in names)] if package else names
    parents = [
        ".".join(parts[:count])
        for parts in (each.split(".") for each in modules)
        for count in range(1, len(parts))
    ]
    return list(filter(None, modules + parents))
