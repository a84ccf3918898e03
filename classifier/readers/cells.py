"""Read one value of an outcome as a spreadsheet or a script wrote it. Bad values raise ValueError."""

import functools
import math
import re
import reprlib

from classifier.tasks import Outcome

_GAPS = frozenset({"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none", "error", "skipped"})
# Spreadsheets write booleans in the user's language.
_PASSES = ("true", "yes", "y", "pass", "passed", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar")
_FAILURES = ("false", "no", "n", "fail", "failed", "falsch", "faux", "falso", "onwaar")
_VERDICTS = dict.fromkeys(_PASSES, 1.0) | dict.fromkeys(_FAILURES, 0.0)

_FIELD_NAMES = {
    "id": "task_id",
    "task": "task_id",
    "taskid": "task_id",
    "entry": "model",
    "cost": "cost_usd",
    "costusd": "cost_usd",
}
_PUNCTUATION = re.compile(r"[\W_]+")

# A large file has millions of outcomes and few distinct ones.
_outcome = functools.lru_cache(maxsize=256)(Outcome)


def field_name(heading: str) -> str:
    """Spell "Task ID" and "Cost (USD)" as the fields they mean."""
    name = _PUNCTUATION.sub("_", heading.casefold()).strip("_")
    return _FIELD_NAMES.get(name, name)


def is_gap(value: object) -> bool:
    if isinstance(value, str):
        return value.strip().casefold() in _GAPS
    return value is None or (isinstance(value, float) and math.isnan(value))


def _number(value: object) -> float:
    """NaN, which fails every range check, stands for what is no number."""
    if isinstance(value, int | float):
        return float(value) if abs(value) < 1e300 else math.nan
    if not isinstance(value, str):
        return math.nan
    text = "".join(value.split()).removeprefix("'")
    try:
        number = float(text.removesuffix("%").replace(",", "."))
    except ValueError:
        return math.nan
    return number / 100 if text.endswith("%") else number


def parse_passed(value: object) -> float:
    verdict = _VERDICTS.get(value.strip().casefold()) if isinstance(value, str) else None
    share = _number(value) if verdict is None else verdict
    if not 0 <= share <= 1:
        raise ValueError(
            f"passed must be from 0 to 1, a percentage, true or false, not {reprlib.repr(value)}"
        )
    return share


def _parse_runs(value: object) -> int:
    if is_gap(value):
        return 1
    runs = _number(value)
    if not (1 <= runs <= 1e9 and runs.is_integer()):
        raise ValueError(f"runs must be a whole number from 1, not {reprlib.repr(value)}")
    return int(runs)


def _parse_cost(value: object) -> float | None:
    if is_gap(value):
        return None
    cost = _number(re.sub(r"US\$|\$|USD", "", value) if isinstance(value, str) else value)
    if not 0 <= cost < math.inf:
        raise ValueError(f"cost_usd must be an amount in dollars, not {reprlib.repr(value)}")
    return cost


def parse_outcome(model: str, passed: object, runs: object, cost_usd: object) -> Outcome | None:
    """Return None where the model did not run."""
    if is_gap(passed):
        return None
    try:
        return _outcome(parse_passed(passed), _parse_runs(runs), _parse_cost(cost_usd))
    except ValueError as error:
        raise ValueError(f"{model}: {error}") from error
