from graphlib import TopologicalSorter

import grimp

PACKAGES = "plumbing linter guard agent_session classifier router proxy benchmarks specroute"
BEING_REPLACED = (
    "router.inspection",
    *(f"router.planning.{name}" for name in ("decision", "ladder", "terrain")),
)


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions and under TYPE_CHECKING count. A `CycleError` names the modules."""
    graph = grimp.build_graph(*PACKAGES.split(), cache_dir=None)
    modules = [module for module in graph.modules if not module.startswith(BEING_REPLACED)]
    imports = {module: graph.find_modules_directly_imported_by(module) for module in modules}
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("linter.syntax") < order.index("linter.lint")
