"""The environment that a project's tests get, which holds no secret unless the user has named it."""

import io
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from dotenv import dotenv_values

from plumbing.files import read_text

_ENV_FILE = re.compile(r"\.env([.-].+)?|.+\.env")
_EXAMPLE = re.compile(r"\.env(\.\w+)?[.-](example|sample|template|dist|defaults)|\.?(example|sample)\.env")
_FOR_TESTS = re.compile(r"\.env\.test(ing)?|\.?test\.env")
# Bundlers write these into the code that every visitor downloads.
_PUBLIC = (
    "VITE_",
    "NEXT_PUBLIC_",
    "REACT_APP_",
    "EXPO_PUBLIC_",
    "NUXT_PUBLIC_",
    "VUE_APP_",
    "GATSBY_",
    "PUBLIC_",
)
_SHORTEST_MASKED = 6  # hiding "true" or "3000" would garble messages and protect nothing


class Environment:
    """Env files are rewritten, not applied, so the project loads them or not as it does by itself."""

    def __init__(self, folders: Iterable[Path] = (), allowed: Sequence[str] = ()) -> None:
        self.files: dict[Path, str] = {}
        self.variables = {name: value for name, value in os.environ.items() if name.startswith(_PUBLIC)}
        self.withheld: set[str] = set()
        """Names that the project's env files set, and that the tests get no value for."""
        self._allowed = allowed
        self._names: dict[str, str] = {}
        self._given: set[str] = set()
        for folder in folders:
            self._read_folder(folder)
        self.variables |= {name: os.environ[name] for name in allowed if name in os.environ}
        self._note(self.variables)
        self.withheld -= self._given

    def mask(self, text: str) -> str:
        for value in sorted(self._names, key=len, reverse=True):
            text = text.replace(value, f"<{self._names[value]}>")
        return text

    def _read_folder(self, folder: Path) -> None:
        tables, examples = read_env_files(folder)
        if examples:
            tables.setdefault(folder / ".env", {})
        for path, table in tables.items():
            if _FOR_TESTS.fullmatch(path.name):
                self.variables |= {name: value for name, value in table.items() if "$" not in value}
            elif not _EXAMPLE.fullmatch(path.name):
                self.withheld |= table.keys()
                allowed = {name: value for name, value in table.items() if name in self._allowed}
                if path.name in (".env", ".env.local", ".env.test.local"):
                    self.variables |= allowed
                public = {name: value for name, value in table.items() if name.startswith(_PUBLIC)}
                table = (examples if path.name == ".env" else {}) | public | allowed
            self._note(table)
            self.files[path] = "".join(f"{name}={_quoted(value)}\n" for name, value in table.items())

    def _note(self, given: Mapping[str, str]) -> None:
        for name, value in given.items():
            if value:
                self._given.add(name)
            if len(value) >= _SHORTEST_MASKED or (value and name in self._allowed):
                self._names[value] = name


def read_env_files(folder: Path) -> tuple[dict[Path, dict[str, str]], dict[str, str]]:
    """The variables of each file, and those of the example files together."""
    names = sorted(filter(_ENV_FILE.fullmatch, os.listdir(folder))) if folder.is_dir() else []
    paths = [path for path in map(folder.joinpath, names) if path.is_file() and os.access(path, os.R_OK)]
    tables = {path: _read_env_file(path) for path in paths}
    examples = [table for path, table in tables.items() if _EXAMPLE.fullmatch(path.name)]
    return tables, {name: value for table in examples for name, value in table.items()}


def _read_env_file(path: Path) -> dict[str, str]:
    values = dotenv_values(stream=io.StringIO(read_text(path), newline=None), interpolate=False)
    return {name: value or "" for name, value in values.items()}


def _quoted(value: str) -> str:
    quote = next((quote for quote in "\"'`" if quote not in value), "")
    return f"{quote}{value}{quote}"
