"""Turns a sample into a case, if the checks find nothing wrong with it."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx

from opforge import model as m
from opforge._catalog.parameters import parameter_at
from opforge._onnx import structure
from opforge._onnx.attributes import attribute_proto
from opforge._onnx.calls import Call
from opforge._onnx.cases.case import Case
from opforge._onnx.cases.choices import Plan
from opforge._onnx.cases.drawing import drawn
from opforge._onnx.cases.sample import Input, Sample, Unfit
from opforge._onnx.check.ir_version import set_ir_version
from opforge._onnx.interfaces import Findings
from opforge._onnx.run.values import Kind
from opforge._onnx.tensors import MOST_INTEGERS
from opforge._onnx.value_info import ABSENT, UNKNOWN, ValueInfo, to_type_proto
from opforge._onnx.value_types import tensor_type
from opforge._onnx.walk import Walker

# Before it, an initializer had to be an input too.
_LEAST_IR_VERSION = 4


def build(s: Sample, catalog: m.Catalog, imports: Mapping[str, int], base: Plan) -> Case:
    """Raises Unfit."""
    node = _node(s)
    is_open = any(value and value.array is None for value in s.inputs)
    kind: Kind = s.choices.pick("values", s.kinds, "values") if is_open else "plain"
    inputs = _with_values(s, node, kind)
    tensors = {n for n, value in inputs.items() if isinstance(value.type, m.TensorType)}
    stored = {
        name
        for name, value in inputs.items()
        if name in tensors
        and s.choose(f"constant {name}", value.is_weight, not value.is_weight, topic="form")
    }
    has_names = s.choose("named sizes", False, True, topic="form")
    sizes: dict[str, int] = {}
    shapes = {
        name: _named(s, value, sizes) if has_names and name not in stored else _shape(s, value)
        for name, value in inputs.items()
    }

    # The rules see more where they know every size and small operand, so they judge that first.
    small = {n for n in tensors if inputs[n].is_weight and inputs[n].array.size <= MOST_INTEGERS}
    fixed = {name: _shape(s, value) for name, value in inputs.items()}
    model = _model(node, inputs, stored | small, fixed, imports)
    call, findings = _walked(model, catalog)
    if sizes or not small <= stored:
        ranks = [ValueInfo(i.type, i.shape and (None,) * len(i.shape)) for i in call.outputs]
        model = _model(node, inputs, stored, shapes, imports)
        _declare(model, ranks)
        call, findings = _walked(model, catalog)
    _declare(model, call.outputs)
    set_ir_version(model, findings, _LEAST_IR_VERSION)

    feeds = {name: value.array for name, value in inputs.items() if name not in stored}
    made = s.choices.made.items()
    return Case(
        id=_id(s, model, feeds),
        model=model,
        feeds=feeds,
        call=call,
        findings=findings,
        varied={k: c.options[c.taken] for k, c in made if c.taken != base.get(k, 0)},
        values=kind,
        sizes=sizes,
        tolerance=s.tolerance,
        plan=s.choices.plan,
        base=base,
    )


def _node(s: Sample) -> onnx.NodeProto:
    inputs = _names(s.revision.operands, s.inputs, ())
    outputs = _names(s.revision.results, s.outputs, inputs)
    # ONNX Runtime aborts on a QLinear node of its own that stops early.
    keeps_all = s.domain != m.DEFAULT_DOMAIN and s.operator.startswith("QLinear")
    for names in [outputs] if keeps_all else [outputs, inputs]:
        while names and not names[-1]:
            names.pop()
    domain = structure.graph_domain(s.domain)
    node = onnx.NodeProto(op_type=s.operator, input=inputs, output=outputs, domain=domain or None)
    for name, value in sorted(s.attributes.items()):
        if isinstance(value, np.ndarray):
            value = onnx.numpy_helper.from_array(value)
        if isinstance(value, onnx.GraphProto | onnx.TensorProto | onnx.TypeProto):
            node.attribute.append(onnx.helper.make_attribute(name, value))
        elif proto := attribute_proto(s.parameters[name], _frozen(value)):
            node.attribute.append(proto)
        else:
            raise Unfit
    return node


def _frozen(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


def _names(
    parameters: Sequence[m.Parameter], values: Sequence[object], taken: Sequence[str]
) -> list[str]:
    """Values are named after their parameters, so that a saved case reads well."""
    names: list[str] = []
    for position, value in enumerate(values):
        parameter = parameter_at(parameters, position)
        if parameter is None and value:
            raise Unfit
        name = re.sub(r"\W", "_", parameter.name or "y") if parameter and value else ""
        if name and parameter and parameter.many:
            name += f"_{position}"
        while name and (name in taken or name in names):
            name += "_out"
        names.append(name)
    return names


def _with_values(s: Sample, node: onnx.NodeProto, kind: Kind) -> dict[str, Input]:
    values = [value and _typed(value) for value in s.inputs]
    call = Call(
        domain=s.domain,
        name=s.operator,
        opset=s.opset,
        operator=None,
        revision=s.revision,
        attributes={attribute.name: attribute for attribute in node.attribute},
        inputs=tuple(ValueInfo(v.type, _shape(s, v)) if v else ABSENT for v in values),
        declared=tuple(UNKNOWN if name else ABSENT for name in node.output),
    )
    inputs = {}
    for slot in call.input_slots():
        value = values[slot.position]
        if value.array is None:
            array = drawn(s, call, slot.parameter.name, slot.position, value, kind)
            value = value._replace(array=array)
        inputs[node.input[slot.position]] = value
    return inputs


def _typed(value: Input) -> Input:
    if value.type:
        return value
    return value._replace(type=tensor_type(onnx.helper.np_dtype_to_tensor_dtype(value.array.dtype)))


def _shape(s: Sample, value: Input) -> tuple[Any, ...]:
    return tuple(s.sizes.get(size, size) for size in value.dims)


def _named(s: Sample, value: Input, sizes: dict[str, int]) -> tuple[Any, ...]:
    """Sizes of one number share a name, as they may have to agree. A size of 1 may broadcast."""
    if s.sizes:
        sizes |= {size: s.sizes[size] for size in value.dims if size in s.sizes}
        return value.dims
    if value.is_weight:
        return value.dims
    sizes |= {f"n{size}": size for size in value.dims if size > 1}
    return tuple(f"n{size}" if size > 1 else size for size in value.dims)


def _model(
    node: onnx.NodeProto,
    inputs: Mapping[str, Input],
    stored: set[str],
    shapes: Mapping[str, tuple[Any, ...]],
    imports: Mapping[str, int],
) -> onnx.ModelProto:
    model = onnx.ModelProto(ir_version=onnx.IR_VERSION)
    for domain, version in imports.items():
        model.opset_import.add(domain=structure.graph_domain(domain), version=version)
    graph = model.graph
    graph.name = "case"
    graph.node.append(node)
    for name, value in inputs.items():
        if name in stored:
            graph.initializer.append(onnx.numpy_helper.from_array(value.array, name))
        else:
            graph.input.add(name=name, type=to_type_proto(ValueInfo(value.type, shapes[name])))
    for name in filter(None, node.output):
        graph.output.add(name=name)
    return model


def _declare(model: onnx.ModelProto, results: Sequence[ValueInfo]) -> None:
    """A size that is an expression is left open, since few runtimes read those."""
    given = (info for name, info in zip(model.graph.node[0].output, results, strict=True) if name)
    for entry, info in zip(model.graph.output, given, strict=True):
        shape = info.shape and tuple(n if str(n).isalnum() else None for n in info.shape)
        entry.type.CopyFrom(to_type_proto(ValueInfo(info.type, shape)))


def _walked(model: onnx.ModelProto, catalog: m.Catalog) -> tuple[Call, Findings]:
    walker = Walker(catalog, model)
    calls = walker.walk()
    call = next(call for call in calls if ("graph", "node", 0) in call.nodes)
    problems = [*walker.findings.problems, *(p for one in calls for p in one.problems)]
    if problems:
        raise Unfit(problems[0].message)
    if any(info.type is None for info in call.outputs):
        raise Unfit("the type of a result is not known")
    return call, walker.findings


def _id(s: Sample, model: onnx.ModelProto, feeds: Mapping[str, Any]) -> str:
    digest = hashlib.blake2b(model.SerializeToString(deterministic=True), digest_size=5)
    for value in feeds.values():
        for part in value if isinstance(value, list) else [value]:
            is_plain = isinstance(part, np.ndarray) and part.dtype != object
            digest.update(part.tobytes() if is_plain else repr(np.asarray(part).tolist()).encode())
    name = s.operator if s.domain == m.DEFAULT_DOMAIN else f"{s.domain}.{s.operator}"
    return f"{re.sub(r'[^A-Za-z0-9._]', '_', name)}-{s.opset}-{digest.hexdigest()}"
