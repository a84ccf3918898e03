"""Turn a prompt into the numbers that the classifier reads. A task's id and group never reach here."""

from array import array
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from classifier.text_features import measure_text


@dataclass(frozen=True, slots=True)
class Features:
    """`values` are counts and flags, never negative; one that is absent is zero. `terms` are hashed words."""

    values: Mapping[str, float]
    has_test_file: bool
    terms: Sequence[int] = ()

    def to_json(self) -> dict[str, Any]:
        return {"values": dict(self.values), "has_test_file": self.has_test_file, "terms": list(self.terms)}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Features":
        terms = array("H", data["terms"]) if data.get("terms") else ()
        return cls(dict(data["values"]), data["has_test_file"], terms)


def text_features(prompt: str) -> Features:
    values, terms = measure_text(prompt.replace("\r\n", "\n"))
    return Features(values, False, terms or ())


def prompt_features(prompt: str) -> Features:
    return text_features(prompt)
