"""Tools whose schema offers alternatives at its root, which Anthropic and OpenAI refuse."""

from router.dialects.encoding import Json, dumps, field_of, objects, without

_COMBINATORS = frozenset({"anyOf", "oneOf", "allOf"})
_DEEPEST = 4


def with_plain_roots(body: Json) -> Json:
    """Takes a chat or a Messages request."""
    tools = body.get("tools") or ()
    if all(_COMBINATORS.isdisjoint(_schema_of(tool)) for tool in tools):
        return body
    return {**body, "tools": [_with_plain_root(tool) for tool in tools]}


def _schema_of(tool: Json) -> Json:
    return tool.get("input_schema") or field_of(tool.get("function"), "parameters") or {}


def _with_plain_root(tool: Json) -> Json:
    schema = _schema_of(tool)
    if _COMBINATORS.isdisjoint(schema):
        return tool
    rules = dumps({name: schema[name] for name in sorted(_COMBINATORS & schema.keys())}).decode()
    description = f"{schema.get('description', '')} The input must also match this schema: {rules}".lstrip()
    plain = {**_merged(schema, schema, _DEEPEST, set()), "description": description}
    if "input_schema" in tool:
        return {**without(tool, "strict"), "input_schema": plain}
    return {**tool, "function": {**without(tool["function"], "strict"), "parameters": plain}}


def _merged(schema: Json, root: Json, depth: int, followed: set[str]) -> Json:
    """One object that allows whatever any branch does. It requires only what every way through requires."""
    if (reference := schema.get("$ref")) and reference not in followed:
        followed.add(reference)
        section, _, name = reference.removeprefix("#/").partition("/")
        schema = field_of(root.get(section), name) or {}
    required = list(schema.get("required") or ())
    shapes = {name: [shape] for name, shape in (schema.get("properties") or {}).items()}
    own = set(shapes)
    for combinator in sorted(_COMBINATORS) if depth else ():
        branches = [_merged(one, root, depth - 1, followed) for one in objects(schema.get(combinator))]
        for branch in branches:
            for name in (name for name in branch["properties"] if name not in own):
                shapes.setdefault(name, []).append(branch["properties"][name])
        needs = [set(branch["required"]) for branch in branches] or [set()]
        required += sorted(set.union(*needs) if combinator == "allOf" else set.intersection(*needs))
    return {
        **without(schema, *_COMBINATORS),
        "type": "object",
        "properties": {name: _any_of(each) for name, each in shapes.items()},
        "required": list(dict.fromkeys(required)),
    }


def _any_of(shapes: list[Json]) -> Json:
    distinct = list({dumps(shape): shape for shape in shapes}.values())
    return distinct[0] if len(distinct) == 1 else {"anyOf": distinct}
