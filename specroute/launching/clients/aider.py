"""aider has no hooks, so it gets only the proxy. The user's own arguments come last, and win."""

from router.settings.pool import AUTO, AUTO_CHEAP
from specroute.launching.clients.setup import Order, Setup


def set_up(order: Order) -> Setup:
    if order.connection is None:
        return Setup(list(order.arguments), {})
    address, key, pool = order.connection
    metadata = {
        f"openai/{name}": {
            "litellm_provider": "openai",
            "mode": "chat",
            "max_input_tokens": window,
            "supports_vision": pool.takes_images,
        }
        for name, window in pool.windows.items()
    }
    # For a name that it does not know, aider has whole files rewritten and sends no map of the repository.
    habits = {"edit_format": "diff", "use_repo_map": True, "use_temperature": False}
    options = {
        "--model": f"openai/{AUTO}",
        "--weak-model": f"openai/{AUTO_CHEAP}",
        "--editor-model": f"openai/{AUTO}",
        "--openai-api-base": f"{address}/v1",
        "--model-metadata-file": order.write("metadata.json", metadata),
        "--model-settings-file": order.write("settings.yml", [{"name": name, **habits} for name in metadata]),
    }
    # Unlike OPENAI_API_KEY, this outranks a key in the project's .env file.
    environment: dict[str, str | None] = {"AIDER_OPENAI_API_KEY": key, "OPENAI_BASE_URL": None}
    return Setup([*(word for option in options.items() for word in option), *order.arguments], environment)
