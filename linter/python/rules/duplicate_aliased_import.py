"""One module or name is imported under several aliases.

The aliases are one object, but a model may read them as two things to write. That effect is published
for JavaScript only.

```python
from cart import Cart as Basket
from cart import Cart as Trolley


def test_carts_start_alike():
    assert Basket().items == Trolley().items
```

The fix is safe. It keeps the first import, under the object's own name if that is free, and renames the
references by scope:

```python
from cart import Cart


def test_carts_start_alike():
    assert Cart().items == Cart().items
```

An import in a branch or a function does not count, nor a name that is bound again. The fix becomes unsafe
when a name that it changes also stands in a string or is a parameter, as a fixture's would be, when other
code runs between the imports, or when the file has a star import or uses `globals()` or the like.
"""

import re
from collections.abc import Iterator
from itertools import groupby

from tree_sitter import Node

from linter.diagnostics import Edit, Fix
from linter.python.grammar import parts
from linter.python.merging import ImportMerge
from linter.python.reading import Module
from linter.rule import Evidence, Finding, Rule, quote
from linter.syntax import Syntax

_BLANK_REST = re.compile(rb"[ \t]*(?:;[ \t]*)?(\r\n|\r|\n|\Z)?")


def check(module: Module) -> Iterator[Finding]:
    if not module.merges:
        return
    pinned = None if module.has_hidden_names else _words_in_strings(module.syntax) | module.scopes.parameters
    others = [node.start_byte for node in parts(module.syntax.root) if "import" not in node.type]
    for merge in module.merges:
        first, second, last = (merge.members[index] for index in (0, 1, -1))
        aliases = [found.local for found in merge.members]
        dropped = set(aliases) - {merge.name}
        safe = (
            pinned is not None
            and pinned.isdisjoint(dropped)
            and not any(name.lower().startswith(("test", "pytest", "setup", "teardown")) for name in dropped)
            and not any(first.node.start_byte < start < last.node.start_byte for start in others)
        )
        listed = ", ".join(map(quote, aliases[:5]))
        message = (
            f"{quote(first.origin)} is imported {len(aliases)} times, as {listed}; "
            f"a model may read these as separate things. Import it once, as {quote(merge.name)}."
        )
        yield Finding(*second.node.byte_range, message, fix=Fix(_edits(merge, module), safe))


def _words_in_strings(syntax: Syntax) -> set[str]:
    """An annotation, `__all__`, a patch's target and `f"{x=}"` hold names that renaming would miss."""
    words: set[str] = set()
    pending = [syntax.root]
    for node in pending:
        if node.type == "string_content" or (node.type == "interpolation" and "=" in syntax.text(node)):
            words.update(re.findall(r"\w+", syntax.text(node)))
        else:
            pending += node.named_children
    return words


def _edits(merge: ImportMerge, module: Module) -> tuple[Edit, ...]:
    kept, *dropped = merge.members
    edits = [Edit(*kept.node.byte_range, merge.item)]
    for statement, members in groupby(dropped, key=lambda found: found.statement):
        edits += _removal(statement, {found.node for found in members}, module.syntax.data)
    for name in {found.local for found in merge.members} - {merge.name}:
        uses = module.scopes.references.get(name, ())
        edits += [
            Edit(*u.node.byte_range, merge.name) for u in uses if u.scope.owner(name) is module.scopes.module
        ]
    return tuple(sorted(edits))


def _removal(statement: Node, dropped: set[Node], data: bytes) -> Iterator[Edit]:
    """Take names out of an import, or the whole statement if none is left. Comments stay."""
    items = statement.children_by_field_name("name")
    kept = [item for item in items if item not in dropped]
    if not kept:
        yield _cut(statement.start_byte, statement.end_byte, data)
        return
    is_bracketed = statement.children[-1].type == ")"
    for item in filter(dropped.__contains__, items):
        comma = item.next_sibling if item.next_sibling and item.next_sibling.type == "," else None
        is_at_the_end = item.start_byte > kept[-1].start_byte
        starts_a_line = data[: item.start_byte].rstrip(b" \t").endswith((b"\n", b"\r"))
        if is_at_the_end and not (is_bracketed and starts_a_line):
            yield Edit(items[items.index(item) - 1].end_byte, item.end_byte, "")
        else:
            yield _cut(item.start_byte, (comma or item).end_byte, data)


def _cut(start: int, end: int, data: bytes) -> Edit:
    """Remove a span with the blanks after it, and with its line if nothing else stands there."""
    rest = _BLANK_REST.match(data, end)
    assert rest is not None
    before = data[:start].rstrip(b" \t")
    if rest[1] is None:
        return Edit(start, rest.end(), "")
    return Edit(len(before), rest.end() if before.endswith((b"\n", b"\r")) else rest.start(1), "")


RULE = Rule("duplicate-aliased-import", __doc__, Evidence.REASONED, check)
