"""An agent with no tool calls, such as mini-SWE-agent, runs a reply's fence and answers as the user."""

import re

from agent_session.clients.habits import Habits

HABITS = Habits(
    openings=r"Please always provide EXACTLY ONE action|Format error:|The last command <command>",
)

_COMMAND = re.compile(
    r"^```(?:bash|sh|shell|\w*bash_command)[ \t]*\r?\n(.*)\n```|<(\w*bash\w*)>(.*?)</\2>",
    re.DOTALL | re.MULTILINE,
)
_OBSERVATION = re.compile(
    r'\s*(?:<(?:returncode|output|observation|exception)>|\{\s*"returncode"|observation:|exit code:? \d)',
    re.IGNORECASE,
)


def observed_command(reply: str, answer: str) -> str | None:
    """The command in `reply`, if `answer` is the report of a program that has run it."""
    if _OBSERVATION.match(answer) and (found := _COMMAND.search(reply)):
        return found[1] or found[3]
    return None
