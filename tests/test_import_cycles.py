"""No two modules of the package import each other, however indirectly, and not even for type annotations alone."""

import grimp
import networkx


def test_there_is_no_import_cycle():
    imports = grimp.build_graph("tosca_potentials", cache_dir=None)
    graph = networkx.DiGraph(
        (module, imported)
        for module in imports.modules
        for imported in imports.find_modules_directly_imported_by(module)
    )
    assert [sorted(cycle) for cycle in networkx.strongly_connected_components(graph) if len(cycle) > 1] == []
