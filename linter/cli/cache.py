"""Keep each file's findings until its content, its project's declarations or the linter change."""

import json
import os
import sys
import time
from contextlib import suppress
from typing import Any

import linter
from linter.cli.discovery import FileToLint
from linter.cli.options import Options
from linter.cli.report import FileReport
from linter.diagnostics import Diagnostic, Fix
from linter.project_view import ProjectView
from plumbing.digest import digest
from plumbing.files import FileError, read_file, replace_file
from plumbing.user_folders import cache_folder

_MAX_ENTRIES = 50_000
_MAX_AGE_SECONDS = 30 * 24 * 3600


class Cache:
    """One file for a working folder and a choice of rules. Without it, a run only takes longer."""

    def __init__(self, options: Options) -> None:
        self._options = options
        linting = options._replace(fix=False, diff=False, unsafe=False)
        self._path = os.path.join(cache_folder(), "lint", digest(repr((os.getcwd(), linting))) + ".json")
        self._version = _linter_version()
        self._entries: dict[str, list[Any]] = {}
        self._changed = False
        with suppress(OSError, ValueError, TypeError), open(self._path, "rb") as file:
            version, entries = json.load(file)
            self._entries = dict(entries) if version == self._version else {}

    def find(self, file: FileToLint) -> FileReport | None:
        try:
            content, certain, answers, rows = self._entries[file.path]
            text = read_file(file.path).text
            if (content, certain) != (digest(text), file.certain):
                return None
            if answers and not ProjectView(file.path).still_gives(answers):
                return None
            diagnostics = tuple(map(_diagnostic, rows or ()))
        except (LookupError, TypeError, ValueError, FileError):
            return None
        if (self._options.fix or self._options.diff) and any(map(self._options.fixes, diagnostics)):
            return None
        return FileReport(file.path, diagnostics, text if diagnostics else "", has_no_test_file=rows is None)

    def add(self, file: FileToLint, report: FileReport) -> None:
        if report.content:
            rows = [[*found[:-1], found.fix and found.fix.safe] for found in report.diagnostics]
            self._entries.pop(file.path, None)
            self._entries[file.path] = [
                report.content,
                file.certain,
                report.answers,
                None if report.has_no_test_file else rows,
            ]
            self._changed = True

    def save(self) -> None:
        if not self._changed:
            return
        folder = os.path.dirname(self._path)
        newest = list(self._entries.items())[-_MAX_ENTRIES:]
        with suppress(OSError, FileError):
            os.makedirs(folder, mode=0o700, exist_ok=True)
            replace_file(self._path, json.dumps([self._version, newest]).encode())
            for entry in os.scandir(folder):
                if entry.stat().st_mtime < time.time() - _MAX_AGE_SECONDS:
                    os.unlink(entry.path)


def _diagnostic(row: list[Any]) -> Diagnostic:
    """Without its fix's edits, since a file that is to be fixed is linted again."""
    return Diagnostic._make([*row[:-1], None if row[-1] is None else Fix((), row[-1])])


def _linter_version() -> str:
    """Changes with any module of the linter, and with any install, which may bring other grammars."""
    paths = [folder for folder in sys.path if folder.endswith("-packages") and os.path.isdir(folder)]
    for folder, _, names in os.walk(os.path.dirname(linter.__file__)):
        paths += [os.path.join(folder, name) for name in names if name.endswith(".py")]
    return digest(repr([sys.version, *((path, os.stat(path).st_mtime_ns) for path in sorted(paths))]))
