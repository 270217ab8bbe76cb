"""Changes to a model's set of local functions that a move can call for."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import onnx

from opforge import model as m
from opforge._onnx import structure as s
from opforge._onnx.bodies import CarriedBodies, UnusableBody
from opforge._onnx.calls import Call
from opforge._onnx.settings import given_by


def specialise(
    model: onnx.ModelProto, indices: Iterable[int], calls_at: Mapping[s.Path, list[Call]]
) -> list[int]:
    """Gives each way of calling one of these functions a copy, and tells whose copy each is.

    Where one node calls a function in several ways, it is that node's function that is copied.
    """
    sites: defaultdict[s.FunctionKey, dict[object, list[s.Path]]] = defaultdict(dict)
    for path, calls in calls_at.items():
        if calls[0].function is not None:
            sites[s.function_key(calls[0].function)].setdefault(
                frozenset(map(_way, calls)), []
            ).append(path)
    pending, seen, copied = sorted(indices), set(), list[int]()
    while pending and not copied:
        if (index := pending.pop()) in seen:
            continue
        seen.add(index)
        first, *others = sites[s.function_key(model.functions[index])].values() or [[]]
        pending += [int(path[1]) for path in first if path[0] == "functions"]
        for paths in others:
            name = _add_copy(model, model.functions[index])
            copied.append(index)
            for path in paths:
                s.follow(model, path).op_type = name
    return copied


def _way(call: Call) -> object:
    given = ((name, value.SerializeToString()) for name, value in given_by(call).items())
    return call.inputs, frozenset(given)


def _add_copy(model: onnx.ModelProto, function: onnx.FunctionProto) -> str:
    taken = {other.name for other in model.functions}
    names = (f"{function.name}_{number}" for number in range(2, len(taken) + 3))
    name = next(name for name in names if name not in taken)
    model.functions.append(function)
    model.functions[-1].name = name
    return name


def outdated_bodies(
    model: onnx.ModelProto, catalog: m.Catalog, targets: Mapping[str, int]
) -> dict[int, list[onnx.FunctionProto]]:
    """The functions that are bodies of operators whose revision changes, with their successors.

    Where the target lacks the operator, the function is all that is left of it, so it stays.
    """
    imports, found = s.imports_of(model), {}
    for index, function in enumerate(model.functions):
        name, operator_name, _ = s.function_key(function)
        domain = catalog.domain(name) if name in targets and name in imports else None
        operator = domain.operator(operator_name) if domain else None
        if domain is None or operator is None:
            continue
        old, new = operator.at(imports[name]), operator.at(targets[name])
        if old and new and old is not new and new.lifecycle != "removed":
            try:
                found[index] = CarriedBodies(catalog).of(domain, operator_name, new)
            except UnusableBody:
                found[index] = []
    return found
