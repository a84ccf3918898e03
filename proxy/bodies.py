"""Read a request's JSON body within the limits of size, time and nesting."""

import asyncio
import gc
import json
from collections.abc import Mapping
from typing import Any

from starlette.types import Receive

from proxy.errors import ClientLeftError, HttpError
from router.dialects.encoding import Json, loads

MAX_NESTING = 100
READ_SECONDS = 60


async def read_body(
    headers: Mapping[str, str], receive: Receive, max_bytes: int, seconds: float = READ_SECONDS
) -> bytes:
    _check_headers(headers, max_bytes)
    pieces: list[bytes] = []
    size = 0
    try:
        async with asyncio.timeout(seconds):
            while True:
                message = await receive()
                if message["type"] == "http.disconnect":
                    raise ClientLeftError
                pieces.append(message.get("body", b""))
                size += len(pieces[-1])
                if size > max_bytes:
                    raise _too_large(max_bytes)
                if not message.get("more_body"):
                    return b"".join(pieces)
    except TimeoutError:
        message_text = f"The request body did not arrive within {seconds:g} seconds."
        raise HttpError(408, "request_timeout", message_text, headers={"connection": "close"}) from None


def parse_object(raw: bytes) -> Json:
    encoding = json.detect_encoding(raw)  # a file that is posted with curl may have been saved as UTF-16
    try:
        body = loads(raw if encoding == "utf-8" else raw.decode(encoding))
    except RecursionError:
        raise _too_deep() from None
    except ValueError as error:
        raise HttpError(400, "invalid_json", f"The request body is not valid JSON: {error}") from None
    if not isinstance(body, dict):
        raise HttpError(400, "invalid_json", "The request body must be a JSON object.")
    _check_nesting(body)
    return body


def _check_headers(headers: Mapping[str, str], max_bytes: int) -> None:
    # A web page can send a form or plain text anywhere without asking first, but never JSON.
    if headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise HttpError(
            415, "unsupported_media_type", "Send the request with Content-Type: application/json."
        )
    if headers.get("content-encoding", "identity").lower() != "identity":
        raise HttpError(415, "unsupported_media_type", "Send the request body uncompressed.")
    if int(headers.get("content-length", 0)) > max_bytes:
        raise _too_large(max_bytes)


def _check_nesting(body: Json) -> None:
    level: list[Any] = [body]
    for _ in range(MAX_NESTING):
        # Every member of these lists and objects, in a tenth of the time that a loop takes.
        if not (level := gc.get_referents(*level)):
            return
    if any(isinstance(value, dict | list) for value in level):
        raise _too_deep()


def _too_large(max_bytes: int) -> HttpError:
    message = f"The request body is over the limit of {max_bytes} bytes ([server] max_body_bytes)."
    return HttpError(413, "request_too_large", message)


def _too_deep() -> HttpError:
    return HttpError(400, "nested_too_deeply", f"The request body is nested over {MAX_NESTING} levels deep.")
