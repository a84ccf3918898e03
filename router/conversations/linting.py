"""Lint a test file that a request shows, and work out what the model is to see of it."""

import logging
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from agent_session import notes
from classifier.features import Features, file_features
from linter.fixing import apply_fixes
from linter.lint import LintResult, lint_source
from linter.prompts.embedded import EmbeddedFile
from plumbing.errors import SpecrouteError
from router.conversations.cache import SizedCache
from router.settings.config import LintSettings

log = logging.getLogger("specroute.router")

_CACHED_CHARACTERS = 3_000_000
_MAX_FIX_PASSES = 3

Treatment = Literal["rewrite", "note", "leave"]


@dataclass(frozen=True, eq=False)
class LintedFile:
    source: str
    """The file as the client sent it."""
    path: str | None
    target: str | None
    truncated: bool
    result: LintResult
    """The findings in `source`."""
    shown: str
    """The file as the model sees it."""
    shown_result: LintResult
    note: str | None

    @property
    def rewritten(self) -> bool:
        return self.shown != self.source

    @cached_property
    def features(self) -> Features:
        """Those of `shown`. An agent's turn is routed without them."""
        return file_features(self.shown, self.shown_result)


class FileLinter:
    """Safe to share between threads. It remembers files, since some clients send them anew with each turn."""

    def __init__(self, settings: LintSettings) -> None:
        self._settings = settings
        self._files: SizedCache[LintedFile] = SizedCache(_CACHED_CHARACTERS)

    def lint(self, file: EmbeddedFile, may_edit: bool) -> LintedFile | None:
        """None for a file past the linter's limits."""
        treatment = self._treatment(may_edit)
        key = (file.source, file.path, file.target, file.truncated, treatment)
        if (linted := self._files.get(key)) is None:
            try:
                linted = self._linted(file, treatment)
            except SpecrouteError as error:
                log.warning("a test file was passed on unlinted: %s", error)
                return None
            self._files.put(key, linted, len(file.source))
        return linted

    def _treatment(self, may_edit: bool) -> Treatment:
        mode = self._settings.rewrite
        if mode == "off":
            return "leave"
        return "note" if mode == "note" or (mode == "auto" and may_edit) else "rewrite"

    def _linted(self, file: EmbeddedFile, treatment: Treatment) -> LintedFile:
        result = self._findings(file.source, file)
        shown, shown_result = file.source, result
        for _ in range(_MAX_FIX_PASSES if treatment == "rewrite" else 0):
            if (fixed := apply_fixes(shown, shown_result.diagnostics)) == shown:
                break
            shown, shown_result = fixed, _after_merging(shown_result) or self._findings(fixed, file)
        sentences = [] if file.truncated else self._sentences(shown_result, treatment)
        note = notes.note(file.path, sentences) if sentences else None
        return LintedFile(
            file.source, file.path, file.target, file.truncated, result, shown, shown_result, note
        )

    def _findings(self, source: str, file: EmbeddedFile) -> LintResult:
        return lint_source(
            source,
            path=file.path,
            language=file.language,
            target=file.target,
            select=self._settings.select,
            ignore=self._settings.ignore,
            truncated=file.truncated,
        )

    def _sentences(self, result: LintResult, treatment: Treatment) -> list[str]:
        merges = notes.merge_sentences(result) if treatment != "leave" else []
        hints = notes.hint_sentences(result) if self._settings.hints else []
        return [*merges, *hints, *notes.warning_sentences(result)]


def _after_merging(result: LintResult) -> LintResult | None:
    """Spare the usual raw file a second parse: one merge changes no fact, and no finding below it.

    Those findings do move up a line, so this will not do if one is to be quoted to the model.
    """
    merge, *others = result.diagnostics
    if merge.rule not in notes.RAW_RULES or len(result.facts.merged_imports) != 1:
        return None
    if any(found.unpassable or found.fix or found.line <= merge.line for found in others):
        return None
    return LintResult(tuple(others), result.facts._replace(merged_imports=()))
