"""What a test file demands of a run: the module it tests, the others it needs, and the tests that must pass."""

import posixpath
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from linter.spec.reading import Spec, read_spec
from router.verify.errors import VerifyError

SCRIPT_SUFFIXES = (".js", ".jsx", ".ts", ".tsx", ".mjs", ".cjs", ".mts", ".cts")

_ASSET = re.compile(r"\.(css|s[ac]ss|less|json|svg|png|jpe?g|gif|webp|ico|woff2?|md|txt|html)(\?.*)?$")
_JUDGING_LIBRARY = re.compile(
    r"@testing-library/(react|dom|user-event)|fetch-mock|chai|(node:)?assert(/strict)?"
)
_REPLACED_NAME = re.compile(
    r"""\.(\w+)\s*=(?!=)|(?:spyOn|defineProperty|replaceProperty)\([\w.]+,\s*['"](\w+)"""
)
_TYPE_SYNTAX = frozenset(
    "type_annotation type_arguments as_expression non_null_expression interface_declaration "
    "type_alias_declaration".split()
)


@dataclass(frozen=True)
class Demands:
    source: str
    suffix: str
    own_modules: tuple[str, ...]
    """The project's own code that the file imports, without what it mocks."""
    packages: tuple[str, ...]
    expected_titles: tuple[str, ...]
    """Tests that the file is sure to declare, and does not mark as skipped."""
    may_skip: bool
    """The file itself can cause a test to be skipped."""
    replaced_names: tuple[str, ...]
    """Properties that the file assigns or spies on, so that a change to them proves nothing about the answer."""

    @property
    def libraries(self) -> list[str]:
        return [name for name in self.packages if _JUDGING_LIBRARY.fullmatch(name)]


def read_demands(source: str, path: str | None) -> Demands:
    spec = read_spec(source, path)
    mocked = {
        spec.source.values.string(call.arguments[0])
        for call in spec.source.calls.values()
        if call.root in ("jest", "vi") and call.name in ("mock", "doMock") and call.arguments
    }
    imports = [found for found in spec.source.imports if not found.type_only]
    own = [found.module for found in imports if found.is_own_code and not is_asset(found.module)]
    suffix = script_suffix(path or "") or (
        ".tsx" if _has_types(spec) else ".jsx" if spec.facts.uses_react else ".js"
    )
    return Demands(
        source,
        suffix,
        own_modules=tuple(dict.fromkeys([name for name in own if name not in mocked] or own)),
        packages=tuple(dict.fromkeys(found.module for found in imports if not found.is_own_code)),
        expected_titles=tuple(
            block.title.strip()
            for block in spec.blocks
            if block.kind == "test"
            and block.title is not None
            and not (block.skipped or block.optional or block.parameterized)
            and spec.certainty.must_run(block.call.node)
        ),
        may_skip=any(block.skipped or block.optional or block.focused for block in spec.blocks)
        or any(call.name == "skip" for call in spec.source.calls.values()),
        replaced_names=tuple({one or other for one, other in _REPLACED_NAME.findall(source)}),
    )


def _has_types(spec: Spec) -> bool:
    pending = [spec.source.syntax.root]
    while pending:
        node = pending.pop()
        if node.type in _TYPE_SYNTAX:
            return True
        pending += node.named_children
    return False


def is_asset(module: str) -> bool:
    return bool(_ASSET.search(module))


def script_suffix(path: str) -> str:
    suffix = posixpath.splitext(path)[1].lower()
    return suffix if suffix in SCRIPT_SUFFIXES else ""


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
