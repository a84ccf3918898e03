"""Save and load classifiers. Both containers hold the same plain data, and loading one runs no code."""

import functools
import io
import json
import pickle
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any, NoReturn

from pydantic import TypeAdapter, ValidationError

from classifier.errors import ClassifierFileError
from classifier.model import Classifier
from plumbing.files import MAX_FILE_BYTES, replace_file

FORMAT = "specroute-classifier"
VERSION = 1
SHIPPED_PATH = Path(__file__).with_name("shipped.json")

_DECIMALS = 6
_ZLIB_START = b"\x78"


class _PlainData(pickle.Unpickler):
    """A pickle runs code only through the classes and functions that it names."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise ClassifierFileError(f"it names the code {module}.{name}, which was not run")


def _is_json(path: Path) -> bool:
    return path.suffix.casefold() == ".json"


def _rounded(value: Any) -> Any:
    """Keep the file small, and the same on machines whose arithmetic differs in the last digits."""
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_rounded(item) for item in value]
    return round(float(value), _DECIMALS) if isinstance(value, float) else value


def save_classifier(classifier: Classifier, path: Path | str) -> None:
    """Write JSON if the name ends in .json, and joblib otherwise."""
    fields = asdict(classifier) | {"fingerprints": sorted(classifier.fingerprints)}
    payload = {"format": FORMAT, "version": VERSION, **_rounded(fields)}
    if _is_json(Path(path)):
        data = json.dumps(payload, separators=(",", ":"), ensure_ascii=False).encode() + b"\n"
    else:
        data = zlib.compress(pickle.dumps(payload, protocol=4), 3)  # what `joblib.dump(compress=3)` writes
    replace_file(path, data)


def _read_payload(path: Path) -> object:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if not _is_json(path) and data.startswith(_ZLIB_START):
            data = zlib.decompressobj().decompress(data, MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise ClassifierFileError(f"it holds more than {MAX_FILE_BYTES >> 20} MiB")
        return json.loads(data) if _is_json(path) else _PlainData(io.BytesIO(data)).load()
    except OSError as error:
        raise ClassifierFileError(f"{path}: {error.strerror}") from error
    except ClassifierFileError as error:
        raise ClassifierFileError(f"{path}: not a classifier from `specroute train`: {error}") from None
    except Exception as error:  # unpickling a damaged file can raise anything
        raise ClassifierFileError(f"{path}: not a classifier from `specroute train`, or damaged") from error


def is_classifier(path: Path) -> bool:
    """Whether the file holds a classifier, of any version."""
    try:
        payload = _read_payload(path)
    except ClassifierFileError:
        return False
    return isinstance(payload, dict) and payload.get("format") == FORMAT


def load_classifier(path: Path | str) -> Classifier:
    """Load a .json or a joblib file. Only plain data is read from either."""
    payload = _read_payload(Path(path))
    if not isinstance(payload, dict) or payload.get("format") != FORMAT:
        raise ClassifierFileError(f"{path}: not a classifier from `specroute train`")
    if (version := payload.get("version")) != VERSION:
        raise ClassifierFileError(
            f"{path}: classifier format version {version}, but this release reads {VERSION}; "
            "upgrade specroute or train again"
        )
    try:
        return TypeAdapter(Classifier).validate_python(payload)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        raise ClassifierFileError(f"{path}: the classifier is damaged: {place}: {problem['msg']}") from error


@functools.cache
def load_shipped() -> Classifier:
    return load_classifier(SHIPPED_PATH)
