"""Read a conversation's log, whichever client wrote it."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

import msgspec

from agent_session.sources.claude_code_log import read_claude_code
from agent_session.sources.codex_log import read_codex
from agent_session.sources.log_items import About, Client, Logged, ModelCall, Problem
from agent_session.sources.log_lines import read_lines

_LINES_TO_TELL = 2000


class _Signs(msgspec.Struct):
    type: str = ""
    payload: msgspec.Raw = msgspec.Raw()
    message: msgspec.Raw = msgspec.Raw()


def read_log(paths: Sequence[str], about: About) -> Iterator[Logged | ModelCall]:
    """`about.client` stays None for files that are no log of a known client."""
    problems: Counter[Problem] = Counter()
    about.client = next(filter(None, (_client_of(path, problems) for path in paths)), None)
    if about.client == "claude-code":
        yield from read_claude_code(paths, about)
    elif about.client == "codex":
        # A second file is the same log, compressed.
        yield from read_codex(paths[0], about)
    else:
        about.problems["unreadable_files" if problems["unreadable_files"] else "other_files"] += len(paths)
    about.id = about.id or os.path.basename(paths[0]).partition(".")[0]


def _client_of(path: str, problems: Counter[Problem]) -> Client | None:
    for line in islice(read_lines(path, msgspec.json.Decoder(_Signs), problems), _LINES_TO_TELL):
        if line.payload and line.type in ("session_meta", "turn_context", "response_item", "event_msg"):
            return "codex"
        if line.message and line.type in ("user", "assistant"):
            return "claude-code"
    return None
