"""The `paddle-json` target: operators.json in the layout of Paddle's dumper, for any catalog."""

import json
from collections.abc import Iterator
from typing import Any

from opforge import model as m
from opforge._codegen.node_form import in_node_form
from opforge._targets.output import File, Skip, TargetOptions, lost_in_node_form


def render(catalog: m.Catalog, options: TargetOptions) -> Iterator[File | Skip]:
    yield from lost_in_node_form(catalog)
    catalog = in_node_form(catalog)
    entries: dict[str, dict[str, Any]] = {}
    for domain, operator in catalog.operators():
        if domain.opsets and operator.latest.lifecycle == "removed":
            yield Skip(operator.name, "removed from the newest opset")
            continue
        # The layout has no domains, so a name goes to the first domain that has it.
        name = operator.name
        while name in entries:
            name = f"{domain.name}.{name}"
        entries[name] = _operator(name, operator.latest)
    text = json.dumps([entries[name] for name in sorted(entries)], indent=1, ensure_ascii=False)
    yield File("operators.json", f"{text}\n")


def _operator(name: str, revision: m.Revision) -> dict[str, Any]:
    return {
        "type": name,
        "comment": _comment(revision),
        "inputs": list(map(_variable, revision.operands)),
        "outputs": list(map(_variable, revision.results)),
        "attrs": list(map(_attribute, revision.attributes)),
    }


def _variable(parameter: m.Parameter) -> dict[str, Any]:
    return {
        "name": parameter.name,
        "comment": _comment(parameter),
        "duplicable": int(parameter.many is not None),
        "intermediate": int("intermediate" in parameter.traits),
    }


def _attribute(parameter: m.Parameter) -> dict[str, Any]:
    return {
        "name": parameter.name,
        "type": _type_name(parameter.type),
        "comment": _comment(parameter),
        # In Paddle it marks an attribute that bindings fill in, not the caller.
        "generated": int("generated" in parameter.traits or parameter.presence == "derived"),
    }


def _comment(part: m.Revision | m.Parameter) -> str:
    """The registry's exact text, where the doc is a tidied form of it."""
    return str(part.extras.get("_comment", part.doc))


def _type_name(type_: m.Type) -> str:
    """The nearest of the dumper's ten names, since programs that read its file know no others."""
    match type_:
        case m.ScalarType("string" | "bool" as dtype):
            return dtype
        case m.ScalarType("int64" | "uint64"):
            return "long"
        case m.ScalarType(dtype):
            return "int" if dtype and "int" in dtype else "float"
        case m.DTypeType():
            return "int"
        case m.ShapeType():
            return "int array"
        case m.GraphType() | m.FunctionType() | m.OpaqueType("Block"):
            return "block id"
        case m.OpaqueType("Variable" | "Place" | "DataLayout"):
            return "string"
        case m.ListType(element):
            name = _type_name(element)
            if name in ("int", "long", "block id"):
                return "int array"
            if name in ("float", "string", "bool"):
                return f"{name} array"
    return "UNKNOWN"
