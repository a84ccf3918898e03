"""What each client must be told so that it calls the hook, as plain data."""

import shlex
import sys
import sysconfig
from pathlib import Path
from typing import Any

from plumbing.errors import SpecrouteError

CLIENTS = {"claude": "Claude Code", "codex": "Codex", "opencode": "opencode"}

_SECONDS = 30
_TOOLS = {"claude": "Edit|MultiEdit|Write|Bash", "codex": "Bash|apply_patch"}


def program() -> Path:
    """This installation's `specroute`, by its whole path: a client may have another PATH than the shell."""
    installed = [Path(sysconfig.get_path("scripts", scheme)) for scheme in _install_schemes()]
    for path in (Path(sys.argv[0]), *(folder / "specroute" for folder in installed)):
        if path.stem == "specroute" and path.is_file():
            return path.absolute()
    raise SpecrouteError(
        "the `specroute` program was not found, so a client could not call it. Install it again"
    )


def command_line(*words: str) -> str:
    """For a shell. `command_line("status")` is the status line's command."""
    return shlex.join([str(program()), *words])


def hook_settings(client: str, command: str | None = None) -> dict[str, list[dict[str, Any]]]:
    """The value of `hooks` in the settings of "claude" or "codex"."""
    tools = _TOOLS[client]
    matchers = {"UserPromptSubmit": None, "PreToolUse": tools, "PostToolUse": tools, "Stop": None}
    if client == "claude":
        matchers |= {"PostToolUse": f"{tools}|Read", "PostToolUseFailure": "Bash"}
    hook = {"type": "command", "command": command or command_line("hook"), "timeout": _SECONDS}
    return {
        event: [{**({"matcher": matcher} if matcher else {}), "hooks": [dict(hook)]}]
        for event, matcher in matchers.items()
    }


def opencode_plugin() -> Path:
    """It calls the program that SPECROUTE_PROGRAM names in opencode's environment, or else `specroute`."""
    return Path(__file__).with_name("opencode.js")


def routing_plugin() -> Path:
    return Path(__file__).with_name("routing.js")


def _install_schemes() -> tuple[str, str]:
    return sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user")
