"""The annotations of a function's inputs and results, and the ways in which it can be called.

A type variable of the schema becomes a TypeVar over dtypes. `Tensor` is invariant, so checkers
refuse operands that disagree. Where an attribute decides a result's dtype, overloads say how.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from opforge import model as m
from opforge._catalog.parameters import shared_variable
from opforge._catalog.type_names import name_of, split, type_named
from opforge._catalog.type_variables import Origins, implied_dtype, origins
from opforge._catalog.wording import dtype_order
from opforge._codegen import python_layout as layout
from opforge._codegen.names import Namespace
from opforge._codegen.signature import Signature
from opforge._onnx.value_types import nearest
from opforge._targets.python.description import allowed_names, kind_of
from opforge._targets.python.type_sets import KNOWN_DTYPES, TypeSets

_CLASSES = {
    "": "rt.Tensor[{}]",
    "seq(": "rt.TensorSequence[{}]",
    "optional(": "rt.OptionalValue[rt.Tensor[{}]]",
    "optional(seq(": "rt.OptionalValue[rt.TensorSequence[{}]]",
}
_NUMPY_SCALARS = {"bool": "bool_", "string": "str_"} | {
    name: name for name in KNOWN_DTYPES if name.endswith(("8", "16", "32", "64")) and name[0] != "b"
}


class Override(NamedTuple):
    """How a parameter differs in one overload. It keeps its annotation where this gives none."""

    annotation: str = ""
    required: bool = False
    absent: bool = False


class Variant(NamedTuple):
    """One overload: its parameters by name, and the annotation of results by type variable."""

    parameters: Mapping[str, Override] = {}
    results: Mapping[str, str] = {}


class Hints:
    """For a framework whose tensor class does not show the dtype."""

    def __init__(self) -> None:
        self.declarations: list[str] = []

    def operand(self, slot: m.Parameter, *, loose: bool = False) -> str:
        """`loose` is for an implementation, which must accept what all its overloads do."""
        return "rt.Operand"

    def several(self, slot: m.Parameter, *, loose: bool = False) -> str:
        """A list that stands for all the values of a variadic input, where one can."""
        return ""

    def result(self, slot: m.Parameter) -> str:
        return "rt.Tensor"

    def variants(self, results: tuple[m.Parameter, ...]) -> list[Variant]:
        return [Variant()]


class OnnxHints(Hints):
    def __init__(
        self,
        function: str,
        revision: m.Revision,
        signature: Signature,
        namespace: Namespace,
        sets: TypeSets,
    ) -> None:
        super().__init__()
        self._function = function
        self._revision = revision
        self._signature = signature
        self._namespace = namespace
        self._sets = sets
        self._type_vars: dict[str, str] = {}

    def operand(self, slot: m.Parameter, *, loose: bool = False) -> str:
        allowed = self._allowed(slot)
        containers = _containers(allowed)
        if containers not in ([""], ["seq("]):
            return "rt.AnyValue"
        dtype = "Any" if loose else self._dtype(slot)
        if containers == ["seq("]:
            return f"rt.SequenceOperand[{dtype}]"
        if not allowed or "string" in allowed:
            return f"rt.AnyOperand[{dtype}]"
        whole = all(name.startswith(("int", "uint", "bool")) for name in allowed)
        return f"rt.{'IntOperand' if whole else 'Operand'}[{dtype}]"

    def several(self, slot: m.Parameter, *, loose: bool = False) -> str:
        is_tensor = _containers(self._allowed(slot)) == [""]
        return f"rt.Several[{'Any' if loose else self._dtype(slot)}]" if is_tensor else ""

    def result(self, slot: m.Parameter) -> str:
        variable = self._variable(slot)
        if (
            variable is None
            or self._origins(variable).only
            or self._operands_of(self._root(variable))
        ):
            return self._wrap(slot, self._dtype(slot))
        return self._wrap(slot, _known(self._origins(variable).default))

    def variants(self, results: tuple[m.Parameter, ...]) -> list[Variant]:
        for slot in results:
            if variable := self._variable(slot):
                if (self._function, self._revision.origin) == ("Range", "onnx"):
                    # Sizes take any dtype, so that nothing else would tell the type of their range.
                    sizes = {given.name: Override("rt.Size") for given in self._signature.inputs}
                    return [Variant(sizes, {variable.name: "rt.Tensor[dt.int64]"}), Variant()]
                found = [*self._by_container(slot, variable)] or [*self._by_binder(slot, variable)]
                if found:
                    return found
        return [Variant()]

    def _by_container(self, slot: m.Parameter, variable: m.TypeVariable) -> Iterator[Variant]:
        """For a result that follows an input which may be a tensor, a sequence or an optional."""
        for given in self._signature.inputs[:1]:
            source = self._variable(given.parameter)
            found = self._origins(variable)
            if not source or given.parameter not in found.operands + found.followed or given.spread:
                return
            offered = _containers(self._allowed(given.parameter))
            if offered in ([""], ["seq("]):
                return
            for containers in filter(offered.__contains__, _CLASSES):
                made = self._containers_for(slot, given.parameter, containers)
                if made in _CLASSES:
                    dtype = self._type_var(source)
                    yield Variant(
                        {given.name: Override(_CLASSES[containers].format(dtype), required=True)},
                        {variable.name: _CLASSES[made].format(dtype)},
                    )
            yield Variant(results={variable.name: "Any"})

    def _containers_for(
        self, slot: m.Parameter, source: m.Parameter, containers: str
    ) -> str | None:
        """Those of a result, where the input that it follows has these."""
        allowed = self._revision.allowed_types(slot)
        given = (type_named(name) for name in self._allowed(source) if split(name)[0] == containers)
        made = (t if slot.type == source.type else nearest(t, allowed) for t in given if t)
        return next((split(name_of(type_))[0] for type_ in made if type_), None)

    def _by_binder(self, slot: m.Parameter, variable: m.TypeVariable) -> Iterator[Variant]:
        """For a result whose dtype comes from an attribute, an optional input or a default."""
        operands = self._operands_of(variable)
        found = self._origins(variable)
        binders = [o for o in self._signature.options if o.parameter in found.setters]
        fallback = self._fallback(found)
        if (
            found.only
            or any(operand.presence == "required" or operand.many for operand in operands)
            or not (binders or (operands and fallback != "Any"))
        ):
            return

        def variant(parameters: Mapping[str, Override], dtype: str) -> Variant:
            others = {
                binder.name: Override("None", absent=len(binders) > 1 or binder.default is not None)
                for binder in binders
                if not binder.required
            }
            return Variant(others | dict(parameters), {variable.name: self._wrap(slot, dtype)})

        unbound = not any(binder.required for binder in binders)
        kinds = [kind_of(binder.parameter.type) for binder in binders]
        if unbound and (fallback != "Any" or not binders or ("dtype", False) in kinds):
            inputs = self._signature.inputs
            yield variant(
                {i.name: Override("None") for i in inputs if i.parameter in operands}, fallback
            )
        for binder in binders:
            for annotation, dtype in self._binder_types(variable, binder.parameter):
                yield variant({binder.name: Override(annotation, required=True)}, dtype)
        if unbound and operands:
            yield variant({}, self._type_var(variable))

    def _binder_types(
        self, variable: m.TypeVariable, setter: m.Parameter
    ) -> Iterator[tuple[str, str]]:
        """Annotations for an attribute, "" for its usual one, each with the dtype that it gives."""
        kind, many = kind_of(setter.type)
        if kind == "dtype" and not many:
            yield f"type[{self._type_var(variable)}]", self._type_var(variable)
            return
        if kind == "tensor" and not many:
            yield f"rt.Tensor[{self._type_var(variable)}]", self._type_var(variable)
            # Only an array of unknown dtype matches this, and it would match every other too.
            yield "rt.Array[Never]", "Any"
            for dtype in sorted(
                _NUMPY_SCALARS.keys() & allowed_names(variable.allowed), key=dtype_order
            ):
                yield f"rt.Array[np.{_NUMPY_SCALARS[dtype]}]", f"dt.{dtype}"
        yield "", _known(implied_dtype(setter) or "")

    def _fallback(self, found: Origins) -> str:
        """The dtype of a variable that a call leaves alone."""
        if not found.followed:
            return _known(found.default)
        return self._dtype(found.followed[0]) if self._shows_dtype(found.followed[0]) else "Any"

    def _wrap(self, slot: m.Parameter, dtype: str) -> str:
        containers = _containers(self._allowed(slot))
        known = len(containers) == 1 and containers[0] in _CLASSES
        return _CLASSES[containers[0]].format(dtype) if known else "Any"

    def _dtype(self, slot: m.Parameter) -> str:
        allowed, variable = self._allowed(slot), self._variable(slot)
        if len(allowed) == 1:
            return _known(split(allowed[0])[1])
        return self._type_var(self._root(variable)) if variable else "Any"

    def _root(self, variable: m.TypeVariable) -> m.TypeVariable:
        """The variable whose dtype this one always has."""
        found = self._origins(variable)
        like = self._variable(found.followed[0]) if found.followed else None
        if like is None or found.setters:
            return variable
        # A tensor that goes into a sequence has no choice.
        is_sequence = _containers(allowed_names(like.allowed)) == ["seq("]
        return like if is_sequence or not self._operands_of(variable) else variable

    def _origins(self, variable: m.TypeVariable) -> Origins:
        return origins(self._revision, variable.name)

    def _operands_of(self, variable: m.TypeVariable) -> list[m.Parameter]:
        return list(filter(self._shows_dtype, self._origins(variable).operands))

    def _shows_dtype(self, operand: m.Parameter) -> bool:
        """Whether its annotation has a dtype, which that of a value of several kinds lacks."""
        return _containers(self._allowed(operand)) in ([""], ["seq("])

    def _variable(self, slot: m.Parameter) -> m.TypeVariable | None:
        return self._revision.type_variable(shared_variable(slot))

    def _allowed(self, slot: m.Parameter) -> tuple[str, ...]:
        return allowed_names(self._revision.allowed_types(slot))

    def _type_var(self, variable: m.TypeVariable) -> str:
        if variable.name not in self._type_vars:
            name = self._namespace.fresh(f"{variable.name}_{self._function}")
            bound = self._sets.bound(allowed_names(variable.allowed))
            declaration = layout.call("TypeVar", layout.string(name), bound=bound, default="Any")
            self.declarations.append(layout.lines(layout.enclose(f"{name} = ", declaration)))
            self._type_vars[variable.name] = name
        return self._type_vars[variable.name]


def _containers(allowed: tuple[str, ...]) -> list[str]:
    return sorted({split(name)[0] for name in allowed}) or [""]


def _known(dtype: str) -> str:
    return f"dt.{dtype}" if dtype in KNOWN_DTYPES else "Any"
