"""What a tool call does: the command that it runs, the file that it reads, and the files that it changes.

Tools are known by the shape of their arguments, so a client that we have not seen works too.
"""

import json
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from agent_session.clients import codex
from agent_session.records import Call
from agent_session.tools.change import Change
from agent_session.tools.commands import shell_changes
from agent_session.tools.patches import is_patch, patch_changes, reply_changes
from agent_session.tools.reads import Reading, plain_read, ranged_read
from agent_session.tools.refusals import shell_refused, tool_refused

Json = dict[str, Any]

_JOB_KEYS = ("sessionid", "bashid", "shellid", "taskid", "cellid", "jobid")
_PATH_KEYS = ("filepath", "path", "targetfile", "file", "filename", "absolutepath", "relativepath")
_OLD_KEYS = ("oldstring", "oldstr", "oldtext", "oldcontent", "search", "find", "old")
_NEW_KEYS = ("newstring", "newstr", "newtext", "replace", "replacement", "new", "inserttext")
_CONTENT_KEYS = ("content", "contents", "newcontent", "filetext", "text")
_COMMAND_KEYS = ("cmd", "command", "commands", "commandline", "script", "argv")

_EDITING_TOOL = re.compile(
    r"(?<!todo)(?<!todo_)write(?!_stdin|_todos)|(?<!cr)edit|(?<!dis)patch|replace|apply_?diff"
    r"|(?:create|save|update|modify|put|append(?:_?to)?)_?(?:new_?)?file|^(?:save|insert)$"
)
_RUNNING_TOOL = re.compile(
    r"bash|shell|exec(?!ute_?(?:sql|query))|terminal|command|run_?(?:tests?|cmd|script)|^(?:run|sh)$"
)
# These take no command line: they poll a command that is running, or run one of their own.
_REPORTING_TOOL = re.compile(r"stdin|output|job|test|jest|mocha|npm|^(?:wait|run|verify|check)$")
_SHOWING_TOOL = re.compile(r"(?:read|view|show|open|get)\w*(?:log|file)")


class Action(NamedTuple):
    changes: tuple[Change, ...] = ()
    command: str | None = None
    """The command line, if the call is to a shell."""
    read: Reading | None = None
    """The file that the call shows, if it does nothing else."""
    job: str | None = None
    """For a tool that reports on a command without taking one: the id of that command, or ""."""

    def was_refused(self, result: str, failed: bool) -> bool:
        return failed or tool_refused(result) if self.command is None else shell_refused(result)


def can_edit(tool: str) -> bool:
    name = tool.lower()
    return bool(_EDITING_TOOL.search(name) or _RUNNING_TOOL.search(name))


def read_call(call: Call) -> Action:
    name, fields = call.name.lower(), _plain_keys(_parsed(call.arguments))
    if isinstance(call.arguments, str) and not fields and call.arguments.strip("{} \n"):
        return _read_free_text(name, call.arguments)
    path = _first(fields, (*_PATH_KEYS, "name") if "file" in name else _PATH_KEYS)
    if changes := tuple(_file_changes(name, fields, path)):
        return Action(changes)
    if path is None or _RUNNING_TOOL.search(name):
        command = next((fields[key] for key in _COMMAND_KEYS if key in fields), None)
        if isinstance(command, list):
            words = list(map(str, command))
            command = "\n".join(words) if "commands" in fields else shlex.join(words)
        if isinstance(command, str) and "prompt" not in fields:
            return read_command(command)
    if len(fields) == 1 and (text := _first(fields, ("input", "code"))):  # A custom tool, as a function.
        return _read_free_text(name, text)
    if _REPORTING_TOOL.search(name) and not _SHOWING_TOOL.search(name):
        return Action(job=next((str(fields[key]) for key in _JOB_KEYS if key in fields), ""))
    return Action(read=ranged_read(path, fields) if path and "." in path else None)


def read_command(line: str) -> Action:
    return Action(shell_changes(line), line, plain_read(line))


def _parsed(arguments: str | Mapping[str, Any]) -> Any:
    try:
        return json.loads(arguments) if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        return None


def _plain_keys(fields: Any) -> Json:
    """Clients differ in how they spell a key: `file_path`, `filePath`, `filepath`."""
    pairs = fields.items() if isinstance(fields, dict | Mapping) else ()
    return {key.replace("_", "").lower(): value for key, value in pairs}


def _first(fields: Json, keys: Iterable[str]) -> str | None:
    for key in keys:
        if key in fields and isinstance(value := fields[key], str):
            return value.replace("\r\n", "\n")
    return None


def _file_changes(name: str, fields: Json, path: str | None) -> Iterator[Change]:
    is_editor = _EDITING_TOOL.search(name) is not None
    if is_editor and isinstance(files := fields.get("files"), list):
        for file in map(_plain_keys, files):
            yield from _file_changes(name, {**file, "files": None}, _first(file, (*_PATH_KEYS, "name")))
        return
    if patch := _first(fields, ("patchtext", "patch", "diff", "input")):
        if is_patch(patch) and "tools." not in patch.partition("*** Begin Patch")[0] and is_editor:
            yield from patch_changes(patch)
        elif path and (blocks := " SEARCH" in patch and reply_changes(patch)):
            yield from (block._replace(path=path) for block in blocks)
        elif path:  # The operation of OpenAI's own `apply_patch` tool.
            verb = "Add" if fields.get("type") == "create_file" else "Update"
            yield from patch_changes(patch if is_patch(patch) else f"*** {verb} File: {path}\n{patch}")
        return
    if path is None:
        return
    edits = fields.get("edits")
    replacements = [
        Change("replace", path, _first(edit, _OLD_KEYS) or "", new, everywhere=edit.get("replaceall") is True)
        for edit in (map(_plain_keys, edits) if isinstance(edits, list) else [fields])
        if (new := _first(edit, ("newcontent",) if "oldcontent" in edit else _NEW_KEYS)) is not None
    ]
    if replacements:
        yield from replacements
    elif "delete" in name or fields.get("type") == "delete_file":
        yield Change("delete", path)
    elif is_editor and fields.get("command") != "view":
        content = _first(fields, _CONTENT_KEYS)
        appends = "append" in name or fields.get("mode") in ("a", "append") or fields.get("append") is True
        if content is None or "insert" in name or fields.keys() & {"line", "startline"}:
            yield Change("unknown", path)
        else:
            yield Change("replace" if appends else "write", path, new=content)


def _read_free_text(name: str, text: str) -> Action:
    """A custom tool takes a patch, a command line, or a script that calls the other tools."""
    if text.lstrip().startswith(("*** Begin Patch", "--- ", "diff ")):
        return Action(tuple(patch_changes(text)))
    commands = codex.script_commands(text)
    if commands is None:
        return read_command(text) if _RUNNING_TOOL.search(name) else Action()
    return read_command("\n".join(commands)) if commands else Action(job=codex.polled_job(text))
