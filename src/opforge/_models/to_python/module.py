"""A whole model as a Python module: its functions, and the `build()` that makes its graph."""

import graphlib
from collections.abc import Iterator, Mapping

import onnx

from opforge._base.phrases import code
from opforge._codegen import python_layout as py
from opforge._codegen.names import python_identifier
from opforge._codegen.python_layout import Code, Group
from opforge._models.to_python import literals
from opforge._models.to_python.blocks import Block, agreed, function_keywords
from opforge._models.to_python.source import Inexpressible, Source
from opforge._onnx import structure as s
from opforge._onnx.calls import Call, fitted
from opforge._onnx.problems import Problem
from opforge._onnx.value_info import ABSENT, Shape, from_type_proto

Shapes = Mapping[str, Shape | None]
_Kind = onnx.AttributeProto
_ANNOTATIONS: dict[int, str] = {
    _Kind.FLOAT: "float",
    _Kind.FLOATS: "list[float]",
    _Kind.INTS: "list[int]",
}
_LOADER = """def weight(name: str) -> NDArray[Any]:
    with np.load(Path(__file__).with_name({})) as weights:
        return np.asarray(weights[name])"""


def write_module(model: onnx.ModelProto, shapes: Shapes, source: Source) -> str:
    """`shapes` are those that the model declares for its outputs."""
    called = _called_functions(model, source)
    for _, function in called:
        source.reserve(function_keywords(function).values())
    for _, function in called:
        source.functions[s.function_key(function)] = source.fresh(s.text_of(function.name))
    parts = [_joined(_function(function, path, source)) for path, function in called]
    parts.append(_joined(_build(model, shapes, source)))
    if source.stored:
        for name in ("NDArray", "Any", "np", "Path"):
            source.use(name)
        parts.insert(0, _LOADER.format(literals.string(source.archive or "")))
    title = py.docstring(f"Builds the ONNX model {code(model.graph.name)}.")
    return f"{title}\n\n{source.imports()}\n\n\n" + "\n\n\n".join(parts) + "\n"


def _joined(lines: Iterator[str]) -> str:
    """Nested functions stand between single blank lines."""
    kept: list[str] = []
    for line in lines:
        if line or kept[-1]:
            kept.append(line)
    return "\n".join(kept)


def _called_functions(
    model: onnx.ModelProto, source: Source
) -> list[tuple[s.Path, onnx.FunctionProto]]:
    """Those that the graph comes to call, each after those that it calls itself."""
    functions = {s.function_key(f): (path, f) for path, f in s.functions_of(model)}
    callees: dict[s.Path, list[s.Path]] = {}
    pending: list[tuple[s.Path, s.Block]] = [(("graph",), model.graph)]
    while pending:
        path, block = pending.pop()
        if path not in callees:
            keys = (
                (s.domain_name(n.domain), n.op_type, n.overload) for n in s.all_nodes(block.node)
            )
            found = [functions[key] for key in dict.fromkeys(keys) if key in functions]
            callees[path] = [callee for callee, _ in found]
            pending += found
    order = graphlib.TopologicalSorter(callees).static_order()
    return [(path, s.follow(model, path)) for path in order if path != ("graph",)]


def _function(function: onnx.FunctionProto, path: s.Path, source: Source) -> Iterator[str]:
    key = s.function_key(function)
    calls = [
        c
        for each in source.calls.values()
        for c in each
        if c.function and s.function_key(c.function) == key
    ]
    keywords, defaults = function_keywords(function), {a.name: a for a in function.attribute_proto}
    optional = {
        n
        for n in keywords
        if n not in defaults and any(n not in c.attributes or n in c.unset for c in calls)
    }
    block = Block(source, py.INDENT, None, {n: (k, n in optional) for n, k in keywords.items()})
    parameters: list[Code] = []
    for index, name in enumerate(function.input):
        info = agreed(call.inputs[index] if index < len(call.inputs) else ABSENT for call in calls)
        parameters.append(f"{block.define(name)}: {literals.annotation(info, source)}")
    parameters += ["*"] * bool(keywords)
    for name, keyword in keywords.items():
        head = (
            f"{keyword}: {_attribute_annotation(name, calls, defaults, name in optional, source)}"
        )
        if name in defaults and defaults[name].type in (_Kind.GRAPH, _Kind.GRAPHS):
            raise Inexpressible(path, "the bindings pass no graph to a function")
        if name in defaults:
            parameters.append(
                py.enclose(f"{head} = ", literals.attribute(defaults[name], None, source))
            )
        else:
            parameters.append(f"{head} = None" if name in optional else head)
    outputs = [fitted(call.inferred, len(function.output)) for call in calls]
    returns = [literals.annotation(agreed(given), source) for given in zip(*outputs, strict=True)]
    variable = source.functions[key]
    if not returns or not s.graph_domain(key[0]):
        raise Inexpressible(
            path, "the bindings write only functions with results, in a domain of their own"
        )
    named = None if variable == key[1] else literals.string(key[1])
    version = None if calls[0].opset == 1 else str(calls[0].opset)
    yield py.lines(
        py.call(f"@{source.use('function')}", literals.string(key[0]), name=named, version=version)
    )
    returned = returns[0] if len(returns) == 1 else Group("tuple[", returns, "]", is_index=True)
    yield py.function_head(variable, parameters, returned)
    if function.doc_string.strip():
        yield py.docstring(s.text_of(function.doc_string), py.INDENT)
    yield from block.statements(function, path)
    results = [block.value(name) for name in function.output]
    line = f"{py.INDENT}return {', '.join(map(py.flat, results))}"
    whole = results[0] if len(results) == 1 else py.tuple_of(results)
    yield line if len(line) <= py.WIDTH else py.lines(py.enclose("return ", whole), py.INDENT)


def _attribute_annotation(
    name: str,
    calls: list[Call],
    defaults: dict[str, onnx.AttributeProto],
    is_optional: bool,
    source: Source,
) -> str:
    """An int may be a dtype, and a string one of few, so only numbers and their lists are typed."""
    given = [*filter(None, [defaults.get(name), *(call.value(name) for call in calls)])]
    plain = _ANNOTATIONS.get(given[0].type) if given and not is_optional else None
    return plain or source.use("Any")


def _build(model: onnx.ModelProto, shapes: Shapes, source: Source) -> Iterator[str]:
    graph, block = model.graph, Block(source, 2 * py.INDENT)
    block.weights = {tensor.name: tensor for tensor in graph.initializer}
    yield f"def build() -> {source.use('onnx')}.ModelProto:"
    if model.training_info:
        message = "the graphs for training are left out"
        source.warnings.append(Problem(("training_info", 0), "", message, "", "warning"))
    doc = model.doc_string or graph.doc_string
    entries = [
        f"{literals.string(e.key)}: {literals.string(e.value)}" for e in model.metadata_props
    ]
    opening = py.call(
        f"with {source.use('Graph')}",
        literals.string(graph.name or "main"),
        doc=doc and literals.string(doc),
        metadata=Group("{", entries, "}") if entries else None,
    )
    yield py.lines(py.enclose("", opening, " as g:"), py.INDENT)
    body = [
        *_inputs(model, block, source),
        *block.sparse_initializers(graph),
        *block.statements(graph, ("graph",), scoped=True),
        *block.initializers(entry.name for entry in graph.output),
        *_stated_shapes(graph, shapes, block, source),
    ]
    yield from body or [f"{2 * py.INDENT}pass"]
    made, versions = _outputs(graph, block), list(_versions(model))
    variable = source.fresh("model") if versions else ""
    yield py.lines(py.enclose(f"{variable} = " if versions else "return ", made), py.INDENT)
    if versions:
        yield from (f"{py.INDENT}{variable}.{assignment}" for assignment in versions)
        yield f"{py.INDENT}return {variable}"


def _versions(model: onnx.ModelProto) -> Iterator[str]:
    if model.domain:
        yield f"domain = {literals.string(model.domain)}"
    if model.model_version:
        yield f"model_version = {model.model_version}"


def _inputs(model: onnx.ModelProto, block: Block, source: Source) -> Iterator[str]:
    for entry in model.graph.input:
        # Before IR version 4 every weight had to be listed as an input.
        if entry.name in block.weights and model.ir_version < 4:
            continue
        info = from_type_proto(entry.type)
        described: list[Code] = (
            [literals.type_proto(info.type, info.shape, source)]
            if not info.dtype
            else [literals.dtype(info.dtype, source)]
        )
        if info.dtype and info.shape is not None:
            described.append(literals.shape(info.shape))
        doc = entry.doc_string and literals.string(entry.doc_string)
        variable, weight = block.define(entry.name), block.weights.pop(entry.name, None)
        default = None if weight is None else literals.data(weight, variable, source)
        call = py.call("g.input", literals.string(entry.name), *described, doc=doc, default=default)
        yield block.assign(variable, call)


def _stated_shapes(
    graph: onnx.GraphProto, shapes: Shapes, block: Block, source: Source
) -> Iterator[str]:
    """onnx demands a rank for each output, so one that cannot be inferred is stated."""
    for index, node in enumerate(graph.node):
        call = source.calls["graph", "node", index][0]
        for name, found, declared in zip(node.output, call.inferred, call.declared, strict=True):
            stated, variable = shapes.get(name), block.values.get(name)
            is_open = stated is not None and declared.dtype and found.shape is None
            if is_open and isinstance(variable, str):
                shape = py.call(f"{source.use('ir')}.Shape", literals.shape(stated or ()))
                yield block.assign(f"{variable}.shape", shape)


def _outputs(graph: onnx.GraphProto, block: Block) -> Code:
    if not graph.output:
        raise Inexpressible(("graph",), "the bindings build only models that have an output")
    values = {s.text_of(entry.name): block.value(entry.name) for entry in graph.output}
    if all(python_identifier(name) == name for name in values):
        return Group(
            "g.to_model(", [py.enclose(f"{n}=", value) for n, value in values.items()], ")"
        )
    pairs = [py.enclose(f"{literals.string(name)}: ", value) for name, value in values.items()]
    return py.call("g.to_model", Group("**{", pairs, "}"))
