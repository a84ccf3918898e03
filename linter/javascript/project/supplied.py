"""Find a project's configuration, set-up files and declarations, and gather the globals that they define."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from fnmatch import translate
from functools import cache
from typing import NamedTuple

from linter.javascript.project.definitions import (
    ANY_NAME,
    defined_by_code,
    defined_by_declarations,
    defined_by_options,
)
from linter.paths import candidate_files, is_script_path, is_test_path
from plumbing.files import FileError, read_file

_CONFIGURATION = (
    r"(?:package|[jt]sconfig.*|biome|jasmine|\.?nuxt)\.jsonc?|bunfig\.toml|mocha\.opts|jest-preset\.js(?:on)?"
    r"|\.(?:eslintrc|oxlintrc|jshintrc|mocharc|taprc|babelrc).*"
    r"|.*[.-](?:conf|config|workspace|shared)(?:\.\w+)?\.(?:[cm]?[jt]s|json)|(?:jest|vitest)[.-].*\.json"
)
_KARMA_CONFIGURATION = r"\.?karma(?:[.-].*)?\.[cm]?[jt]s"
_LOADED_BY_CONVENTION = (
    r"(?:setupTests\.\w+|\.d\.[cm]?ts|/(?:spec/helpers|cypress/support)/.*|/mocha\.opts|/globals?\.ts)$"
)
_HOLDS_OPTIONS = r"""\b(?:setupFiles\w*|globals)['"]?\s*:"""
_RUNS_TESTS = r"test|\b(?:jest|mocha|ava|tap|jasmine)\b"
_SKIPPED_FOLDERS = frozenset(("node_modules", "dist", "build", "coverage", "vendor"))
_GENERATED_FOLDERS = (".nuxt", ".wxt", ".nitro")
_AUTO_IMPORTERS = ("unplugin-auto-import", "unimport", "nuxt", "wxt", "nitropack", "babel-plugin-auto-import")
_GLOBALS_OF_PACKAGES = {
    "cypress": "cy Cypress",
    "detox": "by device element waitFor",
    "jest-chrome": "chrome",
    "jest-enzyme": "mount render shallow React",
    "jest-fetch-mock": "fetchMock",
    "jest-playwright-preset": "browser browserName page",
    "jest-puppeteer": "browser jestPuppeteer page",
    "jest-webextension-mock": "browser chrome",
    "karma": ANY_NAME,  # the page's scripts share their top-level names
    "karma-chai": "chai should",
    "karma-sinon": "sinon",
    "qunit": "QUnit",
    "svelte": "$bindable $derived $effect $inspect $props $state",
    "vitest-fetch-mock": "fetchMock",
    "@types/chrome": "chrome",
    "@wdio/cli": "$ $$ browser driver",
}
_IMPORTED = r"""(?:from|import|require)\s*\(?\s*['"](\.[^'"\n]{0,200})['"]"""
_FOR_ITS_EFFECTS = r"""(?m)^(?:import|require\()\s*['"](\.[^'"\n]{0,200})['"]"""
_BY_ALIAS = r"""(?m)^(?:import|require\()\s*['"](?:[@~#]|src)/([^'"\n]{1,200})['"]"""
_PRELOADED = (
    r"""\b(?:setupFiles\w*|preset|testEnvironment|require|helpers|preload)['"]?\s*[:=]\s*"""
    r"""(\[[^\]]{0,2000}|['"][^'"]{0,200}|.{0,200})"""
)
_PATH = r"[\w@.][\w@./-]{1,200}"
_MAX_FILES = 300
_MAX_ENTRIES = 30_000


class _SetupContents(NamedTuple):
    """What some files define and load. `endings` are the ends of paths that could not be resolved."""

    names: set[str]
    loaded: list[str]
    endings: set[str]


@cache
def supplied_names(test_path: str) -> frozenset[str]:
    """With `ANY_NAME` among them if the project has globals that cannot be listed."""
    folder = os.path.dirname(test_path)
    own_set_up = _resolve(folder, re.findall(_FOR_ITS_EFFECTS, _read(test_path)))
    return _supplied_in(folder).union(_follow(own_set_up).names)


@cache
def _supplied_in(folder: str) -> frozenset[str]:
    """What the folders from here up to the repository's root supply, each read once."""
    parent = os.path.dirname(folder)
    if folder in (parent, os.path.expanduser("~")):
        return frozenset()
    entries = {entry.name for entry in _entries(folder)}
    files = [os.path.join(folder, name) for name in sorted(entries) if _is_configuration(name)]
    found = _follow(files)
    if not entries.isdisjoint(("package.json", "tsconfig.json", ".git")):
        options = " ".join(map(_options, files))
        scripts = [path for path in _walk(folder, options) if is_script_path(path) or path.endswith(".opts")]
        files += [path for path in scripts if _is_loaded(path, options)]
        for _ in range(2):  # a configuration names a set-up file, which names another by an alias
            found = _follow([*files, *_ending_in(found.endings, scripts)])
    names = found.names | (frozenset() if ".git" in entries else _supplied_in(parent))
    packages = _dependencies(folder)
    names.update(name for package in packages for name in _GLOBALS_OF_PACKAGES.get(package, "").split())
    if not packages.isdisjoint(_AUTO_IMPORTERS) and not any(f.endswith("imports.d.ts") for f in files):
        names.add(ANY_NAME)
    return frozenset(names)


def _is_configuration(path: str) -> bool:
    return re.fullmatch(_CONFIGURATION, os.path.basename(path)) is not None or _configures_karma(path)


def _configures_karma(path: str) -> bool:
    name = os.path.basename(path)
    return re.fullmatch(_KARMA_CONFIGURATION, name) is not None and not is_test_path(name)


def _is_loaded(path: str, options: str) -> bool:
    """A configuration may put a set-up file's path together, so its name alone is enough."""
    if re.search(_LOADED_BY_CONVENTION, path.replace(os.sep, "/")) or _configures_karma(path):
        return True
    name = os.path.basename(path)
    if "setup" not in name.lower() or is_test_path(name):
        return False
    return re.search(rf"""['"`/]{re.escape(name.rpartition(".")[0])}['"`.]""", options) is not None


def _ending_in(endings: set[str], paths: list[str]) -> list[str]:
    """An ending may be a glob, and may lack its suffix."""
    tails = [ending.rpartition("./")[2].lstrip("/").replace("**/", "") for ending in sorted(endings)]
    globs = [f"*/{tail}{suffix}" for tail in tails[:50] if tail.strip("*") for suffix in ("", ".??", ".???")]
    pattern = re.compile("|".join(map(translate, globs)))
    return [path for path in paths if globs and pattern.match(path.replace(os.sep, "/"))][:_MAX_FILES]


def _follow(starts: Iterable[str]) -> _SetupContents:
    """Examine these files, and those that they load."""
    found = _SetupContents(set(), list(starts), set())
    seen = set(found.loaded)
    limit = len(seen) + _MAX_FILES
    for path in found.loaded:
        names, loaded, endings = _examine(path)
        found.names.update(names)
        found.endings.update(endings)
        new = [other for other in loaded if other not in seen][: limit - len(seen)]
        seen.update(new)
        found.loaded.extend(new)
    return found


@cache
def _examine(path: str) -> _SetupContents:
    folder, text = os.path.dirname(path), _options(path)
    if re.search(r"\.d\.[cm]?ts$", path):
        return _SetupContents(defined_by_declarations(text), [], set())
    names = defined_by_code(text) if is_script_path(path) else set()
    if "node_modules" in path and ANY_NAME in names:  # polyfills and environments copy the browser's names
        names = set()
    if not _is_configuration(path) and not re.search(_HOLDS_OPTIONS, text):
        imported = _resolve(folder, re.findall(_IMPORTED, text))
        return _SetupContents(names, list(imported), set(re.findall(_BY_ALIAS, text)))
    text = text.replace("<rootDir>", ".")
    quoted = " ".join(re.findall(r"""['"`]([^'"`\n]*)['"`]""", text))
    paths = re.findall(_PATH, quoted if is_script_path(path) or path.endswith(".json") else text)
    preloaded = re.findall(r"[\w@.*/-]{2,200}", " ".join(re.findall(_PRELOADED, text)))
    if _configures_karma(path):  # Karma itself may be installed elsewhere
        names = names | {ANY_NAME}
        preloaded += [word for word in quoted.split() if is_script_path(word)]
    base = os.path.dirname(folder) if path.endswith("mocha.opts") else folder
    loaded = [other for other in _resolve(base, paths) if not is_test_path(other)]
    loaded += _installed(folder, preloaded)
    return _SetupContents(names | defined_by_options(text), loaded, set(preloaded))


def _options(path: str) -> str:
    """A configuration's text. Of package.json, that is what concerns tests: not its entry points."""
    if os.path.basename(path) != "package.json":
        return _read(path)
    package = _package(os.path.dirname(path))
    tools = ("jest", "vitest", "mocha", "ava", "tap", "jasmine", "eslintConfig", "standard", "xo")
    commands = _table(package, "scripts").items()
    scripts = [command for name, command in commands if re.search(_RUNS_TESTS, f"{name} {command}")]
    return json.dumps([*(package.get(tool) for tool in tools), scripts])


def _dependencies(folder: str) -> set[str]:
    package = _package(folder)
    return {*_table(package, "dependencies"), *_table(package, "devDependencies")}


def _package(folder: str) -> dict[str, object]:
    try:
        package = json.loads(_read(os.path.join(folder, "package.json")))
    except (ValueError, RecursionError):
        return {}
    return package if isinstance(package, dict) else {}


def _table(package: dict[str, object], key: str) -> dict[str, object]:
    table = package.get(key)
    return table if isinstance(table, dict) else {}


def _resolve(folder: str, modules: Iterable[str]) -> Iterator[str]:
    for module in dict.fromkeys(modules):
        paths = (os.path.normpath(os.path.join(folder, name)) for name in candidate_files(module))
        found = next(filter(os.path.isfile, paths), None)
        if found and (is_script_path(found) or _is_configuration(found)):
            yield found


def _installed(folder: str, packages: Iterable[str]) -> Iterator[str]:
    modules = os.path.join(folder, "node_modules")
    for package in packages:
        main = _package(os.path.join(modules, package)).get("main", "index")
        yield from _resolve(modules, [package, f"{package}/{main}", f"{package}/jest-preset"])


def _walk(package: str, options: str) -> Iterator[str]:
    """The files of a package, without those of the packages inside it."""
    generated = {*_GENERATED_FOLDERS, *re.findall(r"""['"](?:\./)?([\w.-]+)/[^'"\n]{0,99}\.d\.ts""", options)}
    generated.discard("node_modules")
    folders, seen = [package], 0
    for folder in folders:
        entries = _entries(folder)
        seen += len(entries)
        if seen > _MAX_ENTRIES:
            return
        if folder == package or not any(entry.name == "package.json" for entry in entries):
            for entry in entries:
                name = entry.name
                if not entry.is_dir(follow_symlinks=False):
                    yield entry.path
                elif name in generated or not (name in _SKIPPED_FOLDERS or name.startswith(".")):
                    folders.append(entry.path)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []


def _read(path: str) -> str:
    try:
        return read_file(path).text if os.path.isfile(path) else ""
    except FileError:
        return ""
