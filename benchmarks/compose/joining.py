"""Join parts into one test file. Names change by their bindings, so strings and props never do."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from tree_sitter import Node

from benchmarks.compose.parts import SourceTestFile
from linter.diagnostics import Edit
from linter.fixing import apply_edits
from linter.javascript.scopes.model import Binding
from linter.javascript.scopes.renaming import can_rename, rename_references

_NORMALIZED_NAME = "App"


class _Origin(NamedTuple):
    """What one imported name of the combined file stands for."""

    module: str
    export: str
    owner: str = ""  # in a raw file, each task imports the default export for itself


def combined_name(parts: Sequence[SourceTestFile]) -> str:
    return "_".join(part.task.name for part in parts)


def join_parts(parts: Sequence[SourceTestFile], raw: bool) -> str:
    subject = f"./{combined_name(parts)}"
    users: dict[_Origin, dict[int, list[Binding]]] = defaultdict(lambda: defaultdict(list))
    for position, part in enumerate(parts):
        for found in part.imports:
            for name in found.names:
                owner = part.task.name if raw and found.is_own_code and name.export == "default" else ""
                origin = _Origin(subject if found.is_own_code else found.module, name.export, owner)
                users[origin][position].append(name.binding)
    names = _choose_names(parts, users, subject)
    edits: list[list[Edit]] = [[] for _ in parts]
    for origin, bindings_by_part in users.items():
        for position, bindings in bindings_by_part.items():
            references = (
                use for each in bindings for use in parts[position].source.scopes.references_to(each)
            )
            edits[position] += rename_references(references, names[origin])
    packages = dict.fromkeys(
        found.module for part in parts for found in part.imports if not found.is_own_code
    )
    imports = [line for module in [*packages, subject] for line in _import_lines(module, names)]
    return "\n\n".join(["\n".join(imports), *_body(parts, edits)]) + "\n"


def _choose_names(
    parts: Sequence[SourceTestFile], users: dict[_Origin, dict[int, list[Binding]]], subject: str
) -> dict[_Origin, str]:
    # An import must not capture a global that any of the parts relies on.
    taken = {name for part in parts for name in part.source.scopes.unbound_names}
    names = {}
    for origin in sorted(users, key=lambda origin: origin.module == subject):
        if origin.module == subject and origin.export == "default":
            wish = _component_name(origin.owner) if origin.owner else _NORMALIZED_NAME
        else:
            wish = next(iter(users[origin].values()))[0].name
        names[origin] = next(
            name
            for name in _numbered(wish)
            if name not in taken
            and all(can_rename(own, name, parts[at].source.scopes) for at, own in users[origin].items())
        )
        taken.add(names[origin])
    return names


def _numbered(name: str) -> Iterator[str]:
    yield name
    # A capital, since a lower-case name cannot stand in a JSX tag.
    yield from (f"{name[0].upper()}{name[1:]}{number}" for number in count(2))


def _component_name(task_name: str) -> str:
    name = "".join(word[0].upper() + word[1:] for word in re.findall(r"[A-Za-z0-9]+", task_name))
    return name if name[:1].isalpha() else f"Task{name}"


def _import_lines(module: str, names: dict[_Origin, str]) -> list[str]:
    own = [(origin.export, name) for origin, name in names.items() if origin.module == module]
    clauses = [name for export, name in own if export == "default"]
    clauses += [f"* as {name}" for export, name in own if export == "*"]
    named = [
        name if name == export else f"{export} as {name}"
        for export, name in own
        if export not in ("default", "*")
    ]
    if named:
        clauses.append(f"{{ {', '.join(named)} }}")
    return [f"import {clause} from {_quoted(module)};" for clause in clauses] or [
        f"import {_quoted(module)};"
    ]


def _quoted(text: str) -> str:
    return "'" + re.sub(r"['\\]", r"\\\g<0>", text).replace("\n", r"\n") + "'"


def _body(parts: Sequence[SourceTestFile], edits: Sequence[list[Edit]]) -> Iterator[str]:
    """Hooks that all parts share stand once. A part with any other set-up gets its own `describe`."""
    hooks = [[_text(part, hook, own) for hook in part.hooks] for part, own in zip(parts, edits, strict=True)]
    share_hooks = all(own == hooks[0] for own in hooks) and not any(map(_hooks_use_own_names, parts))
    if share_hooks:
        yield from hooks[0]
    for part, own in zip(parts, edits, strict=True):
        nodes = [node for node in part.statements if not (share_hooks and node in part.hooks)]
        if part.is_only_tests and (share_hooks or not part.hooks):
            yield _spaced(nodes, [_text(part, node, own) for node in nodes])
        else:
            inside = _spaced(nodes, [_indented(_text(part, node, own)) for node in nodes])
            yield f"describe({_quoted(part.task.name)}, () => {{\n{inside}\n}});"


def _hooks_use_own_names(part: SourceTestFile) -> bool:
    """Hooks that read alike still differ when each works on its own file's variables."""
    scopes = part.source.scopes
    declared = (binding for binding in scopes.module.values.values() if not part.source.origin(binding)[0])
    return any(
        hook.start_byte <= reference.node.start_byte < hook.end_byte
        for binding in declared
        for reference in scopes.references_to(binding)
        for hook in part.hooks
    )


def _text(part: SourceTestFile, node: Node, edits: Sequence[Edit]) -> str:
    start, end = node.byte_range
    inside = (
        Edit(edit.start - start, edit.end - start, edit.text) for edit in edits if start <= edit.start < end
    )
    return apply_edits(part.source.syntax.text(node), inside)


def _spaced(nodes: Sequence[Node], texts: Sequence[str]) -> str:
    """Keep a blank line where the original has one."""
    pieces = list(texts[:1])
    for before, node, text in zip(nodes, nodes[1:], texts[1:], strict=False):
        lines_apart = node.start_point.row - before.end_point.row
        pieces.append("\n" * min(2, lines_apart) + text if lines_apart else " " + text.lstrip())
    return "".join(pieces)


def _indented(statement: str) -> str:
    # Indenting would change a string that spans lines.
    if re.search(r"""`|\\\n|=\s*"[^"\n]*\n|=\s*'[^'\n]*\n""", statement):
        return "  " + statement
    return textwrap.indent(statement, "  ")
