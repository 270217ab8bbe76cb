"""Opset imports, and local functions as a whole."""

import graphlib
from collections.abc import Collection, Iterator, Sequence

import onnx

from opforge import model as m
from opforge._base.phrases import code
from opforge._onnx import structure as s
from opforge._onnx.calls import Call
from opforge._onnx.problems import Problem

_Opsets = Collection[tuple[str, int]]


def import_problems(root: s.Root, catalog: m.Catalog, left_out: _Opsets) -> Iterator[Problem]:
    if isinstance(root, onnx.ModelProto):
        yield from _imports(root, (), catalog, left_out)
    for path, function in s.functions_of(root):
        yield from _imports(function, path, catalog, left_out)


def _imports(
    owner: onnx.ModelProto | onnx.FunctionProto, path: s.Path, catalog: m.Catalog, left_out: _Opsets
) -> Iterator[Problem]:
    seen: dict[str, int] = {}
    for index, entry in enumerate(owner.opset_import):
        here, name = (*path, "opset_import", index), s.domain_name(entry.domain)
        domain = catalog.domain(name)
        if seen.setdefault(name, entry.version) != entry.version:
            message = f"{code(name)} is imported twice, as {seen[name]} and as {entry.version}"
            yield Problem(here, "conflicting-import", message)
        elif (name, entry.version) in left_out:
            message = f"the sources leave out opset {entry.version} of {name}, so it is not checked"
            yield Problem(here, "unknown-opset", message, severity="warning")
        elif domain and domain.opsets and entry.version > domain.opsets[-1]:
            newest = domain.opsets[-1]
            message = f"opset {entry.version} of {name} is not known, so it is checked as {newest}"
            yield Problem(here, "unknown-opset", message, severity="warning")


def function_problems(root: s.Root, calls: Sequence[Call]) -> Iterator[Problem]:
    if not isinstance(root, onnx.ModelProto) or not root.functions:
        return
    keys = [s.function_key(function) for function in root.functions]
    indices: dict[s.FunctionKey, int] = {}
    for index, key in enumerate(keys):
        if indices.setdefault(key, index) != index:
            message = f"the function {code(key[1])} is already defined"
            yield Problem(("functions", index), "duplicate-name", message)
    # A domain that only functions import has the opset of the first that does.
    imports: dict[str, int] = {}
    for function in reversed(root.functions):
        imports |= s.imports_of(function)
    imports |= (owned := s.imports_of(root))
    callees: dict[s.FunctionKey, list[s.FunctionKey]] = {}
    for call in calls:
        for path in call.nodes:
            if path[0] != "functions":
                continue
            if call.function is not None:
                callees.setdefault(keys[int(path[1])], []).append(s.function_key(call.function))
            whose = "the model's" if call.domain in owned else "another function's"
            yield from _disagreement(call, path, imports.get(call.domain), whose)
    try:
        graphlib.TopologicalSorter(callees).prepare()
    except graphlib.CycleError as error:
        first, *others, _ = reversed(error.args[1])
        through = f" through {code(others[0][1])}" if others else ""
        message = f"the function {code(first[1])} calls itself{through}"
        yield Problem(("functions", indices[first]), "recursive-function", message)


def _disagreement(
    call: Call, path: s.Path, model_opset: int | None, whose: str
) -> Iterator[Problem]:
    """A function may import another opset than the model, if its operators are the same in both."""
    if call.operator and call.revision and model_opset is not None:
        outside = call.operator.at(model_opset)
        if outside is not call.revision:
            message = (
                f"{code(call.name)} differs between the function's opset {call.opset} "
                f"and {whose} opset {model_opset}"
            )
            hint = "import the same opset in both"
            yield Problem((*path, "op_type"), "conflicting-import", message, hint)
