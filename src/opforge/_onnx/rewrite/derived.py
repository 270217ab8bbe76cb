"""What the catalog shows of one step, applied to a node: names, places, defaults and roles."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx

from opforge import model as m
from opforge._base.phrases import code
from opforge._catalog.parameters import element_dtype, shared_variable
from opforge._diff.matching import Matching, match_parameters
from opforge._diff.steps import renames_between
from opforge._onnx.attributes import attribute_items, attribute_proto
from opforge._onnx.rewrite.effects import holds_only_default
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.node_changes import NodeChange
from opforge._onnx.rewrite.refusals import Refused
from opforge._onnx.rewrite.rewriter import Rewriter

_Kind = onnx.AttributeProto
# For each kind of attribute: the attribute of Constant that holds it, and the dtype that it gives.
_HELD_BY: dict[int, tuple[str, str]] = {
    _Kind.INT: ("value_int", "int64"),
    _Kind.INTS: ("value_ints", "int64"),
    _Kind.FLOAT: ("value_float", "float32"),
    _Kind.FLOATS: ("value_floats", "float32"),
    _Kind.STRING: ("value_string", "string"),
    _Kind.STRINGS: ("value_strings", "string"),
    _Kind.TENSOR: ("value", ""),
}
_NEEDS_ITS_DEFAULT = ("default-changed", "default-removed", "attribute-now-required")


def carry_over(rw: Rewriter, new: m.Revision, found: Sequence[NodeChange]) -> None:
    """Makes the node one of the neighbouring revision. `found` is what still stands in its way."""
    node = rw.node
    old, call = node.revision, node.call()
    renames = renames_between(old, new, ())
    for change, _ in found:
        before = change.before[0] if change.before else None
        if before and change.rule in _NEEDS_ITS_DEFAULT and not node.has(before.name):
            rw.set(**{before.name: attribute_proto(before, before.default)})
        elif before and change.rule == "choices-narrowed":
            _respell(rw, before, renames, change.message)
        elif before and change.rule == "attribute-removed":
            if not holds_only_default(change, call):
                raise Refused(_lacks(new, old, before))
            rw.drop(before.name)
        elif before and change.rule in ("input-removed", "output-removed"):
            is_input = before.role == "operand"
            if node[before.name] if is_input else node.gives(old.results.index(before)):
                raise Refused(_lacks(new, old, before))
        elif change.rule == "attribute-type-changed":
            raise Refused(change.message)
        if not change.rule.startswith(("types-", "meaning-", "values-")):
            rw.rules.append(change.rule)
    _rearrange(rw, new, match_parameters(old, new, positional=True, renames=renames))


def _lacks(new: m.Revision, old: m.Revision, parameter: m.Parameter) -> str:
    when = f"before version {old.since}" if new.since < old.since else f"from version {new.since}"
    return f"It needs {code(parameter.name)}, which the operator lacks {when}"


def _respell(rw: Rewriter, parameter: m.Parameter, renames: list[m.Rename], problem: str) -> None:
    spellings = {r.old: r.new for r in renames if r.value_of == parameter.name}
    if (value := rw.node.value(parameter.name)) not in spellings:
        raise Refused(problem)
    rw.set(**{parameter.name: spellings[value]})


def _rearrange(rw: Rewriter, new: m.Revision, matching: Matching) -> None:
    node, old = rw.node, rw.node.revision
    inputs, attributes = dict(node.inputs), dict(node.attributes)
    for before, _ in (*matching.kept, *matching.converted):
        (inputs if before.role == "operand" else attributes).pop(before.name, None)
    outputs: dict[int, list[str]] = {}
    for before, after in matching.kept:
        if before.role == "operand" and before.name in node.inputs:
            inputs[after.name] = node.inputs[before.name]
        elif before.role == "attribute" and before.name in node.attributes:
            attributes[after.name] = node.attributes[before.name]
        elif before.role == "result":
            start = old.results.index(before)
            given = node.outputs[start : None if before.many else start + 1]
            outputs[new.results.index(after)] = given or [""]
    for before, after in matching.converted:
        if before.role == "operand" and node[before.name]:
            attributes[after.name] = _as_attribute(node, before, after)
        elif before.role == "attribute" and (value := _as_input(rw, before, after, new, inputs)):
            inputs[after.name] = [value]
    node.inputs, node.attributes, node.opset = inputs, attributes, new.since
    names = [name for place in range(len(new.results)) for name in outputs.get(place, [""])]
    while len(names) > len(node.outputs) and not names[-1]:
        names.pop()
    node.outputs = names


def _as_attribute(node: Node, before: m.Parameter, after: m.Parameter) -> onnx.AttributeProto:
    values, is_list = node.values(before.name), isinstance(after.type, m.ListType)
    is_float = (element_dtype(after.type) or "").startswith("float")
    with np.errstate(over="ignore"):
        stored = np.array(values).astype("float32" if is_float else "int64").tolist()
    fits = np.array_equal(stored, values, equal_nan=True) and (is_list or len(values) == 1)
    attribute = fits and values and attribute_proto(after, tuple(stored) if is_list else stored[0])
    if not attribute:
        raise Refused(f"The value of {code(before.name)} cannot be written as an attribute")
    return attribute


def _as_input(
    rw: Rewriter,
    before: m.Parameter,
    after: m.Parameter,
    new: m.Revision,
    inputs: dict[str, list[str]],
) -> str:
    # The standard's inputs keep the defaults that they had as attributes. Others do not say.
    is_implied = new.origin == "onnx" and after.presence == "optional"
    default = None if is_implied else attribute_proto(before, before.default)
    attribute = rw.node.attributes[before.name] if rw.node.has(before.name) else default
    if attribute is None:
        return ""
    if attribute.type not in _HELD_BY:
        raise Refused(f"The value of {code(before.name)} cannot be written as an input")
    holder, dtype = _HELD_BY[attribute.type]
    allowed = [element_dtype(type_) for type_ in new.allowed_types(after)]
    variable = shared_variable(after)
    peers = (p.name for p in new.operands if variable and shared_variable(p) == variable)
    like = next((inputs[name][0] for name in peers if inputs.get(name, [""])[0]), "")
    wanted = dtype if dtype in allowed or not allowed else allowed[0]
    wanted = rw.info(like).dtype if like else wanted
    if attribute.ref_attr_name or wanted is None or dtype not in ("int64", "float32"):
        value = rw.op("Constant", **{holder: attribute})
        return rw.cast_like(value, like) if like else rw.cast(value, wanted) if wanted else value
    numbers = [float(x) if isinstance(x, m.NonFinite) else x for x in attribute_items(attribute)]
    if not wanted.startswith(("float", "bfloat")) and not _holds(wanted, numbers):
        raise Refused(f"The value of {code(before.name)} is no {wanted}")
    return rw.constant(numbers if holder.endswith("s") else numbers[0], wanted, after.name)


def _holds(dtype: str, numbers: list[Any]) -> bool:
    with np.errstate(invalid="ignore"):
        return bool(np.array(numbers).astype(dtype).tolist() == numbers)
