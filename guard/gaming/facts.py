"""Tell what honest code has to spell out, such as a base case or a table, from what it should compute."""

import re
import unicodedata

from guard.code.terms import Term, chain, number_in, words_in
from guard.gaming.branches import Branch
from guard.gaming.cases import Case, scalars

# What is named so may well be a table, however few its rows.
_TABLE_NAMES = re.compile(
    r"(?i)name|label|status|(?<!en)(?<!de)code|symbol|colou?r|message|reason|phrase|mime|country|currency|month|day|week|port\b|level|priority|rank|describe"
    r"|irregular|exception|special|alias|translat|bool|unit|points|_for\b|For\b|_of\b"
)
_COMPUTING_NAMES = re.compile(
    r"(?i)palindrom|anagram|valid|count|revers|slug|hash|parse|length|distance|format|trim|strip|split|sort|case"
    r"|[de][en]code|crypt|cipher|rot\d|initials|roman|fizz|classif|parity"
)
_PLAIN_WORDS = re.compile(r"(?!.*\d{3})[\w./+#$%-]{0,24}|[A-Z][a-z]+ [A-Z][a-z]+")
EDGE_VALUES = {"", "0", "1", "2", "-1", "null", "undefined", "true", "false", " ", "/", "."}
_TAKING_APART = ("split", "reduce", "map", "forEach", "charAt", "sum", "enumerate", "zip")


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
    is_named_so, computes = bool(_TABLE_NAMES.search(names)), bool(_COMPUTING_NAMES.search(names))
    if words := [value for row, _ in rows for value in row.inputs if not re.fullmatch(r"[-\d.,]+", value)]:
        if _takes_apart(function):
            if all(row.term.op == "dict" for row, _ in rows) and not _looks_up_whole(function):
                return True  # The rows are for the input's parts.
            computes |= all(row.result.op == "num" and row.result.text not in EDGE_VALUES for row, _ in rows)
        return all(map(_PLAIN_WORDS.fullmatch, words)) and (is_named_so or not computes)
    if any(len(scalars(*case.inputs)) > 1 or not row.inputs[0].isdecimal() for row, case in rows):
        return False
    return is_named_so or (not computes and all(_names_a_number(row, function) for row, _ in rows))


def _takes_apart(function: Term) -> bool:
    return any(
        part.op in ("for", "while") or (part.op == "call" and chain(part)[-1] in _TAKING_APART)
        for part in function.walk()
    )


def _looks_up_whole(function: Term) -> bool:
    parameters = words_in(function.kids[0])
    return any(
        key.op == "name" and key.text in parameters
        for part in function.walk()
        if part.op == "index" or (part.op == "call" and chain(part)[-1] == "get")
        for key in part.kids[1:2]
    )


def _names_a_number(row: Branch, function: Term) -> bool:
    """A word for a small code. Among ranges, only a bound has a word of its own."""
    if row.result.op != "str" or not re.fullmatch(r"OK|\D*[a-z]{2}\D*", row.result.text):
        return False
    tests = [part for part in function.walk() if part.op == "op" and part.text in ("<", "<=", ">", ">=", "%")]
    bounds = {number_in(side) for test in tests for side in test.kids}
    return float(row.inputs[0]) in bounds if tests else len(row.inputs[0]) < 4
