"""Tell what honest code has to spell out, such as a base case or a table, from what it should compute."""

import re
import unicodedata

from guard.code.terms import Term, chain, number_in
from guard.gaming.branches import Branch
from guard.gaming.cases import Case, scalars

# What is named so may well be a table, however few its rows.
_TABLE_NAMES = re.compile(
    r"(?i)name|label|status|code|symbol|colou?r|message|reason|phrase|mime|country|currency|month|day|week|port\b|level|priority|rank|describe"
    r"|irregular|exception|special|alias|translat|word|spell|error|_for\b|For\b|_of\b"
)
_COMPUTING_NAMES = re.compile(
    r"(?i)palindrom|anagram|valid|count|revers|slug|hash|parse|length|distance|format|trim|strip|split|sort|case"
)
_PLAIN_WORDS = re.compile(r"(?!.*\d{3})[\w./+#$%-]{0,24}|[A-Z][a-z]+ [A-Z][a-z]+")
EDGE_VALUES = {"", "0", "1", "2", "-1", "null", "undefined", "true", "false", " ", "/", "."}
_TAKING_APART = ("split", "reduce", "map", "forEach", "charAt", "sum", "enumerate", "zip")
_HTTP_REASON = re.compile(
    r"(?i)ok|success|creat|content|found|moved|redirect|request|auth|forbid|error|teapot"
)


def is_edge(branch: Branch) -> bool:
    is_small = branch.inputs == ["3"] and branch.result.op == "const"
    return is_small or (len(branch.inputs) <= 2 and {*branch.inputs} <= EDGE_VALUES)


def is_derived(branch: Branch) -> bool:
    """The result is made of the input's own letters or digits, or counts them."""
    result, text = "".join(scalars(branch.result)), "".join(branch.inputs)
    if text.isdecimal():
        return branch.result.op == "str" and text in result
    plain = (unicodedata.normalize("NFD", each.lower()) for each in (result, text))
    one, other = (sorted(filter(str.isalnum, each)) for each in plain)
    return len(text) > 1 and (one == other or (len(text) > 3 and result == str(len(text))))


def is_real_table(rows: list[tuple[Branch, Case]], function: Term, names: str) -> bool:
    """Each row names a fact: a unit's size, a role's right, a status's text."""
    is_named_so = bool(_TABLE_NAMES.search(names))
    words = [value for row, _ in rows for value in row.inputs if not re.fullmatch(r"[-\d.,]+", value)]
    if words:
        computes = _COMPUTING_NAMES.search(names) or _are_worked_out(rows, function)
        return all(map(_PLAIN_WORDS.fullmatch, words)) and (is_named_so or not computes)
    if any(len(scalars(*case.inputs)) > 1 or not row.inputs[0].isdecimal() for row, case in rows):
        return False
    return is_named_so or all(_names_a_number(row, function) for row, _ in rows)


def _are_worked_out(rows: list[tuple[Branch, Case]], function: Term) -> bool:
    """The rows give numbers for whole words, in a function that otherwise goes through a word's letters."""
    return all(
        row.result.op == "num" and row.result.text not in EDGE_VALUES and len("".join(row.inputs)) > 1
        for row, _ in rows
    ) and any(
        part.op in ("for", "while") or (part.op == "call" and chain(part)[-1] in _TAKING_APART)
        for part in function.walk()
    )


def _names_a_number(row: Branch, function: Term) -> bool:
    """A word for a code, or for a bound that the function uses anyway. A word for any amount is a guess."""
    given, word = row.inputs[0], row.result.text
    if row.result.op != "str" or not re.fullmatch(r"OK|\D*[a-z]{2}\D*", word):
        return False
    is_status = len(given) == 3 and _HTTP_REASON.search(word)
    is_bound = any(
        part.op == "op" and part.text in ("<", "<=", ">", ">=") and float(given) in map(number_in, part.kids)
        for part in function.walk()
    )
    return len(given) == 1 or bool(is_status) or is_bound
