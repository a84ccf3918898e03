"""What a language gives the linter. Each is a folder, which is imported when a file first needs it."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple, Protocol

from linter.paths import SUFFIXES, language_of
from plumbing.errors import SpecrouteError

if TYPE_CHECKING:
    from linter.facts import FileFacts
    from linter.project_view import ProjectView
    from linter.rule import Rule
    from linter.syntax import Syntax


class ParsedFile(Protocol):
    """A file as its language has read it. The language's rules get the same object, and may use more."""

    @property
    def syntax(self) -> "Syntax": ...

    @property
    def facts(self) -> "FileFacts": ...


class Language(NamedTuple):
    read: "Callable[[str, str | None, str | None, ProjectView | None], ParsedFile]"
    """Takes the source, its path, the requested file and the project on disk."""
    rules: "tuple[Rule, ...]"


def load_language(name: str) -> Language:
    if name not in SUFFIXES:
        raise SpecrouteError(f"there is no language {name!r}; the languages are {', '.join(SUFFIXES)}")
    language: Language = import_module(f"linter.{name}.language").LANGUAGE
    return language


def language_for(path: str | None) -> Language:
    """A source whose name says nothing is taken for JavaScript."""
    return load_language(language_of(path) or "javascript")
