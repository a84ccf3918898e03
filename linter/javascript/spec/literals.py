"""Turn a value that is spelt out in full into a key, so that two spellings can be compared."""

from collections.abc import Hashable

from tree_sitter import Node

from linter.javascript.spec.values import Values, children

_MAX_NODES = 200


def literal(node: Node, values: Values) -> tuple[str, Hashable] | None:
    """The value's type and content, or None if any part of it is a name or is computed."""
    kind = node.type
    if kind in ("true", "false", "null", "undefined"):
        return kind, None
    if kind in ("number", "string", "template_string"):
        value = values.scalar(node)
        return None if value is None else ("number" if kind == "number" else "string", value)
    if node.descendant_count > _MAX_NODES:
        return None
    if kind == "unary_expression" and node.children[0].type == "-":
        number = literal(node.children[-1], values)
        return ("number", -number[1]) if number and isinstance(number[1], int | float) else None
    if kind == "array":
        items = tuple(literal(item, values) for item in children(node))
        return None if None in items else (kind, items)
    if kind == "object":
        fields = {key: literal(value, values) for key, value in values.properties(node).items()}
        if "..." not in fields and None not in fields.values():  # `toEqual` overlooks undefined fields
            return kind, frozenset(field for field in fields.items() if field[1] != ("undefined", None))
    return None
