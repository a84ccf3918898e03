"""Find the names that stand for one module's default export, and choose the one name for them."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from linter.facts import MergedImport
from linter.javascript.scopes.model import Binding
from linter.javascript.scopes.renaming import can_rename
from linter.javascript.spec.imports import Import, ImportedName
from linter.javascript.spec.source import Source

_NEUTRAL_NAME = "App"
_MAX_NAMES_TRIED = 20
_WRITES = (
    "assignment_expression",
    "augmented_assignment_expression",
    "update_expression",
    "for_in_statement",
)

Member = tuple[Import, ImportedName]


class ImportMerge(NamedTuple):
    """The first member stays, under `name`; the others go."""

    members: list[Member]
    name: str

    def describe(self, source: Source) -> MergedImport:
        first, imported = self.members[0]
        specifier = source.syntax.text(first.specifier)
        if _is_require(first):
            line = f"const {self.name} = require({specifier}){'' if imported.export == '*' else '.default'};"
        else:
            line = f"import {self.name} from {specifier};"
        old_names = tuple(dict.fromkeys(name.binding.name for _, name in self.members))
        return MergedImport(first.module, old_names, self.name, line)


def find_merges(source: Source) -> list[ImportMerge]:
    groups: dict[tuple[str, bool, str], list[Member]] = {}
    for found in source.imports:
        for name in found.names:
            if name.export in ("default", "*") and _is_mergeable(found, name):
                key = _resolved(found), _is_require(found), name.export
                groups.setdefault(key, []).append((found, name))
    merges = []
    numbers = count(1)
    reloads = any(is_require for _, is_require, _ in groups) and _reloads_modules(source)
    for members in groups.values():
        if len(members) > 1 and _is_require(members[0][0]):
            members = [] if reloads else [m for m in members if _is_constant(m[1].binding, source)]
        if len(members) > 1:
            merges.append(ImportMerge(members, _choose_name(members, numbers, source)))
    return merges


def _resolved(found: Import) -> str:
    """Where `./cart.js` exists, `./cart` names it too."""
    return found.module.removesuffix(".js") if found.is_relative else found.module


def _is_require(found: Import) -> bool:
    return found.statement is not None and found.statement.type != "import_statement"


def _is_mergeable(found: Import, name: ImportedName) -> bool:
    if _is_require(found):
        # Projects do require a package or their own root twice on purpose: `t` and `test` of node:test.
        is_file = found.is_own_code and found.module.strip("./") != ""
        return is_file and name.node.type == "variable_declarator"
    has_attributes = (after := found.specifier.next_named_sibling) and after.type == "import_attribute"
    return name.export == "default" and not has_attributes


def _reloads_modules(source: Source) -> bool:
    """After any of these, a second `require` may give another object."""
    signs = (b"require.cache", b"resetModules", b"isolateModules", b"doMock", b"dontMock", b"decache")
    return any(sign in source.syntax.data for sign in signs)


def _is_constant(binding: Binding, source: Source) -> bool:
    if binding.value is not None:
        return True
    if len(binding.declarations) > 1:
        return False
    for reference in source.scopes.references_to(binding):
        parent = reference.node.parent
        if parent is None or "pattern" in parent.type or parent.type == "parenthesized_expression":
            return False
        if parent.type in _WRITES and parent.child_by_field_name("right") != reference.node:
            return False
    return True


def _choose_name(members: list[Member], numbers: Iterator[int], source: Source) -> str:
    """`App`, `App2` and so on for the code under test. A package keeps a name, which may be `React`."""
    bindings = dict.fromkeys(name.binding for _, name in members)
    names = [binding.name for binding in bindings]
    if not members[0][0].is_own_code:
        kept = sorted(names, key=lambda name: name != "React")
    else:
        kept = [name for name in names if name == _NEUTRAL_NAME]
    for name in kept[:_MAX_NAMES_TRIED]:
        if can_rename(bindings, name, source.scopes):
            return name
    for attempt in count():
        number = next(numbers)
        name = f"{_NEUTRAL_NAME}{number if number > 1 else ''}"
        # Each full check reads every reference, so after a few only an unused name is worth one.
        is_worth_trying = attempt < _MAX_NAMES_TRIED or name not in source.scopes.inner_names
        if is_worth_trying and can_rename(bindings, name, source.scopes):
            break
    return name
