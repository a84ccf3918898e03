"""Where an entry is called, and with which key. Only the configuration and the environment decide this."""

import os
import urllib.request
from urllib.parse import urlsplit

from plumbing.addresses import is_loopback
from router.settings.pool import Entry
from router.upstream.errors import MissingKey

# These speak OpenAI's chat protocol as it is. None: the user runs the server, and gives `api_base`.
_OPENAI_COMPATIBLE = {
    "openai": "https://api.openai.com/v1",
    "deepseek": "https://api.deepseek.com/v1",
    "openrouter": "https://openrouter.ai/api/v1",
    "groq": "https://api.groq.com/openai/v1",
    "together_ai": "https://api.together.xyz/v1",
    "xai": "https://api.x.ai/v1",
    "cerebras": "https://api.cerebras.ai/v1",
    "hosted_vllm": None,
    "lm_studio": None,
    "llamafile": None,
    "litellm_proxy": None,
    "openai_like": None,
}
_SUBSCRIPTION_TOKEN = "sk-ant-oat"


def base_url(entry: Entry) -> str | None:
    """The address for a direct call, or None when litellm has to translate for the entry."""
    if entry.provider == "anthropic":  # its SDKs take the address without the version
        return (entry.api_base or "https://api.anthropic.com").removesuffix("/v1") + "/v1"
    if entry.provider not in _OPENAI_COMPATIBLE:
        return None
    return entry.api_base or _OPENAI_COMPATIBLE[entry.provider]


def lacks_address(entry: Entry) -> bool:
    """Whether the entry names a kind of server that the user runs, but not where."""
    return entry.provider in _OPENAI_COMPATIBLE and base_url(entry) is None


def serves_responses(entry: Entry) -> bool:
    """Whether a Responses request is first tried as it is, rather than translated to chat."""
    return entry.provider in ("openai", "litellm_proxy")


def is_openrouter(entry: Entry) -> bool:
    return entry.provider == "openrouter" or "openrouter" in (entry.api_base or "")


def model_id(entry: Entry) -> str:
    """The model's name at its provider."""
    return entry.model.removeprefix(f"{entry.provider}/")


def origin(entry: Entry) -> str:
    """Equal for entries that can read each other's signed or encrypted reasoning."""
    return f"{entry.provider} {entry.api_base or ''}"


def api_key(entry: Entry) -> str | None:
    variable = entry.key_variable
    if variable is None:
        return None
    key = os.environ.get(variable, "").strip()
    if not key:
        raise MissingKey(entry, f"set {variable} to the key for {entry.model}")
    if not (key.isascii() and key.isprintable()):
        raise MissingKey(entry, f"{variable} holds a line break or another character that no key has")
    if key.startswith(_SUBSCRIPTION_TOKEN):
        raise MissingKey(
            entry, f"{variable} holds a Claude subscription's token, which specroute never relays"
        )
    return key


def outbound_proxy(url: str) -> str | None:
    """The proxy that HTTPS_PROXY, HTTP_PROXY and NO_PROXY name for this address."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    if is_loopback(host) or urllib.request.proxy_bypass(host):
        return None
    return urllib.request.getproxies().get(parts.scheme)
