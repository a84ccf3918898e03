"""Match a file's imports with the module that it is meant to test."""

from typing import NamedTuple

from linter.diagnostics import Edit, Fix
from linter.javascript.spec.imports import Import
from linter.javascript.spec.reading import Spec
from linter.paths import MODULE_SUFFIXES, candidate_files, module_name

_ENTRY_POINTS = ("", "index", "src", "lib", "dist")


class ModuleUnderTest(NamedTuple):
    """The requested module's name, and the imports of the project's own code that could be it."""

    name: str
    candidates: list[Import]


def is_entry_point(module: str) -> bool:
    """A folder or an index file, such as `..` or `../src`, which may lead to any file."""
    return module_name(module).strip(".") in _ENTRY_POINTS or "/index" in module or module.endswith("/")


def exists(found: Import, spec: Spec) -> bool:
    """Whether a relative import leads to a file or a package that is on disk."""
    if spec.project is None or not found.is_relative:
        return False
    module = found.module.partition("?")[0]
    as_written = [module] if module.rpartition(".")[2] in MODULE_SUFFIXES else []
    return any(map(spec.project.holds, [*as_written, *candidate_files(module)[1:], f"{module}/package.json"]))


def find_subject(spec: Spec) -> ModuleUnderTest | None:
    """The requested file, or else what the test's own name suggests. None if an import names it exactly."""
    if spec.target is not None:
        name = module_name(spec.target)
    else:
        name, _, kind = module_name(spec.path or "").rpartition(".")
        if kind.lower() not in ("test", "spec"):
            return None
    imports = [found for found in spec.source.imports if not found.type_only]
    if not name or any(name in found.module and module_name(found.module) == name for found in imports):
        return None
    own = [found for found in imports if found.is_own_code and found.is_script]
    if spec.target is not None and any(_may_be_target(found, spec.target, spec) for found in own):
        return None
    return ModuleUnderTest(name, own)


def _may_be_target(found: Import, target: str, spec: Spec) -> bool:
    """`..` for `index.js`, `./cart` for `cart/price.js`, the file's stories, and any entry point."""
    *folders, file = target.replace("\\", "/").split("/")
    name = module_name(found.module)
    if (name in folders and found.is_relative) or name == f"{module_name(file)}.stories":
        return True
    if module_name(file) == "index":
        is_folder = spec.project is not None and found.is_relative and spec.project.holds(found.module + "/")
        return is_entry_point(found.module) or (is_folder and not found.module.endswith(MODULE_SUFFIXES))
    return is_entry_point(found.module)


def import_target_instead(found: Import, spec: Spec) -> Fix | None:
    """The unsafe fix that points an import at the requested file. A test's name is too weak a reason."""
    if spec.target is None or found.specifier.type != "string":
        return None
    name = module_name(spec.target)
    if any(character in name for character in "'\"\\") or not name.isprintable():
        return None
    before, old, after = found.module.rpartition(module_name(found.module))
    if not old or any(character in before + after for character in "'\"\\"):
        return None
    start, end = found.specifier.byte_range
    return Fix((Edit(start + 1, end - 1, before + name + after),), safe=False)
