"""What differs in two models as they are written. Nothing is run."""

import hashlib
import math
from collections import Counter
from collections.abc import Iterator, Mapping

import onnx

from opforge import model as m
from opforge._base.diagnostics import OpforgeError
from opforge._base.phrases import code
from opforge._models.compare.records import Change, Differences
from opforge._onnx import structure as s
from opforge._onnx.io.reading import WholeModel
from opforge._onnx.io.references import Tensors
from opforge._onnx.run.differences import difference
from opforge._onnx.run.inputs import required_inputs
from opforge._onnx.value_info import ValueInfo, from_type_proto
from opforge._onnx.value_types import tensor_type

# Smaller Constant nodes are axes and sizes, which exporters name at random.
_LEAST_CONSTANT = 16


def differences(first: WholeModel, second: WholeModel) -> Differences:
    a, b = first.model, second.model
    return Differences(
        inputs=_changes(
            *({n: str(v) for n, v in required_inputs(x.graph).items()} for x in (a, b))
        ),
        outputs=_changes(*({n: str(v) for n, v in outputs_of(x).items()} for x in (a, b))),
        opsets=_changes(s.imports_of(a), s.imports_of(b)),
        operators=_changes(_operators(a), _operators(b)),
        weights=tuple(_weights(first, second)),
    )


def outputs_of(model: onnx.ModelProto) -> dict[str, ValueInfo]:
    return {s.text_of(entry.name): from_type_proto(entry.type) for entry in model.graph.output}


def _changes(a: Mapping[str, str | int], b: Mapping[str, str | int]) -> tuple[Change, ...]:
    names = (name for name in {**a, **b} if a.get(name) != b.get(name))
    return tuple(Change(name=name, a=a.get(name), b=b.get(name)) for name in names)


def _operators(model: onnx.ModelProto) -> dict[str, int]:
    counts = Counter(
        (s.domain_name(node.domain), s.text_of(node.op_type)) for node in s.nodes_of(model)
    )
    return {
        name if domain == m.DEFAULT_DOMAIN else f"{domain}/{name}": count
        for (domain, name), count in sorted(counts.items())
    }


def _stored(whole: WholeModel) -> dict[str, tuple[onnx.TensorProto, object]]:
    """Each weight, with a key that is equal for equal ones."""
    found: dict[str, tuple[onnx.TensorProto, object]] = {}
    for tensor, name, is_initializer in Tensors(whole.model).all:
        if name and (is_initializer or math.prod(tensor.dims) >= _LEAST_CONSTANT):
            digest = hashlib.sha256(b"\0".join(tensor.string_data))
            try:
                extent = whole.weights.extent(tensor)
                payload = whole.weights.payload(extent).chunks() if extent else None
                for chunk in payload or [whole.weights.data(tensor) or b""]:
                    digest.update(chunk)
            except OpforgeError:
                # No node uses it, or the model would have been refused.
                continue
            found[s.text_of(name)] = tensor, (_type(tensor), digest.digest())
    return found


def _type(tensor: onnx.TensorProto) -> str:
    return str(ValueInfo(tensor_type(tensor.data_type), tuple(tensor.dims)))


def _weights(first: WholeModel, second: WholeModel) -> Iterator[Change]:
    a, b = _stored(first), _stored(second)
    added: dict[object, list[str]] = {}
    for name in reversed([name for name in b if name not in a]):
        added.setdefault(b[name][1], []).append(name)
    renamed = set()
    for name, (tensor, key) in a.items():
        if name not in b and added.get(key):
            renamed.add(new := added[key].pop())
            yield Change(name=name, a=_type(tensor), b=_type(tensor), note=f"renamed {code(new)}")
        elif name not in b:
            yield Change(name=name, a=_type(tensor), b=None)
        elif key != b[name][1]:
            other, note = b[name][0], None
            if _type(tensor) == _type(other):
                note = _other_values(first.weights.loaded(tensor), second.weights.loaded(other))
            yield Change(name=name, a=_type(tensor), b=_type(other), note=note)
    for name in (name for name in b if name not in a and name not in renamed):
        yield Change(name=name, a=None, b=_type(b[name][0]))


def _other_values(*tensors: onnx.TensorProto) -> str:
    try:
        first, second = map(onnx.numpy_helper.to_array, tensors)
    except (TypeError, ValueError):
        return "other values"
    largest = difference(first, second).largest
    return "other values" + (f", by up to {largest:.2g}" if largest else "")
