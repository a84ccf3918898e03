"""Find the logs on disk, and group the files of each conversation without reading them."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from plumbing.errors import SpecrouteError

_ENDINGS = (".jsonl", ".jsonl.zst")
_SUBAGENTS = f"{os.sep}subagents{os.sep}"
_SESSION_ID = re.compile(rb'"sessionId": ?"([\w-]{1,100})"')
_TIMESTAMP = re.compile(rb'"timestamp": ?"([0-9T:.Z+-]{19,35})"')
_PEEK_BYTES = 1 << 16


class LogFile(NamedTuple):
    path: str
    size: int
    modified_ns: int

    def ended_before(self, time: float) -> bool:
        """An archive can reset a file's time, so the last line must agree."""
        if self.modified_ns >= time * 1e9:
            return False
        with suppress(OSError, ValueError, OverflowError), open(self.path, "rb") as file:
            file.seek(max(self.size - _PEEK_BYTES, 0))
            stamps = _TIMESTAMP.findall(file.read(_PEEK_BYTES))
            return datetime.fromisoformat(max(stamps).decode()).timestamp() < time
        return False


Log = tuple[LogFile, ...]
"""A conversation's own file, and then those of its subagents."""


def clients_folders() -> list[str]:
    home = os.path.expanduser("~")
    usual = [os.path.join(home, ".claude"), os.path.join(home, ".config", "claude")]
    claude = [chosen] if (chosen := os.environ.get("CLAUDE_CONFIG_DIR")) else usual
    codex = os.environ.get("CODEX_HOME") or os.path.join(home, ".codex")
    folders = [os.path.join(folder, "projects") for folder in claude]
    folders += [os.path.join(codex, "sessions"), os.path.join(codex, "archived_sessions")]
    return list(map(os.path.expanduser, folders))


def find_logs(places: Iterable[str]) -> list[Log]:
    """A conversation's file brings its subagents' files with it."""
    conversations: dict[str, dict[str, LogFile]] = {}
    for place in places:
        for file in _files_at(place):
            conversations.setdefault(_conversation_of(file.path), {})[file.path] = file
    return [
        tuple(sorted(files.values(), key=lambda file: (_without_ending(file.path) != name, file.path)))
        for name, files in sorted(conversations.items())
    ]


def _files_at(place: str) -> Iterator[LogFile]:
    if not (os.path.isdir(place) or os.path.isfile(place)):
        problem = "is not a file or a folder" if os.path.exists(place) else "does not exist"
        raise SpecrouteError(f"{place} {problem}.")
    if not os.access(place, os.R_OK):
        raise SpecrouteError(f"You have no permission to read {place}.")
    path = os.path.realpath(place)
    if os.path.isfile(path):
        status = os.stat(path)
        yield LogFile(path, status.st_size, status.st_mtime_ns)
        path = os.path.join(_without_ending(path), "subagents")
    yield from _files_under(path)


def _files_under(top: str) -> Iterator[LogFile]:
    folders, seen = [top], {top}
    while folders:
        # The clients delete old logs, and may do so at this moment.
        with suppress(OSError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                with suppress(OSError):
                    path = os.path.realpath(entry.path) if entry.is_symlink() else entry.path
                    if entry.is_dir() and path not in seen:
                        seen.add(path)
                        folders.append(path)
                    elif entry.name.endswith(_ENDINGS) and entry.is_file():
                        yield LogFile(path, entry.stat().st_size, entry.stat().st_mtime_ns)


def _conversation_of(path: str) -> str:
    """The path of the conversation's own file, without its ending."""
    folder, name = os.path.split(path)
    if not name.startswith("agent-"):
        return _without_ending(path)
    if _SUBAGENTS in path:
        return path.rpartition(_SUBAGENTS)[0]
    # Older versions of Claude Code put a subagent's file beside its parent's.
    with suppress(OSError), open(path, "rb") as file:
        if found := _SESSION_ID.search(file.read(_PEEK_BYTES)):
            return os.path.join(folder, found[1].decode())
    return _without_ending(path)


def _without_ending(path: str) -> str:
    return path.removesuffix(".zst").removesuffix(".jsonl")
