"""One call of the hook, whichever client made it."""

import json
import os
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from agent_session.records import Call
from agent_session.tools.calls import Action, read_call
from plumbing.digest import digest
from specroute.hooks.places import project_folder, relative


class HookCall:
    def __init__(self, fields: dict[str, Any]) -> None:
        self.fields = fields
        self.event: str = fields["hook_event_name"]
        self.session: str = fields["session_id"]
        self.cwd: str = fields["cwd"]
        self.root = project_folder(self.cwd)
        if len(paths := {change.path or "" for change in self.action.changes}) == 1:
            # The user may have given the agent a second repository to work in.
            other = project_folder(os.path.dirname(os.path.realpath(os.path.join(self.cwd, *paths))))
            if relative(other, self.cwd, self.root).startswith("..") and os.path.exists(f"{other}/.git"):
                self.root = other

    def text(self, key: str) -> str:
        return value if isinstance(value := self.fields.get(key), str) else ""

    @property
    def can_ask(self) -> bool:
        """Only Claude Code can. Codex would take the question for a yes."""
        is_codex = (
            "turn_id" in self.fields
            or self.text("tool_name") == "apply_patch"
            or "rollout-" in self.text("transcript_path")
            or self.text("model").startswith("gpt-")
        )
        return not is_codex and self.text("client") != "opencode"

    @property
    def tool_id(self) -> str:
        """The same before and after one use of a tool."""
        return self.text("tool_use_id") or digest(json.dumps(self.fields.get("tool_input"), sort_keys=True))

    @cached_property
    def action(self) -> Action:
        name, arguments = self.text("tool_name"), self.fields.get("tool_input")
        if name == "apply_patch" and isinstance(arguments, dict) and "command" in arguments:
            command = arguments["command"]
            arguments = {"patch": command[-1] if isinstance(command, list) else command}
        return read_call(Call(name, arguments if isinstance(arguments, dict | str) else {}))

    @property
    def output(self) -> str:
        return "\n".join(_texts([self.fields.get("tool_response"), self.fields.get("error")]))


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part)
