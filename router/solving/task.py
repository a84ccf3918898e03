"""A test on disk, the module that it is about, and the files around them that a model may see."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from linter.paths import language_of
from linter.syntax import SourceLimitError
from plumbing.files import FileError, read_file
from router.solving.languages import Language, Signature, language_for
from router.solving.repository import Repository
from router.verify.placement import Placement
from router.verify.project_copy import is_secret, workspace_root


@dataclass(frozen=True)
class Task:
    test: Path
    """Absolute, with links resolved."""
    source: str
    placement: Placement
    hidden: frozenset[Path] = frozenset()
    """Files to treat as if they were not there."""
    named: frozenset[Path] = frozenset()
    """Files that the user named, which may be sent even if git ignores them."""

    @property
    def module(self) -> Path:
        return self.placement.module

    @property
    def language(self) -> Language:
        return language_for(self.test)

    @cached_property
    def project(self) -> Path:
        """Also a project whose packages are not installed, or else the folder that holds the files."""
        if self.placement.project:
            return self.placement.project
        folder = self.placement.folder
        above = (each for each in (folder, *folder.parents) if not Path.home().is_relative_to(each))
        manifests = self.language.manifests
        return next((each for each in above if any((each / name).is_file() for name in manifests)), folder)

    @cached_property
    def repository(self) -> Repository:
        return Repository(workspace_root(self.project))

    def is_private(self, path: Path) -> bool:
        return path.resolve() not in self.named and self.repository.ignores(path)

    def name_of(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.project)).as_posix()

    def read(self, path: Path) -> str | None:
        """The only way that a file gets into a prompt."""
        real = path.resolve()
        if real in self.hidden or not real.is_relative_to(self.repository.root) or self.is_private(path):
            return None
        if is_secret(Path(self.name_of(path))) or is_secret(Path(self.name_of(real))):
            return None
        try:
            return read_file(real).text.replace("\r\n", "\n")
        except FileError:
            return None

    def signatures(self, path: Path) -> list[Signature]:
        try:
            return (
                language_for(path).signatures(self.read(path) or "", path) if language_of(path.name) else []
            )
        except SourceLimitError:
            return []
