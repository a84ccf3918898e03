from graphlib import TopologicalSorter

import grimp

PACKAGES = "plumbing linter guard agent_session classifier router proxy benchmarks specroute"


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions and under TYPE_CHECKING count. A `CycleError` names the modules."""
    graph = grimp.build_graph(*PACKAGES.split(), cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("linter.syntax") < order.index("linter.lint")
