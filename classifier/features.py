"""Turn a prompt into the numbers that the classifier reads. A task's id and group never reach here."""

import functools
import re
import sys
from array import array
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from classifier.demands import count_demands
from classifier.text_features import measure_text
from classifier.tokens import count_tokens
from linter.lint import LintResult, lint_source
from linter.prompts.find import main_test_file
from linter.registry import RULES
from linter.rule import Evidence
from linter.syntax import SourceLimitError

# WebApp1K gives each feature a test of success and a test of failure.
_TESTS_OF_TWO_FEATURES = 4

# The test works against itself or its environment, so that only a contrived answer passes.
CONTRADICTION_RULES = frozenset(
    {
        "file-input-value",
        "label-matches-text",
        "missing-browser-api",
        "missing-mock",
        "mock-throws",
        "shared-trigger",
        "unmocked-call",
    }
)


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


ANY_FILE = Features({}, has_test_file=True)
"""Stands for a test file that has not been shown yet."""


def _plain(text: str) -> str:
    """The same text must not look longer for having been saved on Windows."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


@functools.lru_cache(maxsize=32)
def _query_feature(kind: str) -> str:
    return "queries_by" + re.sub("(?=[A-Z])", "_", kind).lower()


def _count_findings(result: LintResult) -> dict[str, int]:
    """Each rule is a feature. Most fire too seldom to be weighed alone, so they are also pooled."""
    by_rule = Counter(diagnostic.rule for diagnostic in result.diagnostics)
    counts = {sys.intern(f"finding:{rule}"): count for rule, count in by_rule.items()}
    if traps := sum(RULES[rule].evidence is Evidence.MEASURED for rule in by_rule):
        counts["traps"] = traps
    if not CONTRADICTION_RULES.isdisjoint(by_rule):
        counts["contradiction"] = 1
    return counts


def text_features(prompt: str) -> Features:
    values, terms = measure_text(_plain(prompt))
    return Features(values, False, terms or ())


def file_features(source: str, result: LintResult) -> Features:
    """Read the features off the linter's facts and findings, with no second parse."""
    facts = result.facts
    values: dict[str, float] = {
        "tests": facts.tests,
        "endpoints": len(facts.endpoints),
        "tokens": count_tokens(_plain(source)),
        "expectations": facts.expectations,
        "user_events": facts.user_events,
        "mock_depth": facts.mock_depth,
        "raw_imports": int(facts.raw_imports),
        "uses_react": int(facts.uses_react),
        "combined": int(facts.tests >= _TESTS_OF_TWO_FEATURES),
        "unpassable": int(result.unpassable),
    }
    if facts.language == "python":
        values["python"] = 1
    for kind, count in facts.queries.items():
        values[_query_feature(kind)] = count
    return Features(values | _count_findings(result) | count_demands(facts.cases), True)


def prompt_features(prompt: str) -> Features:
    """Those of the test file that the prompt is about, or else those of its text."""
    if file := main_test_file(prompt):
        with suppress(SourceLimitError):
            result = lint_source(
                file.source,
                path=file.path,
                language=file.language,
                target=file.target,
                truncated=file.truncated,
            )
            return file_features(file.source, result)
    return text_features(prompt)
