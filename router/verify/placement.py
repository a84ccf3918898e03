"""Work out which of a test's imports is the answer, and the file that the import resolves to."""

import os
import posixpath
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from router.verify.demands import SCRIPT_SUFFIXES, Demands, read_demands, script_suffix
from router.verify.errors import VerifyError

_LONGEST_PATH = 240


def module_name(path: str) -> str:
    """`src/Cart.test.jsx`, `./cart` and `../Cart/index.js` all give `cart`."""
    path = path.replace("\\", "/")
    *folders, name = path[: len(path) - len(script_suffix(path))].lower().rstrip("/").split("/")
    name = re.sub(r"[._-](test|spec)$", "", name)
    return folders[-1] if name == "index" and folders else name


def module_under_test(
    demands: Demands, names: Sequence[str | None], exists: Callable[[str], bool] = lambda module: False
) -> str:
    """The import that the answer is to provide. `names` are file names that may say which, surest first."""
    modules = demands.own_modules
    if not modules:
        raise VerifyError(
            "the test file imports no module of its own project, so there is nothing for an answer to be"
        )
    if odd := [module for module in modules if not module.isprintable() or len(module) > _LONGEST_PATH]:
        raise VerifyError(f"the test imports {odd[0][:100]!r}, which cannot be a file's name")
    for name in filter(None, names):
        for module in modules:
            if module_name(module) == module_name(name):
                return module
    unwritten = [module for module in modules if not exists(module)] or modules
    if len({posixpath.normpath(module) for module in unwritten}) > 1:
        raise VerifyError(
            f"cannot tell which import is the answer: {', '.join(unwritten)}. "
            "Name the answer after it, and use --project for the others"
        )
    return unwritten[0]


def file_for(module: str, test: str, suffix: str) -> str:
    """The file that a relative import in `test` resolves to, once it is written with `suffix`."""
    path = posixpath.normpath(posixpath.join(posixpath.dirname(test), module))
    if posixpath.basename(module) in ("", ".", ".."):
        return posixpath.normpath(f"{path}/index{suffix}")
    return path if script_suffix(path) else path + suffix


def file_in_project(
    project: Path, demands: Demands, test: str, names: Sequence[str | None], suffix: str
) -> str:
    """The file that the answer stands in for, or else the one that it would be, relative to `project`."""

    def existing(module: str) -> str | None:
        module = _follow_alias(project, module, test)
        forms = (module, module.removesuffix(script_suffix(module)), f"{module}/")
        files = (file_for(form, test, ending) for form in forms for ending in (suffix, *SCRIPT_SUFFIXES))
        return next((file for file in files if (project / file).is_file()), None)

    module = module_under_test(demands, names, lambda module: bool(existing(module)))
    return existing(module) or file_for(_follow_alias(project, module, test), test, suffix)


def _follow_alias(project: Path, module: str, test: str) -> str:
    """`@/x` and `~/x` mean `src/x` by custom. If not, the guard sees that the answer never loads."""
    if module.startswith("."):
        return module
    base = "src" if (project / "src").is_dir() else "."
    return "./" + posixpath.relpath(f"/{base}/{module.partition('/')[2]}", posixpath.dirname(f"/{test}"))


def answer_beside(source: str, test: Path) -> Path:
    """Where the test file on disk looks for the module under test."""
    demands, place = read_demands(source, test.name), test.absolute()
    project = next((folder for folder in place.parents if (folder / "package.json").is_file()), place.parent)
    answer = file_in_project(
        project, demands, place.relative_to(project).as_posix(), [test.name], demands.suffix
    )
    return Path(os.path.normpath(test.parent / os.path.relpath(project / answer, place.parent)))
