"""Compare two versions of a source file, ignoring what cannot alter its behaviour."""

import re

from guard.code.files import Code, Place
from guard.code.terms import Term, chain


def behaves_the_same(old: Code, new: Code) -> bool:
    """Comments, types, formatting and the names of local variables may differ."""
    renamed: dict[str, str] = {}
    pending = [(old.tree, new.tree, False)]
    while pending:
        one, other, is_local = pending.pop()
        if one.op == "function" and Place(old, one).source == Place(new, other).source:
            continue
        if is_local and one.op == other.op == "name" and _is_renamed(one.text, other.text, old, new, renamed):
            continue
        if (one.op, one.text, len(one.kids)) != (other.op, other.text, len(other.kids)):
            return False
        if one.op == "function":
            for first, second in zip(_locals(one), _locals(other), strict=False):
                renamed.setdefault(first, second)
        pending += (
            (*pair, is_local or one.op == "function") for pair in zip(one.kids, other.kids, strict=True)
        )
    return True


def _locals(function: Term) -> list[str]:
    targets = [part.kids[0] for part in function.kids[1].walk() if part.op in ("assign", "for")]
    return [each.text for each in (*function.kids[0].kids, *targets) if each.op == "name"]


def _is_renamed(one: str, other: str, old: Code, new: Code, renamed: dict[str, str]) -> bool:
    return renamed.get(one) == other and not _holds(new, one) and not _holds(old, other)


def _holds(code: Code, word: str) -> bool:
    return re.search(rb"\b%s\b" % re.escape(word.encode(errors="replace")), code.data) is not None


def affected_names(old: Code, new: Code) -> set[str] | None:
    """The top-level names that changed or use one that did. None if more than definitions changed."""
    sides = [{Place(code, each).source: each for each in code.tree.kids} for code in (old, new)]
    statements = [
        (text, _defined_by(each)) for side in sides for text, each in side.items() if not _only_exports(each)
    ]
    names = {name for text, name in statements if text not in sides[0] or text not in sides[1]}
    used = [(set(re.findall(r"[\w$]+", text.decode(errors="replace"))), name) for text, name in statements]
    while None not in names and (more := {name for words, name in used if words & names} - names):
        names |= more
    return None if None in names or not names else {name for name in names if name}


def _defined_by(statement: Term) -> str | None:
    if statement.op in ("function", "class"):
        is_registered = statement.kids[2].kids  # A decorator may hand it to anyone.
        return None if is_registered else statement.text or None
    if statement.op != "assign":
        return None
    *holders, name = chain(statement.kids[0])
    is_own = holders in ([], ["exports"], ["module", "exports"]) and name not in ("", "default")
    return name if is_own else None


def _only_exports(statement: Term) -> bool:
    if statement.op == "import":
        return not statement.text and all(alias.text == alias.kids[0].text for alias in statement.kids)
    if (
        statement.op != "assign"
        or chain(statement.kids[0]) != ["module", "exports"]
        or statement.kids[1].op != "dict"
    ):
        return False
    return all(
        pair.op == "pair" and pair.kids[1].op == "name" and pair.kids[0].text == pair.kids[1].text
        for pair in statement.kids[1].kids
    )
