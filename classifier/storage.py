"""Save and load classifiers. Both containers hold the same plain data, with no scikit-learn object."""

import functools
import io
from dataclasses import asdict
from pathlib import Path
from typing import Any

import orjson
from pydantic import TypeAdapter, ValidationError

from classifier.errors import ClassifierFileError
from classifier.model import Classifier
from plumbing.files import replace_file

FORMAT = "specroute-classifier"
VERSION = 1
SHIPPED_PATH = Path(__file__).with_name("shipped.json")

JOBLIB_WARNING = "Loading a joblib file runs any code in it: load only files that you made or trust."

_DECIMALS = 6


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
        data = orjson.dumps(payload, option=orjson.OPT_NON_STR_KEYS | orjson.OPT_APPEND_NEWLINE)
    else:
        import joblib  # it imports numpy, which serving the shipped weights does without

        buffer = io.BytesIO()
        joblib.dump(payload, buffer, compress=3)
        data = buffer.getvalue()
    replace_file(path, data)


def _read_payload(path: Path) -> object:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise ClassifierFileError(f"{path}: {error.strerror}") from error
    try:
        if _is_json(path):
            return orjson.loads(data.removeprefix(b"\xef\xbb\xbf"))
        import joblib

        return joblib.load(io.BytesIO(data))
    except Exception as error:  # unpickling a damaged file can raise anything
        raise ClassifierFileError(f"{path}: not a classifier from `specroute train`, or damaged") from error


def load_classifier(path: Path | str) -> Classifier:
    """Load a .json file, which is only data, or a joblib file, which can run code.

    Pass only a path that the user gave.
    """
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
