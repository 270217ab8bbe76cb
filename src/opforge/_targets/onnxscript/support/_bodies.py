"""Runs operators that no runtime knows, through the functions that define them."""

import base64
import copy
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import numpy as np
import onnx
from onnx import helper
from onnxscript import evaluator, ir, tensor
from onnxscript.values import Opset

from . import _rules, _schemas

# The first with both local functions and 4-bit dtypes; onnxscript's own least.
_IR_VERSION = 10
# The first in which a function's attributes have defaults.
_DEFAULTS_IR_VERSION = 9

# By domain and name: an operator, and a copy of its body.
_Needed = dict[tuple[str, str], tuple[_schemas.Definition, onnx.FunctionProto]]


def with_bodies(model: onnx.ModelProto, *opsets: Opset) -> onnx.ModelProto:
    """A copy of the model that holds a function for each operator that has a body.

    Any ONNX runtime can then run it, with no kernels for those operators. Name the
    `opsets` that only branches and loops use, since onnxscript does not import those.
    Raises ValueError where a body cannot keep its meaning in the model's opset, and
    for an attribute that is outside its choices or bounds.
    """
    whole = onnx.ModelProto()
    whole.CopyFrom(model)
    imports = {opset.domain: opset.version for opset in opsets} | _imports(model)
    for function in whole.functions:
        imports = _imports(function) | imports
    needed: _Needed = {}
    present = {(each.domain, each.name): each for each in whole.functions}
    _rules.check_nodes(whole.graph.node, imports, present, {})
    _gather(whole.graph.node, imports, needed, present)
    for function in whole.functions:
        own = _imports(function)
        used = _gather(function.node, imports | own, needed, present) - own.keys()
        for domain in sorted(used):
            function.opset_import.add(domain=domain, version=imports[domain])
    added = [found for key, found in needed.items() if key not in present]
    # Where the model has no opinion, the newest body has its way.
    wanted = sorted(pair for _, body in added for pair in _imports(body).items())
    imports = dict(wanted) | imports
    for definition, body in added:
        whole.functions.append(_moved(definition, body, imports))
    if added:
        _restore_names(whole, needed)
        whole.ir_version = max(whole.ir_version, _DEFAULTS_IR_VERSION)
    del whole.opset_import[:]
    whole.opset_import.extend(helper.make_opsetid(*o) for o in sorted(imports.items()))
    return whole


def _gather(
    nodes: Iterable[onnx.NodeProto],
    imports: dict[str, int],
    needed: _Needed,
    present: Collection[tuple[str, str]] = (),
) -> set[str]:
    """Notes the bodies that nodes need, callees first, and gives their domains."""
    domains = set()
    for node in _all_nodes(nodes):
        key = node.domain, node.op_type
        if node.domain not in imports:
            history = _schemas.histories(node.domain).get(node.op_type, [])
            if any(version.get("body") or "cases" in version for version in history):
                raise ValueError(
                    f"the model calls {node.op_type}, but imports no opset of "
                    f"{node.domain}; name one, as in `with_bodies(model, opset)`"
                )
            continue
        found = _schemas.find(node.domain, imports[node.domain], node.op_type)
        if found is not None and found.cases and key not in present:
            node.op_type = _case(found, node)
            key = node.domain, node.op_type
            found = _schemas.find(node.domain, imports[node.domain], node.op_type)
        if found is None or found.body is None:
            continue
        domains.add(node.domain)
        # onnx's inliner, for one, overlooks the defaults of a function.
        given = {attribute.name for attribute in node.attribute}
        defaults = found.body.attribute_proto
        node.attribute.extend(a for a in defaults if a.name not in given)
        if key not in needed:
            body = copy.deepcopy(found.body)
            needed[key] = found, body
            _gather(body.node, _imports(body), needed)
            needed[key] = needed.pop(key)
        elif needed[key][0].body != found.body:
            raise ValueError(f"the model needs two different bodies of {node.op_type}")
    return domains


def _case(definition: _schemas.Definition, node: onnx.NodeProto) -> str:
    """The name of the body that a node's attributes choose."""
    defaults = (a.default_value for a in definition.schema.attributes.values())
    given = {a.name: a for a in (*defaults, *node.attribute)}

    def has(name: str, value: object) -> bool:
        if name not in given or given[name].ref_attr_name:
            return False
        if not isinstance(value, str):
            return bool(given[name].i == value)
        fold = str.lower if name in definition.any_case else str
        return fold(given[name].s.decode(errors="replace")) == fold(value)

    for case, values in definition.cases.items():
        if all(has(*pair) for pair in values.items()):
            return case
    names = " and ".join(next(iter(definition.cases.values())))
    raise ValueError(f"{node.op_type}: {names} must be set to one of its choices")


def _restore_names(model: onnx.ModelProto, needed: _Needed) -> None:
    """One case of each operator keeps the operator's name."""
    taken = {(function.domain, function.name) for function in model.functions}
    names = {}
    for (domain, case), (definition, _) in needed.items():
        if definition.case_of and (domain, definition.case_of) not in taken:
            taken.add((domain, definition.case_of))
            names[domain, case] = definition.case_of
    for function in model.functions:
        function.name = names.get((function.domain, function.name), function.name)
    for nodes in (model.graph.node, *(each.node for each in model.functions)):
        for node in _all_nodes(nodes):
            node.op_type = names.get((node.domain, node.op_type), node.op_type)


def _moved(
    definition: _schemas.Definition, body: onnx.FunctionProto, imports: dict[str, int]
) -> onnx.FunctionProto:
    """The body in the model's opsets, as the package's build worked it out."""
    rewrites = []
    for entry in body.opset_import:
        opset, runs = imports[entry.domain], definition.moves.get(entry.domain)
        if runs and opset != entry.version:
            unknown = {"refusal": f"this package does not know opset {opset}"}
            run = next((r for r in runs if r["first"] <= opset <= r["last"]), unknown)
            if "refusal" in run:
                raise ValueError(
                    f"{body.name}: {run['refusal']}; write the model in opset "
                    f"{entry.version}, or the body for opset {opset}"
                )
            rewrites += [run["nodes"]] if "nodes" in run else []
        entry.version = opset
    if len(rewrites) > 1:
        raise ValueError(f"{body.name}: its body differs in two of the model's opsets")
    for packed in rewrites:
        del body.node[:]
        body.MergeFromString(base64.b64decode(packed))
        _gather(body.node, _imports(definition.body or body), {})
    return body


def _imports(owner: onnx.ModelProto | onnx.FunctionProto) -> dict[str, int]:
    return {opset.domain: opset.version for opset in owner.opset_import}


def _all_nodes(nodes: Iterable[onnx.NodeProto]) -> Iterator[onnx.NodeProto]:
    for node in nodes:
        yield node
        for attribute in node.attribute:
            for graph in (attribute.g, *attribute.graphs):
                yield from _all_nodes(graph.node)


class _BodyEvaluator(evaluator.ORTEvaluator):
    """Keeps onnxscript's handling of arguments, and runs a model with the body."""

    def __init__(self, *, reference: bool) -> None:
        super().__init__()
        self._reference = reference

    def _eval(self, schema: Any, inputs: Any, attributes: Any, closure: Any) -> Any:
        names = ["" if x is None else f"input{i}" for i, x in enumerate(inputs)]
        given = [*zip(names, inputs, strict=True), *closure.items()]
        feeds = {name: _unwrapped(value) for name, value in given if name}
        model = with_bodies(_one_call(schema, names, attributes, feeds))
        return [_wrapped(result) for result in self._session(model).run(None, feeds)]

    def _session(self, model: onnx.ModelProto) -> Any:
        if self._reference:
            from onnx.inliner import inline_local_functions
            from onnx.reference import ReferenceEvaluator

            return ReferenceEvaluator(inline_local_functions(model))
        import onnxruntime  # type: ignore[import-untyped, unused-ignore]

        serialized = model.SerializeToString()
        providers = ["CPUExecutionProvider"]
        return onnxruntime.InferenceSession(serialized, providers=providers)


def in_place_of(current: object) -> object:
    """Leaves a user's own evaluator in charge, since it may know the operator."""
    reference = type(current) is evaluator.OnnxReferenceRuntimeEvaluator
    stock = reference or type(current) is evaluator.ORTEvaluator
    return _BodyEvaluator(reference=reference) if stock else current


def _one_call(
    schema: Any,
    inputs: list[str],
    attributes: dict[str, Any],
    feeds: dict[str, Any],
) -> onnx.ModelProto:
    definition = _schemas.find(schema.domain, schema.since_version, schema.name)
    if definition is not None and definition.cases:
        # The cases have the same outputs.
        case = next(iter(definition.cases))
        definition = _schemas.find(schema.domain, schema.since_version, case)
    assert definition is not None and definition.body is not None
    outputs = [f"output{i}" for i in range(len(definition.body.output))]
    node = helper.make_node(schema.name, inputs, outputs, domain=schema.domain)
    for name, value in attributes.items():
        kind = ir.AttributeType[schema.attributes[name].type.name]
        held = ir.tensor(value) if kind == ir.AttributeType.TENSOR else value
        attribute = ir.convenience.convert_attribute(name, held, kind)
        node.attribute.append(ir.serde.serialize_attribute(attribute))
    graph = helper.make_graph(
        [node],
        "call",
        [helper.make_value_info(name, _type(value)) for name, value in feeds.items()],
        [onnx.ValueInfoProto(name=name) for name in outputs],
    )
    # The bodies bring the other opsets.
    opset = max(schema.since_version, _imports(definition.body).get(schema.domain, 0))
    imports = [helper.make_opsetid(schema.domain, opset)]
    return helper.make_model(graph, opset_imports=imports, ir_version=_IR_VERSION)


def _type(value: Any) -> onnx.TypeProto:
    if isinstance(value, list):
        element = _type(value[0] if value else np.zeros(0, np.float32))
        element.tensor_type.ClearField("shape")
        return helper.make_sequence_type_proto(element)
    dtype = helper.np_dtype_to_tensor_dtype(value.dtype)
    return helper.make_tensor_type_proto(dtype, value.shape)


def _unwrapped(value: Any) -> Any:
    if isinstance(value, list):
        return [_unwrapped(item) for item in value]
    return value.value if isinstance(value, tensor.Tensor) else np.asarray(value)


def _wrapped(value: Any) -> Any:
    if isinstance(value, list):
        return [_wrapped(item) for item in value]
    return tensor.Tensor(np.array(value))
