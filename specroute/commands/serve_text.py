"""What `serve` prints when it starts: the pool, and how each client reaches it."""

from router.planning.pool_words import parts_of
from router.service import Router
from router.settings.defaults import KEY_VARIABLES
from router.settings.pool import AUTO, AUTO_CHEAP
from specroute.commands.decision_text import table

# An address to listen on is not always one to connect to.
_EVERYWHERE = {"//0.0.0.0:": "//127.0.0.1:", "//[::]:": "//[::1]:"}


def welcome(address: str, router: Router) -> str:
    for listening, reachable in _EVERYWHERE.items():
        address = address.replace(listening, reachable)
    return f"\n{_pool(router)}\n\n{_clients(address, router.config.server.api_keys_env)}\n"


def _pool(router: Router) -> str:
    config, lineup = router.config, router.lineup()
    rows = []
    for entry in config.models:
        parts = parts_of(entry, lineup) if config.routing.ladder else []
        part = "; ".join(parts) or "answers test files, and requests that name it"
        effort = entry.reasoning_effort or "the client's"
        rows.append(
            (entry.name, entry.model, effort, part if entry.has_key() else f"needs {entry.key_variable}")
        )
    shown = table(("entry", "model", "effort", "part"), rows)
    if any(entry.has_key() for entry in config.models):
        return shown
    keys = "one of those keys" if "models" in config.model_fields_set else " or ".join(KEY_VARIABLES)
    return f"{shown}\n\nNo request can be answered yet. Set {keys}, and start again."


def _clients(address: str, keys_variable: str | None) -> str:
    key = "KEY" if keys_variable else "unused"
    claude = (
        f"ANTHROPIC_BASE_URL={address} ANTHROPIC_AUTH_TOKEN={key} ANTHROPIC_DEFAULT_HAIKU_MODEL={AUTO_CHEAP}"
    )
    clients = {
        "Claude Code": f"{claude} claude --model {AUTO}",
        "Codex": f'a provider with base_url = "{address}/v1" and wire_api = "responses"',
        "opencode": f'an @ai-sdk/openai-compatible provider with "baseURL": "{address}/v1"',
        "aider": f"AIDER_OPENAI_API_KEY={key} aider --model openai/{AUTO} --openai-api-base {address}/v1",
        "OpenAI's SDKs": f"{address}/v1",
        "Anthropic's SDKs": address,
    }
    keys = f"KEY is one of the client keys in {keys_variable}." if keys_variable else "Any key will do."
    lines = [f"  {name:<17} {how}" for name, how in clients.items()]
    return "\n".join([f"Point your client here, and ask for the model `{AUTO}`. {keys}", *lines])
