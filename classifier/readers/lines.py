"""Read the lines of a text file, whatever its compression, encoding and line ends."""

import gzip
import io
import json
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from classifier.errors import OutcomesError
from plumbing.files import FileError, decode

MAX_LINE_CHARACTERS = 16_000_000
MAX_BYTES = 2**30

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def _read_bytes(path: Path) -> bytes:
    try:
        with open(path, "rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
            data = stream.read(MAX_BYTES + 1)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise OutcomesError(f"{path}: the gzip file is damaged or cut short ({error})") from error
    except OSError as error:
        raise OutcomesError(f"{path}: {error.strerror or error}") from error
    if len(data) > MAX_BYTES:
        raise OutcomesError(f"{path}: over {MAX_BYTES:,} bytes of text; split it into several files")
    if data.startswith(_WORKBOOKS):
        raise OutcomesError(f"{path}: this is a workbook or a zip archive; save the sheet as CSV")
    return data


def read_lines(path: Path) -> Iterator[str]:
    """Yield each line with its end turned into "\\n". Only the last line may lack one."""
    data = _read_bytes(path)
    try:
        encoding = decode(data, path).encoding
        for number, line in enumerate(io.TextIOWrapper(io.BytesIO(data), encoding), 1):
            if len(line) > MAX_LINE_CHARACTERS:
                raise OutcomesError(f"{path}:{number}: longer than {MAX_LINE_CHARACTERS:,} characters")
            yield line.removeprefix("\ufeff")
    except FileError as error:
        number = data.count(b"\n", 0, max(data.find(b"\0"), 0)) + 1
        raise OutcomesError(f"{path}:{number}: {error}; expected JSON Lines or CSV") from error


def format_line(record: Mapping[str, object]) -> bytes:
    """Spell one line of JSON Lines in ASCII, so that any text survives and a cut splits no character."""
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"


def parse_object(line: str) -> dict[str, Any]:
    """Parse one line of JSON Lines, or raise ValueError."""
    try:
        value = json.loads(line)  # it takes the NaN and the lone surrogates that Python scripts write
    except json.JSONDecodeError as error:
        raise ValueError(f"not valid JSON at column {error.pos + 1}: {error.msg}") from error
    except RecursionError as error:
        raise ValueError("the JSON is nested too deeply") from error
    if not isinstance(value, dict):
        raise ValueError("expected one JSON object on each line")
    return value
