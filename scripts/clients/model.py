"""A scripted stand-in for a model. It reads the test, writes the component, then edits the test.

Like a real model it quotes the test as it was shown, so its edit fails if the proxy changed the file.
"""

import json
from collections.abc import Callable
from pathlib import Path

from tests.support.clients import COMPONENT, NORMALIZED, PATH, RAW
from tests.support.upstreams import Received, Say, ToolCall

COMPONENT_PATH = "src/Counter.jsx"

Moves = Callable[[Path, str], list[Say]]
"""From the repository and the test as shown: the replies of a conversation, in order."""


def edited(source: str) -> str:
    return source.replace("starts at zero", "begins at zero")


def shows_the_test(request: Received) -> bool:
    return "counts a click" in request.text


def offers_tools(request: Received) -> bool:
    return bool(request.body.get("tools")) or '"additional_tools"' in json.dumps(request.body)


class ScriptedModel:
    def __init__(self, moves: Moves, repository: Path, uses_tools: bool, reads: bool) -> None:
        self._moves, self._repository, self._uses_tools = moves, repository, uses_tools
        self._turn = 1 if uses_tools and not reads else 0
        self.conversation: list[Received] = []

    def __call__(self, request: Received) -> Say:
        if self._uses_tools and not offers_tools(request):
            return Say("Counter component")  # A side request, such as for a title.
        moves = self._moves(self._repository, NORMALIZED if "<App />" in request.text else RAW)
        if self._turn <= len(moves):
            self.conversation.append(request)
        self._turn += 1
        if self._turn > len(moves):
            return Say("Done.")
        move = moves[self._turn - 1]
        return Say(move.text, [_as_offered(call, request) for call in move.tool_calls])


def _as_offered(call: ToolCall, request: Received) -> ToolCall:
    """Anthropic has no tools that take plain text, so the proxy offers them as functions of one string."""
    if not isinstance(call.arguments, str) or not request.path.endswith("/messages"):
        return call
    tool = next(tool for tool in request.body["tools"] if tool["name"].endswith(call.name))
    return ToolCall(tool["name"], {tool["input_schema"]["required"][0]: call.arguments})


def _quotation(shown: str) -> str:
    """From the last import to the first render: the lines that a rewrite removes and renames."""
    return shown[shown.rindex("import ") : shown.index("  expect(")]


def _calls(*calls: tuple[str, dict[str, str] | str]) -> list[Say]:
    return [Say(tool_calls=[ToolCall(name, arguments)]) for name, arguments in calls]


def aider_whole(repository: Path, shown: str) -> list[Say]:
    return [Say(f"{COMPONENT_PATH}\n```\n{COMPONENT}```\n\n{PATH}\n```\n{edited(shown)}```\n")]


def aider_diff(repository: Path, shown: str) -> list[Say]:
    def block(path: str, old: str, new: str) -> str:
        return f"{path}\n```jsx\n<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n```\n\n"

    old = _quotation(shown)
    return [Say(block(COMPONENT_PATH, "", COMPONENT) + block(PATH, old, edited(old)))]


def _codex_commands(shown: str) -> list[str]:
    def marked(mark: str, text: str) -> str:
        return "".join(mark + line for line in text.splitlines(keepends=True))

    old = _quotation(shown)
    patches = [
        f"*** Add File: {COMPONENT_PATH}\n{marked('+', COMPONENT)}",
        f"*** Update File: {PATH}\n@@\n{marked('-', old)}{marked('+', edited(old))}",
    ]
    return [f"cat {PATH}", *(f"apply_patch <<'END'\n*** Begin Patch\n{p}*** End Patch\nEND" for p in patches)]


def codex(repository: Path, shown: str) -> list[Say]:
    return _calls(*(("exec_command", {"cmd": command}) for command in _codex_commands(shown)))


def codex_script(repository: Path, shown: str) -> list[Say]:
    scripts = (
        f"text(await tools.exec_command({{cmd: {json.dumps(cmd)}}}));" for cmd in _codex_commands(shown)
    )
    return _calls(*(("exec", script) for script in scripts))


def opencode(repository: Path, shown: str) -> list[Say]:
    test, old = str(repository / PATH), _quotation(shown)
    return _calls(
        ("read", {"filePath": test}),
        ("write", {"filePath": str(repository / COMPONENT_PATH), "content": COMPONENT}),
        ("edit", {"filePath": test, "oldString": old, "newString": edited(old)}),
    )


def continue_cli(repository: Path, shown: str) -> list[Say]:
    old = _quotation(shown)
    return _calls(
        ("Read", {"filepath": PATH}),
        ("Write", {"filepath": COMPONENT_PATH, "content": COMPONENT}),
        ("Edit", {"file_path": PATH, "old_string": old, "new_string": edited(old)}),
    )


def qwen(repository: Path, shown: str) -> list[Say]:
    test, old = str(repository / PATH), _quotation(shown)
    return _calls(
        ("read_file", {"file_path": test}),
        ("write_file", {"file_path": str(repository / COMPONENT_PATH), "content": COMPONENT}),
        ("edit", {"file_path": test, "old_string": old, "new_string": edited(old)}),
    )
