"""Inspect a request: lint its test files, and make the same edits to them on every turn."""

import hashlib
import logging
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Literal

from classifier.features import Features, file_features
from linter.fixing import apply_fixes
from linter.lint import LintResult, lint_source
from linter.prompts.embedded import EmbeddedFile, replace_sources
from plumbing.errors import SpecrouteError
from router.dialects.encoding import Json
from router.dialects.registry import DIALECTS, Api
from router.dialects.transcript import Location, Passage, Transcript, with_texts
from router.inspection import notes
from router.inspection.cache import ReadingLimit, SizedCache
from router.inspection.sightings import Sighting, SightingFinder
from router.inspection.subject import current_subject
from router.settings.config import LintSettings

logger = logging.getLogger(__name__)

_CACHED_CHARACTERS = 3_000_000
_MAX_FIX_PASSES = 3
_RAW_RULES = ("duplicate-default-import", "duplicate-aliased-import")

Treatment = Literal["rewrite", "note", "leave"]


@dataclass(frozen=True, eq=False)
class InspectedFile:
    source: str
    """The file as the client sent it."""
    path: str | None
    target: str | None
    truncated: bool
    result: LintResult
    """The findings in `source`."""
    shown: str
    """The file as the model sees it."""
    features: Features
    """The features of `shown`."""
    note: str | None

    @property
    def rewritten(self) -> bool:
        return self.shown != self.source

    @cached_property
    def digest(self) -> str:
        return short_digest(_identity(self))


@dataclass(frozen=True)
class Inspection:
    body: Json
    primary: InspectedFile | None = None
    """The file that the request is about."""
    opening: InspectedFile | None = None
    """What `primary` was on the conversation's first turn with a test file."""
    file_at: Callable[[int], InspectedFile | None] = field(default=lambda turn: None, compare=False)
    """What `primary` was at a turn."""


class Inspector:
    """Safe to share between threads."""

    def __init__(self, lint: LintSettings, finder: SightingFinder | None = None) -> None:
        self._lint = lint
        self._finder = finder or SightingFinder()
        self._files: SizedCache[InspectedFile | None] = SizedCache(_CACHED_CHARACTERS)

    def inspect(
        self,
        body: Json,
        api: Api = "chat",
        transcript: Transcript | None = None,
        reading_limit: ReadingLimit | None = None,
    ) -> Inspection:
        """`body` is never changed, and comes back as the same object when there is nothing to edit."""
        transcript = transcript or DIALECTS[api].transcript(body)
        pairs = self._inspect_files(
            self._finder.sightings(transcript, reading_limit), transcript.has_tools, reading_limit
        )
        if not pairs:
            return Inspection(body)
        sightings = [seen for seen, _ in pairs]
        file_of = {id(seen): file for seen, file in pairs}
        texts = _edited_texts(pairs)

        turns = [seen.message.replies for seen in sightings]
        subjects: dict[int, InspectedFile | None] = {0: None}

        def file_at(turn: int) -> InspectedFile | None:
            """The subject as it was at a turn. Later turns cannot change it."""
            if (shown := bisect_right(turns, turn)) not in subjects:
                subjects[shown] = file_of[id(current_subject(sightings[:shown], transcript))]
            return subjects[shown]

        return Inspection(
            body=with_texts(body, texts) if texts else body,
            primary=file_at(turns[-1]),
            opening=file_at(turns[0]),
            file_at=file_at,
        )

    def _inspect_files(
        self, sightings: list[Sighting], has_tools: bool, reading_limit: ReadingLimit | None
    ) -> list[tuple[Sighting, InspectedFile]]:
        on_disk = {_identity(seen.file) for seen in sightings if seen.file.path}
        pairs = []
        for seen in sightings:
            file = seen.file
            treatment = self._treatment(may_edit=has_tools or _identity(file) in on_disk)
            key = (file.source, file.path, file.target, file.truncated, treatment)
            inspect_file = partial(self._inspect_file, file, treatment)
            if inspected := self._files.get(key, len(file.source), inspect_file, reading_limit):
                pairs.append((seen, inspected))
        return pairs

    def _treatment(self, may_edit: bool) -> Treatment:
        mode = self._lint.rewrite
        if mode == "off":
            return "leave"
        return "note" if mode == "note" or (mode == "auto" and may_edit) else "rewrite"

    def _inspect_file(self, file: EmbeddedFile, treatment: Treatment) -> InspectedFile | None:
        try:
            result = self._lint_source(file.source, file)
        except SpecrouteError as error:
            # Raising would also undo the edits that earlier turns made to the other files.
            logger.warning("a test file was passed on unlinted: %s", error)
            return None
        shown, shown_result = file.source, result
        for _ in range(_MAX_FIX_PASSES if treatment == "rewrite" else 0):
            if (fixed := apply_fixes(shown, shown_result.diagnostics)) == shown:
                break
            shown, shown_result = fixed, _after_merging(shown_result) or self._lint_source(fixed, file)
        sentences = self._sentences(shown_result, treatment) if not file.truncated else []
        return InspectedFile(
            source=file.source,
            path=file.path,
            target=file.target,
            truncated=file.truncated,
            result=result,
            shown=shown,
            features=file_features(shown, shown_result),
            note=notes.note(file.path, sentences) if sentences else None,
        )

    def _lint_source(self, source: str, file: EmbeddedFile) -> LintResult:
        return lint_source(
            source,
            path=file.path,
            language=file.language,
            target=file.target,
            select=self._lint.select,
            ignore=self._lint.ignore,
            truncated=file.truncated,
        )

    def _sentences(self, result: LintResult, treatment: Treatment) -> list[str]:
        is_raw = any(found.rule in _RAW_RULES for found in result.diagnostics)
        merges = notes.merge_sentences(result) if is_raw and treatment != "leave" else []
        hints = notes.hint_sentences(result) if self._lint.hints else []
        return [*merges, *hints, *notes.warning_sentences(result)]


def _after_merging(result: LintResult) -> LintResult | None:
    """Spare the usual raw file a second parse: one merge changes no fact, and no finding below it.

    Those findings do move up a line, so this will not do if one is to be quoted to the model.
    """
    merge, *others = result.diagnostics
    if merge.rule not in _RAW_RULES or len(result.facts.merged_imports) != 1:
        return None
    if any(found.unpassable or found.fix or found.line <= merge.line for found in others):
        return None
    return LintResult(tuple(others), result.facts._replace(merged_imports=()))


def short_digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]


def _identity(file: EmbeddedFile | InspectedFile) -> str:
    """Wrappers differ in the white space that they leave around a file."""
    return file.source.strip()


def _edited_texts(pairs: list[tuple[Sighting, InspectedFile]]) -> dict[Location, str]:
    rewrites: defaultdict[Passage, list[tuple[EmbeddedFile, str]]] = defaultdict(list)
    added: defaultdict[Passage, list[str]] = defaultdict(list)
    noted = set()
    for seen, file in pairs:
        if file.rewritten:
            rewrites[seen.passage].append((seen.file, file.shown))
        # A note in the model's own words would teach it to write notes.
        if file.note and seen.message.role != "assistant" and (_identity(file), file.note) not in noted:
            noted.add((_identity(file), file.note))
            # The message's end lies outside every wrapper, even one that spans several parts.
            added[seen.message.passages[-1]].append(file.note)
    texts = {passage.location: replace_sources(passage.text, files) for passage, files in rewrites.items()}
    for passage, lines in added.items():
        if not passage.text.endswith(ending := "\n".join(["\n", *lines])):
            texts[passage.location] = texts.get(passage.location, passage.text) + ending
    return texts
