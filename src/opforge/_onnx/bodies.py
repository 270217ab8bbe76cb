"""The bodies of a team's own operators, as the functions that travel with them in a model."""

import functools
import graphlib
import itertools
import math
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import onnx

from opforge import model as m
from opforge import text
from opforge._base.limits import BODY_CASES, NESTING
from opforge._base.phrases import code, counted
from opforge._catalog.parameters import as_listed
from opforge._catalog.selection import operators_by_name
from opforge._onnx import settings
from opforge._onnx import structure as s
from opforge._onnx.attributes import attribute_items, attribute_proto
from opforge._onnx.calls import Call
from opforge._onnx.settings import Attributes

# Runtimes know these sources' operators, and have kernels that beat a body.
_STOCK = ("onnx", "onnxruntime")


class UnusableBody(Exception):
    """Its text says why, in words that fit many operators."""


def is_own(revision: m.Revision) -> bool:
    return revision.origin not in _STOCK


def has_own_body(revision: m.Revision) -> bool:
    return is_own(revision) and any(not body.context for body in revision.bodies)


def own_function(
    revision: m.Revision, attributes: Attributes | None = None
) -> onnx.FunctionProto | None:
    """The body that a stock runtime needs for a node with these attributes, if it needs one.

    Raises UnusableBody for a spoilt one, and where an attribute that is not known chooses it.
    """
    if not has_own_body(revision):
        return None
    parameters = {attribute.name: attribute for attribute in revision.attributes}
    for body in reversed(revision.bodies):
        chooser = parameters.get(body.attribute)
        if not body.context and (chooser is None or _value(chooser, attributes) in body.values):
            return function_of(revision, body)
    raise UnusableBody(f"it has no body for this value of {code(revision.bodies[-1].attribute)}")


def function_for(call: Call) -> onnx.FunctionProto | None:
    """As `own_function`. It serves no node with more variadic values than it has."""
    revision = call.revision
    if revision is None or not (function := own_function(revision, settings.given_by(call))):
        return None
    for parameters, values, names, noun in (
        (revision.operands, call.inputs, function.input, "input"),
        (revision.results, call.declared, function.output, "output"),
    ):
        if parameters and parameters[-1].many and len(values) > len(names):
            raise UnusableBody(f"its body has {counted(len(names), noun)}, not {len(values)}")
    return function


def function_of(revision: m.Revision, body: m.Body) -> onnx.FunctionProto:
    """It takes every declared attribute and has their defaults, so a node may set or omit any."""
    function = onnx.FunctionProto()
    function.CopyFrom(_parsed(body.text))
    function.domain = s.graph_domain(function.domain)
    for opset in function.opset_import:
        opset.domain = s.graph_domain(opset.domain)
    for node in s.all_nodes(function.node):
        node.domain = s.graph_domain(node.domain)
    del function.attribute[:], function.attribute_proto[:]
    for attribute in revision.attributes:
        if default := attribute_proto(attribute, attribute.default):
            function.attribute_proto.append(default)
        else:
            function.attribute.append(attribute.name)
    return function


def _value(chooser: m.Parameter, attributes: Attributes | None) -> m.Atom:
    """Spelt as in the choices."""
    given = (attributes or {}).get(chooser.name)
    items = (chooser.default,) if given is None else attribute_items(given, chooser.type)
    is_hidden = attributes is None or (given is not None and given.ref_attr_name)
    if is_hidden or len(items) != 1 or items[0] is None or isinstance(items[0], tuple):
        raise UnusableBody(f"its body depends on {code(chooser.name)}, whose value is not known")
    return as_listed(items[0], chooser)


class Case(NamedTuple):
    """An operator's function, and those that it calls, for some values of its attributes.

    The `values` are as a node stores them.
    A model has one function of a name. So beside another case, the function and its nodes take
    this `name` in place of the operator's.
    """

    values: Mapping[str, int | str]
    name: str
    functions: list[onnx.FunctionProto]


class CarriedBodies:
    """The functions that travel with a team's own operators, so that any runtime runs them."""

    def __init__(self, catalog: m.Catalog) -> None:
        self._operators = operators_by_name(catalog)
        self._choosers: dict[int, tuple[m.Revision, list[m.Parameter]]] = {}

    def of(
        self,
        domain: str,
        name: str,
        revision: m.Revision,
        attributes: Attributes | None = None,
    ) -> list[onnx.FunctionProto]:
        """The revision's function, if it needs one, and every function that it comes to call."""
        carried: dict[tuple[str, str], m.Revision] = {}
        functions = []
        pending = [((domain, name), revision, attributes)]
        while pending:
            key, revision, attributes = pending.pop()
            if carried.get(key) is revision or not has_own_body(revision):
                continue
            if carried.setdefault(key, revision) is not revision:
                raise UnusableBody("its body needs two revisions of one operator")
            function = own_function(revision, attributes)
            assert function is not None
            # The domain may be called by an alias.
            function.domain, function.name = s.graph_domain(key[0]), key[1]
            functions.append(function)
            arguments = None if attributes is None else settings.with_defaults(function, attributes)
            for node, _, callee in self._callees(function):
                written, unset = settings.resolved(node, arguments)
                passed = {k: value for k, value in written.items() if k not in unset}
                node.op_type = self.case_name(node.op_type, callee, passed)
                pending.append(((s.domain_name(node.domain), node.op_type), callee, passed))
        return functions

    def cases(self, domain: m.Domain, name: str, revision: m.Revision) -> list[Case]:
        """One, with no `values`, unless an attribute chooses a body. None without a body."""
        if domain.backend != "onnx" or not has_own_body(revision):
            return []
        choosers, cases = self.choosers(revision), []
        if math.prod(len(chooser.choices) for chooser in choosers) > BODY_CASES:
            raise UnusableBody(f"its attributes choose among more than {BODY_CASES} bodies")
        for row in itertools.product(*(chooser.choices for chooser in choosers)):
            protos = filter(None, map(attribute_proto, choosers, row))
            given = {proto.name: proto for proto in protos}
            functions = self.of(domain.name, name, revision, given)
            values = {k: a.i if a.type == a.INT else s.text_of(a.s) for k, a in given.items()}
            cases.append(Case(values, self.case_name(name, revision, given), functions))
        return cases

    def case_name(self, name: str, revision: m.Revision, attributes: Attributes) -> str:
        for chooser in self.choosers(revision):
            value = _value(chooser, attributes)
            if value not in chooser.choices:
                raise UnusableBody(f"it has no body for this value of {code(chooser.name)}")
            is_word = re.fullmatch("[A-Za-z0-9]+(_[A-Za-z0-9]+)*", str(value))
            name += f"__{value}" if is_word else f"___{chooser.choices.index(value)}"
        return name

    def choosers(self, revision: m.Revision, depth: int = 0) -> list[m.Parameter]:
        """The attributes that choose its body, or that it passes on to choose a callee's."""
        if id(revision) not in self._choosers:
            # An entry from the start, since bodies may call each other in a circle.
            found: list[m.Parameter] = []
            self._choosers[id(revision)] = revision, found
            bodies = [b for b in revision.bodies if has_own_body(revision) and not b.context]
            names = {body.attribute for body in bodies}
            for body in bodies if depth < NESTING else ():
                for node, _, callee in self._callees(_parsed(body.text)):
                    inner = {chooser.name for chooser in self.choosers(callee, depth + 1)}
                    names.update(a.ref_attr_name for a in node.attribute if a.name in inner)
            found += (attribute for attribute in revision.attributes if attribute.name in names)
        for chooser in (choosers := self._choosers[id(revision)][1]):
            if not chooser.choices or (chooser.presence == "optional" and chooser.default is None):
                name = code(chooser.name)
                raise UnusableBody(f"{name} chooses a body, so it needs `choices` and a value")
        return choosers

    def attach(self, root: s.Root, calls: Iterable[Call]) -> list[onnx.FunctionProto]:
        """The functions that a model's calls need and that it lacks, in their own opsets.

        Nodes that need another case than the first are renamed. An unusable body is left out.
        """
        found: dict[s.FunctionKey, onnx.FunctionProto] = {}
        cases: dict[s.Path, dict[str, Case]] = {}
        for call in calls:
            if call.revision and call.function is None and has_own_body(call.revision):
                try:
                    function_for(call)
                    given = settings.given_by(call)
                    functions = self.of(call.domain, call.name, call.revision, given)
                    case = Case({}, self.case_name(call.name, call.revision, given), functions)
                except UnusableBody:
                    continue
                for path in call.nodes:
                    cases.setdefault(path, {})[case.name] = case
        for path, ways in cases.items():
            (case, *others), node = ways.values(), s.follow(root, path)
            function, *callees = case.functions
            if any(other.functions != case.functions for other in others):
                # Its function's callers ask for different bodies. It gets none, not a wrong one.
                node.op_type += "__undecided"
                continue
            if found.setdefault(s.function_key(function), function) != function:
                function = renamed(function, case.name)
                node.op_type = case.name
            found |= {s.function_key(each): each for each in (function, *callees)}
        have = {s.function_key(function) for _, function in s.functions_of(root)}
        try:
            return callees_first(function for key, function in found.items() if key not in have)
        except graphlib.CycleError:
            return []

    def kernels(self, cases: Iterable[Case]) -> list[tuple[str, m.Operator, m.Revision]]:
        """The operators of a team's own that these call, and that have no body to carry."""
        found = {}
        for function in (function for case in cases for function in case.functions):
            for node, operator, revision in self._callees(function):
                if is_own(revision) and not revision.bodies:
                    domain = s.domain_name(node.domain)
                    found[domain, operator.name, revision.since] = domain, operator, revision
        return list(found.values())

    def _callees(
        self, function: onnx.FunctionProto
    ) -> Iterable[tuple[onnx.NodeProto, m.Operator, m.Revision]]:
        imports = s.imports_of(function)
        for node in s.all_nodes(function.node):
            domain = s.domain_name(node.domain)
            operator = self._operators.get((domain, node.op_type))
            if operator and (revision := operator.at(imports.get(domain, 1))):
                yield node, operator, revision


def callees_first(functions: Iterable[onnx.FunctionProto]) -> list[onnx.FunctionProto]:
    """The order that onnx's reference evaluator needs. Raises graphlib.CycleError."""
    by_key = {(f.domain, f.name, f.overload): f for f in functions}
    calls = {
        key: sorted(
            {(n.domain, n.op_type, n.overload) for n in s.all_nodes(f.node)} & by_key.keys()
        )
        for key, f in sorted(by_key.items())
    }
    return [by_key[key] for key in graphlib.TopologicalSorter(calls).static_order()]


def renamed(function: onnx.FunctionProto, name: str) -> onnx.FunctionProto:
    copy = onnx.FunctionProto()
    copy.CopyFrom(function)
    copy.name = name
    return copy


@functools.lru_cache(256)
def _parsed(body: str) -> onnx.FunctionProto:
    try:
        return text.parse_function(body)
    except text.ParseError:
        raise UnusableBody("its body is not valid ONNX text") from None
