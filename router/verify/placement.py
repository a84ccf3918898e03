"""Work out which of a test's imports is the module under test, and where each file of an answer goes."""

import os
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path, PurePosixPath

from linter.paths import language_of, subject_name
from router.verify.demands import Demands, script_suffix
from router.verify.environment import Environment
from router.verify.errors import PROJECT_ADVICE, VerifyError
from router.verify.project_copy import is_secret
from router.verify.resolver import Resolver

_LONGEST_PATH = 240
_PART_OF_THE_TESTS = re.compile(
    r"(^|/)(tests?|specs?|testing|e2e|(__)?(fixtures|mocks)(__)?|__(tests?|snapshots)__)/"
    r"|(^|[/._-])(test|spec)\.\w+$|(^|/)(test[_-][^/]*|conftest\.py)$"
    r"|(^|/)(test(ing)?[._-]?(utils?|helpers?|setup)|setup[._-]?(tests?|jest|vitest)|(jest|vitest)[._-]?setup)\b",
    re.IGNORECASE,
)
_CONFIGURATION = re.compile(
    r"(^|/)(\.[^/.][^/]*|node_modules|site-packages|[^/]*\.(dist|egg)-info)(/|$)"
    r"|(^|/)(setup|(site|user)customize)\.py$|\.(config|workspace)(\.\w+)+$|\.(toml|ini|cfg|lock|snap|ambr)$"
    r"|(^|/)(package(-lock)?|[jt]sconfig[^/]*|pnpm-\w+)\.(json|yaml)$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Names:
    """What is known of the files' names. Only `answer_file` is sure to be on this machine."""

    test_path: str | None = None
    target: str | None = None
    answer_file: Path | None = None
    answer_paths: tuple[str, ...] = ()
    test_file: Path | None = None
    """The test on this machine, if it is there and the caller may name files."""

    def answer_suffix(self, demands: Demands) -> str:
        named = [self.answer_file and self.answer_file.name, self.target, *self.answer_paths[:1]]
        return next(filter(None, (script_suffix(name or "") for name in named)), demands.suffix)


@dataclass(frozen=True)
class Placement:
    """Paths are absolute. Those of a test that is not on this machine are made up."""

    runner: str
    project: Path | None
    folder: Path
    """Where the runner runs."""
    root: Path
    """Nothing outside it is seen or written."""
    test: Path
    demands: Demands
    names: Names
    resolver: Resolver
    suffix: str
    """For a module that is yet to be written."""
    environment: Environment = field(default_factory=Environment)
    support: Mapping[Path, str] = field(default_factory=dict)
    """What the test needs beside it, where no project is copied."""

    @cached_property
    def module(self) -> Path:
        """The module under test, which may not exist yet."""
        module = next(self._named_modules(), None) or self._only_module()
        if module == self.test or not module.resolve().is_relative_to(self.root) or is_secret(module):
            raise VerifyError(
                f"the answer would go to {self.relative(module)}, outside the project or onto the test"
            )
        return module

    def files(self, answer: Mapping[str, str]) -> dict[Path, str]:
        """Where each file goes. Those that are not an answer's to write are left out."""
        paths = {name: PurePosixPath(name.replace("\\", "/")) for name in answer if name and _is_name(name)}
        main = max(paths, key=lambda name: _likeness(paths[name], self.module), default="")
        if "" in answer or not main:
            main = ""
        elif not _likeness(paths[main], self.module) or self._known(paths[main]) not in (None, self.module):
            strays = [name for name in paths if language_of(name) and not self._known(paths[name])]
            main = main if len(paths) == 1 and strays and self._may_write(self.folder / main) else ""
        placed = {self._place(paths[name], paths.get(main)): answer[name] for name in paths if name != main}
        kept = {path: text for path, text in placed.items() if self._may_write(path)}
        return ({self.module: answer[main]} if main in answer else {}) | kept

    def relative(self, path: Path) -> str:
        return os.path.relpath(path, self.folder)

    def mask(self, text: str) -> str:
        return self.environment.mask(text)

    @cached_property
    def _imported(self) -> dict[Path, str]:
        """The test's own imports, written or not, without those that it mocks."""
        found = {}
        for module in (*self.demands.own_modules, *self.demands.packages):
            if not _is_name(module):
                raise VerifyError(f"the test imports {module[:100]!r}, which cannot be a file's name")
            resolver, test = self.resolver, self.test
            if path := resolver.resolve(module, test) or resolver.intended(module, test, self.suffix):
                found[path] = module
        return {path: module for path, module in found.items() if module not in self.demands.mocked} or found

    def _reachable(self) -> Iterator[Path]:
        return chain(self._imported, self.resolver.reachable(*self._imported))

    def _named_modules(self) -> Iterator[Path]:
        """What the names point to, surest first."""
        names = self.names
        if names.target and _is_name(names.target):
            yield from self._targeted(names.target)
        if names.answer_file and (own := names.answer_file.resolve()).is_relative_to(self.root):
            yield from (path for path in self._reachable() if path == own)
        if names.answer_file and language_of(names.answer_file.name):
            yield from self._alike(str(names.answer_file), deep=self.project is not None)
        if names.test_path:
            yield from self._alike(subject_name(names.test_path), deep=False)
            yield from self._alike(self.test.name.partition(".")[0], deep=False)
        for name in names.answer_paths:
            yield from self._alike(name, deep=False)
        if self.project and all(map(self._only_leads_on, self._imported)):
            for name in (*names.answer_paths, self.test.name.partition(".")[0], self.test.parent.name):
                yield from (path for path in self._alike(name, deep=True) if not self.is_helper(path))

    def _only_leads_on(self, path: Path) -> bool:
        """A helper, or an index that gathers other modules."""
        return path.is_file() and (self.is_helper(path) or path.stem in ("index", "__init__"))

    def _targeted(self, target: str) -> Iterator[Path]:
        if self.names.test_file is None:  # a prompt's words choose among the imports, and no more
            yield from self._alike(target, deep=False)
            return
        paths = [(folder / target).resolve() for folder in (Path(), self.folder, self.test.parent)]
        yield from (path for path in paths if path.is_file() or path in self._imported)
        yield from (path for path, module in self._imported.items() if module == target)
        yield from self._alike(target, deep=True)
        if not (self.project and language_of(target)):
            raise VerifyError(f"the target {target} is not a module that the test imports")
        yield paths[0] if paths[0].is_relative_to(self.root) else paths[1]

    def _alike(self, name: str, *, deep: bool) -> Iterator[Path]:
        """Modules of that name: the test's own imports, and then if `deep` those that they lead to."""
        wanted = PurePosixPath(name.replace("\\", "/"))
        direct = [
            path for path, module in self._imported.items() if subject_name(module) == subject_name(name)
        ]
        direct += [path for path in self._imported if _likeness(wanted, path)]
        yield from sorted(direct, key=lambda path: (self.is_helper(path), -_likeness(wanted, path)))
        if deep:
            further = [
                path for path in self._reachable() if _likeness(wanted, path) and self._may_write(path)
            ]
            yield from sorted(further, key=lambda path: -_likeness(wanted, path))

    def _only_module(self) -> Path:
        modules = list(self._imported)
        if not modules and self.demands.own_modules:
            module = self.demands.own_modules[0]
            advice = "" if self.project else f" {PROJECT_ADVICE}"
            raise VerifyError(f"the test imports {module}, which leads to no file of its project.{advice}")
        if not modules:
            raise VerifyError(
                "the test file imports no module of its own project, so there is nothing for an answer to be"
            )
        modules = [path for path in modules if not path.exists()] or modules
        modules = [path for path in modules if not self.is_helper(path)] or modules
        if self.project and self.is_helper(modules[0]) and self.resolver.imports(modules[0]):
            raise VerifyError(
                f"the test imports only helpers, such as {self.relative(modules[0])}. "
                "Name the answer after the module under test, or give --target"
            )
        modules = [path for path in modules if path.is_relative_to(self.folder)] or modules
        if len(modules) > 1:
            names = ", ".join(self._imported[path] for path in modules)
            raise VerifyError(
                f"cannot tell which import is the answer: {names}. Name the answer after it, or give --target"
            )
        return modules[0]

    def _known(self, name: PurePosixPath) -> Path | None:
        """The existing file that a path means, where it is spelt from the project's folder."""
        paths = (Path(os.path.normpath(folder / name)) for folder in (self.folder, self.root))
        found = next((path for path in paths if path.is_file()), None)
        if len(name.parts) > 1:
            return found
        return next((path for path in self._reachable() if path.name == name.name), found)

    def _place(self, name: PurePosixPath, main: PurePosixPath | None) -> Path:
        if main is not None and (len(name.parts) == 1 or not self._known(name)):
            beside = os.path.relpath(self.folder / name, self.folder / main.parent)
            return Path(os.path.normpath(self.module.parent / beside))
        is_from_project = len(name.parts) > 1 and self.project and (self.folder / name.parts[0]).is_dir()
        home = self.folder if is_from_project else self.module.parent
        return self._known(name) or Path(os.path.normpath(home / name))

    def is_helper(self, path: Path) -> bool:
        return bool(_PART_OF_THE_TESTS.search(os.path.relpath(path, self.root)))

    def _may_write(self, path: Path) -> bool:
        real = path.resolve()
        if real == self.test or not real.is_relative_to(self.root) or real.is_dir() or is_secret(real):
            return False
        # A module that lives in a folder such as `testing` may have new files beside it.
        is_beside = not real.exists() and "module" in vars(self) and real.is_relative_to(self.module.parent)
        name = os.path.relpath(real, self.module.parent if is_beside else self.root)
        return not (_PART_OF_THE_TESTS.search(name) or _CONFIGURATION.search(name))


def _is_name(path: str) -> bool:
    return path.isprintable() and len(path) <= _LONGEST_PATH


def _likeness(name: PurePosixPath, path: Path) -> int:
    """0 unless both name the same module; then the more of their last folders agree, the higher."""
    if subject_name(str(name)) != subject_name(str(path)) and name.stem.lower() != path.stem.lower():
        return 0
    if _PART_OF_THE_TESTS.search(name.name) and not _PART_OF_THE_TESTS.search(path.name):
        return 0
    pairs = zip(reversed(name.parent.parts), reversed(path.parent.parts), strict=False)
    same = [one == other for one, other in pairs]
    return 1 + 2 * [*same, False].index(False) + (name.stem == path.stem)  # `cart.js` before `cart.ios.js`


def module_under_test(
    demands: Demands, names: Sequence[str | None], exists: Callable[[str], bool] = lambda module: False
) -> str:
    """The import that the answer is to provide. `names` are file names that may say which, surest first."""
    modules = demands.own_modules
    if not modules:
        raise VerifyError(
            "the test file imports no module of its own project, so there is nothing for an answer to be"
        )
    for name in filter(None, names):
        for module in modules:
            if subject_name(module) == subject_name(name):
                return module
    unwritten = [module for module in modules if not exists(module)] or modules
    if len({posixpath.normpath(module) for module in unwritten}) > 1:
        raise VerifyError(
            f"cannot tell which import is the answer: {', '.join(unwritten)}. Name the test after it"
        )
    return unwritten[0]


def file_for(module: str, test: str, suffix: str) -> str:
    """The file that a relative import in `test` resolves to, once it is written with `suffix`."""
    path = posixpath.normpath(posixpath.join(posixpath.dirname(test), module))
    if posixpath.basename(module) in ("", ".", ".."):
        return posixpath.normpath(f"{path}/index{suffix}")
    return path if script_suffix(path) else path + suffix
