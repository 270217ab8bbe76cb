"""What an operator passes to its subgraphs, as far as the catalog states their signatures."""

from typing import NamedTuple

from opforge import model as m
from opforge._onnx.calls import Call
from opforge._onnx.value_info import UNKNOWN, ValueInfo
from opforge._onnx.value_types import OMITTED, tensor_type


class Passed(NamedTuple):
    """One input of a subgraph. From the second round on, it is the output `carried_by`."""

    info: ValueInfo
    carried_by: int | None = None


def signature(call: Call, name: str) -> m.GraphType | None:
    parameter = call.parameter(name)
    return parameter.type if parameter and isinstance(parameter.type, m.GraphType) else None


def passed_to(call: Call, name: str) -> list[Passed]:
    graph = signature(call, name)
    if graph is None:
        return []
    passed: list[Passed] = []
    for entry in graph.inputs or ():
        if entry.dtype:
            # Exporters declare Loop's counter and condition as scalars or with one element.
            passed.append(Passed(ValueInfo(m.TensorType(entry.dtype))))
            continue
        given = [s.info for s in call.input_slots() if s.parameter.name == entry.operand]
        if entry.takes == "slice":
            passed += _sliced(call, entry, given, graph.private_results)
        elif entry.takes == "element":
            passed += (Passed(_element(info)) for info in given)
        elif entry.rank is not None:
            passed += (Passed(_of_rank(call, entry, info)) for info in given)
        else:
            passed += _carried(given, graph.private_results)
    return passed


def _carried(given: list[ValueInfo], first_output: int) -> list[Passed]:
    return [
        Passed(UNKNOWN if info.type is OMITTED else ValueInfo(info.type, info.shape), output)
        for output, info in enumerate(given, first_output)
    ]


def _element(info: ValueInfo) -> ValueInfo:
    type_ = info.type
    return ValueInfo(type_.element, info.shape) if isinstance(type_, m.SequenceType) else info


def _of_rank(call: Call, entry: m.GraphInput, info: ValueInfo) -> ValueInfo:
    override = call.attributes.get(entry.dtype_attribute)
    type_ = info.type if override is None else tensor_type(override.i)
    return ValueInfo(type_, (None,) * (entry.rank or 0))


def _sliced(
    call: Call, entry: m.GraphInput, given: list[ValueInfo], first_output: int
) -> list[Passed]:
    counts, axes = call.integers(entry.sliced_count), call.integers(entry.sliced_axes)
    if not counts or not 0 <= counts[0] <= len(given):
        return [Passed(ValueInfo(info.type)) for info in given]
    whole = len(given) - counts[0]
    passed = _carried(given[:whole], first_output)
    for index, info in enumerate(given[whole:]):
        axis = axes[index] if axes and index < len(axes) else 0
        shape = None
        if axes is not None and info.shape and -len(info.shape) <= axis < len(info.shape):
            axis %= len(info.shape)
            shape = (*info.shape[:axis], *info.shape[axis + 1 :])
        passed.append(Passed(ValueInfo(info.type, shape)))
    return passed


def branches(call: Call) -> list[str]:
    """The subgraphs of which one gives the node's results, as in If. They take no inputs."""
    attributes = call.revision.attributes if call.revision else ()
    names = [a.name for a in attributes if a.type == m.GraphType(inputs=())]
    return names if len(names) > 1 else []


def branch_taken(call: Call) -> str | None:
    """The branch that If is known to take, whatever the model's inputs hold."""
    if (call.domain, call.name) != (m.DEFAULT_DOMAIN, "If"):
        return None
    condition = call.constant("cond")
    return None if not condition else "then_branch" if condition[0] else "else_branch"
