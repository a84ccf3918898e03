"""Pack a project for the sandbox, leaving out its secrets. Installed modules are linked, not copied."""

import json
import os
import re
import tarfile
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from router.verify.errors import VerifyError
from router.verify.limits import MB

MAX_PROJECT_MB = 200
MAX_PROJECT_FILES = 50_000

_LARGEST_FILE = 10 * MB
_SECRET = re.compile(
    r"\.env([.-].*|rc)?|.*\.env|\.(npmrc|yarnrc(\.yml)?|netrc|pypirc|pgpass|git-credentials|ssh|aws|gnupg|kube|docker)"
    r"|id_(rsa|dsa|ecdsa|ed25519)|.*\.(pem|key|p12|pfx|jks|tfstate|tfvars)|\.dev\.vars|specroute\.toml"
    r"|\.?(secrets?|credentials?|service-?account.*)\.(json|ya?ml|toml)",
    re.IGNORECASE,
)
_TEST_FOLDERS = frozenset(("test", "tests", "__tests__", "fixtures", "__fixtures__"))
UNNEEDED = frozenset(
    [
        ".git",
        ".hg",
        ".svn",
        ".cache",
        ".next",
        ".nuxt",
        ".turbo",
        ".yarn",
        ".venv",
        ".terraform",
        "__pycache__",
        ".tox",
        ".nox",
        ".mypy_cache",
        ".pytest_cache",
        ".ruff_cache",
    ]
)


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / "package.json").read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except ValueError as error:
        raise VerifyError(f"{folder / 'package.json'} is not valid JSON: {error}") from None
    return manifest if isinstance(manifest, dict) else {}


def declared_packages(manifest: Mapping[str, Any]) -> set[str]:
    tables = (manifest.get(key) for key in ("dependencies", "devDependencies"))
    return {name for table in tables if isinstance(table, dict) for name in table}


def workspace_root(project: Path) -> Path:
    """A package of a monorepo needs the others, and the modules that were installed for all of them."""
    for folder in (project, *project.parents):
        if Path.home().is_relative_to(folder):
            break
        if (folder / "pnpm-workspace.yaml").exists() or "workspaces" in read_manifest(folder):
            return folder
    return project


def is_python_environment(folder: Path) -> bool:
    return os.path.exists(folder / "pyvenv.cfg") or os.path.exists(folder / "conda-meta")


def is_secret(path: Path) -> bool:
    """Keys among a test's fixtures are made for it, and protect nothing."""
    is_fixture = path.suffix in (".pem", ".key") and not _TEST_FOLDERS.isdisjoint(path.parts[-4:-1])
    return bool(_SECRET.fullmatch(path.name)) and not is_fixture


class ProjectArchive:
    """A tar file in memory, which the sandbox unpacks in its scratch folder."""

    def __init__(self, root: Path, share: Callable[[Path, str], str], hidden: Collection[Path] = ()) -> None:
        self._root = root
        self._hidden = {os.path.relpath(path, root) for path in hidden}
        self._share = share

    def pack(self, folder: str, files: Mapping[str, bytes]) -> bytes:
        """The project under `folder`, with `files` in place of any of the same name."""
        buffer = bytearray()
        for count, (name, content, mode) in enumerate(self._entries()):
            if count > MAX_PROJECT_FILES or len(buffer) > MAX_PROJECT_MB * MB:
                raise VerifyError(
                    f"{self._root} is too large to copy into the sandbox: the limits are "
                    f"{MAX_PROJECT_FILES:,} files and {MAX_PROJECT_MB} MB, without installed packages"
                )
            if name not in files:
                buffer += _member(f"{folder}/{name}", content, mode)
        for name, data in files.items():
            buffer += _member(f"{folder}/{name}", data, 0o755)
        return bytes(buffer + bytes(2 * tarfile.BLOCKSIZE))

    def _entries(self) -> Iterator[tuple[str, bytes | str, int]]:
        """Each name, with a file's bytes or a link's target, and its mode."""
        pending = [""] if self._root.is_dir() else []
        while pending:
            prefix = pending.pop()
            for entry in os.scandir(self._root / prefix):
                name = prefix + entry.name
                is_kept_out = name in self._hidden or (
                    _SECRET.fullmatch(entry.name) and is_secret(Path(name))
                )
                if entry.name in UNNEEDED or is_kept_out or not os.access(entry, os.R_OK):
                    continue
                if entry.name == "node_modules":
                    yield from ((*link, 0o777) for link in self._module_links(Path(entry), name))
                elif entry.is_symlink():
                    if (real := Path(entry).resolve()).is_relative_to(self._root):
                        yield name, os.path.relpath(real, self._root / prefix), 0o777
                elif entry.is_dir() and not is_python_environment(Path(entry)):
                    pending.append(f"{name}/")
                elif entry.is_file() and entry.stat().st_size <= _LARGEST_FILE:
                    with open(entry, "rb", buffering=0) as file:
                        yield name, file.readall(), entry.stat().st_mode & 0o777 | 0o600

    def _module_links(self, modules: Path, name: str) -> Iterator[tuple[str, str]]:
        """A link for each package, so that the folder itself can take the files that Vite writes there."""
        shared = self._share(modules.resolve(), f"modules/{name}")
        for package in (*modules.glob("[!.@]*"), *modules.glob("@*/*"), *modules.glob(".bin")):
            inner = f"{package.parent.name}/{package.name}" if package.parent != modules else package.name
            if f"{name}/{inner}" in self._hidden:
                continue
            real = Path(os.path.realpath(package)) if package.is_symlink() else None
            if (
                real
                and real.is_relative_to(self._root)
                and "node_modules" not in real.relative_to(self._root).parts
            ):
                yield f"{name}/{inner}", os.path.relpath(real, package.parent)  # a package of the workspace
            else:
                yield f"{name}/{inner}", f"{shared}/{inner}"


@lru_cache(maxsize=MAX_PROJECT_FILES)
def _header(name: str, size: int, mode: int, mtime: int, link: str) -> bytes:
    """Half the time of packing goes here, and most files stay the same from one verdict to the next."""
    entry = tarfile.TarInfo(name)
    entry.size, entry.mode, entry.mtime = size, mode, mtime
    entry.type, entry.linkname = tarfile.SYMTYPE if link else tarfile.REGTYPE, link
    return entry.tobuf(tarfile.GNU_FORMAT)


def _member(name: str, content: bytes | str, mode: int) -> bytes:
    if isinstance(content, str):
        return _header(name, 0, mode, 0, content)
    mtime = zlib.crc32(content) >> 2  # caches that go by a file's time then go by its content
    return _header(name, len(content), mode, mtime, "") + content + bytes(-len(content) % tarfile.BLOCKSIZE)
