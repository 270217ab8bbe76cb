"""An operator, its revisions and their parts.

`extras` keep what a registry says and the model has no field for, as plain JSON values. Pages
show those whose key has no leading underscore; nothing branches on them. `traits` are an open set
of one-word facts, listed in docs/catalog.md.
"""

from collections.abc import Mapping
from typing import Any, Literal

from opforge._base.record import Record
from opforge.model._conditions import Conflict
from opforge.model._steps import Extension, MeaningChange, Rename
from opforge.model._types import Type, VariableType
from opforge.model._values import Atom, Value


class Many(Record, frozen=True, kw_only=True):
    """The arity of a parameter or result that stands for several values.

    The first of the `count_from` parameters that a call gives sets the count: an int by its value,
    a list by its length, a subgraph by its results.
    """

    minimum: int = 0
    maximum: int | None = None
    homogeneous: bool = True
    count_from: tuple[str, ...] = ()


class Alias(Record, frozen=True, kw_only=True):
    """Values that name the same one of the `sets` may share memory; `*` is any other value.

    The operator changes a value that it `writes`. `after` gives the sets that hold once it has
    run, where they differ.
    """

    sets: tuple[str, ...] = ()
    writes: bool = False
    after: tuple[str, ...] = ()


class Parameter(Record, frozen=True, kw_only=True):
    """An operand, an attribute or a result.

    A `derived` attribute follows from the operands, so callers do not give it. An attribute that
    `binds` a type variable sets that variable's dtype: by naming it, or by holding values of it.
    `choices` apply to the value, or to a list's elements; with `any_case`, in any letter case.
    `minimum` and `maximum` bound a number, or the length of a list, and `item_minimum` and
    `item_maximum` a list's elements. A bound is itself allowed, and NaN is within none.
    A `tolerated` value is not among the choices, yet ONNX Runtime takes it; with `tolerates_case`
    it also takes a choice in other capitals. A parameter that is an `axis_of` an input holds axes
    of that input. In the `shape` of an operand or result, a name is one size throughout a call,
    `...` stands for any number of axes, and other text is an expression such as `H-k+1`.
    `api_name` and `api_default` are what a framework's own bindings use in place of the graph's.
    A result may have an empty `name`. Where calls follow the order of the parameters, one that is
    `keyword_only` must be named. `element_alias` is the `alias` of the tensors in a list.
    """

    name: str
    role: Literal["operand", "attribute", "result"]
    type: Type
    many: Many | None = None
    presence: Literal["required", "optional", "derived"] = "required"
    default: Value | None = None
    choices: tuple[Atom, ...] = ()
    any_case: bool = False
    minimum: int | float | None = None
    maximum: int | float | None = None
    item_minimum: int | float | None = None
    item_maximum: int | float | None = None
    tolerated: tuple[Atom, ...] = ()
    tolerates_case: bool = False
    axis_of: str = ""
    shape: tuple[int | str, ...] | None = None
    binds: str = ""
    keyword_only: bool = False
    alias: Alias | None = None
    element_alias: Alias | None = None
    doc: str = ""
    api_name: str = ""
    api_default: Value | None = None
    traits: tuple[str, ...] = ()
    extras: Mapping[str, Any] = {}


class TypeVariable(Record, frozen=True, kw_only=True):
    """A type that parameters share; any tensor where `allowed` is empty.

    When no operand or attribute of a call binds it, it has the dtype of the variable `like`, or
    else `default_dtype`.
    """

    name: str
    allowed: tuple[Type, ...] = ()
    doc: str = ""
    like: str = ""
    default_dtype: str = ""


class Body(Record, frozen=True, kw_only=True):
    """A definition in terms of other operators, as an ONNX function in the textual syntax.

    It serves from `opset` on. A body with a `context` holds only for the types and attributes
    that the context states. One with an `attribute` serves the nodes for which that has one of
    the `values`, which are spelt as its choices are.
    """

    opset: int
    text: str
    context: str = ""
    attribute: str = ""
    values: tuple[Atom, ...] = ()


class Example(Record, frozen=True, kw_only=True):
    """Code that shows the operator in use."""

    title: str = ""
    code: str
    language: str = "python"
    doc: str = ""


class Surface(Record, frozen=True, kw_only=True):
    """How an operator appears in bindings, where that differs from how a graph spells it.

    `endpoints` may be dotted. `argument_order` names operands.
    """

    visibility: Literal["visible", "hidden", "skipped", "internal"] = "visible"
    endpoints: tuple[str, ...] = ()
    argument_order: tuple[str, ...] = ()


class Revision(Record, frozen=True, kw_only=True):
    """An operator as it is from opset `since` until its next revision.

    `since` is 1 in a domain without opsets. `parameters` holds operands and attributes in the
    registry's order. A `deprecated` operator still works; a `removed` one is invalid. `notes` are
    the registry's remarks on its history. `origin` is the source that it was read from.
    Where the step from the version `reviewed_from` has been read and run, `meaning_changes`,
    `extensions` and `renames` hold all that its fields do not show.
    `doc_from` names the function whose doc this is, where it is not the operator's own. `tags` are
    the registry's. `variant_of` names the operator that computes the same and changes no argument.
    """

    since: int
    parameters: tuple[Parameter, ...] = ()
    results: tuple[Parameter, ...] = ()
    type_variables: tuple[TypeVariable, ...] = ()
    doc: str = ""
    doc_from: str = ""
    lifecycle: Literal["active", "deprecated", "removed"] = "active"
    lifecycle_note: str = ""
    bodies: tuple[Body, ...] = ()
    examples: tuple[Example, ...] = ()
    conflicts: tuple[Conflict, ...] = ()
    meaning_changes: tuple[MeaningChange, ...] = ()
    extensions: tuple[Extension, ...] = ()
    renames: tuple[Rename, ...] = ()
    reviewed_from: int | None = None
    notes: tuple[str, ...] = ()
    surface: Surface = Surface()
    origin: str = ""
    tags: tuple[str, ...] = ()
    variant_of: str = ""
    traits: tuple[str, ...] = ()
    extras: Mapping[str, Any] = {}

    @property
    def operands(self) -> tuple[Parameter, ...]:
        return tuple(p for p in self.parameters if p.role == "operand")

    @property
    def attributes(self) -> tuple[Parameter, ...]:
        return tuple(p for p in self.parameters if p.role == "attribute")

    def type_variable(self, name: str) -> TypeVariable | None:
        return next((v for v in self.type_variables if v.name == name), None)

    def allowed_types(self, parameter: Parameter) -> tuple[Type, ...]:
        """The types that a parameter may have; empty for a variable that takes any tensor."""
        if not isinstance(parameter.type, VariableType):
            return (parameter.type,)
        variable = self.type_variable(parameter.type.name)
        return variable.allowed if variable else ()


class Operator(Record, frozen=True, kw_only=True):
    """An operator with its revisions, oldest first. It can be removed and come back.

    Where several operators share a name, each but the default one ends in a dot and its `overload`.
    """

    name: str
    overload: str = ""
    revisions: tuple[Revision, ...]

    @property
    def base_name(self) -> str:
        """The name that it shares with its other overloads: `add` for `add.Tensor`."""
        return self.name.removesuffix(f".{self.overload}") if self.overload else self.name

    @property
    def latest(self) -> Revision:
        return self.revisions[-1]

    def at(self, opset: int) -> Revision | None:
        """The revision in force in an opset, which may be a removal; None before the first."""
        return next((r for r in reversed(self.revisions) if r.since <= opset), None)
