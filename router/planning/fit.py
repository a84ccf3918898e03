"""Keep the entries whose context window and abilities fit a request."""

from collections.abc import Iterator, Sequence

from classifier.tokens import count_tokens
from router.dialects.encoding import Json, field_of, objects
from router.dialects.registry import DIALECTS, Api
from router.errors import ContextTooLongError, NoFitError
from router.settings.abilities import takes_files, unmet
from router.settings.pool import Entry

_IMAGE_PARTS = ("image_url", "input_image", "image")
_FILE_PARTS = ("file", "input_file", "document")
_ATTACHMENTS = (*_IMAGE_PARTS, *_FILE_PARTS, "input_audio")
_AS_TEXT = ("text", "content")
_SIGNATURES = ("encrypted_content", "signature")
_TOKENS_PER_ATTACHMENT = 1000
_SAMPLES, _SAMPLE_LENGTH = 16, 1000


def fitting_entries(
    entries: Sequence[Entry], body: Json, api: Api, has_tools: bool, size: int | None
) -> Sequence[Entry]:
    """`size` is the request's length in bytes, if known. Raises `NoFitError` when no entry is left."""
    if has_tools:
        entries = [entry for entry in entries if entry.takes_tools]
        if not entries:
            raise NoFitError("the request uses tools, and no usable entry can call them")
    if any(demands := DIALECTS[api].demands(body)):
        lacks = [unmet(entry, demands) for entry in entries]
        entries = [entry for entry, lack in zip(entries, lacks, strict=True) if lack is None]
        if not entries:
            raise NoFitError(f"no usable entry can {' and '.join(dict.fromkeys(map(str, lacks)))}")
    if not all(entry.takes_images and takes_files(entry) for entry in entries):
        kinds = _kinds_of_parts(objects(DIALECTS[api].history(body)))
        if not kinds.isdisjoint(_IMAGE_PARTS):
            entries = [entry for entry in entries if entry.takes_images]
            if not entries:
                raise NoFitError("the request has an image, and no usable entry reads images")
        if not kinds.isdisjoint(_FILE_PARTS):
            entries = [entry for entry in entries if takes_files(entry)]
            if not entries:
                raise NoFitError("the request has a PDF or another file, and no usable entry reads files")
    windows = [entry.max_input_tokens for entry in entries if entry.max_input_tokens]
    # No token is shorter than a byte, so most requests need no counting.
    if windows and (size is None or size > min(windows)):
        tokens = estimate_tokens(body)
        entries = [entry for entry in entries if tokens <= (entry.max_input_tokens or tokens)]
        if not entries:
            raise ContextTooLongError(
                f"the request has about {tokens:,} tokens, and the largest context window is {max(windows):,}"
            )
    return entries


def _kinds_of_parts(history: list[Json]) -> set[str]:
    kinds, holders = set(), list(history)
    for holder in holders:
        if type(parts := holder.get("content") or holder.get("output")) is list:
            for part in parts:
                if type(part) is not dict:
                    continue
                kind = part.get("type")
                if "content" in part:
                    holders.append(part)
                # A document that is given as text goes to any model as text.
                if kind in _ATTACHMENTS and field_of(part.get("source"), "type") not in _AS_TEXT:
                    kinds.add(kind)
    return kinds


def estimate_tokens(body: Json) -> int:
    """Count a short request whole, and a long one by evenly spaced samples."""
    pieces = list(_texts([body.get(key) for key in ("instructions", "system", "messages", "input", "tools")]))
    attachments = pieces.count(None) * _TOKENS_PER_ATTACHMENT
    text = " ".join(filter(None, pieces))
    if len(text) <= _SAMPLES * _SAMPLE_LENGTH:
        return attachments + count_tokens(text)
    starts = [place * len(text) // _SAMPLES for place in range(_SAMPLES)]
    sampled = sum(count_tokens(text[start : start + _SAMPLE_LENGTH]) for start in starts)
    return attachments + sampled * len(text) // (_SAMPLES * _SAMPLE_LENGTH)


def _texts(values: list[object]) -> Iterator[str | None]:
    """Every string that the model reads, and None for each attachment."""
    while values:
        value = values.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, list):
            values.extend(value)
        elif isinstance(value, dict) and value.get("type") in _ATTACHMENTS:
            yield None
        elif isinstance(value, dict):
            values.extend(inner for key, inner in value.items() if key not in _SIGNATURES)
