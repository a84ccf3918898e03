"""The prompt variants of a task, made by the same inspection as the proxy's."""

from collections.abc import Collection

from benchmarks.suites.loading import SuiteTask
from router.conversations.linting import FileLinter
from router.conversations.prompts import prompt_as_sent, read_prompt
from router.settings.config import LintSettings

RAW, REWRITTEN = "raw", "rewritten"
VARIANTS = (REWRITTEN, RAW, "note", "hints")

_SETTINGS = {
    REWRITTEN: {"rewrite": "always", "hints": False},
    "note": {"rewrite": "note", "hints": False},
    "hints": {"rewrite": "always", "hints": True},
}


class Prompter:
    def __init__(self, lint: LintSettings, variants: Collection[str]) -> None:
        self._variants = [variant for variant in VARIANTS if variant in variants]
        self._linters = {name: FileLinter(lint.model_copy(update=own)) for name, own in _SETTINGS.items()}

    def prompts(self, task: SuiteTask) -> dict[str, str]:
        """By variant. One that repeats an earlier variant's text would measure nothing, and is left out."""
        variant_of: dict[str, str] = {}
        for variant in self._variants:
            variant_of.setdefault(self._prompt(task, variant), variant)
        return {variant: prompt for prompt, variant in variant_of.items()}

    def is_unpassable(self, task: SuiteTask) -> bool:
        if task.harvest:  # its real module has passed
            return False
        file = read_prompt(self._linters[REWRITTEN], task.prompt).files.subject
        return file is not None and file.result.unpassable

    def _prompt(self, task: SuiteTask, variant: str) -> str:
        if variant == RAW or task.harvest:  # findings would miss the names that its project supplies
            return task.prompt
        return prompt_as_sent(self._linters[variant], task.prompt)
