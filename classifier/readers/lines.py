"""Stream the lines of a text file, whatever its compression, encoding and line ends."""

import contextlib
import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import orjson

from classifier.errors import OutcomesError

MAX_LINE_CHARACTERS = 16_000_000

_MARKS = (
    (b"\xff\xfe\x00\x00", "utf-32"),
    (b"\x00\x00\xfe\xff", "utf-32"),
    (b"\xff\xfe", "utf-16"),
    (b"\xfe\xff", "utf-16"),
)
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_NOT_UTF8 = re.compile("[\udc80-\udcff]")


def _encoding(start: bytes) -> str:
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    if start[:4].count(0) == 2:
        return "utf-16-le" if start[0] else "utf-16-be"
    return "utf-8"


def _repaired(line: str) -> str:
    """Read a line that is not UTF-8 as Windows-1252, which is what Excel's plain CSV is."""
    if line.isascii() or not _NOT_UTF8.search(line):
        return line
    return line.encode("utf-8", "surrogateescape").decode("cp1252", "replace")


@contextlib.contextmanager
def _open_text(path: Path) -> Iterator[io.TextIOWrapper]:
    with path.open("rb") as file:
        stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
        start = stream.peek(4)
        if start.startswith(_WORKBOOKS):
            raise OutcomesError(f"{path}: this is a workbook or a zip archive; save the sheet as CSV")
        encoding = _encoding(start)
        errors = "surrogateescape" if encoding == "utf-8" else "strict"
        with io.TextIOWrapper(stream, encoding, errors) as text:
            yield text


def read_lines(path: Path) -> Iterator[str]:
    """Yield each line with its end turned into "\\n". Only the last line may lack one."""
    number = 0
    try:
        with _open_text(path) as text:
            while line := text.readline(MAX_LINE_CHARACTERS + 1):
                number += 1
                if len(line) > MAX_LINE_CHARACTERS:
                    raise OutcomesError(f"{path}:{number}: longer than {MAX_LINE_CHARACTERS:,} characters")
                if "\0" in line:
                    raise OutcomesError(f"{path}:{number}: binary data; expected JSON Lines or CSV")
                yield _repaired(line).removeprefix("\ufeff")
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise OutcomesError(
            f"{path}:{number + 1}: the gzip file is damaged or cut short ({error})"
        ) from error
    except UnicodeError as error:
        raise OutcomesError(f"{path}:{number + 1}: the text is damaged ({error})") from error
    except OSError as error:
        raise OutcomesError(f"{path}: {error.strerror or error}") from error


def _parse_leniently(line: str) -> object:
    """Python's own parser accepts the NaN and the lone surrogates that Python scripts write."""
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        raise ValueError(f"not valid JSON at column {error.pos + 1}: {error.msg}") from error
    except RecursionError as error:
        raise ValueError("the JSON is nested too deeply") from error


def format_line(record: Mapping[str, object]) -> bytes:
    """Spell one line of JSON Lines in ASCII, so that any text survives and a cut splits no character."""
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"


def parse_object(line: str) -> dict[str, Any]:
    """Parse one line of JSON Lines, or raise ValueError."""
    try:
        value = orjson.loads(line)
    except orjson.JSONDecodeError:
        value = _parse_leniently(line)
    if not isinstance(value, dict):
        raise ValueError("expected one JSON object on each line")
    return value
