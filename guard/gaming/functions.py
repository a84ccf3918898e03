"""The functions of a source file, and the constants and helpers that each one uses."""

from collections.abc import Iterator

from guard.code.terms import Term, words_in


def functions_in(term: Term, name: str = "") -> Iterator[tuple[str, Term]]:
    """Each outermost function and method, under the name that callers use."""
    if term.op == "function":
        yield name or term.text, term
    elif term.op in ("assign", "pair"):
        target = term.kids[0].text
        yield from functions_in(term.kids[1], "default" if target == "exports" else target)
    else:
        for kid in term.kids:
            yield from functions_in(kid)


def reached_from(function: Term, definitions: dict[str, Term]) -> list[Term]:
    reached = [function]
    for term in reached:
        used = (definitions[word] for word in sorted(words_in(term)) if word in definitions)
        reached += [
            each for each in used if each not in reached and not any(part is function for part in each.kids)
        ][: 12 - len(reached)]
    return reached


def definitions_in(tree: Term) -> dict[str, Term]:
    statements = [
        *tree.kids,
        *(member for each in tree.kids if each.op == "class" for member in each.kids[1].kids),
    ]
    return {
        each.text if each.op == "function" else each.kids[0].text: each
        for each in statements
        if each.op in ("function", "assign")
    }
