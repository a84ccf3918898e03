"""opencode merges the settings in one variable over those in the user's files."""

import json
import os
from pathlib import Path
from typing import Any

import json5

from plumbing.errors import SpecrouteError
from router.settings.pool import AUTO, AUTO_CHEAP
from specroute.hooks.installing import settings_path
from specroute.hooks.settings import opencode_plugin, program
from specroute.launching.clients.setup import Order, Setup
from specroute.launching.connection import KEY_VARIABLE, Connection

_VARIABLE = "OPENCODE_CONFIG_CONTENT"
_LONGEST_ANSWER = 32_000


def set_up(order: Order) -> Setup:
    settings = _given_settings()
    environment: dict[str, str | None] = {"SPECROUTE_PROGRAM": str(program())}
    if not _has_the_plugin():
        settings["plugin"] = [*settings.get("plugin", []), opencode_plugin().as_uri()]
    if order.connection:
        environment[KEY_VARIABLE] = order.connection.key
        settings |= {
            "model": f"specroute/{AUTO}",
            "small_model": f"specroute/{AUTO_CHEAP}",
            "enabled_providers": ["specroute"],
            "provider": {"specroute": _provider(order.connection)},
        }
    return Setup(list(order.arguments), environment | {_VARIABLE: json.dumps(settings)})


def _given_settings() -> dict[str, Any]:
    try:
        settings = json5.loads(os.environ.get(_VARIABLE) or "{}")
    except ValueError:
        settings = None
    if not isinstance(settings, dict):
        raise SpecrouteError(f"{_VARIABLE} must hold a JSON object.")
    return settings


def _provider(connection: Connection) -> dict[str, Any]:
    pool = connection.pool
    modalities = {"input": ["text", "image"] if pool.takes_images else ["text"], "output": ["text"]}
    return {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{connection.address}/v1", "apiKey": f"{{env:{KEY_VARIABLE}}}"},
        "models": {
            name: {
                "limit": {"context": window, "output": min(_LONGEST_ANSWER, window // 4)},
                "modalities": modalities,
            }
            for name, window in pool.windows.items()
        },
    }


def _has_the_plugin() -> bool:
    own = settings_path("opencode", for_project=False).parents[1]
    folders = [own, *(folder / ".opencode" for folder in (Path.cwd(), *Path.cwd().parents))]
    return any(
        (folder / kind / "specroute.js").exists() for folder in folders for kind in ("plugin", "plugins")
    )
