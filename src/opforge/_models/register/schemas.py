"""A revision as onnx's OpSchema, whose inference asks the core."""

import functools
from collections.abc import Iterator
from typing import Any

import onnx
from onnx.defs import OpSchema

from opforge import model as m
from opforge._base.diagnostics import OpforgeError
from opforge._base.phrases import code
from opforge._catalog.dtypes import DTYPE_CODES
from opforge._catalog.onnx_names import attribute_kind, type_to_onnx
from opforge._catalog.parameters import element_dtype
from opforge._onnx.attributes import attribute_proto
from opforge._onnx.calls import Call
from opforge._onnx.inference.nodes import verify_and_infer
from opforge._onnx.structure import graph_domain
from opforge._onnx.tensors import from_tensor
from opforge._onnx.value_info import ABSENT, UNKNOWN, ValueInfo, from_type_proto, to_type_proto
from opforge._onnx.walk import Walker

_Option = OpSchema.FormalParameterOption
_Gradient = OpSchema.DifferentiationCategory
# Those that the installed onnx has.
_DTYPES = [d for d, n in DTYPE_CODES.items() if n and n in onnx.TensorProto.DataType.values()]


def schemas_of(catalog: m.Catalog, whole: m.Catalog) -> Iterator[OpSchema]:
    """One for each revision, under each name of its domain. `whole` has the standard too."""
    for domain, operator in catalog.operators():
        for name in domain.names:
            for revision in operator.revisions:
                _require_free(graph_domain(name), operator.name, revision.since)
                try:
                    schema = _schema(graph_domain(name), operator.name, revision)
                except (ValueError, RuntimeError, onnx.defs.SchemaError) as error:
                    raise OpforgeError(f"onnx refuses {code(operator.name)}: {error}") from None
                infer = functools.partial(_infer, whole, name, operator, revision)
                schema.set_type_and_shape_inference_function(infer)
                yield schema


def _require_free(domain: str, name: str, since: int) -> None:
    found = onnx.defs.has(name, since, domain) and onnx.defs.get_schema(name, since, domain)
    if found and found.since_version == since:
        where = domain or m.DEFAULT_DOMAIN
        raise OpforgeError(f"onnx already has version {since} of {code(name)} in {where}")


def _schema(domain: str, name: str, revision: m.Revision) -> OpSchema:
    constraints: dict[str, tuple[str, list[str], str]] = {}
    attributes = list(filter(None, map(_attribute, revision.attributes)))
    if revision.lifecycle == "removed":
        # Python cannot mark a schema as deprecated. With this, the checker refuses every node.
        notice = f"{name} was removed in opset {revision.since}"
        attributes.append(OpSchema.Attribute(notice, OpSchema.AttrType.INT))
    inputs = [_slot(revision, slot, constraints) for slot in revision.operands]
    outputs = [_slot(revision, slot, constraints) for slot in revision.results]
    return OpSchema(
        name,
        domain,
        revision.since,
        revision.doc,
        inputs=inputs,
        outputs=outputs,
        type_constraints=list(constraints.values()),
        attributes=attributes,
    )


def _slot(
    revision: m.Revision, slot: m.Parameter, constraints: dict[str, tuple[str, list[str], str]]
) -> OpSchema.FormalParameter:
    """Adds the constraint that the slot's type needs."""
    allowed = revision.allowed_types(slot)
    if allowed in ((), (m.TensorType(),)):
        allowed = tuple(map(m.TensorType, _DTYPES))
    types = [type_to_onnx(type_) for type_ in allowed if element_dtype(type_) in (*_DTYPES, None)]
    if isinstance(slot.type, m.VariableType) or len(types) != 1:
        is_variable = isinstance(slot.type, m.VariableType)
        name = type_to_onnx(slot.type) if is_variable else f"type of {slot.role} {slot.name}"
        variable = revision.type_variable(name)
        constraints[name] = name, types, variable.doc if variable else ""
    else:
        (name,) = types
    single = _Option.Optional if slot.presence == "optional" else _Option.Single
    gradients = {
        "differentiable": _Gradient.Differentiable,
        "nondifferentiable": _Gradient.NonDifferentiable,
    }
    return OpSchema.FormalParameter(
        slot.name,
        name,
        slot.doc,
        param_option=_Option.Variadic if slot.many else single,
        is_homogeneous=slot.many.homogeneous if slot.many else True,
        min_arity=slot.many.minimum if slot.many else 1,
        differentiation_category=next(
            (gradients[trait] for trait in slot.traits if trait in gradients), _Gradient.Unknown
        ),
    )


def _attribute(attribute: m.Parameter) -> OpSchema.Attribute | None:
    if default := attribute_proto(attribute, attribute.default):
        return OpSchema.Attribute(attribute.name, default, attribute.doc)
    if (kind := attribute_kind(attribute.type)) is None:
        return None
    is_required = attribute.presence == "required"
    type_ = getattr(OpSchema.AttrType, kind)
    return OpSchema.Attribute(attribute.name, type_, attribute.doc, required=is_required)


def _infer(
    whole: m.Catalog, domain: str, operator: m.Operator, revision: m.Revision, context: Any
) -> None:
    given = {a.name: context.get_attribute(a.name) for a in revision.attributes}
    outputs = range(context.get_num_outputs())
    call = Call(
        domain=domain,
        name=operator.name,
        opset=revision.since,
        operator=operator,
        revision=revision,
        attributes={name: proto for name, proto in given.items() if proto is not None},
        inputs=tuple(_input(context, index) for index in range(context.get_num_inputs())),
        declared=tuple(UNKNOWN if context.has_output(index) else ABSENT for index in outputs),
    )
    verify_and_infer(call, Walker(whole, onnx.ModelProto()).follow_body)
    for problem in call.problems:
        # onnx does not tell an input that is left out from one whose type it lacks.
        if problem.severity == "error" and problem.rule != "arity":
            text = "; ".join(filter(None, (problem.message, problem.hint)))
            raise onnx.shape_inference.InferenceError(f"{context.get_display_name()}: {text}")
    for index, info in zip(outputs, call.inferred, strict=True):
        if info.type and context.has_output(index):
            context.set_output_type(index, to_type_proto(info))


def _input(context: Any, index: int) -> ValueInfo:
    type_ = context.get_input_type(index)
    data = context.get_input_data(index)
    if data is not None and data.data_location != data.EXTERNAL:
        return from_tensor(data)[0]
    return UNKNOWN if type_ is None else from_type_proto(type_)
