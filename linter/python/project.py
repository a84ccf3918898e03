"""What a project on disk gives its tests without an import: fixtures, and names put among the built-ins.

Nothing is run, so this errs toward saying that the project supplies a name.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from linter.python.packages import PLUGIN_FIXTURES
from plumbing.errors import SpecrouteError
from plumbing.files import read_file

_SETTINGS = ("pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "pytest.ini", "pytest.toml", "Pipfile")
_LINTER_SETTINGS = ("ruff.toml", ".ruff.toml", ".flake8", ".pylintrc")
_REQUIREMENTS = ("*requirements*.txt", "requirements/*.txt", "requirements/*.in")
_MAX_SET_UP_FILES = 200

_DECLARED_BUILTINS = re.compile(r"(?m)^(?:additional-)?builtins[ \t]*=\s*(\[[^\]]*|.*(?:\n[ \t]+.*)*)")
_NAMED_PLUGIN = re.compile(r"""(?<![\w-])-p[ "',=]*([\w.]+)|pytest11\W+(?:[\w-]+\W*=\W*)([\w.]+)""")
_PLUGIN_LIST = re.compile(r"pytest_plugins\b[^=\n]*=\s*(\[[^\]]*|\([^)]*|.*)")
_IMPORTED = re.compile(r"(?m)^[ \t]*(?:from[ ]+([\w.]+)[ ]+import[ (]+(\*|\w*)|import[ ]+([\w.]+))")
_INJECTING = re.compile(
    r"builtins(?!\.(?:__import__|open|print|input)\b)(?:__)?"
    r"(?:\.\w+ *=[^=]|\.__dict__|\[|\)|, | as |\.\w+['\"])"
    r"|(?<!getattr\(request)\.module(?:\.\w+ *=[^=]|\.__dict__|\)|, )|__globals__|f_globals"
)
_DEFINED = re.compile(r"""\bdef (\w+)|^[ \t]*(\w+) = |\bname=['"](\w+)""", re.MULTILINE)
_IMPORTED_NAMES = re.compile(r"(?m)^[ \t]*from [\w.]+ import (\([^)]*|.*)")
_MAKING_FIXTURES = re.compile(r"pytest_generate_tests|register\(|globals\(\)")


class SuppliedNames:
    """Holds a global's name, `fixture:NAME`, and `injector:MODULE` for a module that sets built-ins."""

    def __init__(self, folder: Path) -> None:
        self._folders = _up_to_the_root(folder)
        settings = "\n".join(map(_text, self._settings_files()))
        set_up = self._set_up_texts(settings)
        injecting = [text for text in set_up if _INJECTING.search(text)]
        self._names = _words(*_DECLARED_BUILTINS.findall(settings), *injecting)
        if injecting:
            self._names.add("injector:conftest")
        required = settings.lower().replace("_", "-")
        fixtures = _words(*(names for plugin, names in PLUGIN_FIXTURES.items() if plugin in required))
        for text in set_up:
            fixtures |= _words(*map("".join, _DEFINED.findall(text)), *_IMPORTED_NAMES.findall(text))
            fixtures |= _words(text) if _MAKING_FIXTURES.search(text) else set()
        self._names.update(f"fixture:{name}" for name in fixtures)

    def __contains__(self, name: object) -> bool:
        kind, _, module = str(name).partition(":")
        if name in self._names or kind != "injector":
            return name in self._names
        packages = [module[: dot.start()] for dot in re.finditer(r"(?<=\w)\.|$", module)]
        files = (file for package in packages for file in self._files_of(package, self._folders[0]))
        return any(_INJECTING.search(_text(file)) for file in files)

    def _settings_files(self) -> Iterator[Path]:
        for folder in self._folders:
            yield from (folder / name for name in (*_SETTINGS, *_LINTER_SETTINGS))
            for pattern in _REQUIREMENTS:
                yield from folder.glob(pattern)

    def _set_up_texts(self, settings: str) -> list[str]:
        """The files that run before a test, with the plugins and modules that they name."""
        names = ("conftest.py", "__init__.py", "sitecustomize.py")
        files = [file for folder in self._folders for name in names if (file := folder / name).is_file()]
        for plugin in _NAMED_PLUGIN.findall(settings):
            files += self._files_of("".join(plugin), self._folders[0])
        first_hand = len(files)
        for index, file in enumerate(files):
            text = _text(file)
            modules = re.findall(r"[\w.]+", " ".join(_PLUGIN_LIST.findall(text)))
            for source, member, module in _IMPORTED.findall(text):
                if member == "*" or (index < first_hand and file.name == "conftest.py"):
                    modules += [module or source, f"{source.removesuffix('.')}.{member}"]
            found = dict.fromkeys(each for module in modules for each in self._files_of(module, file.parent))
            files += [each for each in found if each not in files][: max(_MAX_SET_UP_FILES - len(files), 0)]
        return list(map(_text, files))

    def _files_of(self, module: str, importer: Path) -> list[Path]:
        name = module.lstrip(".")
        if dots := len(module) - len(name):
            roots = [importer, *importer.parents][dots - 1 : dots]
        else:
            roots = [root for folder in self._folders for root in (folder, folder / "src", folder / "lib")]
        stem = name[:200].replace(".", "/") or "."
        return [
            file
            for root in roots
            for end in (".py", "/__init__.py")
            if (file := root / (stem + end)).is_file()
        ]


def supplied_names(test_path: str) -> SuppliedNames:
    return _supplies_in(Path(test_path).parent)


@lru_cache(maxsize=256)
def _supplies_in(folder: Path) -> SuppliedNames:
    return SuppliedNames(folder)


def _up_to_the_root(folder: Path) -> list[Path]:
    folders = [folder, *folder.parents]
    root = next((index for index, each in enumerate(folders) if (each / ".git").exists()), len(folders))
    return folders[: root + 1]


@lru_cache(maxsize=512)
def _text(file: Path) -> str:
    with suppress(SpecrouteError):
        return read_file(file).text.replace("\r\n", "\n")
    return ""


def _words(*texts: str) -> set[str]:
    return set(re.findall(r"\w+", " ".join(texts)))
