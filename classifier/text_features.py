"""What can be counted in a prompt that holds no test file."""

import re
import zlib
from array import array

from classifier.tokens import count_tokens

TERM_BUCKETS = 1 << 16

# The start and the end of a long prompt say what it asks, and reading only them bounds the time.
_READ_CHARACTERS = 8000

_WORD = re.compile(r"[^\W\d_]+|\d+|[^\w\s]")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_POWER = re.compile(r"10 ?(?:\^|\*\*) ?\{?(\d{1,2})|\b1e(\d{1,2})")
_LIST_ITEM = re.compile(r"\n[ \t]{0,8}(?:[-*]|\w[.)]) (.*)")
_PATTERNS = {
    "sentences": re.compile(r"[.?!](?:\s|$)"),
    "fractions": re.compile(r"\d[./]\d|%"),
    "capitalized_words": re.compile(r"\b[A-Z]"),
    "indented_lines": re.compile(r"\n[ \t]"),
    "math_symbols": re.compile(r"[=<>+*^\\≤≥]"),
    "negations": re.compile(r"\b(?:not|no|never|none|except|least|false)\b", re.IGNORECASE),
    "comparisons": re.compile(r"\b(?:than|twice|half|times|as (?:many|much))\b", re.IGNORECASE),
    "conditions": re.compile(r"\b(?:if|when|unless|but|however|otherwise|after|before)\b", re.IGNORECASE),
}


def _excerpt(prompt: str) -> str:
    if len(prompt) <= _READ_CHARACTERS:
        return prompt
    return f"{prompt[: _READ_CHARACTERS // 2]}\n{prompt[-_READ_CHARACTERS // 2 :]}"


def _hash_terms(words: set[str]) -> "array[int]":
    """Bucket numbers keep neither order nor count, and many words share each one."""
    return array("H", sorted({zlib.crc32(word.encode("utf-8", "replace")) % TERM_BUCKETS for word in words}))


def _magnitude(text: str, numbers: list[str]) -> int:
    """The digits of the largest number; in a programming task it is the size that a solution must handle."""
    powers = [int(power or exponent) + 1 for power, exponent in _POWER.findall(text)]
    return min(max([*powers, *map(len, numbers)], default=0), 20)


def _measure_list(items: list[str]) -> dict[str, float]:
    """Options or requirements that are worded alike are hard to tell apart."""
    words = [set(item.lower().split()) for item in items]
    total = sum(map(len, words))
    repeated = total - len(set[str]().union(*words))
    return {
        "list_items": len(items),
        "list_items_with_numbers": sum(bool(_NUMBER.search(item)) for item in items),
        "list_item_characters": sum(map(len, items)) // max(len(items), 1),
        "list_repetition_percent": 100 * repeated // max(total, 1),
    }


def measure_text(prompt: str) -> tuple[dict[str, float], "array[int]"]:
    text = _excerpt(prompt)
    words = _WORD.findall(text.lower())
    distinct = set(words)
    numbers = _NUMBER.findall(text)
    tokens = count_tokens(prompt)
    values: dict[str, float] = {
        "tokens": tokens,
        "lines": prompt.count("\n") + 1,
        "first_line_characters": len(text.partition("\n")[0]),
        "distinct_words": len(distinct),
        "long_words": sum(len(word) > 8 for word in distinct),
        "characters_per_100_tokens": 100 * len(prompt) // max(tokens, 1),
        "numbers": len(numbers),
        "distinct_numbers": len(set(numbers)),
        "largest_number_digits": _magnitude(text, numbers),
        "questions": text.count("?"),
        "commas": text.count(","),
        "code_blocks": text.count("```") // 2,
    }
    values |= {name: len(pattern.findall(text)) for name, pattern in _PATTERNS.items()}
    return values | _measure_list(_LIST_ITEM.findall(text)), _hash_terms(distinct)
