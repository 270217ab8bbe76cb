"""The nodes of a graph or function as Python statements, one call for each."""

import itertools
import re
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence

import onnx

from opforge import model as m
from opforge._base.phrases import code
from opforge._catalog.parameters import parameter_at, shared_variable
from opforge._codegen import python_layout as py
from opforge._codegen.names import python_identifier, unique
from opforge._codegen.python_layout import Code
from opforge._codegen.signature import python_signature
from opforge._models.to_python import literals
from opforge._models.to_python.source import RESERVED, Inexpressible, Source, variable_stem
from opforge._onnx import structure as s
from opforge._onnx.attributes import attribute_proto
from opforge._onnx.calls import Call
from opforge._onnx.subgraphs import signature
from opforge._onnx.value_info import UNKNOWN, ValueInfo
from opforge._onnx.value_types import OMITTED, dtype_name

# A constant up to this size is written where it is used.
_MOST_INLINED = 8
_DTYPES_OF_PYTHON = ("bool", "int64", "string")
_CONSTANT_KINDS = ("value_float", "value_floats", "value_int", "value_ints")


class Block:
    """Writes one graph or function. Each of its `values` is a variable, or a small constant.

    `parameters` has the keyword for each attribute of the function, and whether it may be None.
    """

    def __init__(
        self,
        source: Source,
        indent: str,
        values: ChainMap[str, str | onnx.TensorProto] | None = None,
        parameters: Mapping[str, tuple[str, bool]] | None = None,
    ) -> None:
        self.values: ChainMap[str, str | onnx.TensorProto] = values or ChainMap()
        # The main graph's initializers, each of which is added just before its first use.
        self.weights: dict[str, onnx.TensorProto] = {}
        self._source, self._indent, self._parameters = source, indent, parameters or {}

    def define(self, name: str, operator: str = "") -> str:
        variable = self._source.fresh(variable_stem(s.text_of(name), operator)) if name else "_"
        self.values[name] = variable
        return variable

    def value(self, name: str) -> Code:
        """An expression that has the value's dtype wherever it stands."""
        found = self.values[name] if name else "None"
        return found if isinstance(found, str) else literals.typed_tensor(found, name, self._source)

    def assign(self, targets: str, value: Code) -> str:
        return py.lines(py.enclose(f"{targets} = " if targets else "", value), self._indent)

    def constant(self, name: str, tensor: onnx.TensorProto) -> Iterator[str]:
        if literals.is_plain(tensor, _MOST_INLINED):
            self.values[name] = tensor
        else:
            expression = literals.typed_tensor(tensor, s.text_of(name), self._source)
            yield self.assign(self.define(name, "constant"), expression)

    def initializers(self, names: Iterable[str]) -> Iterator[str]:
        """Adds those of these values that are weights and have not been added."""
        for name in names if self.weights else ():
            if (tensor := self.weights.pop(name, None)) is not None:
                variable = self.define(name)
                elements = literals.data(tensor, variable, self._source)
                dtype = literals.dtype(dtype_name(tensor.data_type), self._source)
                added = py.call("g.initializer", literals.string(name), elements, dtype)
                yield self.assign(variable, added)

    def sparse_initializers(self, graph: onnx.GraphProto) -> Iterator[str]:
        for sparse in graph.sparse_initializer:
            yield from self.constant(sparse.values.name, literals.dense_tensor(sparse))

    def statements(self, block: s.Block, path: s.Path, *, scoped: bool = False) -> Iterator[str]:
        """With `scoped`, a node named `layer/Add` stands in `with g.scope("layer")`."""
        calls = []
        for index, node in enumerate(block.node):
            if (tensor := self._as_constant(node, (*path, "node", index))) is None:
                calls.append((node, (*path, "node", index)))
            else:
                yield from self.constant(node.output[0], tensor)
        outer = self._indent
        for prefix, grouped in itertools.groupby(calls, lambda pair: _prefix(pair[0]) * scoped):
            run, self._indent = list(grouped), outer
            if prefix:
                # Inside the scope, a weight's name would get its prefix.
                yield from self.initializers(s.names_used_by(node for node, _ in run))
                yield py.lines(py.Group("with g.scope(", [literals.string(prefix)], "):"), outer)
            self._indent = outer + py.INDENT * bool(prefix)
            for node, here in run:
                yield from self.initializers(s.names_used_by([node]))
                yield from self._node(node, here, s.text_of(node.name).removeprefix(f"{prefix}/"))
        self._indent = outer

    def _as_constant(self, node: onnx.NodeProto, path: s.Path) -> onnx.TensorProto | None:
        call = self._source.calls[path][0]
        if (call.domain, call.name, len(node.attribute)) != (m.DEFAULT_DOMAIN, "Constant", 1):
            return None
        (attribute,) = node.attribute
        if attribute.ref_attr_name or attribute.name not in ("value", *_CONSTANT_KINDS):
            return None
        value = onnx.helper.get_attribute_value(attribute)
        if isinstance(value, onnx.TensorProto):
            return value
        element = onnx.TensorProto.INT64 if "int" in attribute.name else onnx.TensorProto.FLOAT
        sizes, items = ([len(value)], value) if isinstance(value, list) else ([], [value])
        return onnx.helper.make_tensor("", element, sizes, items)

    def _node(self, node: onnx.NodeProto, path: s.Path, label: str) -> Iterator[str]:
        call, inputs, outputs = (
            self._source.calls[path][0],
            _trimmed(node.input),
            _trimmed(node.output),
        )
        keywords: dict[str, Code | None] = {}
        if call.function is not None:
            callee = self._source.functions[s.function_key(call.function)]
            arguments = [
                *map(self.value, inputs),
                *["None"] * (len(call.function.input) - len(inputs)),
            ]
            names = function_keywords(call.function)
            outputs += [""] * (len(call.function.output) - len(outputs))
            is_tuple = len(outputs) != 1
        else:
            assert call.revision is not None
            callee, called = (
                self._source.operator(call, path),
                python_signature(call.revision, spread=True),
            )
            arguments = [*self._operands(self._source.calls[path], call.revision, inputs)]
            # Up to the last input that is required, one that is left out still needs its None.
            arguments += ["None" for given in called.inputs[len(inputs) :] if not given.omissible]
            names = {option.parameter.name: option.name for option in called.options}
            is_tuple = called.returns != "one" or len(outputs) > 1
            if called.returns == "variadic" or len(outputs) > len(called.results):
                is_counted = call.subgraphs or call.value("num_outputs")
                keywords["_outputs"] = None if is_counted else str(len(outputs))
            elif len(outputs) < len(called.results):
                outputs += [""] * (len(called.results) - len(outputs))
            keywords["_name"] = None if _is_automatic(label, call.name) else literals.string(label)
        given: dict[str, Code | None] = {}
        for index, attribute in enumerate(node.attribute):
            if attribute.name not in names:
                continue
            here = (*path, "attribute", index)
            if attribute.type == attribute.GRAPH and not attribute.ref_attr_name:
                given[names[attribute.name]] = name = self._source.fresh(attribute.name)
                yield from self._subgraph(name, attribute, here)
            else:
                given[names[attribute.name]] = self._attribute(attribute, call, here)
        targets = ", ".join(self.define(name, call.name) for name in outputs)
        if is_tuple and len(outputs) == 1:
            targets = f"({targets},)"
        elif len(f"{self._indent}{targets} = {callee}(") > py.WIDTH and len(outputs) > 1:
            targets = py.exploded(py.tuple_of(targets.split(", ")), self._indent).lstrip()
        yield self.assign(targets, py.call(callee, *arguments, **given, **keywords))
        yield from self._stated_dtypes(node, self._source.calls[path])

    def _stated_dtypes(self, node: onnx.NodeProto, calls: list[Call]) -> Iterator[str]:
        """For an output of a graph whose dtype cannot be inferred."""
        for index, name in enumerate(node.output):
            dtype = agreed(call.declared[index] for call in calls).dtype
            if name and dtype and any(call.inferred[index].type is None for call in calls):
                stated = f"{self._source.use('ir')}.DataType.{literals.enum_name(dtype)}"
                yield self.assign(f"{self.values[name]}.dtype", stated)

    def _operands(
        self, calls: list[Call], revision: m.Revision, names: Sequence[str]
    ) -> Iterator[Code]:
        """A constant is a bare number or list where the schema leaves no doubt about its dtype."""
        parameters = [parameter_at(revision.operands, index) for index in range(len(names))]
        fixed = {
            shared_variable(parameter)
            for index, (parameter, name) in enumerate(zip(parameters, names, strict=True))
            if parameter and name and isinstance(self.values[name], str)
            if all(call.inputs[index].type not in (None, OMITTED) for call in calls)
        } - {""}
        for parameter, name in zip(parameters, names, strict=True):
            found = self.values[name] if name else "None"
            if isinstance(found, str) or parameter is None:
                yield self.value(name)
                continue
            is_clear = shared_variable(parameter) in fixed or (
                not parameter.many
                and (
                    len(revision.allowed_types(parameter)) == 1
                    or dtype_name(found.data_type) in _DTYPES_OF_PYTHON
                )
            )
            # Pow refuses a bare exponent that would make a fraction of integers.
            is_clear &= calls[0].name != "Pow" or all(
                "float" in str(c.inputs[0].dtype) for c in calls
            )
            yield literals.data(found, name, self._source) if is_clear else self.value(name)

    def _attribute(self, attribute: onnx.AttributeProto, call: Call, path: s.Path) -> Code:
        parameter = None if call.function is not None else call.parameter(attribute.name)
        if attribute.type == attribute.GRAPHS:
            raise Inexpressible(path, "the bindings take no list of graphs")
        if not attribute.ref_attr_name:
            return literals.attribute(
                attribute, parameter.type if parameter else None, self._source
            )
        variable, may_be_none = self._parameters[attribute.ref_attr_name]
        default = parameter and attribute_proto(parameter, parameter.default)
        if call.function is not None:
            default = next(
                (a for a in call.function.attribute_proto if a.name == attribute.name), None
            )
        if not (may_be_none and default):
            return variable
        fallback = literals.attribute(default, parameter.type if parameter else None, self._source)
        return f"{py.flat(fallback)} if {variable} is None else {variable}"

    def _subgraph(self, name: str, attribute: onnx.AttributeProto, path: s.Path) -> Iterator[str]:
        graph, calls = attribute.g, self._source.calls[path[:-2]]
        expected = signature(calls[0], attribute.name)
        if calls[0].function is not None or expected is None or expected.inputs is None:
            message = f"the schema does not say what {code(attribute.name)} takes"
            raise Inexpressible(path, message, "`opforge migrate` may give it an opset that does")
        inner = Block(
            self._source, self._indent + py.INDENT, self.values.new_child(), self._parameters
        )
        taken = [
            agreed(call.subgraphs[attribute.name].inputs[i] for call in calls)
            for i in range(len(graph.input))
        ]
        parameters = [
            f"{inner.define(entry.name)}: {literals.annotation(info, self._source)}"
            for entry, info in zip(graph.input, taken, strict=True)
        ]
        yield ""
        yield py.function_head(
            name, parameters, f"list[{self._source.use('Any')}]", "", self._indent
        )
        for tensor in graph.initializer:
            if tensor.name not in inner.values.maps[0]:
                yield from inner.constant(tensor.name, tensor)
        yield from inner.sparse_initializers(graph)
        yield from inner.statements(graph, (*path, "g"))
        results = literals.listed(inner.value(entry.name) for entry in graph.output)
        yield py.lines(py.enclose("return ", results), inner._indent)
        yield ""


def function_keywords(function: onnx.FunctionProto) -> dict[str, str]:
    """The keyword for each attribute of a function."""
    attributes = sorted(s.attribute_names(function))
    return dict(zip(attributes, unique(attributes, python_identifier, taken=RESERVED), strict=True))


def agreed(values: Iterable[ValueInfo]) -> ValueInfo:
    """The type that a value has in every call of its function, if there is one."""
    types = {info.type for info in values}
    return ValueInfo(types.pop()) if len(types) == 1 else UNKNOWN


def _trimmed(names: Sequence[str]) -> list[str]:
    listed = list(names)
    while listed and not listed[-1]:
        listed.pop()
    return listed


def _prefix(node: onnx.NodeProto) -> str:
    return s.text_of(node.name).rpartition("/")[0]


def _is_automatic(label: str, operator: str) -> bool:
    """Whether an exporter made the name up, as the bindings will."""
    pattern = rf"|node_.*|n\d+|{re.escape(operator)}(?:[_.]?\d+)*"
    return bool(re.fullmatch(pattern, label, re.IGNORECASE))
