"""Which rules run, and on which languages: `[lint]` in specroute.toml, and the flags."""

import os
from typing import NamedTuple

from linter.registry import UnknownRuleError, check_rule_names
from plumbing.config_file import CONFIG_NAME, read_tables
from plumbing.errors import ConfigError

_LINT_KEYS = ("select", "ignore", "python", "rewrite", "on_unpassable", "hints")

Names = tuple[str, ...]


class LintSelection(NamedTuple):
    select: Names = ()
    ignore: Names = ()
    python: bool = True


def read_choices(config: str | None, select: list[str] | None, ignore: list[str] | None) -> LintSelection:
    """`--select` replaces the configured choice, even of a rule that it ignores; `--ignore` adds to it."""
    check_rule_names([*(select or ()), *(ignore or ())])
    path = config or os.environ.get("SPECROUTE_CONFIG") or _nearest_config()
    configured = _configured(path) if path else LintSelection()
    still_ignored = [name for name in configured.ignore if name not in (select or ())]
    return LintSelection(
        tuple(select or configured.select), (*still_ignored, *(ignore or ())), configured.python
    )


def _nearest_config() -> str | None:
    folder = os.getcwd()
    while not os.path.isfile(path := os.path.join(folder, CONFIG_NAME)):
        if os.path.exists(os.path.join(folder, ".git")) or folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)
    return os.path.relpath(path)


def _configured(path: str) -> LintSelection:
    lint = read_tables(path).get("lint", {})
    if not isinstance(lint, dict):
        raise ConfigError(f"{path}: lint must be a table: write [lint]")
    if unknown := [key for key in lint if key not in _LINT_KEYS]:
        raise ConfigError(f"{path}: unknown key lint.{unknown[0]}; the keys are {', '.join(_LINT_KEYS)}")
    if not isinstance(python := lint.get("python", True), bool):
        raise ConfigError(f"{path}: lint.python must be true or false")
    return LintSelection(_rule_list(path, lint, "select"), _rule_list(path, lint, "ignore"), python)


def _rule_list(path: str, lint: dict[str, object], key: str) -> Names:
    names = lint.get(key, [])
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise ConfigError(f"{path}: lint.{key} must be a list of rule names")
    try:
        check_rule_names(names)
    except UnknownRuleError as error:
        raise ConfigError(f"{path}: lint.{key}: {error}") from None
    return tuple(names)
