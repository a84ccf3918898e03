"""Our packages have plain names, which a user's own `router.py` or `proxy.py` on the path can take."""

import os
import sys
from importlib.machinery import PathFinder

TYPE_CHECKING = False  # Every call of `specroute hook` comes through here, so it imports little.
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

LAYERS = ("plumbing", "linter", "guard", "agent_session", "classifier", "router", "proxy", "benchmarks")
"""Each needs only those before it."""


def _shadows(packages: "Iterable[str]") -> "Iterator[tuple[str, str]]":
    """Each folder of the path that is searched before ours and holds one of these names, with that file."""
    home = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
    for folder in list(sys.path):
        if os.path.realpath(folder) == home:
            return
        for package in packages:
            if (spec := PathFinder.find_spec(package, [folder])) and spec.origin:
                yield folder, spec.origin


def prefer_ours() -> None:
    """For our own commands, which need none of the user's modules."""
    for folder in dict(_shadows(LAYERS)):
        sys.path[:] = sorted(sys.path, key=folder.__eq__)


def require_ours(module: str) -> None:
    """For a user's program, whose own imports must stay as they are."""
    needed = LAYERS[: LAYERS.index(module.partition(".")[0]) + 1]
    for _, file in _shadows(needed):
        raise ImportError(
            f"{file} hides a package of the same name that specroute needs. Rename it, or move it into a "
            f"package of your own: specroute uses the top-level names {', '.join(LAYERS)}."
        )
