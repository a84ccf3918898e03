"""Claude Code sends reminders, hooks' output, and the bodies of skills and slash commands as the user."""

import re

from agent_session.clients.habits import Habits
from agent_session.records import Call

HABITS = Habits(
    tags=r"system[-_]reminder|(?:local-)?command-(?!args)\w+|bash-\w+|ide_\w+|[\w-]{1,20}notification"
    r"|[\w-]{1,30}-hook|teammate-message",
    openings=r"Called the \w+ tool|Result of calling|\[Request interrupted|Caveat: |\[SUGGESTION MODE"
    r"|Base directory for this skill|[\w:]{1,40} hook (?:feedback|success|additional context|blocking error)"
    r"|\[Image[: ][^\]\n]*\]\Z|Tool loaded\.\Z|Continue from where you left off\.\Z",
    summary=r"This session is being continued from",
    summary_request=r"CRITICAL: Respond with TEXT ONLY|Your task is to create a detailed summary of",
    typed_command=r"bash-stdout",
    job=r"(?:running in background|backgrounded by user|moved to the background) (?:with |\()ID: |<task_id>"
    r"(?=[\w-]+</task_id>\s*(?:<task_type>\w+</task_type>\s*)?<status>running)",
    output_file=r"[Oo]utput (?:saved|is being written) to: ",
)
CLEARED_RESULT = "[Old tool result content cleared]"
SKILL_LAUNCHED = "Launching skill: "
"""The result of a call that the skill's body follows, in the user's role."""

_ARGUMENTS = re.compile(r"<command-args>(.*?)</command-args>", re.DOTALL)
_TOLD_CALL = re.compile(r"<system-reminder>\nCalled the Read tool with the following input: (.{1,4000})\n")


def slash_command_words(text: str) -> str | None:
    """What the user typed after a slash command, or None if `text` is no such command."""
    if "<command-name>" not in text or not text.lstrip().startswith("<") or "<local-command-std" in text:
        return None
    words = found[1].strip() if (found := _ARGUMENTS.search(text)) else ""
    return words if " " in words or "." in words else ""  # One plain word is a setting, as in `/model opus`.


def told_call(text: str) -> Call | None:
    """A file that the user mentions comes as the result of a call that is told of just before."""
    told = _TOLD_CALL.match(text)
    return Call("Read", told[1]) if told else None
