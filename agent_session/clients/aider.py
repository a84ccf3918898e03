"""aider has no tools: it edits in replies, reports as the user, and shows its files as they are now."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from agent_session.clients.habits import Habits
from agent_session.records import Place
from agent_session.tools.change import Change

HABITS = Habits(summary=r"I spoke to you previously about")

_MESSAGES = {
    "examples_end": r"I switched to a new code base",
    "files": r"I (?:have \*)?added these files to the chat|Here are some READ ONLY files",
    "edited": r"I updated the files\.|I committed the changes with git hash",
    "refusal": r"# \d+ SEARCH/REPLACE|UnifiedDiffNo|No filename provided|I didn't see any properly",
    "output": r"I ran this command:\s+(?P<command>(?s:.{1,2000}?))\s+And got this output:",
    "suggested_output": r"Output from (?P<suggested>\S.{0,2000})\n",
    "other": r"Here are summaries of some files|I am not sharing any files|Don't try and edit any"
    r"|I edited the files myself|# Fix any errors below",
}
MESSAGE = re.compile("|".join(f"(?P<{kind}>{start})" for kind, start in _MESSAGES.items()))
EDIT_FORMAT = re.compile(r"SEARCH/REPLACE|\*file listing\*|`diff -U0`|V4A diff")
_FORMAT_RULES = re.compile(
    r"\n(?:# \*SEARCH/REPLACE block\* Rules|To suggest changes to a file you MUST|# File editing rules|# V4A)"
)


class Unconfirmed(NamedTuple):
    """What must wait until it is known whether aider took the edits in the latest reply."""

    changes: tuple[Change, ...] = ()
    place: Place | None = None
    """The first passage after that reply."""
    files: tuple[tuple[str, str, bool], ...] = ()
    """The path and text of each test shown since, and whether it is whole. They already hold the edits."""


def without_format_rules(words: str) -> str:
    return _FORMAT_RULES.split(words, maxsplit=1)[0].rstrip()


def taken_despite(refusal: str, changes: Sequence[Change]) -> tuple[Change, ...]:
    """aider quotes the blocks that failed, and says so if it applied the others."""
    if "were applied successfully" not in refusal:
        return ()
    return tuple(
        change for change in changes if not change.old.strip() or f"{change.old}=====" not in refusal
    )
