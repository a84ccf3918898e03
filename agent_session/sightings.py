"""Find each place where a message shows a test file."""

import re
from collections.abc import Sequence
from dataclasses import replace

from agent_session.clients import claude_code
from agent_session.events import FileSeen, Role
from agent_session.records import Passage
from agent_session.tools.calls import Action, read_call
from agent_session.tools.reads import Reading, likely_read
from linter.paths import language_of
from linter.prompts import labels, signs
from linter.prompts.embedded import EmbeddedFile
from linter.prompts.find import find_test_files, is_a_task, shape_of

_LABEL_LENGTH = 600

# Clients put a project's standing instructions in a user message, inside a tag or under a heading.
_STANDING_INSTRUCTIONS = re.compile(
    r"\s*(?:# \w+\.md instructions"
    r"|<(?:system[-_]reminder|(?:user_)?instructions|rules|environment_context)>"
    r"(?!\nResult of calling))",
    re.IGNORECASE,
)


def files_shown(
    passages: Sequence[Passage], role: Role, has_tools: bool, action: Action | None, before: str
) -> list[FileSeen]:
    """`action` is the call that the passages answer, and `before` the passage before them."""
    found, label = [], ""
    for passage in passages:
        text = passage.text
        cause = read_call(told) if before and (told := claude_code.told_call(before)) else action
        if _may_show_a_file(text, cause):
            reading = _reading(cause) if cause else Reading(labels.path_before(label, len(label)))
            files = _search(text, role, has_tools, reading, label)
            found += [FileSeen(file, passage, role, passages[-1].place) for file in files]
        label, before = text[-_LABEL_LENGTH:], text
    return found


def as_excerpt(seen: FileSeen) -> FileSeen:
    """Tests with no imports, after a file has been shown, are a quotation from it."""
    if shape_of(seen.file.language).imports.search(seen.file.source):
        return seen
    return seen._replace(file=replace(seen.file, truncated=True))


def _may_show_a_file(text: str, cause: Action | None) -> bool:
    if signs.may_hold_python_tests(text) or signs.may_hold_tests(text):
        return True
    # A test that calls only helpers is known by its name.
    named = cause and (cause.command or (cause.read and cause.read.path) or "").lower()
    return bool(named and ("test" in named or "spec" in named)) and signs.imports_local_module(text[:4000])


def _reading(action: Action) -> Reading:
    if action.command is not None:
        return action.read or likely_read(action.command)
    # The result of an edit quotes the lines around the change.
    return Reading(action.changes[0].path, filtered=True) if action.changes else action.read or Reading()


def _search(text: str, role: Role, has_tools: bool, reading: Reading, label: str) -> list[EmbeddedFile]:
    """`label` is the end of the message's previous part, which may name the file or the target."""
    files = find_test_files(text, reading.path)
    if label:
        files = [
            replace(file, target=file.target or labels.target_before(label, len(label), file.language))
            for file in files
        ]
    if role == "system" or _STANDING_INSTRUCTIONS.match(text):
        # A client with tools can read any file, so what its standing instructions show unnamed is a sample.
        files = [file for file in files if is_a_task(text, file) and (file.path or not has_tools)]
    elif role == "assistant" or reading.path is not None:
        # What the model wrote, or a document quotes, may be a sample too.
        files = [
            file for file in files if file.language == language_of(reading.path) or is_a_task(text, file)
        ]
    return [replace(file, truncated=True) if reading.may_have_cut(file.source) else file for file in files]
