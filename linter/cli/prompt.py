"""Lint and fix the test files inside a Markdown or text prompt, at their places in the prompt."""

from collections.abc import Iterator
from typing import NamedTuple

from linter.cli.lines import LineIndex
from linter.cli.options import Options
from linter.diagnostics import Diagnostic
from linter.fixing import fix_source
from linter.lint import lint_source
from linter.prompts.embedded import EmbeddedFile, replace_sources
from linter.prompts.find import find_test_files


class PromptLinter(NamedTuple):
    options: Options

    def lint(self, text: str) -> tuple[Diagnostic, ...] | None:
        """Return None if the prompt holds no test file."""
        files = find_test_files(text)
        if not files:
            return None
        lines = LineIndex(text)
        return tuple(diagnostic for file in files for diagnostic in self._lint_file(file, text, lines))

    def fix(self, text: str) -> str:
        fixes = [(file, self._fixed(file)) for file in find_test_files(text) if not file.truncated]
        return replace_sources(text, [(file, fixed) for file, fixed in fixes if fixed != file.source])

    def _fixed(self, file: EmbeddedFile) -> str:
        options = self.options
        target = options.target or file.target
        return fix_source(
            file.source,
            path=file.path,
            language=file.language,
            target=target,
            select=options.select,
            ignore=options.ignore,
            unsafe=options.unsafe,
        )

    def _lint_file(self, file: EmbeddedFile, text: str, prompt_lines: LineIndex) -> Iterator[Diagnostic]:
        result = lint_source(
            file.source,
            path=file.path,
            language=file.language,
            target=self.options.target or file.target,
            select=self.options.select,
            ignore=self.options.ignore,
            truncated=file.truncated,
        )
        source_lines, locate = LineIndex(file.source), file.locator(text)
        for found in result.diagnostics:
            start = source_lines.offset(found.line, found.column)
            last = max(start, source_lines.offset(found.end_line, found.end_column) - 1)
            line, column = prompt_lines.position(locate(start))
            end_line, last_column = prompt_lines.position(locate(last))
            yield found._replace(line=line, column=column, end_line=end_line, end_column=last_column + 1)
