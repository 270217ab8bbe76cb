"""Takes a rewritten node out of its model: a small model with the node, and one with its rewrite.

These need no valid inputs for the whole model, and no kernel for its other nodes.
"""

import copy
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

import onnx

from opforge import model as m
from opforge._onnx import structure as s
from opforge._onnx.calls import Call, Slot
from opforge._onnx.rewrite.migration import Rewritten
from opforge._onnx.rewrite.splicing import splice
from opforge._onnx.run.inputs import with_named_sizes
from opforge._onnx.run.subjects import Subject
from opforge._onnx.tensors import to_tensor
from opforge._onnx.value_info import ValueInfo, to_type_proto
from opforge._onnx.value_types import OMITTED

# ONNX Runtime asks only that it is not too new, and functions with defaults need 9.
_IR_VERSION = 9
_CALLER = "opforge.verification"
# For an input whose rank the model does not reveal, the likeliest first.
_RANKS = (3, 4, 2, 1, 5, 0)


class Case(NamedTuple):
    """A rewrite, and one of the ways in which its node is reached."""

    done: Rewritten
    call: Call


class Isolated(NamedTuple):
    """`inputs` are those of both models, and have the names that they have in the source."""

    source: onnx.ModelProto
    result: onnx.ModelProto
    inputs: dict[str, ValueInfo]


def distinct_cases(rewrites: Sequence[Rewritten]) -> list[list[Case]]:
    """Cases in one list differ only in names and in weights that the rewrite has not read."""
    groups: dict[Hashable, list[Case]] = {}
    keys: dict[tuple[int, int], Hashable] = {}
    for done in rewrites:
        names = done.node.input[:]
        for call in done.calls:
            if (same := (id(done.rewrite), id(call))) not in keys:
                keys[same] = _key(done, call)
            repeats = tuple(map(names.index, names))
            groups.setdefault((keys[same], repeats), []).append(Case(done, call))
    return list(groups.values())


def _key(done: Rewritten, call: Call) -> Hashable:
    rewrite = done.rewrite
    if rewrite.weights or call.subgraphs:
        return id(rewrite), id(call)
    parts = (*call.attributes.values(), *rewrite.nodes, *rewrite.constants.values())
    wire = tuple(part.SerializeToString() for part in parts)
    place = done.place.path[0], call.domain, call.name, call.opset
    return place, tuple(call.attributes), call.unset, call.inputs, wire, tuple(rewrite.outputs)


class Isolator:
    """`source` is the model as it was read, and `result` the model after all `rewrites`."""

    def __init__(self, source: Subject, result: Subject, rewrites: Sequence[Rewritten]) -> None:
        self._source, self._result, self._rewrites = source, result, rewrites
        self._constants: dict[s.Path, dict[str, onnx.TensorProto]] = {}

    def guesses(self, case: Case) -> Iterator[Isolated]:
        """One pair of models, or several where a rank has to be guessed."""
        infos = self.inputs_of(case)
        open_ranks = [name for name, info in infos.items() if info.shape is None]
        for rank, others in [(r, o) for o in (None, 1, 0) for r in _RANKS][
            : None if open_ranks else 1
        ]:
            if others is not None and len(open_ranks) < 2:
                break
            ranks = dict.fromkeys(open_ranks, rank if others is None else others)
            ranks |= dict.fromkeys(open_ranks[:1], rank)
            guessed = {name: ValueInfo(infos[name].type, _axes(ranks[name])) for name in ranks}
            yield self.isolated(case, infos | guessed)

    def inputs_of(self, case: Case) -> dict[str, ValueInfo]:
        """The values that the node reads, also through its subgraphs."""
        (done, call), infos = case, {}
        slots = {slot.position: slot for slot in call.input_slots()}
        for position, (name, info) in enumerate(zip(done.node.input, call.inputs, strict=True)):
            if info.type is not OMITTED:
                type_ = info.type or _likely_type(call, slots.get(position))
                infos[name] = ValueInfo(type_, info.shape, info.items)
        free = {name for *_, graph in s.subgraphs_of(done.node) for name in s.free_names(graph)}
        for path, inner in self._source.calls_at.items() if free else ():
            if _lies_within(path, done.place.path):
                taken = zip(s.follow(self._source.model, path).input, inner.inputs, strict=True)
                infos |= {name: info for name, info in taken if name in free}
        return infos

    def isolated(self, case: Case, infos: Mapping[str, ValueInfo]) -> Isolated:
        (done, call), path = case, case.done.place.path
        node = copy.deepcopy(done.node)
        node.ClearField("device_configurations")
        outputs = zip(node.output, done.rewrite.outputs, call.outputs, strict=True)
        graph = onnx.GraphProto(name="node")
        graph.output.extend(_declared(name, ValueInfo(v.type)) for name, new, v in outputs if new)
        read = {node.input[position]: tensor for position, tensor in done.rewrite.weights.items()}
        inputs = {}
        for index, (name, info) in enumerate(infos.items()):
            if tensor := read.get(name) or to_tensor(info) or self._constant(name, path):
                graph.initializer.append(tensor)
                graph.initializer[-1].name = name
            else:
                inputs[name] = info = with_named_sizes(info, index)
                graph.input.append(_declared(name, info))
        owner = s.follow(self._source.model, path[:2] if path[0] == "functions" else ())
        imports = s.imports_of(self._source.model) | s.imports_of(owner)
        source = onnx.ModelProto(ir_version=_IR_VERSION, graph=graph)
        if path[0] == "functions":
            here: s.Path = "functions", 0, "node", 0
            _call_through_function(source, node, call, [*infos])
        else:
            here = "graph", "node", 0
            source.graph.node.append(node)
        _import(source, imports)
        result = copy.deepcopy(source)
        inner = (
            one for one in self._rewrites if call.subgraphs and _lies_within(one.place.path, path)
        )
        rewrites = {(*here, *one.place.path[len(path) :]): one.rewrite for one in inner}
        splice(result, rewrites | {here: done.rewrite}, s.imports_of(self._result.model))
        for model, whole in (source, self._source), (result, self._result):
            _add_functions(model, whole)
            _import(model, imports | s.imports_of(whole.model) | _own_imports(model))
        return Isolated(source, result, inputs)

    def _constant(self, name: str, path: s.Path) -> onnx.TensorProto | None:
        """A weight keeps its own values, since not all are valid: those of a variance, say."""
        for end in reversed([index for index, step in enumerate(path) if step == "node"]):
            if path[:end] not in self._constants:
                self._constants[path[:end]] = _constants_of(
                    s.follow(self._source.model, path[:end])
                )
            if tensor := self._constants[path[:end]].get(name):
                return tensor
        return None


def _lies_within(path: s.Path, outer: s.Path) -> bool:
    return len(path) > len(outer) and path[: len(outer)] == outer


def _axes(rank: int) -> tuple[str, ...]:
    """Named from the end, so that inputs of different ranks broadcast."""
    return tuple(f"?axis_{axis}" for axis in reversed(range(rank)))


def _declared(name: str, info: ValueInfo) -> onnx.ValueInfoProto:
    return onnx.ValueInfoProto(name=name, type=to_type_proto(info) if info.type else None)


def _likely_type(call: Call, slot: Slot | None) -> m.Type:
    """The rewrite was made without knowing it, so any that the node takes will do."""
    usual = [m.TensorType("float32"), m.TensorType("int64")]
    if slot is None or call.revision is None:
        return usual[0]
    alike = (
        x.type for x in (*call.input_slots(), *call.output_slots()) if x.variable == slot.variable
    )
    allowed = call.revision.allowed_types(slot.parameter)
    known = [type_ for type_ in alike if type_ and slot.variable]
    return [*known, *(type_ for type_ in usual if type_ in allowed), *allowed, *usual][0]


def _constants_of(block: s.Block) -> dict[str, onnx.TensorProto]:
    found = {
        node.output[0]: node.attribute[0].t
        for node in block.node
        if node.op_type == "Constant" and node.attribute and node.attribute[0].HasField("t")
    }
    if isinstance(block, onnx.GraphProto):
        replaceable = {entry.name for entry in block.input}
        found |= {t.name: t for t in block.initializer if t.name not in replaceable}
    return found


def _call_through_function(
    model: onnx.ModelProto, node: onnx.NodeProto, call: Call, given: list[str]
) -> None:
    """The node stays in a function, so that a caller sets what it leaves open."""
    left_out = [name for name in dict.fromkeys(node.input) if name and name not in given]
    outputs = [entry.name for entry in model.graph.output]
    function = model.functions.add(
        domain=_CALLER, name="Node", input=given + left_out, output=outputs, node=[node]
    )
    caller = model.graph.node.add(domain=_CALLER, op_type="Node", input=given, output=outputs)
    caller.input.extend("" for _ in left_out)
    references = {a.ref_attr_name: s.text_of(a.name) for a in node.attribute if a.ref_attr_name}
    function.attribute.extend(references)
    for own, name in references.items():
        if (value := call.value(name)) is not None:
            caller.attribute.append(value)
            caller.attribute[-1].name = own


def _own_imports(model: onnx.ModelProto) -> dict[str, int]:
    return s.imports_of(model) | (s.imports_of(model.functions[0]) if model.functions else {})


def _import(model: onnx.ModelProto, opsets: Mapping[str, int]) -> None:
    """Only what is used, since a runtime refuses any import that is too new for it."""
    used = sorted({m.DEFAULT_DOMAIN, *(s.domain_name(node.domain) for node in s.nodes_of(model))})
    usual = {m.DEFAULT_DOMAIN: s.USUAL_OPSET}
    entries = [
        onnx.helper.make_opsetid(s.graph_domain(name), opsets.get(name, usual.get(name, 1)))
        for name in used
    ]
    in_functions = (f.opset_import for f in model.functions if f.domain == _CALLER)
    for imports in (model.opset_import, *in_functions):
        del imports[:]
        imports.extend(entries)


def _add_functions(model: onnx.ModelProto, whole: Subject) -> None:
    """Those of the whole model that it comes to call.

    The node gets no operator's body from there, since that may be for another node's attributes.
    """
    pending = [block for _, block in s.blocks_of(model)]
    if all(s.domain_name(n.domain) in (m.DEFAULT_DOMAIN, _CALLER) for n in s.nodes_of(model)):
        return
    own = len(pending)
    left = {s.function_key(function): function for function in whole.model.functions}
    for index, block in enumerate(pending):
        for node in s.all_nodes(block.node):
            key = s.domain_name(node.domain), node.op_type, node.overload
            if (index >= own or key not in whole.bodies) and (function := left.pop(key, None)):
                model.functions.append(function)
                pending.append(function)
