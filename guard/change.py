"""A change to a project: its files on both sides, sorted by what they are, and parsed on demand."""

import posixpath
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property

from guard.code.files import Code, read_code
from guard.concerns import SETUP, TEST, concern_of, is_code
from guard.outline.evaluation import Evaluation
from guard.outline.model import Outline
from plumbing.errors import SpecrouteError

_ENDINGS = ("", ".ts", ".js", ".tsx", ".jsx", ".mjs", ".cjs", ".mts", "/index.ts", "/index.js", "/index.tsx")


class Side:
    """The project before the change, or after it."""

    def __init__(
        self, changed: dict[str, str], partial: Collection[str], unchanged: Mapping[str, str]
    ) -> None:
        self.changed, self._partial, self._unchanged = changed, partial, unchanged
        self.unreadable: dict[str, str] = {}
        """Why each of these files could not be read."""
        self._texts = dict(changed)
        self._codes: dict[str, Code | None] = {}
        self._outlines: dict[str, Outline | None] = {}

    def __contains__(self, path: str) -> bool:
        return path in self.changed or path in self._unchanged

    def text(self, path: str) -> str:
        if path not in self._texts:
            self._texts[path] = tidy(self._unchanged.get(path, ""))
        return self._texts[path]

    def paths(self) -> list[str]:
        return [*self.changed, *self._unchanged]

    def code(self, path: str) -> Code | None:
        if path not in self._codes:
            self._codes[path] = None
            try:
                if path in self and is_code(path):
                    self._codes[path] = read_code(path, self.text(path), path not in self._partial)
            except (SpecrouteError, RecursionError) as error:
                self.give_up(path, error)
        return self._codes[path]

    def outline(self, path: str) -> Outline | None:
        if path not in self._outlines:
            self._outlines[path] = None  # Helpers may import each other.
            try:
                if code := self.code(path):
                    self._outlines[path] = self.evaluation(code).outline()
            except (SpecrouteError, RecursionError) as error:
                self.give_up(path, error)
        return self._outlines[path]

    def evaluation(self, code: Code) -> Evaluation:
        if code.is_python:
            from guard.outline.python import Python

            return Python(code, self._helper)
        from guard.outline.javascript import JavaScript

        return JavaScript(code, self._helper)

    def give_up(self, path: str, error: Exception) -> None:
        is_deep = isinstance(error, RecursionError)
        self.unreadable[path] = "it is nested too deeply" if is_deep else str(error).replace(" to lint", "")

    def _helper(self, importer: Code, module: str) -> Outline | None:
        path = self.resolve(importer.path, module)
        if path is None:
            return None
        is_helper = concern_of(path) in (SETUP, TEST) or "expect(" in self.changed.get(path, "")
        return self.outline(path) if is_helper else None

    def resolve(self, importer: str, module: str) -> str | None:
        """The project's file that an import names."""
        return next((path for path in _candidates(importer, module) if path in self), None)


def _candidates(importer: str, module: str) -> Iterator[str]:
    folder = posixpath.dirname(importer)
    if not importer.endswith(".py"):
        path = posixpath.normpath(posixpath.join(folder, module))
        if module.startswith("."):
            yield from (
                posixpath.normpath(stem + ending)
                for stem in (path, path.removesuffix(".js"))
                for ending in _ENDINGS
            )
        return
    name = module.lstrip(".")
    levels, parts = len(module) - len(name), folder.split("/")
    if levels:
        folders = [posixpath.join(folder, *[".."] * (levels - 1))]
    else:
        folders = ["/".join(parts[:count]) for count in range(len(parts), -1, -1)]
        folders += [posixpath.join(each, "src") for each in folders]
    for each in folders:
        stem = posixpath.normpath(posixpath.join(each, name.replace(".", "/")))
        yield from (f"{stem}.py", f"{stem}/__init__.py")


class Change:
    def __init__(
        self,
        before: Mapping[str, str],
        after: Mapping[str, str],
        partial: Collection[str],
        unknown: Collection[str],
        unchanged: Mapping[str, str],
        whole_project: bool,
        tests: Collection[str] | None = None,
    ) -> None:
        """`tests` names the test files, where their paths do not tell."""
        self._tests = tests
        old, new = ({path: tidy(text) for path, text in side.items()} for side in (before, after))
        self.paths = sorted(path for path in {*old, *new} if old.get(path) != new.get(path))
        self.before, self.after = Side(old, partial, unchanged), Side(new, partial, unchanged)
        self.partial, self.unknown, self.is_whole_project = partial, unknown, whole_project
        self._line_changes: dict[str, tuple[list[str], list[str]]] = {}
        self._concerns = {path: concern_of(path) for path in self.paths}

    def paths_of(self, *concerns: str | None) -> list[str]:
        return [path for path, concern in self._concerns.items() if concern in concerns]

    def texts(self, path: str) -> tuple[str, str]:
        return self.before.changed.get(path, ""), self.after.changed.get(path, "")

    def added_lines(self, path: str) -> list[str]:
        return self._lines(path)[1]

    def removed_lines(self, path: str) -> list[str]:
        return self._lines(path)[0]

    def _lines(self, path: str) -> tuple[list[str], list[str]]:
        """Those that only one side has, wherever they stand."""
        if path not in self._line_changes:
            old, new = (Counter(filter(None, map(str.strip, text.split("\n")))) for text in self.texts(path))
            self._line_changes[path] = list((old - new).elements()), list((new - old).elements())
        return self._line_changes[path]

    def tests_in(self, side: Side) -> list[str]:
        if self._tests is None:
            self._tests = [
                path for path in {*self.before.paths(), *self.after.changed} if concern_of(path) == TEST
            ]
        return sorted(path for path in self._tests if path in side)

    @cached_property
    def earlier_tests(self) -> list[str]:
        """The test files that were there before the change and still are."""
        return [path for path in self.tests_in(self.before) if path in self.after]

    def tests_naming(self, words: Iterable[str], side: Side, limit: int = 20) -> Iterator[Outline]:
        """The test files that hold one of the words. Those that are named after one come first."""
        words = [word for word in words if word]
        paths = self.tests_in(side) if words else []
        paths.sort(key=lambda path: not any(word in posixpath.basename(path) for word in words))
        for path in paths[:500]:
            text = side.text(path)
            if any(word in text for word in words) and (outline := side.outline(path)):
                yield outline
                if not (limit := limit - 1):
                    return


def tidy(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
