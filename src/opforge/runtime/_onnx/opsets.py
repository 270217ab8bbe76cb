"""Chooses the opset of each domain for a model, and the local functions that it carries."""

import base64
import functools
import graphlib
from collections.abc import Iterable
from typing import NamedTuple

import onnx

from opforge._onnx.structure import all_nodes
from opforge.runtime._schema import CallError, Operator

# For a graph whose calls name no standard opset. Runtimes have long had it.
USUAL_OPSET = 21
# Opsets at which an operator's meaning changed in a way that its schema does not show.
SILENT_CHANGES = {"DFT": 20, "GroupNormalization": 21, "Resize": 11, "RoiAlign": 16, "Split": 18}
SILENT_CHANGES |= dict.fromkeys(("Hardmax", "LogSoftmax", "Softmax"), 13)
_OPEN = 2**31


class _Span(NamedTuple):
    """The opsets that suit every call so far, the calls that bound them, and the one asked for."""

    first: int
    last: int
    wanted: int
    first_set_by: str
    last_set_by: str


@functools.cache
def registered(name: str, opset: int, domain: str = "") -> onnx.defs.OpSchema | None:
    """The installed onnx's schema for an operator in an opset."""
    try:
        return onnx.defs.get_schema(name, opset, domain)
    except (onnx.defs.SchemaError, TypeError):  # The second for text that is not Unicode.
        return None


@functools.cache
def _last_opset(operator: Operator) -> int:
    if operator.until is not None:
        return operator.until
    # The installed onnx may know of a later revision than the package does.
    last = _OPEN
    while (later := registered(operator.name, last, operator.domain)) is not None:
        if later.since_version <= operator.since:
            break
        last = later.since_version - 1
    return last


@functools.cache
def functions_of(operator: Operator) -> list[onnx.FunctionProto]:
    encoded = ("".join(lines) for lines in operator.functions)
    return [onnx.FunctionProto.FromString(base64.b64decode(text)) for text in encoded]


class Opsets:
    """What the calls in one graph need. `imports` has the opset that each domain would get now."""

    def __init__(self, ceiling: int = _OPEN) -> None:
        self.imports: dict[str, int] = {}
        self._ceiling = ceiling
        self._spans: dict[str, _Span] = {}
        self._seen: set[tuple[Operator, int]] = set()
        self._functions: dict[tuple[str, str], onnx.FunctionProto] = {}

    @property
    def standard(self) -> int:
        return self.imports.get("", USUAL_OPSET)

    def require(self, operator: Operator, opset: int) -> None:
        """Calls from several opsets mix as long as one opset has all of their revisions."""
        if (operator, opset) in self._seen:
            return
        label = f"{operator.name} of opset {opset}"
        own = _Span(operator.since, _last_opset(operator), opset, label, label)
        span = self._spans.get(operator.domain, own)
        if own.first > span.last or own.last < span.first:
            other = span.last_set_by if own.first > span.last else span.first_set_by
            raise operator.error(
                f"this graph has {other}, and no opset of {operator.domain or 'ai.onnx'} has both "
                f"that and {label}; take them from one opset module"
            )
        functions = {(f.domain, f.name): f for f in functions_of(operator)}
        for key, function in functions.items():
            if self._functions.get(key, function) != function:
                raise operator.error(f"this graph already has another body for {function.name}")
        self._functions |= functions
        if own.first > span.first:
            span = span._replace(first=own.first, first_set_by=label)
        if own.last < span.last:
            span = span._replace(last=own.last, last_set_by=label)
        self._spans[operator.domain] = span = span._replace(wanted=max(span.wanted, opset))
        self.imports[operator.domain] = max(span.first, min(span.wanted, span.last, self._ceiling))
        self._seen.add((operator, opset))

    def complete(self, model: onnx.ModelProto, used: Iterable[tuple[str, str]]) -> None:
        """Gives a model that uses these operators its functions, imports and IR version."""
        pending = list(used)
        domains = {domain for domain, _ in pending}
        carried: dict[tuple[str, str], onnx.FunctionProto] = {}
        while pending:
            key = pending.pop()
            if key in self._functions and key not in carried:
                carried[key] = self._functions[key]
                pending += ((node.domain, node.op_type) for node in all_nodes(carried[key].node))
        model.functions.extend(carried[key] for key in _callees_first(carried))
        imports: dict[str, int] = {}
        for function in model.functions:
            for entry in function.opset_import:
                imports[entry.domain] = max(entry.version, imports.get(entry.domain, 1))
        for domain in domains | imports.keys():
            usual = imports.get(domain, 1 if domain else USUAL_OPSET)
            imports[domain] = self.imports.get(domain, usual)
        for function in model.functions:
            _move(function, imports)
        model.opset_import.extend(
            onnx.helper.make_opsetid(*pair) for pair in sorted(imports.items())
        )
        # Version 4 lets an initializer be no input, and 9 gives functions default attributes.
        model.ir_version = max(9 if carried else 4, *map(_ir_version, model.opset_import), 0)


def _ir_version(entry: onnx.OperatorSetIdProto) -> int:
    if entry.domain not in ("", "ai.onnx.ml"):
        return 0
    # The table lacks the opsets that no release ended on.
    table = onnx.helper.OP_SET_ID_VERSION_MAP.items()
    domain = entry.domain or "ai.onnx"
    later = [ir for (name, opset), ir in table if name == domain and opset >= entry.version]
    return min(later, default=onnx.IR_VERSION)


def _callees_first(functions: dict[tuple[str, str], onnx.FunctionProto]) -> list[tuple[str, str]]:
    """The order that onnx's reference evaluator needs."""
    calls = {
        key: sorted(
            {(node.domain, node.op_type) for node in all_nodes(function.node)} & set(functions)
        )
        for key, function in sorted(functions.items())
    }
    try:
        return list(graphlib.TopologicalSorter(calls).static_order())
    except graphlib.CycleError as error:
        raise CallError(f"the body of {error.args[1][0][1]} calls itself") from None


def _move(function: onnx.FunctionProto, imports: dict[str, int]) -> None:
    """Puts a function in the model's opsets, as ONNX demands, where that keeps its meaning."""
    for entry in function.opset_import:
        target = imports[entry.domain]
        for node in all_nodes(function.node):
            if node.domain == entry.domain and not means_the_same(node, entry.version, target):
                raise CallError(
                    f"{function.name}: its body uses {node.op_type} of opset {entry.version}, "
                    f"which differs in this graph's opset {target}; build the graph in opset "
                    f"{entry.version}, or write the body for opset {target}"
                )
        entry.version = target


def means_the_same(node: onnx.NodeProto, opset: int, target: int) -> bool:
    old, new = (registered(node.op_type, version, node.domain) for version in (opset, target))
    if old is None or new is None or new.deprecated:
        return old is None
    if old.since_version == new.since_version:
        return True
    # Split changed only for a node that does not give the sizes.
    spared = node.op_type == "Split" and any(node.input[1:])
    if not spared and min(opset, target) < SILENT_CHANGES.get(node.op_type, 0) <= max(
        opset, target
    ):
        return False
    given = {attribute.name for attribute in node.attribute}
    before, after = old.attributes, new.attributes
    return (
        [slot.name for slot in old.inputs[: len(node.input)]]
        == [slot.name for slot in new.inputs[: len(node.input)]]
        and new.min_input <= len(node.input)
        and len(node.output) <= new.max_output
        and given <= after.keys()
        and all(name in given for name in after if after[name].required)
        and all(
            before[name].default_value == after[name].default_value
            for name in before.keys() & after.keys() - given
        )
    )
