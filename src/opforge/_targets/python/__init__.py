"""The `python` target: a package of typed functions that call `opforge.runtime`.

Each revision is defined once, in `_definitions`. An opset module imports those that it holds.
"""

from collections.abc import Iterator
from typing import NamedTuple

from opforge import model as m
from opforge._catalog.conventions import convention_of
from opforge._codegen.names import module_names, python_functions
from opforge._codegen.signature import as_called_from_python
from opforge._codegen.uncallable import why_uncallable
from opforge._onnx.bodies import CarriedBodies, UnusableBody
from opforge._pages.addresses import Addresses
from opforge._targets.output import File, Skip, TargetOptions
from opforge._targets.python import package
from opforge._targets.python.definitions import Definitions
from opforge._targets.python.description import Carried
from opforge._targets.python.stubs import DomainStub
from opforge._targets.python.type_sets import TypeSets


class _Shared(NamedTuple):
    modules: dict[tuple[str, int | None], str]
    sets: TypeSets
    addresses: Addresses
    bodies: CarriedBodies


def render(catalog: m.Catalog, options: TargetOptions) -> Iterator[File | Skip]:
    folder = f"python/{options.package}"
    shared = _Shared(module_names(catalog), TypeSets(), Addresses(catalog), CarriedBodies(catalog))

    def module(path: str, source: str) -> File:
        return File(f"{folder}/{path}.py", package.NOTICE + source)

    for domain in catalog.domains:
        if convention_of(domain).python_objects:
            stub, name = DomainStub(domain), shared.modules[domain.name, None]
            yield module(name, stub.module())
            yield File(f"{folder}/{name}.pyi", package.NOTICE + stub.stub())
            continue
        for item in _domain_modules(domain, shared):
            yield item if isinstance(item, Skip) else module(*item)
    uses_onnx = any(convention_of(domain).builds_onnx_nodes for domain in catalog.domains)
    min_opset = options.min_opset_version if uses_onnx else None
    yield module("__init__", package.init(list(shared.modules.values()), min_opset))
    yield module("_definitions/__init__", '"""Each revision, for the opsets that hold it."""\n')
    yield module("_definitions/sets", shared.sets.source())
    yield File(f"{folder}/py.typed", "")
    yield File("python/pyproject.toml", package.NOTICE + package.pyproject(options))


def _domain_modules(domain: m.Domain, shared: _Shared) -> Iterator[tuple[str, str] | Skip]:
    functions = python_functions(domain)
    # By operator and revision: where it is defined and under which name, or why it is not.
    defined: dict[tuple[str, int], tuple[str, str]] = {}
    refused: dict[tuple[str, int], str] = {}
    for opset in domain.opsets or (None,):
        module = shared.modules[domain.name, opset]
        home = "since" + module.removeprefix("opset") if opset else module
        where = domain.name if opset is None else f"opset {opset} of {domain.name}"
        valid = list(domain.valid_in(opset))
        seen = defined.keys() | refused.keys()
        new = [(o, r) for o, r in valid if (o.name, r.since) not in seen]
        definitions = Definitions(
            domain, (functions[o.name] for o, _ in new), shared.sets, shared.addresses
        )
        count = len(defined)
        for operator, revision in new:
            key, function = (operator.name, revision.since), functions[operator.name]
            reason = why_uncallable(domain, operator.name, revision)
            try:
                carried = shared.bodies.cases(domain, operator.name, revision)
            except UnusableBody as error:
                reason, carried = str(error), []
            if reason:
                refused[key] = reason
                yield Skip(operator.name, reason)
            else:
                bodies = Carried(carried, shared.bodies.kernels(carried))
                definitions.add(function, operator, as_called_from_python(revision), bodies)
                defined[key] = home, definitions.names[function]
        if len(defined) > count:
            yield f"_definitions/{home}", definitions.source(f"Definitions from {where}.")
        keys = {operator.name: (operator.name, revision.since) for operator, revision in valid}
        sources = {functions[name]: defined[key] for name, key in keys.items() if key in defined}
        absent = {
            functions[o.name]: refused[keys[o.name]] if o.name in keys else _absence(o, opset)
            for o in domain.operators
            if functions[o.name] not in sources
        }
        title = f"The operators of {where}."
        yield module, package.opset_module(title, domain.backend, opset, sources, absent)


def _absence(operator: m.Operator, opset: int | None) -> str:
    current = operator.latest if opset is None else operator.at(opset)
    later = (r.since for r in operator.revisions if r.lifecycle != "removed")
    returns = next((since for since in later if opset is not None and since > opset), None)
    if current is None:
        return f"it came in opset {returns}" if returns else "it was removed"
    removal = f"it was removed in opset {current.since}" if opset else "it was removed"
    return f"{removal}, and is back in {returns}" if returns else removal
