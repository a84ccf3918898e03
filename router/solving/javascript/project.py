"""A Node project's conventions, packages and set-up files."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from plumbing.files import read_text
from router.verify.demands import SCRIPT_SUFFIXES
from router.verify.project_copy import read_manifest

_CONFIGURATIONS = ("jest.config.*", "vitest.config.*", "vite.config.*", ".mocharc*")
_CONFIG_OPTION = re.compile(r"(?:--config|-c)[ =]([\w./-]+)")
_SET_UP = re.compile(
    r"""\b(?:setupFiles(?:AfterEnv)?|require|file)["']?\s*:\s*(\[[^\]]*\]|[^\n]*)"""
    r"|(?:--require|--import|--file|-r)[ =](\S+)"
)
_PATH = re.compile(r"[\w@./-]+")
_PACKAGE = re.compile(r"""(?:from|import|require\()\s*['"]((?:@[\w.-]+/)?\w[\w.-]*)""")
_MOST_PACKAGES = 60


def describe(project: Path, sources: Sequence[str]) -> list[str]:
    manifest = read_manifest(project)
    tables = [manifest.get(kind) for kind in ("devDependencies", "peerDependencies", "dependencies")]
    declared = {name: wanted for table in tables if isinstance(table, dict) for name, wanted in table.items()}
    imported = [name for source in sources for name in _PACKAGE.findall(source)]
    usable = tables[-1] if isinstance(tables[-1], dict) else {}
    names = list(dict.fromkeys([*imported, "typescript", "jest", "vitest", "mocha", *usable]))
    versions = [f"{name} {_version(project, name, declared[name])}" for name in names if name in declared]
    sentences = ['package.json has "type": "module".'] if manifest.get("type") == "module" else []
    if versions:
        sentences.append(f"Its packages: {', '.join(map(str.strip, versions[:_MOST_PACKAGES]))}.")
    return sentences


def _version(project: Path, name: str, wanted: object) -> str:
    """As installed. What package.json asks for may be an address with a token in it."""
    installed = (read_manifest(folder / "node_modules" / name) for folder in (project, *project.parents))
    version = str(next(filter(None, installed), {}).get("version", wanted))
    return version if re.fullmatch(r"[\w .^~<>=*|+-]{1,40}", version) else ""


def set_up(project: Path, test: Path) -> list[Path]:
    names = [*_configured_set_up(project), "src/setupTests"]
    files = (project / f"{name}{suffix}" for name in names for suffix in ("", *SCRIPT_SUFFIXES))
    scripts = [file for file in files if file.suffix in SCRIPT_SUFFIXES]
    snapshot = test.parent / "__snapshots__" / f"{test.name}.snap"
    return [file.resolve() for file in (*scripts, snapshot) if file.is_file()]


def _configured_set_up(project: Path) -> Iterator[str]:
    """Read from the text, since a configuration is code and runs only in the sandbox."""
    manifest = read_manifest(project)
    scripts = manifest.get("scripts")
    script = str(scripts.get("test")) if isinstance(scripts, dict) else ""
    files = [file for pattern in _CONFIGURATIONS for file in sorted(project.glob(pattern))]
    for named in map(project.joinpath, _CONFIG_OPTION.findall(script)):  # in a folder, it may have parts
        files += [named] if named.parent == project else sorted(named.parent.glob("*.*js*"))
    texts = [read_text(file) for file in files if file.is_file()]
    for text in (script, str(manifest.get("jest")), str(manifest.get("mocha")), *texts):
        for groups in _SET_UP.findall(text):
            yield from _PATH.findall("".join(groups).replace("<rootDir>", "."))
