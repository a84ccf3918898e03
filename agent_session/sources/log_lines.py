"""Stream the lines of a log, and pass over those that cannot be read."""

import re
import sys
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import Annotated, TypeVar

import msgspec

from agent_session.sources.log_items import Problem

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Line = TypeVar("Line")
Count = Annotated[int, msgspec.Meta(ge=0, le=10**12)] | None

_LONGEST_LINE = 128 << 20
_YEAR_3000 = 32_503_680_000
# JavaScript writes half of an emoji when it cuts a text there.
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F][0-9a-fA-F]{2}")


def read_lines(path: str, decoder: msgspec.json.Decoder[Line], problems: Counter[Problem]) -> Iterator[Line]:
    try:
        with zstd.open(path) if path.endswith(".zst") else open(path, "rb", buffering=1 << 18) as file:
            for data in iter(partial(file.readline, _LONGEST_LINE), b""):
                if (line := _decoded(data, decoder, problems)) is not None:
                    yield line
    except (OSError, EOFError, zstd.ZstdError):
        problems["unreadable_files"] += 1


def decode_part(
    raw: msgspec.Raw, decoder: msgspec.json.Decoder[Line], problems: Counter[Problem]
) -> Line | None:
    """Decode a value that was put off, because most lines have no use for it or give it another shape."""
    return _decoded(raw, decoder, problems) if raw else None


def seconds(stamp: str | None, otherwise: float) -> float:
    try:
        time = datetime.fromisoformat(stamp).timestamp() if stamp else otherwise
    except (ValueError, OverflowError, OSError):
        return otherwise
    return time if 0 < time < _YEAR_3000 else otherwise


def _decoded(
    data: bytes | msgspec.Raw, decoder: msgspec.json.Decoder[Line], problems: Counter[Problem]
) -> Line | None:
    try:
        return decoder.decode(data)
    except (ValueError, msgspec.DecodeError, RecursionError):
        mended = _SURROGATE.sub(rb"\\ufffd", bytes(data).removeprefix(BOM_UTF8).strip(b"\0 \r\n\t"))
    try:
        return decoder.decode(mended.decode(errors="replace")) if mended else None
    except msgspec.ValidationError:
        problems["unknown_records"] += 1
    except (msgspec.DecodeError, RecursionError):
        problems["broken_lines"] += 1
    return None
