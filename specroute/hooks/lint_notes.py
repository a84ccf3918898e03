"""The linter's note on a test file that the agent has just read, in the same words as through the proxy."""

import os
import re
from collections.abc import Iterable
from typing import Any

from agent_session import notes
from agent_session.tools.shell import split_commands
from guard.concerns import TEST, concern_of
from linter.lint import lint_source
from plumbing.config_file import CONFIG_NAME, read_tables
from plumbing.errors import SpecrouteError
from specroute.hooks.call import HookCall
from specroute.hooks.edits import text_on_disk, working_folder
from specroute.hooks.places import relative

_MAX_FILES = 5
_VIEWERS = ("cat", "nl", "sed", "head", "tail", "bat", "less", "more", "type", "Get-Content")
_MENTION = re.compile(r"(?<!\S)@([\w@./-]*\w)")


def after_reading(call: HookCall) -> str:
    action = call.action
    if action.changes:
        return ""
    commands = [each for each in split_commands(action.command or "") if each.program in _VIEWERS]
    shown = [word for command in commands for word in command.operands]
    return _notes_on(shown or [(action.read and action.read.path) or ""], call)


def after_mentions(call: HookCall) -> str:
    """A client shows the model a file that the user mentions with @, and calls no tool for it."""
    return _notes_on(_MENTION.findall(call.text("prompt")), call)


def _notes_on(words: Iterable[str], call: HookCall) -> str:
    folder = working_folder(call)
    paths = dict.fromkeys(
        relative(os.path.realpath(os.path.join(folder, word)), folder, call.root) for word in words
    )
    tests = [path for path in paths if concern_of(path) == TEST][:_MAX_FILES]
    return "\n".join(filter(None, (_note(path, call) for path in tests)))


def _note(path: str, call: HookCall) -> str | None:
    if (source := text_on_disk(call.root, path)) is None:
        return None
    try:
        settings = _lint_settings(call)
        if path.endswith(".py") and settings.get("python") is False:
            return None
        result = lint_source(
            source, path=path, select=settings.get("select", ()), ignore=settings.get("ignore", ())
        )
    except SpecrouteError:
        return None
    merges = notes.merge_sentences(result) if settings.get("rewrite") != "off" else []
    hints = notes.hint_sentences(result) if settings.get("hints") else []
    sentences = [*merges, *hints, *notes.warning_sentences(result)]
    return notes.note(path, sentences) if sentences else None


def _lint_settings(call: HookCall) -> dict[str, Any]:
    """Only `[lint]` is read, which names no address and no program."""
    found = [os.path.join(folder, CONFIG_NAME) for folder in (call.cwd, call.root)]
    path = next(filter(os.path.isfile, [os.environ.get("SPECROUTE_CONFIG", ""), *found]), None)
    table = read_tables(path).get("lint") if path else None
    return table if isinstance(table, dict) else {}
