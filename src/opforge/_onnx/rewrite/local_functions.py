"""Changes to a model's set of local functions that a move can call for."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Set

import onnx

from opforge import model as m
from opforge._onnx import structure as s
from opforge._onnx.bodies import CarriedBodies, UnusableBody
from opforge._onnx.calls import Call
from opforge._onnx.graph import Names, Owner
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
    names = Names(function.name for function in model.functions)
    while pending:
        if (index := pending.pop()) in seen:
            continue
        seen.add(index)
        first, *others = sites[s.function_key(model.functions[index])].values() or [[]]
        if not others:
            pending += [int(path[1]) for path in first if path[0] == "functions"]
        for paths in others:
            model.functions.append(model.functions[index])
            model.functions[-1].name = name = names.numbered(model.functions[index].name, 2)
            copied.append(index)
            for path in paths:
                s.follow(model, path).op_type = name
    return copied


def _way(call: Call) -> object:
    given = ((name, value.SerializeToString()) for name, value in given_by(call).items())
    return call.inputs, frozenset(given)


def remove_uncalled(model: onnx.ModelProto, kept: Set[s.FunctionKey]) -> None:
    """Removes the functions that neither the model's graphs nor the `kept` ones come to call."""
    functions = {s.function_key(function): function for function in model.functions}
    reached = functions.keys() & kept
    pending: list[Owner] = [model, *(functions[key] for key in reached)]
    while pending:
        called = {key for key in _called_by(pending.pop()) if key in functions} - reached
        reached |= called
        pending += (functions[key] for key in called)
    for position in reversed(range(len(model.functions))):
        if s.function_key(model.functions[position]) not in reached:
            del model.functions[position]


def _called_by(owner: Owner) -> set[s.FunctionKey]:
    nodes = (node for _, block in s.blocks_in(owner) for node in block.node)
    return {(s.domain_name(node.domain), s.text_of(node.op_type), node.overload) for node in nodes}


def _successors(
    model: onnx.ModelProto, function: onnx.FunctionProto, bodies: CarriedBodies, new: m.Revision
) -> list[onnx.FunctionProto]:
    """None unless one body serves all of the function's nodes, since an attribute may choose it."""
    key = domain, name, overload = s.function_key(function)
    callers = (
        n for n in s.nodes_of(model) if (s.domain_name(n.domain), n.op_type, n.overload) == key
    )
    try:
        ways = [{a.name: a for a in node.attribute} for node in callers] or [{}]
        distinct = {bodies.case_name(name, new, way): way for way in ways}
        first, *others = (bodies.of(domain, name, new, way) for way in distinct.values())
    except UnusableBody:
        return []
    if not first or any(other != first for other in others):
        return []
    if overload:
        first[0].overload = overload
    return first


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
            found[index] = _successors(model, function, CarriedBodies(catalog), new)
    return found
