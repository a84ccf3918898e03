"""Resolve an import as a Node project does: by extensions, index files, manifests, tsconfig and aliases."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import json5

from plumbing.files import read_text
from router.verify.demands import SCRIPT_SUFFIXES, script_suffix
from router.verify.errors import VerifyError
from router.verify.project_copy import read_manifest
from router.verify.resolver import Resolver

Alias = tuple[str, str]
"""A regular expression for a specifier, and the path that replaces its match, with `$1` for a group."""

_SPECIFIER = re.compile(
    r"""\b(?:from|import|(?:import|require|requireActual)\s*\()\s*['"]([^'"\n]{1,240})['"]"""
)
_BUILT_IN = re.compile(
    r"\w+:.*|(assert|async_hooks|buffer|child_process|cluster|console|constants|crypto|dgram|diagnostics_channel"
    r"|dns|domain|events|fs|http[s2]?|inspector|module|net|os|path|perf_hooks|process|punycode|querystring"
    r"|readline|repl|stream|string_decoder|timers|tls|tty|url|util|v8|vm|worker_threads|zlib)(/\w+)?"
)
_PACKAGE = re.compile(r"((?:@[^/]+/)?[^/]+)(.*)")
_CONDITIONS = ("source", "development", "node", "import", "require", "default")


class NodeResolver(Resolver):
    """`runner_aliases` asks the test runner for its own, which takes a process, so it is the last resort."""

    def __init__(self, root: Path, runner_aliases: Callable[[], Sequence[Alias]] = tuple) -> None:
        super().__init__()
        self._root, self._runner_aliases = root, cache(runner_aliases)
        self._manifest, self._tsconfig_paths = cache(read_manifest), cache(self._read_tsconfig_paths)

    def specifiers(self, text: str) -> list[str]:
        return list(dict.fromkeys(_SPECIFIER.findall(text)))

    def resolve(self, specifier: str, importer: Path) -> Path | None:
        files = (file for base in self._bases(specifier, importer) for file in self._files(base))
        found = next((file for file in files if os.path.isfile(file)), None)
        return found and (found.resolve() if self._is_own(found) else None)

    def intended(self, specifier: str, importer: Path, suffix: str) -> Path | None:
        base = next((base for base in self._bases(specifier, importer) if self._is_own(base)), None)
        if base is None or os.path.isfile(base) or os.path.isfile(f"{base}.json"):  # no script
            return None
        if specifier.rpartition("/")[2] in ("", ".", ".."):
            return self._main(base) or base / f"index{suffix}"
        written = script_suffix(base.name)
        if "j" in written and "t" in suffix:  # TypeScript spells an import as the file that it will emit
            return base.with_suffix(suffix if written == ".js" else written.replace("j", "t"))
        return base if written else Path(f"{base}{suffix}")

    def _is_own(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        return real.is_relative_to(self._root) and "node_modules" not in real.relative_to(self._root).parts

    def _files(self, base: Path) -> Iterator[Path]:
        if written := script_suffix(base.name):
            yield from (base, *map(base.with_suffix, (written.replace("j", "t"), ".tsx", ".jsx")))
        yield from (Path(f"{base}{suffix}") for suffix in SCRIPT_SUFFIXES)
        if os.path.isdir(base):
            if (main := self._main(base)) and main.is_relative_to(base) and main != base:
                yield from self._files(main)
            yield from (base / f"index{suffix}" for suffix in SCRIPT_SUFFIXES)

    def _main(self, folder: Path) -> Path | None:
        main = self._manifest(folder).get("main")
        return _join(folder, main) if isinstance(main, str) else None

    def _bases(self, specifier: str, importer: Path) -> Iterator[Path]:
        """Where the import may lead, likeliest first, before extensions and index files are tried."""
        specifier = specifier.partition("?")[0]
        if specifier.partition("/")[0] in (".", ".."):
            yield _join(importer.parent, specifier)
            return
        if _BUILT_IN.fullmatch(specifier) or not (parts := _PACKAGE.fullmatch(specifier)):
            return
        folders = [folder for folder in importer.parents if folder.is_relative_to(self._root)]
        if configured := next(filter(None, map(self._tsconfig_paths, folders)), None):
            yield from _follow(configured, specifier)
        package = next((folder for folder in folders if self._manifest(folder)), self._root)
        manifest = self._manifest(package)
        yield from _follow(_patterns(package, manifest.get("imports")), specifier)
        places = [folder / "node_modules" / parts[1] for folder in folders]
        if installed := next(filter(os.path.isdir, places), None):
            if self._is_own(installed):  # a package of the workspace
                yield from self._exported(installed.resolve(), parts[2])
            return
        if manifest.get("name") == parts[1] and "exports" in manifest:
            yield from self._exported(package, parts[2])
        yield from _follow(self._runner_aliases(), specifier)
        if parts[1] in ("@", "~") and os.path.isdir(package):  # by custom; Babel's plug-ins cannot be asked
            yield _join(package / "src" if (package / "src").is_dir() else package, f".{parts[2]}")

    def _exported(self, package: Path, subpath: str) -> Iterator[Path]:
        exports = self._manifest(package).get("exports")
        has_subpaths = isinstance(exports, dict) and any(key.startswith(".") for key in exports)
        yield from _follow(_patterns(package, exports if has_subpaths else {".": exports}), f".{subpath}")
        yield _join(package, f".{subpath}")

    def _read_tsconfig_paths(self, folder: Path) -> list[Alias]:
        aliases: list[Alias] = []
        files = [folder / "tsconfig.json", folder / "jsconfig.json"]
        for file in files:  # Vite's templates keep the paths in a file that this one refers to
            if not os.path.isfile(file):
                continue
            config = _read_tsconfig(file)
            base, (home, paths) = config.get("baseUrl"), config.get("paths", (folder, None))
            aliases += _patterns(base or home, paths) + (_patterns(base, {"*": "*"}) if base else [])
            files += [
                other for other in config["references"] if other.parent == folder and other not in files
            ]
        return aliases


def _read_tsconfig(file: Path, extenders: tuple[Path, ...] = ()) -> dict[str, Any]:
    """What decides resolution, with each path tied to the file that gave it."""
    found: dict[str, Any] = {}
    try:
        config = json5.loads(read_text(file).strip() or "{}")
        parents = config.get("extends") or []
        for parent in [parents] if isinstance(parents, str) else parents:
            homes = [file.parent] if parent.startswith(".") else [up / "node_modules" for up in file.parents]
            names = (parent, f"{parent}.json", f"{parent}/tsconfig.json")
            path = next(filter(os.path.isfile, (_join(home, name) for home in homes for name in names)), None)
            if path and path not in extenders:
                found |= _read_tsconfig(path, (*extenders, file))
        options = config.get("compilerOptions") or {}
        if options.get("baseUrl") is not None:
            found["baseUrl"] = _join(file.parent, options["baseUrl"])
        if "paths" in options:
            found["paths"] = (file.parent, options["paths"])
        references = [_join(file.parent, each["path"]) for each in config.get("references") or []]
    except (ValueError, TypeError, AttributeError, KeyError) as error:
        raise VerifyError(f"{file} is not a valid TypeScript configuration: {error}") from None
    return found | {"references": references}


def _patterns(folder: Path, table: object) -> list[Alias]:
    """The aliases in tsconfig's `paths`, or a manifest's `imports` or `exports`; the longest prefix wins."""
    if not isinstance(table, Mapping):
        return []
    return [
        (f"^{'(.*)'.join(map(re.escape, key.split('*', 1)))}$", f"{folder}/{target.replace('*', '$1')}")
        for key in sorted(table, key=lambda key: -len(key.partition("*")[0]))
        for target in _targets(table[key])
    ]


def _targets(value: object) -> list[str]:
    if isinstance(value, dict):
        value = [each for condition, each in value.items() if condition in _CONDITIONS]
    if isinstance(value, list):
        return [target for each in value for target in _targets(each)]
    return [value] if isinstance(value, str) else []


def _follow(aliases: Sequence[Alias], specifier: str) -> Iterator[Path]:
    for pattern, replacement in aliases:
        path = None
        with suppress(re.error):  # JavaScript has a few forms that Python lacks
            path, count = re.subn(pattern, re.sub(r"\$(\d)", r"\\g<\1>", replacement), specifier, count=1)
        if path is None or not count:
            continue
        # A base folder claims every name, so it counts only for those that begin in it.
        start = replacement.replace("$1", specifier.partition("/")[0])
        if pattern != "^(.*)$" or any(os.path.exists(start + end) for end in ("", *SCRIPT_SUFFIXES)):
            yield Path(os.path.normpath(path))


def _join(folder: Path, path: str) -> Path:
    return Path(os.path.normpath(folder / path))
