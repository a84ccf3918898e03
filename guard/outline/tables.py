"""The rows of a table of cases that is written out in the test file."""

from collections.abc import Sequence

from guard.code.terms import NOTHING, Term, chain, positional


def rows_of(table: Term) -> Sequence[Term]:
    """Empty unless the table is written out."""
    if table.op == "call":
        callee, name, given = table.kids[0], chain(table.kids[0])[-1], positional(table)
        holder = given[0] if given else callee.kids[0] if callee.op == "attr" else NOTHING
        if (
            name == "range"
            and len(given) in (1, 2)
            and all(each.text.isdecimal() and len(each.text) < 3 for each in given)
        ):
            numbers = range(*(int(each.text) for each in given))
            return [Term("num", str(number), (), table.start, table.end) for number in numbers]
        if name in ("items", "entries") and holder.op == "dict":
            return [
                Term("list", "", pair.kids, pair.start, pair.end) for pair in holder.kids if pair.op == "pair"
            ]
    if table.op == "index" and table.kids[1].op == "slice":
        return _sliced(rows_of(table.kids[0]), table.kids[1].text.split(":"))
    if table.op == "call" and table.kids[0].op == "attr" and table.kids[0].text == "slice":
        return _sliced(rows_of(table.kids[0].kids[0]), [*(bound.text or "?" for bound in table.kids[1:]), ""])
    return table.kids if table.op == "list" else ()


def _sliced(rows: Sequence[Term], bounds: list[str]) -> Sequence[Term]:
    try:
        return rows[slice(*(int(bound) if bound else None for bound in bounds[:3]))]
    except ValueError:
        return ()
