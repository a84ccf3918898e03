"""Pack a project for the sandbox, leaving out its secrets. Installed modules are linked, not copied."""

import io
import json
import os
import re
import tarfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from router.verify.errors import VerifyError
from router.verify.limits import MB

MAX_PROJECT_MB = 200
MAX_PROJECT_FILES = 50_000

_LARGEST_FILE = 10 * MB
_SECRET = re.compile(
    r"\.env(\..*|rc)?|.*\.env|\.(npmrc|yarnrc(\.yml)?|netrc|pypirc|pgpass|git-credentials|ssh|aws|gnupg|kube|docker)"
    r"|id_(rsa|dsa|ecdsa|ed25519)|.*\.(pem|key|p12|pfx|jks|tfstate|tfvars)|\.dev\.vars|specroute\.toml"
    r"|\.?(secrets?|credentials?|service-?account.*)\.(json|ya?ml|toml)",
    re.IGNORECASE,
)
_UNNEEDED = frozenset(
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


def workspace_root(project: Path) -> Path:
    """A package of a monorepo needs the others, and the modules that were installed for all of them."""
    for folder in (project, *project.parents):
        if Path.home().is_relative_to(folder):
            break
        if (folder / "pnpm-workspace.yaml").exists() or "workspaces" in read_manifest(folder):
            return folder
    return project


class ProjectArchive:
    """A tar file in memory, which the sandbox unpacks in its scratch folder."""

    def __init__(self, root: Path, share: Callable[[Path, str], str]) -> None:
        self._root = root
        self._share = share

    def pack(self, folder: str, files: Mapping[str, bytes]) -> bytes:
        """The project under `folder`, with `files` in place of any of the same name."""
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w", format=tarfile.GNU_FORMAT) as archive:
            for count, (name, content) in enumerate(self._entries()):
                if count > MAX_PROJECT_FILES or buffer.tell() > MAX_PROJECT_MB * MB:
                    raise VerifyError(
                        f"{self._root} is too large to copy into the sandbox: the limits are "
                        f"{MAX_PROJECT_FILES:,} files and {MAX_PROJECT_MB} MB, without node_modules"
                    )
                if name not in files:
                    _add(archive, f"{folder}/{name}", content)
            for name, data in files.items():
                _add(archive, f"{folder}/{name}", data)
        return buffer.getvalue()

    def _entries(self) -> Iterator[tuple[str, bytes | str]]:
        """Each name, with a file's bytes or a link's target."""
        pending = [self._root]
        while pending:
            for path in pending.pop().iterdir():
                name = path.relative_to(self._root).as_posix()
                if path.name in _UNNEEDED or _SECRET.fullmatch(path.name) or not os.access(path, os.R_OK):
                    continue
                if path.name == "node_modules":
                    yield from self._module_links(path, name)
                elif path.is_symlink():
                    if path.resolve().is_relative_to(self._root):
                        yield name, os.path.relpath(path.resolve(), path.parent)
                elif path.is_dir():
                    pending.append(path)
                elif path.is_file() and path.stat().st_size <= _LARGEST_FILE:
                    yield name, path.read_bytes()

    def _module_links(self, modules: Path, name: str) -> Iterator[tuple[str, str]]:
        """A link for each package, so that the folder itself can take the files that Vite writes there."""
        shared = self._share(modules.resolve(), f"modules/{name}")
        for package in (*modules.glob("[!.@]*"), *modules.glob("@*/*")):
            inner, real = package.relative_to(modules).as_posix(), package.resolve()
            if real.is_relative_to(self._root) and "node_modules" not in real.relative_to(self._root).parts:
                yield f"{name}/{inner}", os.path.relpath(real, package.parent)  # a package of the workspace
            else:
                yield f"{name}/{inner}", f"{shared}/{inner}"


def _add(archive: tarfile.TarFile, name: str, content: bytes | str) -> None:
    entry = tarfile.TarInfo(name)
    if isinstance(content, str):
        entry.type, entry.linkname = tarfile.SYMTYPE, content
        archive.addfile(entry)
    else:
        entry.size = len(content)
        archive.addfile(entry, io.BytesIO(content))
