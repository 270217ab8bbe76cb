"""Gives onnx the bodies of registered operators.

Python cannot put a body into an OpSchema. So while operators are registered, the places in which
onnx looks for one are wrapped: the schema's accessors, the inliner and the reference evaluator.
The wrappers pass every other operator on.
"""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import onnx
from onnx.defs import OpSchema
from onnx.onnx_cpp2py_export import inliner

# Before anything is registered, since this import fails if two domains share an operator's name.
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import OpFunction

from opforge import model as m
from opforge._catalog.selection import operators_by_name
from opforge._onnx import structure as s
from opforge._onnx.bodies import CarriedBodies, UnusableBody, has_own_body, own_function
from opforge._onnx.rewrite.moves import CannotMove, moved_function
from opforge._onnx.settings import Attributes, with_defaults
from opforge._onnx.walk import find_calls

_Find = Callable[[str, str, int], m.Revision | None]
_originals: dict[tuple[object, str], Any] = {}


def install(catalog: m.Catalog, whole: m.Catalog) -> None:
    """`whole` has the standard too."""
    operators = operators_by_name(catalog)

    def find(domain: str, name: str, opset: int) -> m.Revision | None:
        operator = operators.get((s.domain_name(domain), name))
        revision = operator.at(opset) if operator else None
        return revision if revision and has_own_body(revision) else None

    for name, accessor in _ACCESSORS.items():
        _wrap(OpSchema, name, functools.partial(_accessor, find, accessor))
    _wrap(ReferenceEvaluator, "_load_impl", functools.partial(_loader, find))
    _wrap(inliner, "inline_selected_functions2", functools.partial(_inliner, whole))


def remove() -> None:
    while _originals:
        (owner, name), original = _originals.popitem()
        setattr(owner, name, original)


def _wrap(owner: object, name: str, wrapper: Callable[[Any], Any]) -> None:
    # Older releases of onnx lack some of these.
    if original := vars(owner).get(name):
        _originals[owner, name] = original
        setattr(owner, name, wrapper(original))


def _is_chosen(revision: m.Revision) -> bool:
    return any(body.attribute for body in revision.bodies)


def _function(schema: OpSchema, revision: m.Revision, node: bytes = b"") -> bytes:
    attributes = {a.name: a for a in onnx.NodeProto.FromString(node).attribute}
    try:
        function = own_function(revision, attributes if node else None)
    except UnusableBody:
        return b""
    assert function is not None
    function.domain = schema.domain
    return function.SerializeToString()


# A body that an attribute chooses is what onnx calls context dependent.
_ACCESSORS: Mapping[str, Callable[..., object]] = {
    "has_function": lambda _, r: not _is_chosen(r),
    "function_opset_versions": lambda _, r: [] if _is_chosen(r) else [r.since],
    "_function_body": _function,
    "get_function_with_opset_version": lambda schema, r, opset_version: _function(schema, r),
    "has_context_dependent_function": lambda _, r: _is_chosen(r),
    "context_dependent_function_opset_versions": lambda _, r: [r.since] if _is_chosen(r) else [],
    "all_function_opset_versions": lambda _, r: [r.since],
    "get_context_dependent_function": lambda schema, r, node, types: _function(schema, r, node),
    "get_context_dependent_function_with_opset_version": (
        lambda schema, r, opset, node, types: _function(schema, r, node)
    ),
}


def _accessor(find: _Find, ours: Callable[..., object], original: Any) -> object:
    theirs = original.fget if isinstance(original, property) else original

    def access(schema: OpSchema, *arguments: object, **named: object) -> object:
        revision = find(schema.domain, schema.name, schema.since_version)
        if revision is None or revision.since != schema.since_version:
            return theirs(schema, *arguments, **named)  # type: ignore[misc]
        return ours(schema, revision, *arguments, **named)

    return property(access) if isinstance(original, property) else access


def _loader(find: _Find, original: Any) -> object:
    def load(evaluator: Any, node: onnx.NodeProto, *arguments: object, **named: object) -> object:
        key = node.domain, node.op_type
        # The model's own function, and an implementation that the user gives, come first.
        is_defined = key in evaluator.new_ops_ or key in evaluator.functions_
        if not is_defined and (revision := find(*key, evaluator.opsets.get(node.domain, 0))):
            return functools.partial(_ByBody, revision=revision, parent=evaluator)
        return original(evaluator, node, *arguments, **named)

    return load


class _ByBody(OpFunction):
    """Finds its body when it runs, since a function's caller may be the one who sets the choice."""

    def __init__(
        self, node: onnx.NodeProto, run_params: Any, *, revision: m.Revision, parent: Any
    ) -> None:
        super().__init__(node, run_params, impl=self, attributes={})
        self._revision, self._parent = revision, parent
        self._evaluators: dict[tuple[bytes, ...], Any] = {}

    def _run(self, *inputs: Any, **values: Any) -> Any:
        written = self.onnx_node.attribute
        given = [
            _linked(attribute, values[attribute.name]) if attribute.ref_attr_name else attribute
            for attribute in written
            if values[attribute.name] is not None
        ]
        key = tuple(attribute.SerializeToString() for attribute in given)
        if key not in self._evaluators:
            function = self._function({attribute.name: attribute for attribute in given})
            new_ops = list(self._parent.new_ops_.values())
            self._evaluators[key] = type(self._parent)(function, new_ops=new_ops)
        body = self._evaluators[key]
        # An older onnx does not fill in the optional inputs that a node leaves off.
        left_off = [None] * (len(body.input_names) - len(inputs))
        return self._run_impl(body, *inputs, *left_off)  # type: ignore[no-untyped-call]

    def _function(self, given: Attributes) -> onnx.FunctionProto:
        """With values for its references, which some of the evaluator's operators cannot follow."""
        try:
            function = own_function(self._revision, given)
        except UnusableBody as reason:
            raise ValueError(f"{self.onnx_node.op_type}: {reason}") from None
        assert function is not None
        arguments = with_defaults(function, given)
        for node in list(s.all_nodes(function.node)):
            for attribute in [each for each in node.attribute if each.ref_attr_name]:
                name, value = attribute.name, arguments.get(attribute.ref_attr_name)
                if value is None:
                    node.attribute.remove(attribute)
                else:
                    attribute.CopyFrom(value)
                    attribute.name = name
        return function


def _linked(attribute: onnx.AttributeProto, value: Any) -> onnx.AttributeProto:
    """A caller's value as a proto again, from the form in which the evaluator holds it."""

    def plain(item: Any) -> Any:
        if isinstance(item, np.ndarray):
            return onnx.numpy_helper.from_array(item)
        return getattr(item, "proto_", getattr(item, "type_proto", item))

    held = list(map(plain, value)) if isinstance(value, list) else plain(value)
    return onnx.helper.make_attribute(attribute.name, held, attr_type=attribute.type or None)


def _inliner(whole: m.Catalog, original: Any) -> object:
    def inline(data: bytes, ids: list[tuple[str, str]], exclude: bool) -> object:
        model = onnx.ModelProto.FromString(data)
        calls = [
            call
            for call in find_calls(model, whole)
            if ((s.graph_domain(call.domain), call.name) in ids) != exclude
        ]
        added = []
        for function in CarriedBodies(whole).attach(model, calls):
            try:
                added.append(moved_function(function, s.imports_of(model), whole))
            except CannotMove as reason:
                raise ValueError(f"{function.name}: {reason}") from None
        if not added:
            return original(data, ids, exclude)
        _add_functions(model, added)
        keys = [(function.domain, function.name) for function in added]
        inlined = inliner.inline_selected_functions(model.SerializeToString(), keys, False)
        return original(inlined, ids, exclude)

    return inline


def _add_functions(model: onnx.ModelProto, functions: list[onnx.FunctionProto]) -> None:
    model.functions.extend(functions)
    imported = s.imports_of(model)
    wanted = {s.domain_name(e.domain): e for function in functions for e in function.opset_import}
    model.opset_import.extend(entry for name, entry in wanted.items() if name not in imported)
    # The inliner overlooks the defaults of a function.
    defaults = {
        (function.domain, function.name): function.attribute_proto for function in functions
    }
    for _, block in s.blocks_of(model):
        for node in s.all_nodes(block.node):
            given = {attribute.name for attribute in node.attribute}
            lacking = defaults.get((node.domain, node.op_type), ())
            node.attribute.extend(a for a in lacking if a.name not in given)
