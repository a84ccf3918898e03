"""Codex takes settings for one run as `-c key=value`, on top of the user's."""

import hashlib
import json
import re
import subprocess
import tomllib
from pathlib import Path
from typing import Any

from plumbing.errors import SpecrouteError
from plumbing.files import read_text
from router.settings.pool import AUTO, AUTO_BEST, AUTO_CHEAP
from specroute.hooks.installing import settings_path
from specroute.hooks.settings import hook_settings
from specroute.launching.clients.setup import Order, Setup, calls_specroute, read_object, take_option
from specroute.launching.connection import KEY_VARIABLE, Connection, Pool

_CATALOG_SECONDS = 20


def set_up(order: Order) -> Setup:
    settings = _provider(order, order.connection) if order.connection else {}
    if not _has_the_hook():
        settings |= _hooks()
    # A `-c` behind a subcommand would replace all those before it.
    theirs, arguments = take_option(order.arguments, "-c", "--config")
    overrides = [*(f"{key}={_toml(value)}" for key, value in settings.items()), *theirs]
    return Setup(
        [*(word for override in overrides for word in ("-c", override)), *arguments],
        {KEY_VARIABLE: order.connection.key} if order.connection else {},
    )


def _provider(order: Order, connection: Connection) -> dict[str, Any]:
    settings = {
        "model": AUTO,
        "model_provider": "specroute",
        "model_providers.specroute": {
            "name": "specroute",
            "base_url": f"{connection.address}/v1",
            "wire_api": "responses",
            "env_key": KEY_VARIABLE,
            "requires_openai_auth": False,
        },
        "model_context_window": connection.pool.window,
    }
    if not connection.pool.is_openai:
        settings["web_search"] = "disabled"
    if catalog := _catalog(order.program, connection.pool):
        settings["model_catalog_json"] = order.write("models.json", {"models": catalog})
    return settings


def _catalog(program: str, pool: Pool) -> list[dict[str, Any]]:
    """Our names, described as Codex describes a model with plain tools, and then its own models, unlisted.

    Without this, Codex warns of an unknown model and offers it no tool for patches.
    """
    try:
        asked = [program, "debug", "models", "--bundled"]
        listed = subprocess.run(
            asked, stdin=subprocess.DEVNULL, capture_output=True, timeout=_CATALOG_SECONDS
        )
        own = json.loads(listed.stdout)["models"]
        plain = next(each for each in own if not (each.get("tool_mode") or each.get("use_responses_lite")))
    except (OSError, subprocess.TimeoutExpired, ValueError, LookupError, TypeError, StopIteration):
        return []
    policies = {
        AUTO: "specroute picks the model for each task.",
        AUTO_CHEAP: "The cheapest entry of your pool.",
        AUTO_BEST: "The strongest entry of your pool.",
    }
    ours = [
        plain
        | {"slug": name, "display_name": name, "priority": place, "visibility": "list", "upgrade": None}
        | {"description": policies.get(name, "An entry of your pool."), "supports_search_tool": False}
        | {"additional_speed_tiers": [], "service_tiers": [], "support_verbosity": pool.is_openai}
        | {"context_window": window, "max_context_window": window}
        | {"input_modalities": ["text", "image"] if pool.takes_images else ["text"]}
        for place, (name, window) in enumerate(pool.windows.items())
    ]
    return ours + [
        each | {"visibility": "hide", "availability_nux": None}
        for each in own
        if each.get("slug") not in pool.windows
    ]


def _has_the_hook() -> bool:
    """An installed hook runs, and so counts, only once the user has approved it."""
    home = settings_path("codex", for_project=False).parent
    hooks = _read_config(home).get("hooks")
    approved = hooks.get("state", ()) if isinstance(hooks, dict) else ()
    upwards = [Path.cwd(), *Path.cwd().parents]
    depth = next((place for place, folder in enumerate(upwards) if (folder / ".git").exists()), 0)
    for folder in (home, *(folder / ".codex" for folder in upwards[: depth + 1])):
        is_approved = any(Path(key).parent.resolve() == folder.resolve() for key in approved)
        if is_approved and calls_specroute(
            [read_object(folder / "hooks.json"), _read_config(folder)], "hook"
        ):
            return True
    return False


def _read_config(folder: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(folder / "config.toml"))
    except (SpecrouteError, OSError, ValueError):
        return {}


def _hooks() -> dict[str, Any]:
    """Codex skips a hook until its digest is approved. This approves ours, for this run, and no other."""
    settings: dict[str, Any] = {}
    approved = {}
    for event, groups in hook_settings("codex").items():
        settings[f"hooks.{event}"] = groups
        name = re.sub(r"(?<!^)(?=[A-Z])", "_", event).lower()
        for place, group in enumerate(groups):
            whole = group | {"event_name": name, "hooks": [{"async": False, **group["hooks"][0]}]}
            text = json.dumps(whole, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
            digest = f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"
            approved[f"/<session-flags>/config.toml:{name}:{place}:0"] = {"trusted_hash": digest}
    return settings | {"hooks.state": approved}


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_toml(key)} = {_toml(part)}' for key, part in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False)
