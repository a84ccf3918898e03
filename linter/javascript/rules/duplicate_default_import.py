"""One module's default export is imported under several names.

The names are one value, but models read them as two components and write two. In the published
WebApp1K-Duo results this takes o1-preview from 65% to 0% and Claude 3.5 Sonnet from 68% to 32%.

```js
import AddComment from './comments';
import DeleteComment from './comments';

test('adds', () => { render(<AddComment />); expect(screen.getByText('Add')).toBeVisible(); });
test('deletes', () => { render(<DeleteComment />); expect(screen.getByText('Delete')).toBeVisible(); });
```

The fix is safe. It keeps the first import, names it `App`, and renames the references by scope:

```js
import App from './comments';

test('adds', () => { render(<App />); expect(screen.getByText('Add')).toBeVisible(); });
test('deletes', () => { render(<App />); expect(screen.getByText('Delete')).toBeVisible(); });
```

If `App` is taken, the name is `App2`, `App3` and so on. An import of a package keeps one of its own names.
Two `require`s of one of the project's files count too. The fix is unsafe where a rename could change the
meaning: with `eval`, with a name that a `jest.mock` factory may use, or in code that did not parse.
"""

from collections.abc import Iterator

from tree_sitter import Node

from linter.diagnostics import Edit, Fix
from linter.javascript.removal import remove_declarations
from linter.javascript.scopes.renaming import rename_references
from linter.javascript.spec.merging import ImportMerge
from linter.javascript.spec.reading import Spec
from linter.javascript.spec.source import Source
from linter.rule import Evidence, Finding, Rule, quote


def check(spec: Spec) -> Iterator[Finding]:
    if not spec.merges:
        return
    source = spec.source
    has_eval = "eval" in source.scopes.unbound_names
    pinned = source.syntax.unread_words()
    if b"jest.mock" in source.syntax.data:  # its factory may use only variables whose names start with "mock"
        pinned.update(name for name in source.scopes.module.values if name.lower().startswith("mock"))
    for merge, described in zip(spec.merges, spec.facts.merged_imports, strict=True):
        safe = not has_eval and pinned.isdisjoint((*described.old_names, merge.name))
        names = ", ".join(map(quote, described.old_names[:5]))
        message = (
            f"The default export of {quote(described.module)} is imported {len(merge.members)} times, "
            f"as {names}; models read these as separate components. "
            f"Import it once, as {quote(merge.name)}."
        )
        second = merge.members[1][1].node
        yield Finding(*second.byte_range, message, "error", fix=Fix(_edits(merge, source), safe))


def _edits(merge: ImportMerge, source: Source) -> tuple[Edit, ...]:
    (_, kept), *dropped = merge.members
    local = kept.node.child_by_field_name("alias") or kept.node.child_by_field_name("name") or kept.node
    edits = [Edit(*local.byte_range, merge.name)]
    by_statement: dict[Node, list[Node]] = {}
    for found, name in dropped:
        if found.statement is not None:
            by_statement.setdefault(found.statement, []).append(name.node)
    for statement, nodes in by_statement.items():
        edits += remove_declarations(statement, nodes, source.syntax)
    for binding in dict.fromkeys(name.binding for _, name in merge.members):
        edits += rename_references(source.scopes.references_to(binding), merge.name)
    return tuple(sorted(edits))


RULE = Rule("duplicate-default-import", __doc__, Evidence.PUBLISHED, check, "error")
