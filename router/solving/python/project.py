"""A Python project's version, packages and `conftest.py` files."""

import re
import tomllib
from collections.abc import Sequence
from importlib.metadata import distributions
from pathlib import Path

from plumbing.errors import SpecrouteError
from plumbing.files import read_text

_IMPORT = re.compile(r"^(?:from|import) (\w+)", re.MULTILINE)
# The name alone: the rest of a requirement may be an address with a token in it.
_REQUIREMENT = re.compile(r"^\s*(\w[\w.-]*+)(?![:+])", re.MULTILINE)
_MOST_PACKAGES = 60


def describe(project: Path, sources: Sequence[str]) -> list[str]:
    manifest, listed = project / "pyproject.toml", project / "requirements.txt"
    try:
        table = tomllib.loads(read_text(manifest)).get("project", {}) if manifest.is_file() else {}
    except tomllib.TOMLDecodeError as error:
        raise SpecrouteError(f"{manifest} is not valid TOML: {error}") from None
    requirements = [*table.get("dependencies", ()), read_text(listed) if listed.is_file() else ""]
    folders = [str(folder) for folder in project.glob("*env/lib/python*/site-packages")]
    installed = {_key(each.name): each.version for each in distributions(path=folders) if each.name}
    imported = [name for source in sources for name in _IMPORT.findall(source) if _key(name) in installed]
    names = dict.fromkeys(map(_key, [*imported, *_REQUIREMENT.findall("\n".join(requirements))]))
    versions = [f"{name} {installed.get(name, '')}".strip() for name in names]
    sentences = [f"The project needs Python {wanted}."] if (wanted := table.get("requires-python")) else []
    if versions:
        sentences.append(f"Its packages: {', '.join(versions[:_MOST_PACKAGES])}.")
    return sentences


def _key(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def set_up(project: Path, test: Path) -> list[Path]:
    files = (folder / "conftest.py" for folder in test.parents if folder.is_relative_to(project))
    return [file for file in files if file.is_file()]
