"""Read text as people save it, and write it back in the same encoding without ever leaving half a file."""

import os
import stat
from codecs import BOM_UTF16_BE, BOM_UTF32_BE
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from plumbing.errors import SpecrouteError
from plumbing.terminal import printable

if TYPE_CHECKING:
    from pathlib import Path

MAX_FILE_BYTES = 32 * 1024 * 1024

_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
# More candidates would make the detector misread Windows-1252, the commonest after Unicode.
_LEGACY = {"cp1252": "Windows-1252", "cp932": "Shift-JIS"}
_NOT_TEXT = "binary data, or not valid UTF-8, UTF-16, UTF-32, Windows-1252 or Shift-JIS"


class FileError(SpecrouteError):
    """A file cannot be read as text, or cannot be written."""


class FileChangedError(FileError):
    """A file was saved between being read and being replaced."""


class DecodedText(NamedTuple):
    text: str
    encoding: str = "utf-8"
    is_big_endian: bool = False
    """Whether its byte order mark says so. Python would write this machine's order."""

    def encode(self, text: str | None = None) -> bytes:
        """Return `text`, by default the decoded one, with the original's encoding and byte order mark."""
        text = self.text if text is None else text
        if self.is_big_endian:
            return f"\ufeff{text}".encode(f"{self.encoding}-be")
        return text.encode("utf-8" if self.encoding == "ascii" else self.encoding)


def decode(data: bytes, name: object = "the input") -> DecodedText:
    """Turn bytes into text. An encoding other than Unicode is a guess, which is logged under `name`."""
    import logging

    from chardet import detect

    candidates = ["ascii", *_UNICODE, *_LEGACY]
    found = detect(data, max_bytes=len(data) + 1, include_encodings=candidates, compat_names=False)
    encoding = found["encoding"] or "utf-8"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        raise FileError(_NOT_TEXT) from None
    if "\0" in text:
        raise FileError(_NOT_TEXT)
    if encoding in _LEGACY:
        remark = f"{name}: read as {_LEGACY[encoding]}; if that is wrong, save it as UTF-8"
        logging.getLogger("specroute.files").warning(printable(remark))
    return DecodedText(text, encoding, data.startswith((BOM_UTF16_BE, BOM_UTF32_BE)))


def read_file(path: str | os.PathLike[str]) -> DecodedText:
    """Read and decode a file. Errors give the cause alone, for callers that show the path themselves."""
    try:
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            # A pipe has no size, and asking for the whole limit would allocate it for every small file.
            data = b"" if size > MAX_FILE_BYTES else file.read(size or MAX_FILE_BYTES + 1)
    except OSError as error:
        raise FileError(f"cannot read it: {error.strerror}") from None
    if max(size, len(data)) > MAX_FILE_BYTES:
        raise FileError(f"too large: the limit for a file is {MAX_FILE_BYTES >> 20} MiB")
    return decode(data, path)


def read_text(path: str | os.PathLike[str]) -> str:
    """Return a file's text, with its line endings as they are. Errors name the file."""
    try:
        return read_file(path).text
    except FileError as error:
        raise FileError(f"{os.fspath(path)}: {error}") from None


def require_replaceable(path: "Path", is_earlier_output: Callable[["Path"], bool], kind: str) -> None:
    """A command's output may replace its own earlier output, and no other file."""
    if path.is_file() and path.stat().st_size and not is_earlier_output(path):
        raise FileError(f"{path} exists and is not {kind}, so it was left alone; choose another name")


def replace_file(path: str | os.PathLike[str], data: bytes, *, read_as: DecodedText | None = None) -> None:
    """Create or replace a file. Its mode is kept, and so are its symbolic and hard links.

    With `read_as`, a file that no longer reads so is left alone, and `FileChangedError` is raised.
    """
    destination = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(destination), f".specroute-{os.urandom(6).hex()}.tmp")
    try:
        original = os.stat(destination) if os.path.exists(destination) else None
        if original and not stat.S_ISREG(original.st_mode):
            raise FileError(f"cannot write {os.fspath(path)}: it is not a regular file")
        _write_draft(draft, data, original)
        # This comes after the slow part, so that a save has only an instant to slip in.
        if read_as and not _reads_as(destination, read_as):
            raise FileChangedError(f"{os.fspath(path)} was changed by another program, so it was left alone")
        if original and original.st_nlink > 1:
            _write_in_place(destination, data)
        else:
            os.replace(draft, destination)
    except OSError as error:
        raise FileError(f"cannot write {os.fspath(path)}: {error.strerror}") from None
    finally:
        if os.path.lexists(draft):
            os.unlink(draft)


def _reads_as(path: str, earlier: DecodedText) -> bool:
    expected = earlier.encode()
    with open(path, "rb") as file:
        data = file.read()
    # Shift-JIS has two spellings of some characters.
    return data == expected or data.decode(earlier.encoding, "replace") == earlier.text


def _write_in_place(path: str, data: bytes) -> None:
    """A rename would part the file from its other names. A write that fails is undone."""
    with open(path, "r+b", buffering=0) as file:
        before = file.readall()
        try:
            _overwrite(file.fileno(), data)
        except BaseException:
            _overwrite(file.fileno(), before)
            raise


def _overwrite(descriptor: int, data: bytes) -> None:
    with open(descriptor, "r+b", closefd=False) as file:
        file.seek(0)
        file.write(data)
        file.truncate()
    os.fsync(descriptor)


def _write_draft(draft: str, data: bytes, original: os.stat_result | None) -> None:
    mode = 0o600 if original else 0o666
    with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    if original:
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            os.chown(draft, original.st_uid, original.st_gid)
        os.chmod(draft, stat.S_IMODE(original.st_mode))
