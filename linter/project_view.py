"""The project on disk around a test file. A file in a prompt has none."""

import os
from collections.abc import Container, Iterable

from linter.paths import language_of


class ProjectView:
    """Reads nothing until a rule asks. The answers are kept, since cached findings depend on them."""

    def __init__(self, test_path: str) -> None:
        self._test_path = os.path.abspath(test_path)
        self.answers: dict[tuple[str, str], bool] = {}

    def supplies(self, name: str) -> bool:
        """Whether the test may use `name` without importing it."""
        answer = name in _supplied_names(self._test_path)
        return self.answers.setdefault(("supplies", name), answer)

    def holds(self, path: str) -> bool:
        """Whether a file or folder lies at `path`, from the test's folder, in that letter case."""
        full = os.path.normpath(os.path.join(os.path.dirname(self._test_path), path))
        answer = os.path.exists(full) and os.path.basename(full) in _names_in(os.path.dirname(full))
        return self.answers.setdefault(("holds", path), answer)

    def still_gives(self, answers: Iterable[tuple[tuple[str, str], bool]]) -> bool:
        ask = {"supplies": self.supplies, "holds": self.holds}
        return all(ask[question](subject) == answer for (question, subject), answer in answers)


def _supplied_names(test_path: str) -> Container[str]:
    """Imported late, since few files use a name that they lack."""
    if language_of(test_path) == "python":
        from linter.python import project

        return project.supplied_names(test_path)
    from linter.javascript.project import supplied

    return supplied.supplied_names(test_path)


def _names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []
