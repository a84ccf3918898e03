"""Find what a file imports under several names, and the one name that can stand for them all."""

from collections import defaultdict
from typing import NamedTuple

from linter.facts import MergedImport
from linter.python.scopes import Import, Scopes
from linter.syntax import Syntax


class ImportMerge(NamedTuple):
    members: list[Import]
    name: str

    @property
    def item(self) -> str:
        """What stands after `import` once they are merged."""
        first = self.members[0]
        original = first.member or first.module
        return original if original == self.name else f"{original} as {self.name}"

    def describe(self) -> MergedImport:
        first = self.members[0]
        line = f"from {first.module} import {self.item}" if first.member else f"import {self.item}"
        return MergedImport(first.module, tuple(found.local for found in self.members), self.name, line)


def find_merges(syntax: Syntax, scopes: Scopes) -> list[ImportMerge]:
    """Only names that are bound once, at the top level and in no branch, are sure to be one object."""
    top_level = set(syntax.root.named_children)
    groups: defaultdict[str, list[Import]] = defaultdict(list)
    for found in scopes.imports:
        names_the_whole = found.member or found.is_aliased or "." not in found.module
        bindings = scopes.module.bindings.get(found.local, ())
        if found.statement in top_level and names_the_whole and len(bindings) == 1:
            groups[f"{found.module} {found.member}"].append(found)
    merges = []
    taken: set[str] = set()
    for members in groups.values():
        if len(members) > 1 and (name := _shared_name(members, scopes, taken)):
            merges.append(ImportMerge(members, name))
            taken.add(name)
    return merges


def _shared_name(members: list[Import], scopes: Scopes, taken: set[str]) -> str | None:
    """Its own name if that is free, or else an alias that no inner scope hides from any of the uses."""
    original = members[0].member or members[0].module
    aliases = [found.local for found in members]
    is_free = not (original in scopes.bound_names or original in scopes.references or original in taken)
    # pytest would collect a name such as `TestClient`, which is the usual reason for an alias.
    if is_free and original.isidentifier() and not original.lower().startswith("test"):
        return original
    places = {use.scope for alias in aliases for use in scopes.references.get(alias, ())}
    aliases.sort(key=lambda alias: alias != original)
    return next((name for name in aliases if all(s.owner(name) is scopes.module for s in places)), None)
