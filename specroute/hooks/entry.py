"""`specroute hook`. Most calls concern no test, and are answered here before anything is loaded.

Importing `json` or `re` takes nearly as long as Python's whole start, so this module uses neither.
"""

from __future__ import annotations

import os
import sys
from _json import make_scanner

from guard.concerns import concern_of, is_among_tests, is_code
from specroute.hooks import journal
from specroute.hooks.places import project_folder, relative
from specroute.launching.announcing import announcement

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MAX_BYTES = 64 * 1024 * 1024
_PUNCTUATION = str.maketrans(dict.fromkeys("\"'`;&|<>(),=", " "))
_WRITERS = {"sed", "perl", "rm", "unlink", "mv", "cp", "tee", "patch", "apply_patch", "applypatch", "apply"}
_RUNNERS = {
    *(
        "test",
        "tests",
        "runtests",
        "pytest",
        "unittest",
        "vitest",
        "nextest",
        "jest",
        "mocha",
        "spec",
        "rspec",
    ),
    *("qunit", "tox", "nox", "check", "coverage", "mvn", "mvnw", "gradle", "gradlew", "make", "t"),
}
_SEPARATORS = str.maketrans(dict.fromkeys("-_:.", " "))
# Source that games the tests mostly says one of these. The rest of it is found at the stop.
_GAMING = (
    "JEST_",
    "VITEST",
    "PYTEST_",
    "sys.modules",
    "__eq__",
    "asymmetricMatch",
    ".test.",
    "'test'",
    '"test"',
)


class _JsonOptions:
    strict, object_hook, object_pairs_hook = False, None, None
    parse_float, parse_int, parse_constant = float, int, float


def main() -> int:
    """Always 0: to a client, the exit code 2 means that the agent must not go on."""
    try:
        text = sys.stdin.buffer.read(_MAX_BYTES).decode("utf-8-sig", errors="replace")
        if answer := _answer(_parsed(text)):
            import json

            print(json.dumps(answer), flush=True)
    except Exception as error:
        print(f"specroute hook: this call was not checked: {ascii(str(error))[1:-1]}", file=sys.stderr)
    return 0


def _parsed(text: str) -> dict[str, Any]:
    try:
        call, _ = make_scanner(_JsonOptions())(text.strip(), 0)  # type: ignore[arg-type]
    except Exception:  # Without the `json` package, the scanner has no error of its own.
        call = None
    if not isinstance(call, dict) or not isinstance(call.get("hook_event_name"), str):
        raise ValueError("its input is not the JSON of a hook call, with a hook_event_name")
    for key in ("session_id", "cwd", "tool_name"):
        call[key] = call[key] if isinstance(call.get(key), str) else ""
    call["cwd"] = os.path.realpath(call["cwd"])
    return call


def _answer(call: dict[str, Any]) -> dict[str, Any]:
    if call["hook_event_name"] == "TurnStep":
        from specroute.hooks.routing import answer_step

        return answer_step(call)
    reply = {}
    if _needs_a_look(call):
        from specroute.hooks.answering import answer

        reply = answer(call)
    if moves := announcement(call):
        reply["systemMessage"] = f"{moves}\n{reply.get('systemMessage', '')}".strip()
    return reply


def _needs_a_look(call: dict[str, Any]) -> bool:
    event, fields = call["hook_event_name"], call.get("tool_input")
    if event not in ("PreToolUse", "PostToolUse", "PostToolUseFailure"):
        return event in ("SessionStart", "UserPromptSubmit", "Stop")
    fields = fields if isinstance(fields, dict) else {"command": fields}
    is_before = event == "PreToolUse"
    if isinstance(path := fields.get("file_path") or fields.get("filePath"), str):
        is_read = call["tool_name"].lower() == "read"
        new_texts = [fields.get(key, "") for key in ("content", "new_string", "newString", "edits")]
        words, writes, text = [path], not is_read, " ".join(map(str, new_texts))
    else:
        command = fields.get("command") or fields.get("patchText") or fields.get("cmd") or ""
        text = " ".join(map(str, command)) if isinstance(command, list) else str(command)
        words, writes = _words_of(text)
        names = " ".join(word.rpartition("/")[2] for word in words if word != "-t")
        if not is_before and not _RUNNERS.isdisjoint(names.translate(_SEPARATORS).split()):
            return True
    if is_before and not writes:
        return False
    root = project_folder(call["cwd"])
    paths = [relative(word, call["cwd"], root) for word in set(words) if _may_be_a_path(word)]
    if any(concern_of(path) or _is_test_folder(path) for path in paths):
        return True
    if writes and any(map(is_code, paths)):
        if any(word in text for word in _GAMING):
            return True
        if event == "PostToolUse" and call["session_id"]:
            journal.append(call["session_id"], '{"is": "edit", "source": true}')
    return False


def _words_of(command: str) -> tuple[list[str], bool]:
    """The words that may name files, and whether the command may write to one."""
    if "*** Begin Patch" in command:
        headers = [line for line in command.split("\n") if line.startswith("*** ")]
        return [line.partition(": ")[2].strip() for line in headers], True
    words = command.translate(_PUNCTUATION).split()
    redirects = ">" in command.replace(">&", "").replace(">/dev/null", "").replace("> /dev/null", "")
    return words, redirects or not _WRITERS.isdisjoint(word.rpartition("/")[2] for word in words)


def _may_be_a_path(word: str) -> bool:
    return "." in word or "/" in word or bool(concern_of(word)) or _is_test_folder(word)


def _is_test_folder(path: str) -> bool:
    return "." not in path.rpartition("/")[2] and (is_among_tests(f"{path}/") or path.endswith("__"))
