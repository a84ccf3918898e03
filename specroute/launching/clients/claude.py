"""Claude Code takes one more file of settings, which outranks the user's and adds to their hooks."""

import json
import shlex
from pathlib import Path
from typing import Any

from plumbing.errors import SpecrouteError
from plumbing.files import read_text
from router.settings.pool import AUTO, AUTO_BEST, AUTO_CHEAP
from specroute.hooks.installing import settings_path
from specroute.hooks.settings import command_line, hook_settings
from specroute.launching.clients.setup import Order, Setup, calls_specroute, read_object, take_option
from specroute.launching.connection import Connection

_REFRESH_SECONDS = 2
# Each would take requests past the proxy, or send it a credential of the user's.
_OTHER_WAYS = (
    *(
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_UNIX_SOCKET",
        "CLAUDE_CODE_OAUTH_TOKEN",
        "CLAUDE_CODE_OAUTH_REFRESH_TOKEN",
    ),
    *(f"CLAUDE_CODE_USE_{name}" for name in ("BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "ANTHROPIC_AWS")),
)


def set_up(order: Order) -> Setup:
    given, arguments = take_option(order.arguments, "--settings")
    settings = _given_settings(given[-1]) if given else {}
    layers = [*_saved_settings(arguments), dict(settings)]
    if not any(_has_the_hook(layer) for layer in layers):
        hooks = _table(settings, "hooks")
        ours = hook_settings("claude").items()
        settings["hooks"] = hooks | {event: [*hooks.get(event, []), *groups] for event, groups in ours}
    lines = [line for layer in layers if (line := _table(layer, "statusLine"))]
    settings["statusLine"] = _status_line(lines[-1] if lines else {})
    environment: dict[str, str | None] = {}
    if order.connection:
        variables = _variables(order.connection)
        environment = {**dict.fromkeys(_OTHER_WAYS), **variables}
        # An `env` in the user's settings would outrank the environment.
        theirs = {name for layer in layers for name in _table(layer, "env")}
        settings["env"] = _table(settings, "env") | dict.fromkeys(theirs & {*_OTHER_WAYS}, "") | variables
        if any(layer.get("apiKeyHelper") for layer in layers):
            settings["apiKeyHelper"] = ""
    return Setup(["--settings", order.write("settings.json", settings), *arguments], environment)


def _variables(connection: Connection) -> dict[str, str]:
    return {
        "ANTHROPIC_BASE_URL": connection.address,
        # It takes the place of the login's token, and unlike an API key needs no approval.
        "ANTHROPIC_AUTH_TOKEN": connection.key,
        "ANTHROPIC_MODEL": AUTO,
        "ANTHROPIC_DEFAULT_HAIKU_MODEL": AUTO_CHEAP,
        "ANTHROPIC_SMALL_FAST_MODEL": AUTO_CHEAP,
        "ANTHROPIC_DEFAULT_FABLE_MODEL": AUTO_BEST,
        "CLAUDE_CODE_SUBAGENT_MODEL": AUTO,
        "CLAUDE_CODE_MAX_CONTEXT_TOKENS": str(connection.pool.window),
        "CLAUDE_CODE_GATEWAY_HINT_HEADERS": "1",
    }


def _given_settings(value: str) -> dict[str, Any]:
    try:
        settings = json.loads(value if value.lstrip().startswith("{") else read_text(value))
    except ValueError as error:
        raise SpecrouteError(f"The --settings for Claude Code are not valid JSON: {error}.") from None
    if not isinstance(settings, dict):
        raise SpecrouteError("The --settings for Claude Code must be a JSON object.")
    return settings


def _saved_settings(arguments: list[str]) -> list[dict[str, Any]]:
    """From the lowest rank to the highest."""
    files = {
        "user": settings_path("claude", for_project=False),
        "project": Path(".claude/settings.json"),
        "local": Path(".claude/settings.local.json"),
    }
    chosen = take_option(arguments, "--setting-sources")[0]
    return [read_object(path) for source, path in files.items() if not chosen or source in chosen[-1]]


def _has_the_hook(layer: dict[str, Any]) -> bool:
    plugins = _table(layer, "enabledPlugins").items()
    return calls_specroute(layer.get("hooks"), "hook") or any(
        is_on and name.startswith("specroute@") for name, is_on in plugins
    )


def _status_line(theirs: dict[str, Any]) -> dict[str, Any]:
    """There is only one, so ours goes below what the user's prints."""
    command = command_line("status")
    if calls_specroute(theirs, "status"):
        command = theirs["command"]
    elif isinstance(theirs.get("command"), str):
        fed = """printf '%s\\n' "$given" |"""
        above = f"above=$({fed} (eval {shlex.quote(theirs['command'])}))"
        command = f"""given=$(cat); {above}; [ -z "$above" ] || printf '%s\\n' "$above"; {fed} {command}"""
    return {"refreshInterval": _REFRESH_SECONDS, **theirs, "type": "command", "command": command}


def _table(settings: dict[str, Any], name: str) -> dict[str, Any]:
    value = settings.get(name)
    return value if isinstance(value, dict) else {}
