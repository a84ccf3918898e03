"""What a tool call would do to the files on disk, worked out without doing it."""

import glob
import os
from itertools import islice

from agent_session.tools.change import Change, replaced, without_lines
from agent_session.tools.shell import split_commands
from guard.concerns import concern_of, is_code
from plumbing.files import FileError, read_file
from specroute.hooks.call import HookCall
from specroute.hooks.places import relative
from specroute.hooks.tree import files_under

_MAX_FILES = 200

Texts = dict[str, str]


def text_on_disk(root: str, path: str) -> str | None:
    full = os.path.join(root, path)
    try:
        return read_file(full).text.replace("\r\n", "\n") if os.path.isfile(full) else None
    except FileError:
        return None


def working_folder(call: HookCall) -> str:
    """Where a command's files are: it may begin with `cd`."""
    fields = call.fields.get("tool_input")
    given = fields.get("workdir") if isinstance(fields, dict) else None
    folder = os.path.join(call.cwd, given) if isinstance(given, str) else call.cwd
    for command in split_commands(call.action.command or ""):
        if command.program != "cd" or not command.operands:
            break
        folder = os.path.join(folder, os.path.expanduser(command.operands[0]))
    return folder


class PlannedEdit:
    """The files of the project that a call changes in a way that can be foreseen. The stop sees the rest."""

    def __init__(self, call: HookCall) -> None:
        self._root, self._folder = call.root, working_folder(call)
        self._texts: dict[str, str | None] = {}
        self._unforeseen: set[str] = set()
        self._is_shell = call.action.command is not None
        for change in (*call.action.changes, *_removed_folders(call.action.command or "")):
            for path in self._paths(change):
                self._apply(change, path)
        known = {path: text for path, text in self._texts.items() if path not in self._unforeseen}
        found = {path: text_on_disk(self._root, path) for path in known}
        self.paths = {
            path
            for path in known
            if known[path] != found[path]
            and not path.startswith("../")
            and (concern_of(path) or is_code(path))
        }
        self.before: Texts = {path: text for path in self.paths if (text := found[path]) is not None}
        self.after: Texts = {path: text for path in self.paths if (text := known[path]) is not None}

    def _paths(self, change: Change) -> list[str]:
        if change.path is None:
            return []
        full = os.path.join(self._folder, change.path)
        matches = [full]
        if self._is_shell and "*" in change.path:
            matches = [
                os.path.join(self._folder, name) for name in glob.glob(change.path, root_dir=self._folder)
            ]
        if change.kind == "delete":
            matches = [file for match in matches for file in _files_at(match)]
        return [self._relative(match) for match in matches[:_MAX_FILES]]

    def _relative(self, path: str) -> str:
        return relative(os.path.realpath(os.path.join(self._folder, path)), self._root, self._root)

    def _apply(self, change: Change, path: str) -> None:
        text = self._texts[path] if path in self._texts else text_on_disk(self._root, path)
        if change.kind == "write" or (change.kind == "replace" and text is None and not change.old):
            self._texts[path] = change.new
        elif change.kind == "delete":
            self._texts[path] = None
        elif text is None or change.kind in ("restore", "unknown"):
            self._unforeseen.add(path)
        elif change.kind == "move":
            is_into_folder = os.path.isdir(os.path.join(self._folder, change.new))
            target = os.path.join(change.new, os.path.basename(path)) if is_into_folder else change.new
            self._texts |= {path: None, self._relative(target): text}
        else:
            edited = without_lines(text, change) if change.kind == "cut" else replaced(text, change)
            self._texts[path] = text if edited is None else edited


def _removed_folders(command: str) -> list[Change]:
    removals = [each for each in split_commands(command) if "rm" in (each.program, *each.words[1:2])]
    return [
        Change("delete", path)
        for each in removals
        if each.program in ("rm", "git") and "--cached" not in each.words
        if any(word.startswith("-") and "r" in word.lower() for word in each.words)
        for path in each.operands[each.program == "git" :]
    ]


def _files_at(path: str) -> list[str]:
    if os.path.islink(path):
        return []
    return list(islice(files_under(path), _MAX_FILES)) if os.path.isdir(path) else [path]
