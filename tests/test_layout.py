"""The rules of docs/architecture.md that import-linter does not state."""

import graphlib

import grimp
import pytest


@pytest.fixture(scope="module")
def imports():
    graph = grimp.build_graph("opforge", cache_dir=None)
    return {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}


def test_no_files_import_each_other_in_a_circle(imports):
    # The top module imports its functions on first use, and is itself imported for the version.
    order = graphlib.TopologicalSorter(imports | {"opforge": set()}).static_order()
    assert set(order) == set(imports)


def test_no_package_reaches_into_the_private_modules_of_another(imports):
    trespasses = [
        (importer, imported)
        for importer, modules in imports.items()
        for imported in modules
        if importer.split(".")[1:2] != imported.split(".")[1:2]
        and any(part.startswith("_") for part in imported.split(".")[2:])
    ]
    assert trespasses == []
