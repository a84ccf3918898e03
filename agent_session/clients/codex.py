"""Codex wraps its context in tags, and lets some models call tools from a script."""

import json
import re
import shlex

from agent_session.clients.habits import Habits

HABITS = Habits(
    tags=r"(?:user_)?instructions|INSTRUCTIONS|environment_\w+|turn_aborted|skill|user_shell_command"
    r"|hook_prompt|user_action",
    openings=r"# \w+\.md instructions|Warning: apply_patch|Warning: The maximum number of unified exec",
    summary=r"Another language model started to solve",
    summary_request=r"You are performing a CONTEXT CHECKPOINT",
    title_request=r"Generate a concise, single-line task title",
    typed_command=r"user_shell_command",
    job=r'Process running with session ID |Script running with cell ID |"session_id": ?',
)

_TOOL_CALL = re.compile(r"\btools\.\w+\(")
_POLLED = re.compile(r"""\bsession_id["']?\s{0,9}:\s{0,9}(\d+)""")
_STRING_LITERAL = re.compile(
    r"""(?P<key>\b(?:cmd|command)["']?\s{0,9}:\s{0,9})?(?P<raw>String\.raw)?
    (?P<quote>["'`])(?P<text>(?:(?!(?P=quote))[^\\]|\\.)*+)(?P=quote)?""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPES = {"n": "\n", "t": "\t", "r": ""}


def script_commands(script: str) -> list[str] | None:
    """The command lines that a script runs, or None if it calls no tool."""
    if not _TOOL_CALL.search(script):
        return None
    commands = []
    for literal in _STRING_LITERAL.finditer(script):
        value = literal["text"] if literal["raw"] else _unescaped(literal["text"])
        if value.lstrip().startswith("*** Begin Patch"):
            commands.append(f"apply_patch {shlex.quote(value)}")
        elif literal["key"] or "*** Begin Patch" in value:
            commands.append(value)
    return commands


def polled_job(script: str) -> str:
    return found[1] if (found := _POLLED.search(script)) else ""


def _unescaped(literal: str) -> str:
    try:
        return str(json.loads(f'"{literal}"', strict=False))
    except ValueError:
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), literal)
