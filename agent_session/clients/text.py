"""Tell the user's own words from what any client writes in their name."""

import re
from collections.abc import Iterable

from agent_session.clients import aider, claude_code, codex, fenced, opencode, qwen
from agent_session.clients.habits import Habits
from linter.paths import file_name
from linter.prompts.labels import path_before

_OTHER_CLIENTS = Habits(
    tags=r"rules|\w*context",
    openings=r"\[specroute note",
    summary=r"<(?:conversation[-_])?summary>",
    summary_request=r"Please provide a concise summary of our conversation",
    output_file=r"\b[Ii]t (?:has been |was )?saved to:? ",
)
_KNOWN = (*(client.HABITS for client in (aider, claude_code, codex, fenced, opencode, qwen)), _OTHER_CLIENTS)
_ANY = Habits(*("|".join(filter(None, patterns)) for patterns in zip(*_KNOWN, strict=True)))

_BLOCK = re.compile(rf"<({_ANY.tags})(?: [^>\n]{{0,300}})?>(?:.*?</\1>|.*)", re.DOTALL)
_OPENING = re.compile(f"{_ANY.openings}|{_ANY.summary_request}")
_SUMMARY = re.compile(rf"\s*+(?:{_ANY.summary})")
_SUMMARY_REQUEST = re.compile(rf"\s*+(?:{_ANY.summary_request})")
_TITLE_REQUEST = re.compile(rf"\s*+(?:{_ANY.title_request})")
_TYPED_COMMAND = re.compile(f"<(?:{_ANY.typed_command})>")
_JOB = re.compile(rf"(?:{_ANY.job})([\w-]+)")
_OUTPUT_FILE = re.compile(rf"(?:{_ANY.output_file})((?:(?!\\n)\S){{1,400}}(?<=[\w-]))")
_LOG_FILE = re.compile(r"\w\.(?:log|out|txt)\b")
_CALLS_ITSELF_A_SUMMARY = re.compile(
    r"(?<!a )summary of (?:the|our|this)(?: \w+)? (?:conversation|session|work)|(?:is|'s) a summary of"
    r"|(?:conversation|context|history),? (?:was |has been )?(?:summari[sz]ed|compacted)"
    r"|(?:summari[sz]ed|compacted) (?:conversation|context|history)|summary of (?:previous|earlier|prior)"
    r"|(?:conversation|session) summary|\A\W*summary(?: so far|\W*\n)",
    re.IGNORECASE,
)
_MIN_SUMMARY = 200


def own_words(parts: Iterable[str], body_is_next: bool) -> tuple[str, bool]:
    """The user's share of a message, and whether the body of a skill or slash command is still to come."""
    words, before = [], ""
    for part in parts:
        text = (_BLOCK.sub("", part) if "<" in part else part).strip()
        is_a_file = before.lstrip().startswith("Content") and path_before(before, len(before))
        if (typed := claude_code.slash_command_words(part)) is not None:
            words.append(typed)
            body_is_next = not text or text.endswith("</command-args>")
        elif body_is_next and (text or "<local-command-std" in part):
            body_is_next = False
        elif text and not is_a_file and not _OPENING.match(text):
            words.append(aider.without_format_rules(text))
        before = part
    return "\n".join(filter(None, words)), body_is_next


def pasted_output(text: str, words: str) -> str:
    """Where a user's message may report a run: in their words, or from a command typed into the client."""
    output = re.sub(r"</?[\w-]+>", "\n", text) if _TYPED_COMMAND.search(text) else words
    return "" if _LOG_FILE.search(output, 0, 400) else output


def running_job(result: str) -> str | None:
    """The id of a command that has not ended yet."""
    is_likely = "ID" in (head := result[:400]) or "_id" in head
    return found[1] if is_likely and (found := _JOB.search(head)) else None


def output_file(result: str) -> str | None:
    """The name of the file in which a client has put a command's output, in place of showing it."""
    is_likely = "saved to" in (head := result[:1000]) or "written to" in head
    return file_name(found[1]) if is_likely and (found := _OUTPUT_FILE.search(head)) else None


def asks_for_title(text: str) -> bool:
    return _TITLE_REQUEST.match(text) is not None


def asks_for_summary(text: str) -> bool:
    """Whether a text in the user's role is a client's request to sum the history up."""
    return _SUMMARY_REQUEST.match(text) is not None


def is_summary(text: str) -> bool:
    """Whether `text` is a known client's summary of the history that it has dropped."""
    return _SUMMARY.match(text) is not None or qwen.SUMMARY_END in text[-400:]


def opens_as_summary(text: str, by_model: bool) -> bool:
    """For a history's first message. Continue gives its summary as the model's reply to nothing."""
    is_unasked_reply = by_model and len(text) >= _MIN_SUMMARY
    return is_unasked_reply or bool(
        _CALLS_ITSELF_A_SUMMARY.search(text, 0, 200) and not asks_for_summary(text)
    )
