"""Sequences, optionals, control flow and strings."""

import numpy as np
import onnx

from opforge import model as m
from opforge._catalog.parameters import element_dtype
from opforge._onnx.cases.sample import SHAPES, Sample, Shape
from opforge._onnx.cases.samplers.registry import samples
from opforge._onnx.run.values import draw
from opforge._onnx.value_info import ValueInfo, to_type_proto

Declared = dict[str, ValueInfo]
_CONDITION = ValueInfo(m.TensorType("bool"), ())


@samples("SequenceAt SequenceErase SequenceInsert")
def position(s: Sample) -> None:
    s.set(tensor=s.data(0, 4, usual=2))
    s.vary("position", 1, 0, -1, 2, None)
    s.fed.add("tensor")


@samples("ConcatFromSequence")
def concatenation(s: Sample) -> None:
    s.axis(len(s.data(1, 4, usual=2)) + s.choice("new_axis"))


@samples("SplitToSequence")
def split(s: Sample) -> None:
    shape = s.data(1, usual=3)
    size = shape[s.axis(len(shape))]
    if s.vary("split", None, 1, 2, [size], *[[1, size - 1]] * (size > 1)):
        s.vary("keepdims", None, 1)


@samples("Optional")
def optional(s: Sample) -> None:
    if s.choose("input", True, False):
        s.data(0, 4, usual=2)
    else:
        info = ValueInfo(s.type_of(s.parameters["input"]), (3,))
        s.set(input=None, type=to_type_proto(info))


def _graph(
    name: str, inputs: Declared, outputs: Declared, *nodes: onnx.NodeProto
) -> onnx.GraphProto:
    taken, given = (
        [onnx.helper.make_value_info(name, to_type_proto(info)) for name, info in side.items()]
        for side in (inputs, outputs)
    )
    return onnx.helper.make_graph(nodes, name, taken, given)


def _step(dtype: str, first: str, second: str, result: str) -> onnx.NodeProto:
    """In other dtypes a sum could fail, and the operator under test would get the blame."""
    if dtype == "float32":
        return onnx.helper.make_node("Add", [first, second], [result])
    return _copy(second, result)


def _copy(value: str, result: str) -> onnx.NodeProto:
    return onnx.helper.make_node("Identity", [value], [result])


def _tensor(s: Sample, parameter: m.Parameter, shape: Shape) -> ValueInfo:
    type_ = s.type_of(parameter)
    s.require(isinstance(type_, m.TensorType))
    return ValueInfo(type_, shape)


@samples("If")
def branches(s: Sample) -> None:
    s.vary("cond", True, False, [True])
    s.fed.add("cond")
    shape, count = SHAPES[s.rank(0, 4, usual=2)], s.choose("count of outputs", 1, 2)
    info = _tensor(s, s.revision.results[0], shape)
    dtype = info.dtype or ""
    for branch in ("then_branch", "else_branch"):
        names = [f"{branch}_{index}" for index in range(count)]
        graph = _graph(branch, {}, dict.fromkeys(names, info))
        for name in names:
            array = draw("tame" if "float8" in dtype else "plain", dtype, shape, s.random_for(name))
            value = onnx.numpy_helper.from_array(
                array.astype(object) if dtype == "string" else array
            )
            graph.node.append(onnx.helper.make_node("Constant", [], [name], value=value))
        s.set(**{branch: graph})
    s.outputs = [True] * count


@samples("Loop")
def loop(s: Sample) -> None:
    shape = SHAPES[s.rank(0, 4, usual=2)]
    info = _tensor(s, s.parameters["v_initial"], shape)
    s.set(v_initial=[shape])
    s.fed.add("v_initial")
    is_counted, is_going = s.vary("M", 3, 1, None), s.vary("cond", True, None, False)
    stops = not is_counted or s.choose("stops itself", False, True)
    # Without a condition to start with, the body's is ignored.
    s.require(is_going is not None or not stops)
    gathers = s.choose("gathers", False, True)
    s.require(is_going is not False or not gathers)
    nodes = [
        onnx.helper.make_node("Not" if stops else "Identity", ["going"], ["goes_on"]),
        _step(info.dtype or "", "state", "state", "next"),
        *[_copy("state", "each")] * gathers,
    ]
    inputs = {"round": ValueInfo(m.TensorType("int64"), ()), "going": _CONDITION, "state": info}
    outputs = {"goes_on": _CONDITION, "next": info} | ({"each": info} if gathers else {})
    s.set(body=_graph("body", inputs, outputs, *nodes))
    s.outputs = [True] * (1 + gathers)


@samples("Scan")
def scan(s: Sample) -> None:
    name, shape = "initial_state_and_scan_inputs", SHAPES[s.rank(1, 4, usual=2) - 1]
    info = _tensor(s, s.parameters[name], shape)
    places = [[axis] for axis in s.axes(len(shape) + 1)]
    (axis,) = s.vary("scan_input_axes", None, *places) or [0]
    s.vary("scan_output_axes", None, *places)
    axis %= len(shape) + 1
    batch = (2,) if s.opset < 9 else ()
    s.set(**{name: [(*batch, *shape), (*batch, *shape[:axis], 3, *shape[axis:])]})
    s.fed.add(name)
    s.vary("sequence_lens", None, [3, 3])
    for directions in ("directions", "scan_input_directions", "scan_output_directions"):
        s.vary(directions, None, [0], [1])
    nodes = _step(info.dtype or "", "state", "item", "next"), _copy("next", "each")
    body = _graph("body", {"state": info, "item": info}, {"next": info, "each": info}, *nodes)
    s.set(body=body, num_scan_inputs=1)
    s.outputs = [True, True]


@samples("SequenceMap")
def sequence_map(s: Sample) -> None:
    shape, dtype = s.data(0, 4, usual=2), s.dtype_of("input_sequence")
    names = s.choose("inputs", ["item"], ["item", "other"])
    s.set(additional_inputs=[shape] if names[1:] else None)
    if names[1:]:
        s.require(element_dtype(s.type_of(s.parameters["additional_inputs"])) == dtype)
    info = ValueInfo(m.TensorType(dtype), shape)
    step = _step(dtype, names[0], names[-1], "result")
    s.set(body=_graph("body", dict.fromkeys(names, info), {"result": info}, step))
    s.outputs = [True]


@samples("RegexFullMatch")
def match(s: Sample) -> None:
    s.vary("pattern", "[a-c]", "(one|Two)", ".*o.*")


@samples("StringSplit")
def string_split(s: Sample) -> None:
    s.set(X=np.resize(["a b,c", "one", "a,b,c d", "x  y"], s.data(1, 3, usual=1)))
    s.vary("delimiter", None, ",")
    s.vary("maxsplit", None, 1)
    s.fed.add("X")


@samples("StringNormalizer")
def normalizer(s: Sample) -> None:
    s.set(X=np.resize(["one", "Two", "a", "ONE"], s.choose("shape", (4,), (1, 4))))
    s.vary("stopwords", ["one"], None)
    # Every machine has this one.
    s.set(locale="C")
    s.fed.add("X")


@samples("TfIdfVectorizer")
def vectorizer(s: Sample) -> None:
    is_text = s.dtype_of("X") == "string"
    words = np.array(["a", "b", "c"] if is_text else [1, 2, 3])
    s.set(X=np.resize(words[[0, 1, 0, 2, 1, 0, 1]], s.choose("shape", (7,), (2, 5))))
    pool = words[[0, 1, 0, 1, 1, 0]].tolist()
    s.set(pool_strings=pool if is_text else None, pool_int64s=None if is_text else pool)
    s.set(ngram_counts=[0, 2], ngram_indexes=[0, 1, 2, 3], max_gram_length=2)
    s.vary("min_gram_length", 1, 2)
    s.vary("max_skip_count", 0, 1)
    s.vary("weights", [0.5, 2.0, 1.5, 3.0], None)
    s.fed.add("X")
