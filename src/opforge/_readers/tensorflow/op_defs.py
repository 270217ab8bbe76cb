"""Turns an OpDef and its ApiDef into a revision."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from opforge import model as m
from opforge._base.diagnostics import suggest
from opforge._base.phrases import code
from opforge._catalog.wording import value_text
from opforge._readers.tensorflow import messages as pb
from opforge._readers.tensorflow import values
from opforge._readers.tensorflow.docs import markdown

_TRAITS = {
    "is_stateful": "stateful",
    "is_commutative": "commutative",
    "is_aggregate": "aggregate",
    "allows_uninitialized_input": "allows_uninitialized_input",
    "is_distributed_communication": "distributed_communication",
}
_Lifecycle = Literal["active", "deprecated", "removed"]


def check(ops: list[pb.OpDef], document: pb.Document) -> None:
    """Refuses what TensorFlow would refuse to register, as far as the catalog relies on it."""
    _check_names(ops, "op", document)
    for op in ops:
        _check_names([*op.input_arg, *op.attr], f"input or attribute of {code(op.name)}", document)
        _check_names(op.output_arg, f"output of {code(op.name)}", document)
        types = {attr.name: attr.type for attr in op.attr}
        for attr in op.attr:
            if not attr.type:
                raise document.error(attr.at, f"{code(attr.name)} of {code(op.name)} has no type")
        for arg in (*op.input_arg, *op.output_arg):
            _check_argument(arg, op.name, types, document)


def _check_names(
    parts: Iterable[pb.OpDef | pb.ArgDef | pb.AttrDef], noun: str, document: pb.Document
) -> None:
    seen = set()
    for part in parts:
        if not part.name:
            raise document.error(part.at, f"an {noun} has no name")
        if part.name in seen:
            raise document.error(part.at, f"there is already an {noun} named {code(part.name)}")
        seen.add(part.name)


def _check_argument(arg: pb.ArgDef, op: str, types: dict[str, str], document: pb.Document) -> None:
    subject = f"{code(arg.name)} of {code(op)}"
    if (arg.type != "DT_INVALID") + bool(arg.type_attr) + bool(arg.type_list_attr) != 1:
        message = f"{subject} needs exactly one of `type`, `type_attr` and `type_list_attr`"
        raise document.error(arg.at, message)
    if arg.number_attr and arg.type_list_attr:
        raise document.error(arg.at, f"{subject} has both `number_attr` and `type_list_attr`")
    uses = (arg.type_attr, "type"), (arg.type_list_attr, "list(type)"), (arg.number_attr, "int")
    for name, wanted in uses:
        if name and types.get(name) != wanted:
            message = f"{subject} needs an attribute {code(name)} of type {wanted}"
            raise document.error(arg.at, message, "" if name in types else suggest(name, types))


def revision(
    op: pb.OpDef, api: pb.ApiDef, document: pb.Document, origin: str, graph_version: int
) -> m.Revision:
    """`op` has been checked, and `api` lists its arguments and attributes in the same order."""
    variables = {arg.type_attr or arg.type_list_attr for arg in (*op.input_arg, *op.output_arg)}
    derived = op.derived
    attributes = {
        attr.name: _attribute(attr, entry, attr.name in derived, attr.name in variables, document)
        for attr, entry in zip(op.attr, api.attr, strict=True)
    }
    operands = (
        _argument(arg, entry, "operand", attributes)
        for arg, entry in zip(op.input_arg, api.in_arg, strict=True)
    )
    lifecycle, note = _lifecycle(op, api, graph_version)
    return m.Revision(
        since=1,
        parameters=(*operands, *attributes.values()),
        results=tuple(
            _argument(arg, entry, "result", attributes)
            for arg, entry in zip(op.output_arg, api.out_arg, strict=True)
        ),
        type_variables=tuple(
            m.TypeVariable(name=a.name, allowed=tuple(m.TensorType(str(c)) for c in a.choices))
            for a in attributes.values()
            if a.binds
        ),
        doc="\n\n".join(filter(None, (markdown(api.summary), markdown(api.description)))),
        lifecycle=lifecycle,
        lifecycle_note=note,
        surface=_surface(api),
        origin=origin,
        traits=tuple(trait for flag, trait in _TRAITS.items() if getattr(op, flag)),
        extras=_present(
            control_outputs=op.control_output,
            deprecated_in_graph_version=op.deprecation and op.deprecation.version,
            deprecated_in_api_version=api.deprecation_version,
            deprecated_endpoints=[
                e.name for e in api.endpoint if e.deprecated or e.deprecation_version
            ],
        ),
    )


def _present(**extras: Any) -> dict[str, Any]:
    return {key: value for key, value in extras.items() if value}


def _attribute(
    attr: pb.AttrDef, api: pb.ApiAttr, derived: bool, binds: bool, document: pb.Document
) -> m.Parameter:
    try:
        default = values.attribute_value(attr.default_value, attr.type)
        choices = values.allowed_values(attr.allowed_values, attr.type)
    except ValueError as error:
        message = f"the default or allowed values of {code(attr.name)} are not valid: {error}"
        raise document.error(attr.at, message) from None
    return m.Parameter(
        name=attr.name,
        role="attribute",
        type=values.attribute_type(attr.type),
        presence="derived" if derived else "optional" if attr.default_value else "required",
        default=default,
        choices=choices,
        minimum=attr.minimum if attr.has_minimum else None,
        binds=attr.name if binds else "",
        doc=markdown(api.description),
        api_name=_rename(api),
        api_default=values.attribute_value(api.default_value, attr.type),
    )


def _argument(
    arg: pb.ArgDef,
    api: pb.ApiArg,
    role: Literal["operand", "result"],
    attributes: Mapping[str, m.Parameter],
) -> m.Parameter:
    variable = arg.type_attr or arg.type_list_attr
    many = None
    if count := arg.number_attr or arg.type_list_attr:
        least = max(attributes[count].minimum or 0, 0)
        many = m.Many(minimum=int(least), homogeneous=not arg.type_list_attr, count_from=(count,))
    return m.Parameter(
        name=arg.name,
        role=role,
        type=m.VariableType(variable) if variable else m.TensorType(values.dtype_name(arg.type)),
        many=many,
        # A leading `=` tells TensorFlow's generator not to describe the type itself.
        doc=markdown(api.description.removeprefix("= ")),
        api_name=_rename(api),
        traits=("ref",) if arg.is_ref else (),
        extras=_present(
            full_type=arg.experimental_full_type and _full_type(arg.experimental_full_type),
            handle_data=[
                f"{values.dtype_name(held.dtype)} {value_text(values.shape_value(held.shape))}"
                for held in arg.handle_data
            ],
        ),
    )


def _rename(api: pb.ApiArg | pb.ApiAttr) -> str:
    return "" if api.rename_to == api.name else api.rename_to


def _full_type(full: pb.FullTypeDef) -> str:
    """Such as `dataset[tensor[var(T)]]`."""
    text = full.type_id.removeprefix("TFT_").lower()
    text += "".join(f"({label})" for label in (full.s, full.i) if label is not None)
    return f"{text}[{', '.join(map(_full_type, full.args))}]" if full.args else text


def _lifecycle(op: pb.OpDef, api: pb.ApiDef, graph_version: int) -> tuple[_Lifecycle, str]:
    explanations = op.deprecation.explanation if op.deprecation else "", api.deprecation_message
    note = "\n\n".join(filter(None, explanations))
    if op.deprecation and op.deprecation.version <= graph_version:
        return "removed", note
    return "deprecated" if op.deprecation or note or api.deprecation_version else "active", note


def _surface(api: pb.ApiDef) -> m.Surface:
    visibility: Literal["visible", "hidden", "skipped", "internal"] = "visible"
    if api.graph_op_name.startswith("_"):
        visibility = "internal"
    elif api.visibility in ("HIDDEN", "SKIP"):
        visibility = "hidden" if api.visibility == "HIDDEN" else "skipped"
    return m.Surface(
        visibility=visibility,
        endpoints=tuple(dict.fromkeys(endpoint.name for endpoint in api.endpoint)),
        argument_order=tuple(api.arg_order),
    )
