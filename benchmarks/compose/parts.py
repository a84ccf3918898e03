"""Take a single task apart into its imports, its hooks and the rest."""

from collections import Counter
from dataclasses import dataclass

from tree_sitter import Node

from benchmarks.suites.loading import SuiteTask
from linter.javascript.spec.imports import Import
from linter.javascript.spec.reading import Spec, read_spec
from linter.javascript.spec.source import Source
from linter.lint import LintResult, lint_source
from plumbing.errors import SpecrouteError


class NotComposable(SpecrouteError):
    """A task would lose its meaning in a combined file."""


@dataclass(frozen=True)
class SourceTestFile:
    task: SuiteTask
    source: Source
    imports: list[Import]
    statements: list[Node]
    """Everything at the top level but the imports, comments included."""
    hooks: list[Node]
    is_only_tests: bool
    """Besides hooks, the top level has nothing that could touch another task."""
    errors: Counter[str]


def count_errors(result: LintResult) -> Counter[str]:
    return Counter(found.rule for found in result.diagnostics if found.severity == "error")


def read_part(task: SuiteTask) -> SourceTestFile:
    result = lint_source(task.source, path=task.path.name, target=task.target)
    if result.unpassable:
        raise NotComposable("no answer can pass it")
    spec = read_spec(task.source, task.path.name)
    top_level = spec.source.syntax.root.named_children
    imports = [found for found in spec.source.imports if _is_import_statement(found)]
    _check_composable(spec, imports)
    kind_at = {block.call.end: block.kind for block in spec.blocks}
    statements = [node for node in top_level if node.type not in ("import_statement", "empty_statement")]
    kinds = [
        kind_at.get(node.children[0].end_byte) if node.type == "expression_statement" else node.type
        for node in statements
    ]
    hooks = [node for node, kind in zip(statements, kinds, strict=True) if kind == "hook"]
    is_only_tests = set(kinds) <= {"test", "suite", "hook", "comment"}
    return SourceTestFile(task, spec.source, imports, statements, hooks, is_only_tests, count_errors(result))


def _is_import_statement(found: Import) -> bool:
    return found.statement is not None and found.statement.type == "import_statement"


def _check_composable(spec: Spec, imports: list[Import]) -> None:
    source = spec.source
    own = [found for found in source.imports if found.is_own_code]
    if source.syntax.root.has_error:
        raise NotComposable("it does not parse")
    if not spec.facts.tests or any(block.focused for block in spec.blocks):
        raise NotComposable("it has no tests, or an `only` that would switch off the other task's")
    if len({found.module for found in own}) != 1 or not all(map(_is_import_statement, own)):
        raise NotComposable("it must `import` the module under test, and nothing else of its project")
    if any(name.export == "*" for found in own for name in found.names):
        raise NotComposable("it imports the module under test as a namespace")
    if any(call.root in ("jest", "vi") and call.name in ("mock", "doMock") for call in source.calls.values()):
        raise NotComposable("it mocks a module, which would be mocked for the other tasks too")
    if any(node.type in ("export_statement", "hash_bang_line") for node in source.syntax.root.named_children):
        raise NotComposable("it exports names or is a script")
    if any(found.type_only for found in imports):
        raise NotComposable("it imports types")
