"""Checked numbers for the command line."""

import argparse
import math
from collections.abc import Callable

from plumbing.terminal import printable


def _number(text: str) -> float:
    """NaN, which fails every range check, stands for what is no number."""
    try:
        return float(text)
    except ValueError:
        return math.nan


def _checked(value: float, fits: bool, text: str, shape: str) -> float:
    if not (fits and math.isfinite(value)):
        raise argparse.ArgumentTypeError(f"must be {shape}, not {printable(text)}")
    return value


def whole_number(least: int, most: float = math.inf) -> Callable[[str], int]:
    shape = f"a whole number from {least}" + (f" to {most}" if most < math.inf else "")

    def parse(text: str) -> int:
        value = _number(text)
        return int(_checked(value, value.is_integer() and least <= value <= most, text, shape))

    return parse


def positive(text: str) -> float:
    value = _number(text)
    return _checked(value, value > 0, text, "a number above 0")


def not_negative(text: str) -> float:
    value = _number(text)
    return _checked(value, value >= 0, text, "a number, 0 or more")


def fraction(text: str) -> float:
    value = _number(text[:-1]) / 100 if text.endswith("%") else _number(text)
    return _checked(value, 0 <= value <= 1, text, "a fraction such as 0.8, or 80%")


def dollars(text: str) -> float:
    value = _number(text.removeprefix("$"))
    return _checked(value, value >= 0, text, "dollars such as 0.01")
