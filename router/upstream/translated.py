"""Calls providers with a protocol or a sign-in of their own, such as Gemini and Bedrock, through litellm."""

import asyncio
import importlib
import logging
import os
import re
from contextlib import suppress
from functools import cache, partial
from typing import Any

from router.dialects.calls import arguments_object
from router.dialects.encoding import Json, dumps, loads, objects
from router.dialects.sse import DONE, data_event
from router.settings.config import RoutingSettings
from router.settings.pool import Entry
from router.upstream.endpoints import api_key, model_id
from router.upstream.errors import (
    BrokenConnection,
    BrokenReply,
    ConnectTimeout,
    UntranslatableRequest,
    UpstreamError,
    UpstreamTimeout,
    UpstreamUnreachable,
    refusal,
)
from router.upstream.request import Request
from router.upstream.transport import EventSource, WholeBody

# litellm takes addresses, keys, callbacks and mock answers as keywords too, so only these come from a client.
_CLIENT_PARAMETERS = frozenset(
    {
        *("messages", "stream", "stream_options", "max_tokens", "max_completion_tokens", "n", "stop", "seed"),
        *("temperature", "top_p", "top_k", "frequency_penalty", "presence_penalty", "logit_bias"),
        *("logprobs", "top_logprobs", "response_format", "reasoning_effort", "thinking", "verbosity"),
        *("tools", "tool_choice", "parallel_tool_calls", "functions", "function_call"),
        *("user", "cache_control", "prompt_cache_key"),
    }
)
# Without a key of its own, litellm would send the provider's key from the environment to `api_base`.
_NO_KEY = "none"
_LONGEST_ERROR = 4000
_LITELLM_WRAPPING = re.compile(
    r"litellm\.\w+: |\w+Exception - |\. Handle with `litellm.*|\s*(Traceback |Received Messages=).*", re.S
)
_MEDIA_FIELDS = ("content", "images", "audio")
_PROSE = ("text", "thinking", "refusal", "content")
_WEB = ("http:", "https:")
_SHAPE_ERRORS = (KeyError, IndexError, TypeError, AttributeError)


@cache
def _load_litellm() -> Any:
    # Otherwise litellm downloads tables from its makers and reads `.env`.
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
    os.environ["LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS"] = "True"
    os.environ["LITELLM_MODE"] = "PRODUCTION"
    litellm: Any = importlib.import_module("litellm")
    litellm.suppress_debug_info = True
    # Lets litellm repair a history that began with another model, such as tool calls without thinking.
    litellm.modify_params = True
    # Its log quotes providers' errors, keys and all.
    logging.getLogger("LiteLLM").disabled = True
    litellm.disable_hf_tokenizer_download = True
    # The first count loads a vocabulary, which would otherwise happen on the event loop.
    litellm.token_counter(text="warm")
    return litellm


def knows_provider(entry: Entry) -> bool:
    """Loads litellm, which takes seconds."""
    return entry.provider in _load_litellm().provider_list


class Translator:
    def __init__(self, settings: RoutingSettings) -> None:
        self._settings = settings
        self._loading: asyncio.Future[Any] | None = None

    def start_loading(self) -> asyncio.Future[Any]:
        """Import litellm in a thread: it takes seconds, during which other requests are served."""
        if self._loading is None:
            self._loading = asyncio.get_running_loop().run_in_executor(None, _load_litellm)
        return self._loading

    async def wait_until_loaded(self) -> None:
        """For callers that keep the import out of a call's time limit. A failure shows in `send`."""
        if not self.start_loading().done():
            await asyncio.wait([self.start_loading()])

    async def aclose(self) -> None:
        if self._loading is not None and self._loading.done() and self._loading.exception() is None:
            await self._loading.result().close_litellm_async_clients()

    async def send(self, entry: Entry, request: Request) -> WholeBody | EventSource:
        arguments = self._arguments(entry, request.body)
        steps: list[object] = []
        try:
            litellm = await asyncio.shield(self.start_loading())
            _check_nothing_is_dropped(litellm, entry, request)
            result = await litellm.acompletion(
                **arguments, logger_fn=lambda call: steps.append(call.get("log_event_type"))
            )
        except UpstreamError:
            raise
        except Exception as error:
            # Blaming the provider would let one client's bad request cool the entry down for all.
            if "pre_api_call" not in steps and isinstance(cause := _causes(error)[-1], _SHAPE_ERRORS):
                problem = f"a field of the request is missing or has the wrong type: {cause}"
                raise UntranslatableRequest(entry, problem) from None
            raise _explain(entry, error) from None
        if not request.streamed:
            return WholeBody(dumps(_to_json(result)), {})
        return EventSource(_ChunkReader(entry, result).read, result.aclose, partial(_explain, entry), {})

    def _arguments(self, entry: Entry, body: Json) -> Json:
        allowed = {name: value for name, value in body.items() if name in _CLIENT_PARAMETERS}
        # litellm would connect to the server that such a tool names.
        if any(tool.get("type") == "mcp" or "server_url" in tool for tool in objects(allowed.get("tools"))):
            raise UntranslatableRequest(entry, "tools that name an MCP server are not passed on")
        if _names_an_address(allowed.get("messages")):
            problem = "this provider takes an image or a file only inline, as a base64 data: URL"
            raise UntranslatableRequest(entry, problem, param="messages")
        api_base = entry.api_base
        # A copy, because litellm edits messages in place and a fallback needs the originals.
        copied = loads(dumps(allowed))
        _mend_call_arguments(copied.get("messages"))
        return {
            **copied,
            "model": f"{entry.provider}/{model_id(entry)}",
            "api_base": api_base,
            "api_key": api_key(entry) or (_NO_KEY if api_base and entry.provider != "bedrock" else None),
            "timeout": self._settings.timeout_seconds,
            "max_retries": 0,
            "drop_params": True,
        }


def _names_an_address(messages: object) -> bool:
    """litellm would download it from this machine. It looks in many fields, so all but prose are checked."""
    pending: list[Any] = [one.get(name) for one in objects(messages) for name in _MEDIA_FIELDS]
    pending = [value for value in pending if not isinstance(value, str)]
    while pending:
        value = pending.pop()
        if isinstance(value, str) and ("://" in value or value.lstrip()[:6].lower().startswith(_WEB)):
            return True
        if isinstance(value, list):
            pending += value
        elif isinstance(value, dict):
            pending += [one for key, one in value.items() if not (key in _PROSE and isinstance(one, str))]
    return False


def _mend_call_arguments(messages: object) -> None:
    for message in objects(messages):
        for function in objects([call.get("function") for call in objects(message.get("tool_calls"))]):
            text = function.get("arguments")
            if isinstance(text, str):
                function["arguments"] = dumps(arguments_object(text)).decode()


def _check_nothing_is_dropped(litellm: Any, entry: Entry, request: Request) -> None:
    """litellm leaves out what a provider lacks, and would answer another question than the one asked."""
    demands = request.dialect.demands(request.body)
    several = request.body.get("n") not in (None, 1)
    needed = {"n": several, "tool_choice": demands.forced_tool, "response_format": demands.schema}
    for name in filter(needed.get, needed):
        if name not in (litellm.get_supported_openai_params(model_id(entry), entry.provider) or ()):
            raise UntranslatableRequest(entry, f"this provider does not take {name}", param=name)


class _ChunkReader:
    def __init__(self, entry: Entry, chunks: Any) -> None:
        self._entry = entry
        self._chunks = chunks
        self._ended = False

    async def read(self) -> bytes:
        if self._ended:
            return b""
        chunk = await anext(self._chunks, None)
        if chunk is None:
            self._ended = True
            return DONE
        document = _to_json(chunk)
        choices = document["choices"]
        if any(choice["finish_reason"] for choice in choices):
            self._check_that_the_provider_finished()
        elif "usage" in document and not any(choice["delta"] for choice in choices):
            document["choices"] = []
        return data_event(document)

    def _check_that_the_provider_finished(self) -> None:
        # litellm makes up a "stop" for a stream that merely ends.
        if not (self._chunks.received_finish_reason or self._chunks.intermittent_finish_reason):
            raise BrokenReply(self._entry, "the stream ended before the answer was finished")


def _to_json(result: Any) -> Json:
    document: Json = result.model_dump(mode="json", exclude_none=True, warnings=False)
    # litellm's guess from list prices would pass for the provider's own figure.
    document.get("usage", {}).pop("cost", None)
    for choice in document["choices"]:
        choice.setdefault("finish_reason", None)
        if "message" in choice:
            choice["message"].setdefault("content", None)
            for call in choice["message"].get("tool_calls", ()):
                call.pop("index", None)  # litellm counts the text and thinking blocks too
    return document


def _explain(entry: Entry, error: Exception) -> UpstreamError:
    causes = _causes(error)
    names = [type(cause).__name__ for cause in causes]
    if {"ConnectTimeout", "ConnectionTimeoutError"} & set(names):
        return ConnectTimeout(entry, "no connection in time")
    if any("Timeout" in name for name in names):
        return UpstreamTimeout(entry, "the provider did not answer in time")
    if any(name in ("ConnectError", "ClientConnectorError") for name in names):
        return UpstreamUnreachable(entry, "cannot connect to the provider")
    # litellm's own exception has a guessed status and a made-up response; the provider's are in its cause.
    for cause in reversed(causes):
        if type(cause).__name__.endswith("HTTPStatusError"):
            with suppress(AttributeError, RuntimeError):
                response = cause.response
                return refusal(entry, response.status_code, response.text, response.headers)
    detail = _LITELLM_WRAPPING.sub("", str(getattr(error, "message", error))[:_LONGEST_ERROR])
    status = getattr(error, "status_code", None)
    if isinstance(status, int) and 400 <= status < 500:
        return refusal(entry, status, detail, getattr(error, "litellm_response_headers", None) or {})
    was_dropped = {"ReadError", "RemoteProtocolError", "ClientPayloadError"} & set(names)
    return (BrokenConnection if was_dropped else BrokenReply)(entry, detail)


def _causes(error: BaseException) -> list[Any]:
    causes = [error]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
        causes.append(cause)
    return causes
