"""Calls a provider that speaks one of the dialects over pooled connections, and leaves its bytes alone."""

import os
import time
from functools import partial
from urllib.parse import urlsplit

import aiohttp

from router.dialects.encoding import Json, dumps, objects, without
from router.settings.config import RoutingSettings
from router.settings.pool import Entry
from router.upstream.endpoints import api_key, base_url, model_id, outbound_proxy
from router.upstream.errors import (
    BrokenConnection,
    BrokenReply,
    ConnectTimeout,
    UpstreamError,
    UpstreamTimeout,
    UpstreamUnreachable,
    refusal,
)
from router.upstream.request import Request
from router.upstream.transport import MAX_REPLY_BYTES, EventSource, WholeBody

_OWN_HEADERS = {"content-type": "application/json", "user-agent": "specroute"}
_PASSED_ON_HEADERS = ("x-request-id", "request-id", "openai-processing-ms")
# Unknown fields go through, but the upstream may itself be a gateway that obeys these.
_STEERING_FIELDS = frozenset(
    {
        *("api_base", "base_url", "api_key", "api_version", "custom_llm_provider", "organization"),
        *("headers", "extra_headers", "extra_query", "extra_body", "user_config", "litellm_params"),
        *("litellm_credential_name", "model_list", "fallbacks", "context_window_fallbacks"),
    }
)
_STEERING_PREFIXES = ("aws_", "azure_", "vertex_")
# A pooled connection that the provider has closed fails sooner than this, and its request was never read.
_STALE_CONNECTION_SECONDS = 1
_FALLBACK_FIELDS = frozenset({"model", "max_tokens", "thinking", "output_config", "speed"})


class PassThrough:
    def __init__(self, settings: RoutingSettings) -> None:
        self._settings = settings
        self._addresses: dict[tuple[str, str], tuple[str, str | None]] = {}
        self._session = aiohttp.ClientSession(
            # The proxy limits concurrency; a limit here would queue streams unseen.
            connector=aiohttp.TCPConnector(limit=0),
            # One client's cookie must not ride on another's request.
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(
                connect=settings.connect_timeout_seconds, sock_read=settings.timeout_seconds
            ),
        )

    async def aclose(self) -> None:
        await self._session.close()

    async def send(self, entry: Entry, request: Request, below: str = "") -> WholeBody | EventSource:
        """`below` names an endpoint below the dialect's own."""
        dialect = request.dialect
        url, proxy = self._address(entry, dialect.path + below)
        headers = _OWN_HEADERS | dialect.headers(api_key(entry))
        for name in dialect.passed_headers:
            if name in request.headers:
                headers[name] = request.headers[name]
        payload = dumps(_without_steering(request) | {"model": model_id(entry)})
        started, response = time.monotonic(), None
        try:
            response = await self._session.post(
                url, data=aiohttp.BytesPayload(payload), headers=headers, proxy=proxy, allow_redirects=False
            )
            passed_on = {name: value for name in _PASSED_ON_HEADERS if (value := response.headers.get(name))}
            if response.status == 200 and request.streamed and response.content_type != "application/json":
                explain = partial(self._explain, entry)
                return EventSource(response.content.readany, partial(_close, response), explain, passed_on)
            content = await _read_whole(entry, response)
        except (aiohttp.ClientError, OSError, ValueError) as error:
            waited = time.monotonic() - started
            was_taken = response.status == 200 if response else waited > _STALE_CONNECTION_SECONDS
            raise self._explain(entry, error, was_taken) from None
        if 300 <= response.status < 400:
            raise BrokenReply(entry, f"the provider redirects (status {response.status}); correct api_base")
        if response.status >= 400:
            raise refusal(entry, response.status, content, response.headers)
        return WholeBody(content, passed_on)

    def _address(self, entry: Entry, path: str) -> tuple[str, str | None]:
        # aiohttp's own trust_env would look the proxy up in a thread on every request.
        base = base_url(entry) or ""
        if (base, path) not in self._addresses:
            parts = urlsplit(base)
            url = parts._replace(path=parts.path.rstrip("/") + path).geturl()
            self._addresses[base, path] = url, outbound_proxy(base)
        return self._addresses[base, path]

    def _explain(self, entry: Entry, error: Exception, was_taken: bool = True) -> UpstreamError:
        # aiohttp's own messages can hold the address with its query, or a proxy's password.
        if isinstance(error, aiohttp.ConnectionTimeoutError):
            return ConnectTimeout(entry, f"no connection in {self._settings.connect_timeout_seconds:g} s")
        if isinstance(error, TimeoutError):
            return UpstreamTimeout(
                entry, f"the provider sent nothing for {self._settings.timeout_seconds:g} s"
            )
        if isinstance(error, aiohttp.ClientConnectorError):
            return UpstreamUnreachable(entry, f"cannot connect to {error.host}:{error.port}: {_cause(error)}")
        kind = BrokenConnection if was_taken else BrokenReply
        return kind(entry, f"the reply broke off or was malformed ({type(error).__name__})")


def _without_steering(request: Request) -> Json:
    body = request.body
    steering = [name for name in body if name in _STEERING_FIELDS or name.startswith(_STEERING_PREFIXES)]
    if "fallbacks" in steering and request.api == "messages" and _falls_back_to_claude(body):
        steering.remove("fallbacks")
    return without(body, *steering) if steering else body


def _falls_back_to_claude(body: Json) -> bool:
    """Anthropic's field has the name of a gateway's, which could hold addresses and keys."""
    chain: object = body["fallbacks"]
    return chain == "default" or chain == [
        one
        for one in objects(chain)
        if one.keys() <= _FALLBACK_FIELDS and str(one.get("model")).startswith("claude-")
    ]


def _cause(error: aiohttp.ClientConnectorError) -> str:
    cause = error.os_error
    return os.strerror(cause.errno) if isinstance(cause, ConnectionError) and cause.errno else str(cause)


async def _read_whole(entry: Entry, response: aiohttp.ClientResponse) -> bytes:
    pieces, size = [], 0
    try:
        while piece := await response.content.readany():
            pieces.append(piece)
            size += len(piece)
            if size > MAX_REPLY_BYTES:
                raise BrokenReply(entry, f"the reply is larger than {MAX_REPLY_BYTES >> 20} MiB")
    finally:
        response.release()
    return b"".join(pieces)


async def _close(response: aiohttp.ClientResponse) -> None:
    # This pools a connection whose body has ended, and closes any other.
    response.release()
