"""Read a change from git, without running anything that the repository or its configuration names."""

import os
import subprocess
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from guard.code.files import MAX_CHARACTERS
from guard.compare import compare
from guard.concerns import TEST, concern_of
from guard.findings import Finding
from plumbing.errors import SpecrouteError

_MAX_BYTES = 4 * MAX_CHARACTERS + 4
_SUBMODULE = "160000"
_INSTALLED = {"node_modules", "site-packages", "__pycache__", ".venv", ".pytest_cache", ".tox"}
_SETTINGS = {"core.fsmonitor": "false", "core.hooksPath": os.devnull, "protocol.allow": "never"}


class GitError(SpecrouteError):
    """The change cannot be read."""


class GitChange(NamedTuple):
    """Paths are relative to the repository's root."""

    before: dict[str, str]
    after: dict[str, str]
    unknown: list[str]
    """What changed but is no text: binary files, very large ones and submodules."""
    unchanged: Mapping[str, str]

    def findings(self, by_agent: bool = False) -> list[Finding]:
        return compare(
            self.before,
            self.after,
            unknown=self.unknown,
            unchanged=self.unchanged,
            whole_project=True,
            by_agent=by_agent,
        )


class LazyFiles(Mapping[str, str]):
    def __init__(self, paths: Iterable[str], read: Callable[[str], bytes | None]) -> None:
        self._paths, self._read = dict.fromkeys(paths), read

    def __getitem__(self, path: str) -> str:
        if path not in self._paths:
            raise KeyError(path)
        return _text(path, self._read(path) or b"") or ""

    def __contains__(self, path: object) -> bool:
        return path in self._paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)


class Repository:
    def __init__(self, root: str) -> None:
        self.root = root
        self._settings = dict(_SETTINGS)

    @classmethod
    def at(cls, folder: str | os.PathLike[str]) -> "Repository":
        """The repository that holds `folder`."""
        found = cls(os.fspath(folder))._run("rev-parse", "--show-toplevel")
        if found.returncode:
            cause = found.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
            is_outside = "not a git repository" in cause
            raise GitError(f"{os.path.abspath(folder)} is not in a git repository" if is_outside else cause)
        return cls(os.fsdecode(found.stdout.removesuffix(b"\n")))

    def change(self, base: str = "HEAD", staged: bool = False) -> GitChange:
        """The working tree with its untracked files, or the index, against where HEAD left `base`."""
        return self._change_from(self._fork_point(base), staged)

    def mark(self) -> dict[str, Any]:
        """How the working tree stands, as JSON: a commit, and the files that differ from it."""
        commit = self._commit("HEAD") or self._git("hash-object", "-t", "tree", "--stdin").decode().strip()
        change = self._change_from(commit, staged=False)
        files = {**dict.fromkeys(change.before), **change.after}
        return {
            "commit": commit,
            "files": files,
            "unknown": {path: self._stamp(path) for path in change.unknown},
        }

    def change_since(self, mark: Mapping[str, Any]) -> GitChange:
        change, marked = self._change_from(mark["commit"], staged=False), mark["files"]
        before = {path: text for path, text in {**change.before, **marked}.items() if text is not None}
        after = {
            **{path: change.unchanged[path] for path in marked if path in change.unchanged},
            **change.after,
        }
        unknown = [
            path
            for path in {*change.unknown, *mark["unknown"]}
            if mark["unknown"].get(path) != self._stamp(path)
        ]
        others = LazyFiles((path for path in change.unchanged if path not in marked), self._on_disk)
        return GitChange(before, after, unknown, others)

    def commits_built_on(self, commit: str, since: float) -> list[str]:
        """What HEAD rests on, besides `commit` and whatever was committed after the time `since`."""
        if (head := self._commit("HEAD")) is None or head == commit:
            return []
        listed = self._git("rev-list", "--parents", f"--max-age={int(since)}", "HEAD", f"^{commit}", "--")
        fresh = {name: parents for name, *parents in map(str.split, listed.decode().splitlines())}
        return sorted({head, *(name for parents in fresh.values() for name in parents)} - {*fresh, commit})

    def _stamp(self, path: str) -> list[int]:
        try:
            status = os.lstat(os.path.join(self.root, path))
        except OSError:
            return []
        return [status.st_size, status.st_mtime_ns]

    def _commit(self, revision: str) -> str | None:
        found = self._run("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        return None if found.returncode else found.stdout.decode().strip()

    def _fork_point(self, base: str) -> str:
        """Tests that the base has gained since are not tests that this branch deleted."""
        if (head := self._commit("HEAD")) is None:
            raise GitError("this repository has no commit yet, so there is nothing to compare with")
        if base == "HEAD":
            return head
        commit = self._commit(base)
        if commit and (fork := self._run("merge-base", commit, head).stdout.decode().strip()):
            return fork
        if self._git("rev-parse", "--is-shallow-repository").strip() == b"true":
            lacking = f"the commit where this branch left {base}" if commit else base
            raise GitError(
                f"this clone is shallow and lacks {lacking}. Fetch the history with `git fetch --unshallow`, "
                "or give actions/checkout `fetch-depth: 0`"
            )
        if commit is None:
            raise GitError(f"there is no commit or branch {base!r} in this repository")
        return commit

    def _change_from(self, commit: str, staged: bool) -> GitChange:
        self._switch_off_filters()
        options = [
            "--raw",
            "-z",
            "--no-renames",
            "--no-ext-diff",
            "--no-textconv",
            "--ignore-submodules=dirty",
        ]
        fields = _split(self._git("diff-index", *options, *["--cached"] * staged, commit, "--"))
        entries = {path: header[1:].split() for header, path in zip(fields[::2], fields[1::2], strict=True)}
        listed = _split(
            self._git("ls-files", "-z", "-v", "--cached", *["--others", "--exclude-standard"] * (not staged))
        )
        tags = {
            line[2:]: line[0]
            for line in listed
            if not line.endswith("/") and _INSTALLED.isdisjoint(line[2:].split("/"))
        }
        # Git does not look at a file that is marked as unchanged, so that mark could hide an edit.
        hidden = [
            path
            for path, tag in tags.items()
            if not staged and (tag == "h" or (tag in "Ss" and self._stamp(path)))
        ]
        submodules = [path for path, entry in entries.items() if _SUBMODULE in entry[:2]]
        paths = [
            path
            for path in {
                **entries,
                **dict.fromkeys(hidden),
                **{path: None for path, tag in tags.items() if tag == "?"},
            }
            if path not in submodules
        ]
        names = {
            path: entries[path][2] if path in entries else f"{commit}:{path}"
            for path in paths
            if path in entries or path in hidden
        }
        old = self._blobs(names, must_exist=entries)
        new = (
            self._blobs({path: entries[path][3] for path in paths}, entries)
            if staged
            else {path: self._on_disk(path) for path in paths}
        )
        changed = [path for path in paths if old.get(path) != new.get(path)]
        same = tags.keys() - {*changed, *submodules}
        others = self.stored_files(":0", same) if staged else LazyFiles(same, self._on_disk)
        return change_of(changed, old, new, others, submodules)

    def _switch_off_filters(self) -> None:
        """Git would run a `clean` filter to see whether a file differs."""
        for key in _split(self._run("config", "-z", "--name-only", "--get-regexp", r"^filter\.").stdout):
            driver = key.rpartition(".")[0]
            self._settings |= {f"{driver}.clean": "", f"{driver}.process": "", f"{driver}.required": "false"}

    def stored_files(self, revision: str, paths: Collection[str]) -> "LazyFiles":
        """Of a commit, or of the index, `:0`. One call reads all test files, which are searched together."""
        blobs: dict[str, bytes | None] = {}

        def read(path: str) -> bytes | None:
            if path not in blobs:
                wanted = (
                    [each for each in paths if concern_of(each) == TEST]
                    if concern_of(path) == TEST
                    else [path]
                )
                blobs.update(
                    dict.fromkeys(wanted), **self._blobs({each: f"{revision}:{each}" for each in wanted}, ())
                )
            return blobs[path]

        return LazyFiles(paths, read)

    def _on_disk(self, path: str) -> bytes | None:
        """A link is its target's name, as in git."""
        full = os.path.join(self.root, path)
        if os.path.islink(full):
            return os.fsencode(os.readlink(full))
        if not os.path.isfile(full):
            return None
        with open(full, "rb") as file:
            return file.read(_MAX_BYTES)

    def _blobs(self, names: Mapping[str, str], must_exist: Iterable[str]) -> dict[str, bytes | None]:
        wanted = {path: name for path, name in names.items() if name.strip("0") and "\n" not in name}
        output = (
            self._git(
                "cat-file", "--batch", given=b"".join(os.fsencode(name) + b"\n" for name in wanted.values())
            )
            if wanted
            else b""
        )
        blobs: dict[str, bytes | None] = {}
        start = 0
        for path in wanted:
            end = output.index(b"\n", start)
            size = output[start:end].rpartition(b" ")[2]
            start = end + 1
            if size.isdigit():
                blobs[path] = output[start : start + min(int(size), _MAX_BYTES)]
                start += int(size) + 1
            elif path in must_exist:
                raise GitError(f"this clone lacks the earlier version of {path}. Clone it without `--filter`")
        return blobs

    def _git(self, *arguments: str, given: bytes = b"") -> bytes:
        done = self._run(*arguments, given=given)
        if done.returncode:
            raise GitError(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout

    def _run(self, *arguments: str, given: bytes = b"") -> "subprocess.CompletedProcess[bytes]":
        first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        environment = {
            **os.environ,
            "GIT_OPTIONAL_LOCKS": "0",
            "GIT_NO_LAZY_FETCH": "1",
            "GIT_ALLOW_PROTOCOL": "",
            "LC_ALL": "C",
        }
        for place, (key, value) in enumerate(self._settings.items(), first):
            environment |= {f"GIT_CONFIG_KEY_{place}": key, f"GIT_CONFIG_VALUE_{place}": value}
        environment["GIT_CONFIG_COUNT"] = str(first + len(self._settings))
        try:
            return subprocess.run(
                ["git", "-C", self.root, *arguments], input=given, env=environment, capture_output=True
            )
        except FileNotFoundError:
            raise GitError("git is not installed, or is not on the PATH") from None


def change_of(
    paths: Iterable[str],
    old: Mapping[str, bytes | None],
    new: Mapping[str, bytes | None],
    others: Mapping[str, str],
    unknown: Iterable[str] = (),
) -> GitChange:
    change = GitChange({}, {}, list(unknown), others)
    for path in paths:
        sides = [
            (side, _text(path, data))
            for side, data in ((change.before, old.get(path)), (change.after, new.get(path)))
            if data is not None
        ]
        if any(text is None for _, text in sides):
            change.unknown.append(path)
        else:
            for side, text in sides:
                side[path] = text or ""
    return change


def _text(path: str, data: bytes) -> str | None:
    """A file that concerns the tests always has one, so that garbling it cannot hide it."""
    is_opaque = concern_of(path) is None and (len(data) > MAX_CHARACTERS or b"\0" in data)
    return None if is_opaque else data.decode(errors="replace")


def _split(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]
