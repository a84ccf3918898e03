"""Who may use the proxy: client keys, and the checks that keep web pages away from a local port."""

import hashlib
import hmac
import os
from collections.abc import Mapping

from plumbing.addresses import is_loopback
from plumbing.errors import ConfigError
from proxy.errors import HttpError
from router.settings.config import ServerSettings


class AccessPolicy:
    """Raises ConfigError when the settings would leave the proxy open to the network."""

    def __init__(self, settings: ServerSettings) -> None:
        self._key_digests = [_digest(key.encode()) for key in _client_keys(settings.api_keys_env)]
        local = is_loopback(settings.host)
        if not local and not self._key_digests:
            raise ConfigError(
                f"refusing to listen on {settings.host!r} without client keys: anyone who reaches the port "
                "could spend your money. Set [server] api_keys_env, or listen on 127.0.0.1."
            )
        self._hosts = {_without_port(host) for host in settings.allowed_hosts}
        # On a network the proxy has names that it cannot know, and the keys stop a rebound page.
        self._any_host = not local and not self._hosts
        self._origins = set(allowed_origins(settings))

    def check_browser(self, headers: Mapping[str, str]) -> None:
        host = _without_port(headers.get("host", "localhost"))
        if not (self._any_host or is_loopback(host) or host in self._hosts):
            message = f"The host {host[:100]!r} is not allowed. Add it to [server] allowed_hosts."
            raise HttpError(403, "host_not_allowed", message)
        origin = headers.get("origin")
        if origin is not None and origin not in self._origins:
            message = f"Web pages at {origin[:100]!r} are not allowed. Add it to [server] allowed_origins."
            raise HttpError(403, "origin_not_allowed", message)

    def check_key(self, headers: Mapping[str, str]) -> None:
        if not self._key_digests:
            return
        scheme, _, key = headers.get("authorization", "").partition(" ")
        keys = (key if scheme.lower() == "bearer" else "", headers.get("x-api-key", ""))
        # Comparing digests, and all of them, hides a key's length and its place in the list.
        offered = [_digest(key.strip().encode("latin-1")) for key in keys]
        if not sum(hmac.compare_digest(one, digest) for one in offered for digest in self._key_digests):
            message = (
                "Missing or wrong client key. Send one of this proxy's keys as a bearer token or x-api-key."
            )
            raise HttpError(401, "invalid_api_key", message, headers={"www-authenticate": "Bearer"})


def allowed_origins(settings: ServerSettings) -> list[str]:
    """The configured origins as a browser spells them."""
    origins = [origin.lower().rstrip("/") for origin in settings.allowed_origins]
    if any("*" in origin for origin in origins):
        raise ConfigError(
            "server.allowed_origins: name each origin, such as http://localhost:3000; no wildcards"
        )
    return origins


def _client_keys(variable: str | None) -> list[str]:
    if variable is None:
        return []
    keys = os.environ.get(variable, "").replace(",", " ").split()
    if not keys:
        raise ConfigError(
            f"server.api_keys_env: {variable} is not set. Put the client keys in it, with commas."
        )
    return keys


def _digest(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()


def _without_port(host: str) -> str:
    name, colon, port = host.lower().rpartition(":")
    return (name if colon and port.isdigit() else host.lower()).strip("[]")
