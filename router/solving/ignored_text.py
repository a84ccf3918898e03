"""Take what came from a git-ignored file out of a test's messages. The tests may read such files."""

import json
import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from linter.paths import language_of
from plumbing.files import FileError, read_file
from router.solving.secret_forms import LITERAL
from router.solving.task import Task
from router.verify.project_copy import UNNEEDED, is_python_environment, is_secret

WITHHELD = "<withheld>"

LARGEST_FILE = 1024 * 1024
_SHORTEST = 3
_SHORTEST_PIECE = 4
# These repeat the project's code and its runner's words, so they count only where the tests use them.
_OUTPUT = re.compile(r"(^|/)(dist|build|out|coverage|htmlcov|target)/|\.(log|map|lock|tsbuildinfo)$|-lock\.")
_GUTTER = re.compile(r"\s*(?:[>E]\s)?\s*(?:\d+\s?\|)?\s*")
_SETTING = re.compile(r"[:=]\s*(.+)")
_FIELD = re.compile(r"[^,;\t<>]+")
_PIECE = re.compile(r"""[^\s'"`,;:=()\[\]{}<>.…/\\@]+""")
RUNNERS_WORDS = (
    "assertionerror typeerror referenceerror expected received actual undefined function object string "
    "number true false null none equality module failed passed test withheld"
)


class IgnoredText:
    """Text that `public` also holds is not an ignored file's alone, and stays."""

    def __init__(self, task: Task, public: str) -> None:
        self._public = f"{public} {RUNNERS_WORDS}".casefold()
        self._lines: set[str] = set()
        self._values: set[str] = set()
        root = task.repository.root
        imported = {path.resolve() for path in task.placement.resolver.reachable(task.test, task.module)}
        files = task.repository.ignored_among({*sandboxed_files(task), *imported}) - task.named - {task.test}
        self._unread = {path for path in files - imported if is_output(path, root)}
        self._read(files - self._unread)
        self._read_those_named_in(public)

    def without_values(self, message: str) -> str:
        self._read_those_named_in(message)
        message = "\n".join(map(self._without_source, message.split("\n")))
        for value in sorted((each for each in self._values if each in message), key=len, reverse=True):
            if not self._is_public(value):
                message = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", WITHHELD, message)
        return message

    def without_pieces(self, message: str, secrets: Collection[str]) -> str:
        """Runners shorten long values, which leaves pieces: of these files' values, and of `secrets`."""
        whole = "\0".join(value for value in (*self._values, *secrets) if " " not in value).casefold()

        def without_piece(found: re.Match[str]) -> str:
            piece = found[0]
            is_private = len(piece) >= _SHORTEST_PIECE and piece.casefold() in whole
            return WITHHELD if is_private and not self._is_public(piece) else piece

        return _PIECE.sub(without_piece, message)

    def _is_public(self, text: str) -> bool:
        return text.casefold() in self._public

    def _without_source(self, line: str) -> str:
        code = _GUTTER.sub("", line, count=1).rstrip()
        # Vitest and Jest cut a long line of source.
        cut = code.rstrip(".…") if code.endswith(("...", "…")) else None
        is_private = code in self._lines or (cut and any(each.startswith(cut) for each in self._lines))
        return line.replace(code, WITHHELD) if is_private and not self._is_public(cut or code) else line

    def _read_those_named_in(self, text: str) -> None:
        named = {path for path in self._unread if f"{path.parent.name}/{path.name}" in text}
        self._unread -= named
        self._read(named)

    def _read(self, files: Iterable[Path]) -> None:
        for path in files:
            with suppress(FileError, OSError):
                text = read_file(path).text if path.stat().st_size <= LARGEST_FILE else ""
                lines = {line.strip() for line in text.splitlines() if re.search(r"\w", line)}
                self._lines |= lines
                values = {found[found.lastindex or 0] for found in LITERAL.finditer(text)}
                if not language_of(path.name):  # settings and tables need no quotes
                    values |= {*lines, *(value for line in lines for value in _unquoted(line))}
                self._values |= {
                    form for value in values for form in spellings(value) if len(form) >= _SHORTEST
                }


def spellings(value: str) -> set[str]:
    """A literal as it is written, as it is, and as a runner may print it."""
    plain = re.sub(r"""\\(['"`\\/])""", r"\1", value)
    return {value, plain, json.dumps(plain, ensure_ascii=False)[1:-1], repr(plain)[1:-1]}


def _unquoted(line: str) -> Iterator[str]:
    return (value.strip("\"' ") for value in (*_SETTING.findall(line), *_FIELD.findall(line)))


def is_output(path: Path, root: Path) -> bool:
    return bool(_OUTPUT.search(path.relative_to(root).as_posix()))


def sandboxed_files(task: Task) -> Iterator[Path]:
    """What the sandbox is given of the project."""
    if task.placement.project is None:
        return
    for folder, subfolders, names in os.walk(task.repository.root):
        subfolders[:] = [
            name
            for name in subfolders
            if name not in UNNEEDED
            and name != "node_modules"
            and not is_python_environment(Path(folder, name))
        ]
        paths = (Path(folder, name) for name in names)
        yield from (path for path in paths if path.is_file() and not is_secret(path))
