"""A name is used, but never imported or defined.

The test raises a `NameError` whatever the answer defines.

```python
from cart import Cart


def test_an_empty_cart_costs_nothing():
    assert Cart().total() == Decimal(0)
```

It is an error in a test or at the top level, and the file is unpassable if that code is sure to run. It
is a warning in a branch, a helper or an annotation.

On disk, a name that a `conftest.py`, a plugin of the project or an imported module puts among the
built-ins is not reported, nor one that the `builtins` setting of ruff or flake8 lists. A prompt does not
show those. There the file is unpassable only if it imports code to test, and the name is a well-known
import, is close to one that the file binds, or stands in the place of an unused import. Any other name is
a warning there, unless it is written like a class.

Nothing is reported under `# noqa: F821`, where `NameError` is expected, or in a file that has a star
import, uses `globals()` or the like, or did not parse.
"""

import builtins
import re
import sys
from collections.abc import Iterator

from tree_sitter import Node

from linter.python.certainty import MustRunAnalysis, Reach
from linter.python.packages import may_be_under_test
from linter.python.reading import Module
from linter.rule import Evidence, Finding, Rule, quote

# Those of other versions and systems, and those that gettext, notebooks, profilers and debuggers add.
_MORE_BUILT_INS = re.compile(
    r"_|__\w+|\w*gettext|N_|WindowsError|PythonFinalizationError|ImportCycleError|frozendict|sentinel"
    r"|exit|quit|help|copyright|credits|license|reveal_type|reveal_locals"
    r"|unicode|basestring|long|xrange|unichr|raw_input|cmp|reload|execfile|file|buffer|StandardError"
    r"|get_ipython|display|spark|sc|dbutils|profile|ic|snoop|pp|debug"
)
_WELL_KNOWN = re.compile(
    r"pytest|mock|patch|(?:Magic|Async)?Mock|TestCase|raises|approx|Decimal|Fraction|Path|date|timedelta"
    r"|timezone|dataclass|Counter|defaultdict|deque|namedtuple|partial|StringIO|BytesIO|UUID|uuid4"
)
_EXCUSE = re.compile(
    r"#.*(?:noqa(?!:)|F821|name-defined|undefined-variable|UndefinedVariable)", re.IGNORECASE
)
_FILE_EXCUSE = re.compile(rb"(?m)^# *(?:(?:ruff|flake8): *noqa(?:\s*$|.*F821)|pylint:.*undefined-variable)")
_MAX_USES_CHECKED = 20
_MAX_NAMES = 100


def check(module: Module) -> Iterator[Finding]:
    unbound = {
        name: nodes
        for name, references in module.scopes.references.items()
        if not hasattr(builtins, name)
        and (nodes := [use.node for use in references if use.scope.owner(name) is None])
        and not _MORE_BUILT_INS.fullmatch(name)
    }
    if not unbound or module.has_hidden_names or _FILE_EXCUSE.search(module.syntax.data):
        return
    certainty = MustRunAnalysis(module)
    in_order = {name: sorted(nodes, key=lambda node: node.start_byte) for name, nodes in unbound.items()}
    for name in sorted(in_order, key=lambda name: in_order[name][0].start_byte)[:_MAX_NAMES]:
        uses = in_order[name][:_MAX_USES_CHECKED]
        if not any(_is_meant(use, module) for use in uses) and not _is_supplied(name, module):
            yield _finding(name, uses[0], max(map(certainty.reach, uses)), module)


def _finding(name: str, use: Node, reach: Reach, module: Module) -> Finding:
    project = module.project
    subjects = [found for found in module.scopes.imports if may_be_under_test(found.module)]
    may_be_injected = project is not None and any(
        project.supplies(f"injector:{source}")
        for source in dict.fromkeys(
            ["conftest", *(found.origin if found.member else found.module for found in subjects)]
        )
    )
    close = _close_name(name, module)
    advice = f" Did you mean {quote(close)}?" if close else ""
    is_known = name in sys.stdlib_module_names or _WELL_KNOWN.fullmatch(name)
    used = {*module.scopes.references, *module.scopes.parameters}
    replaces_an_import = name[0].isupper() and any(
        s.local[0].isupper() and s.local not in used for s in subjects
    )
    is_proven = bool(project or (subjects and (is_known or close or replaces_an_import)))
    is_a_class = subjects and name[0].isupper() and not name.isupper()
    if reach is Reach.DOUBTFUL or may_be_injected or not (is_proven or is_a_class):
        return Finding(*use.byte_range, f"{quote(name)} is not imported or defined here.{advice}")
    message = f"{quote(name)} is never imported or defined, so the test raises a NameError.{advice}"
    return Finding(*use.byte_range, message, "error", is_proven and reach is Reach.SURE)


def _is_supplied(name: str, module: Module) -> bool:
    return module.project is not None and module.project.supplies(name)


def _is_meant(use: Node, module: Module) -> bool:
    data = module.syntax.data
    if _EXCUSE.search(data[use.end_byte : use.end_byte + 300].partition(b"\n")[0].decode(errors="replace")):
        return True
    around = (
        node for node in module.syntax.ancestors(use) if node.type in ("try_statement", "function_definition")
    )
    return any(data.find(b"NameError", *node.byte_range) >= 0 for node in around)


def _close_name(name: str, module: Module) -> str | None:
    from difflib import get_close_matches

    names = [each for each in module.scopes.module.bindings if not each.lower().startswith("test")]
    return next(iter(get_close_matches(name[:80], names[:500], n=1, cutoff=0.8)), None)


RULE = Rule("unbound-name", __doc__, Evidence.REASONED, check, "error", needs_whole_file=True)
