"""The `onnxscript` target: a package of typed opset classes for onnxscript."""

import json
from collections.abc import Iterator
from importlib import resources
from typing import Any

from opforge import model as m
from opforge._catalog.conventions import convention_of
from opforge._codegen import python_layout as py
from opforge._codegen.body_moves import BodyMover
from opforge._codegen.names import module_names
from opforge._onnx.bodies import CarriedBodies
from opforge._onnx.structure import graph_domain
from opforge._targets.distribution import pyproject
from opforge._targets.onnxscript.annotations import lacking_dtypes
from opforge._targets.onnxscript.classes import HEADER, DomainClasses, class_name
from opforge._targets.onnxscript.type_names import types_module
from opforge._targets.output import File, Skip, TargetOptions

_Modules = dict[tuple[str, int], str]
# The classes extend onnxscript's own, which change between its minor releases.
_ONNXSCRIPT = "onnxscript>=0.7.2,<0.8"


def render(catalog: m.Catalog, options: TargetOptions) -> Iterator[File | Skip]:
    root = f"onnxscript/{options.package}"
    names = module_names(catalog)
    modules: _Modules = {}
    histories: dict[str, Any] = {}
    lacking: set[str] = set()
    mover = BodyMover(catalog)
    for domain in catalog.domains:
        if not convention_of(domain).builds_onnx_nodes or not domain.opsets:
            yield Skip(domain.name, "not a domain of ONNX opsets")
            continue
        classes = DomainClasses(domain, mover, CarriedBodies(catalog))
        yield from classes.skips
        histories[graph_domain(domain.name)] = classes.histories
        lacking.update(*(lacking_dtypes(r) for op in domain.operators for r in op.revisions))
        previous = None
        for opset in domain.opsets:
            module = modules[graph_domain(domain.name), opset] = names[domain.name, opset]
            yield File(f"{root}/_impl/{module}.py", classes.module(opset, module, previous))
            previous = module
    yield from (Skip(dtype, "onnxscript has no type for this dtype") for dtype in sorted(lacking))
    if modules:
        yield File("onnxscript/pyproject.toml", HEADER + pyproject(options, "_impl", [_ONNXSCRIPT]))
        yield File(f"{root}/__init__.py", _init_module(modules, options))
        yield File(f"{root}/py.typed", "")
        yield File(f"{root}/_impl/schemas.json", _one_operator_a_line(histories))
        yield File(f"{root}/_impl/_types.py", HEADER + types_module())
        for file in sorted((resources.files(__name__) / "support").iterdir(), key=str):
            if file.name.endswith(".py"):
                yield File(f"{root}/_impl/{file.name}", HEADER + file.read_text("utf-8"))


def _one_operator_a_line(domains: dict[str, dict[str, Any]]) -> str:
    """Small, and yet fit for a diff."""

    def block(operators: dict[str, Any]) -> str:
        rows = (f"{json.dumps(name)}: {json.dumps(rows)}" for name, rows in operators.items())
        return "{\n" + ",\n".join(rows) + "\n}"

    return "{" + ",\n".join(f"{json.dumps(d)}: {block(ops)}" for d, ops in domains.items()) + "}\n"


def _init_module(modules: _Modules, options: TargetOptions) -> str:
    ordered = sorted(modules.values(), key=lambda module: py.natural_order(module.lower()))
    imports = (f"from ._impl.{module} import {class_name(module)}" for module in ordered)
    instances = (f"{module} = {class_name(module)}()" for module in modules.values())
    entries = [f"({py.string(domain)}, {n}): {module}" for (domain, n), module in modules.items()]
    guarded = options.min_opset_version is not None
    parts = [
        f'{HEADER}"""Opsets for onnxscript."""',
        "from collections.abc import Mapping",
        "from onnx.defs import onnx_opset_version\n" * guarded
        + "from onnxscript.values import Opset",
        _guard(options) if guarded else "",
        "\n".join(["from ._impl._bodies import with_bodies", *imports]),
        py.exports([*ordered, "all_opsets", "with_bodies"]),
        "\n".join(instances),
        py.lines(py.Group("all_opsets: Mapping[tuple[str, int], Opset] = {", entries, "}")),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _guard(options: TargetOptions) -> str:
    least = options.min_opset_version
    return (
        f"if onnx_opset_version() < {least}:\n"
        "    raise ImportError(\n"
        f'        f"{{__name__}} needs an onnx with opset {least} or later, "\n'
        '        f"and the installed one has {onnx_opset_version()}"\n'
        "    )"
    )
