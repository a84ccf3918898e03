"""Lint one test file."""

import os
from collections.abc import Collection
from typing import NamedTuple

from linter.diagnostics import Diagnostic
from linter.facts import FileFacts
from linter.ignoring import Suppressions
from linter.languages import language_for, load_language
from linter.project_view import ProjectView
from linter.registry import check_rule_names


class LintResult(NamedTuple):
    diagnostics: tuple[Diagnostic, ...]
    facts: FileFacts

    @property
    def unpassable(self) -> bool:
        """Whether a finding shows that no answer can pass the file."""
        return any(diagnostic.unpassable for diagnostic in self.diagnostics)


def lint_source(
    source: str,
    *,
    path: str | os.PathLike[str] | None = None,
    target: str | None = None,
    select: Collection[str] = (),
    ignore: Collection[str] = (),
    truncated: bool = False,
    language: str | None = None,
    project: ProjectView | None = None,
) -> LintResult:
    """Find what makes `source` a bad prompt. Safe to call from several threads.

    `path` picks the language, unless `language` does, and the grammar. `target` is the file that the
    model is asked for, when that is known for sure. A `truncated` source is only part of a file, so it is
    never unpassable and gets no fixes. Nothing is read from disk but through `project`.
    Raises `SourceLimitError` past the limits of size and depth, and `UnknownRuleError`.
    """
    check_rule_names([*select, *ignore])
    path = None if path is None else os.fspath(path)
    chosen = load_language(language) if language else language_for(path)
    rules = [
        rule
        for rule in chosen.rules
        if (not select or rule.name in select)
        and rule.name not in ignore
        and not (truncated and rule.needs_whole_file)
    ]
    spec = chosen.read(source, path, target, project)
    findings = [(rule, finding) for rule in rules for finding in rule.check(spec)]
    if not findings:
        return LintResult((), spec.facts)
    syntax = spec.syntax
    positions = syntax.positions(offset for _, finding in findings for offset in (finding.start, finding.end))
    suppressions = Suppressions(syntax)
    diagnostics = tuple(
        Diagnostic(
            rule.name,
            finding.severity,
            *positions[finding.start],
            *positions[finding.end],
            finding.message,
            unpassable=finding.unpassable and not truncated,
            hint=rule.hint,
            fix=None if truncated else finding.fix,
        )
        for rule, finding in sorted(findings, key=lambda pair: pair[1].start)
        if not suppressions.hides(rule.name, finding.start, positions[finding.start][0])
    )
    return LintResult(diagnostics, spec.facts)
