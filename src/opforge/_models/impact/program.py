"""Which operators of an exported PyTorch program a back end lacks."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from opforge import model as m
from opforge._base.diagnostics import Diagnostic, Location, OpforgeError, error_at
from opforge._base.phrases import code, listed
from opforge._catalog import selection
from opforge._catalog.back_ends import BackEnd, Operators, Route, qualified
from opforge._catalog.runtime_names import Key
from opforge._catalog.schemas import innermost, is_out
from opforge._readers import back_ends
from opforge._readers.pt2 import graphs, layout
from opforge._readers.pt2.archive import read_programs
from opforge._readers.pt2.graphs import Call
from opforge._readers.sources import read_sources

# What ExecuTorch's runtime does itself. `run_decompositions()` removes the wrappers.
_IN_EXECUTORCH = {
    graphs.PYTHON: """
        builtins.round math.ceil math.trunc operator.add operator.eq operator.floordiv operator.ge
        operator.getitem operator.gt operator.le operator.lt operator.mod operator.mul operator.neg
        operator.sub operator.truediv torch.sym_float torch.sym_int torch.sym_ite torch.sym_max
        torch.sym_min torch.sym_not
    """,
    graphs.HIGHER_ORDER: """
        auto_functionalized auto_functionalized_v2 cond map_impl scan wrap_with_autocast
        wrap_with_set_grad_enabled
    """,
}

Way = Literal["none", "decomposed", "composite"]


class Lack(NamedTuple):
    """Calls that the back end has no kernel for. `kind` is as for an ONNX runtime's limits."""

    key: Key
    way: Way
    kind: str
    message: str
    calls: list[Call]


class ProgramAssessment(NamedTuple):
    """`notes` say what may make the verdict less than exact."""

    file: str
    runtime: m.Runtime
    counts: Counter[Key]
    lacks: list[Lack]
    notes: list[str]

    @property
    def action_needed(self) -> bool:
        """The parts of what decomposes are not in the program, so they may be lacking too."""
        return any(lack.way != "composite" for lack in self.lacks)


def require_only_runtime(file: str, runtimes: Sequence[str], *for_onnx: object) -> None:
    if any(for_onnx) or not runtimes:
        message = "an exported PyTorch program is judged for a back end alone"
        hint = (
            "give --runtime torch/MPS or --runtime FILE, and no --to, --without, --bodies or --dim"
        )
        raise error_at(Location(file), message, hint)


def assess_program(
    file: str, runtimes: Sequence[str], sources: Sequence[str], **load_options: Any
) -> ProgramAssessment:
    calls = list(graphs.calls_in(read_programs(file)))
    judged = [back_ends.read(name) for name in runtimes]
    load_options["hidden"] = True
    reading = read_sources(sources, judged=judged, **load_options)
    # Kernels come along with the operators of a file among the sources.
    further = reading.back_ends[len(judged) :]
    parts = [*reading.back_ends[: len(judged)]]
    parts += (each for each in further if each.kind == parts[0].kind == "executorch")
    runtime = _joined(parts)
    judge = _Judge(BackEnd(runtime, Operators(selection.with_internal(reading.catalog))))
    found = defaultdict[tuple[Key, Way, str, str], list[Call]](list)
    for call in calls:
        if verdict := judge.verdict(call):
            found[call.key, *verdict].append(call)
    lacks = [Lack(*key, found[key]) for key in sorted(found)]
    counts = Counter(call.key for call in calls)
    notes = [*filter(None, (each.note for each in parts)), *judge.notes(counts, lacks)]
    return ProgramAssessment(file, runtime, counts, lacks, notes)


def _joined(runtimes: Sequence[m.Runtime]) -> m.Runtime:
    """An ExecuTorch runtime is linked with several libraries of kernels."""
    if len(runtimes) > 1 and any(runtime.kind != "executorch" for runtime in runtimes):
        message = f"{listed(runtime.name for runtime in runtimes)} are not one back end"
        raise OpforgeError(Diagnostic(message, hint="only ExecuTorch's files add up"))
    operators: dict[Key, m.RuntimeOperator] = {}
    for operator in (operator for runtime in runtimes for operator in runtime.operators or ()):
        known = operators.get(key := (operator.domain, operator.name))
        operators[key] = (
            replace(operator, supports=(*known.supports, *operator.supports)) if known else operator
        )
    name = " + ".join(runtime.name for runtime in runtimes)
    return replace(runtimes[0], name=name, operators=tuple(operators.values()))


class _Judge:
    def __init__(self, back_end: BackEnd) -> None:
        self._back_end, self._operators = back_end, back_end.operators
        self._is_executorch = back_end.runtime.kind == "executorch"
        self._routes: dict[Key, Route] = {}
        # A file declares only the out variant of its own operator, which programs never call.
        self._lone_outs = defaultdict[Key, list[Key]](list)
        for listing in back_end.runtime.operators or ():
            key = listing.domain, listing.name
            if self._operators.is_out(key) and self._operators.functional(key) == key:
                self._lone_outs[key[0], key[1].partition(".")[0]].append(key)

    def verdict(self, call: Call) -> tuple[Way, str, str] | None:
        """None if the back end runs the call. Otherwise the `way`, `kind` and `message`."""
        domain, name = call.key
        if self._is_executorch and call.only_checks:
            return None
        if domain in _IN_EXECUTORCH:
            is_run = not self._is_executorch or name in _IN_EXECUTORCH[domain].split()
            return None if is_run else ("none", "operator", "ExecuTorch cannot run this")
        route = self._route(call)
        if route.way == "built in":
            return None
        if route.way != "kernel":
            return route.way, "operator", self._why(call.key, route)
        revision = self._operators.revisions.get(route.kernel)
        broken = [next(_broken(each, call, revision), None) for each in route.supports]
        if not all(broken) or not (first := next(filter(None, broken), None)):
            return None
        return "none", first[0], f"No kernel of {code(qualified(route.kernel))} takes {first[1]}"

    def _route(self, call: Call) -> Route:
        route = self._routes.get(call.key) or self._back_end.route(call.key)
        self._routes[call.key] = route
        if route.way in ("none", "decomposed") and self._is_executorch:
            for key in self._lone_outs.get((call.key[0], call.key[1].partition(".")[0]), ()):
                if _fits(call, self._operators.revisions[key]):
                    return self._back_end.route(key)
        return route

    def _why(self, key: Key, route: Route) -> str:
        if route.way != "none":
            return "No kernel"
        if key not in self._operators.revisions:
            if outs := self._lone_outs.get((key[0], key[1].partition(".")[0])):
                return f"Its arguments are not those of {code(qualified(outs[0]))}"
            return "No kernel, and no source defines it; --import-module reads a custom operator"
        said = "No kernel"
        if route.kernel != key:
            said += f" for {code(qualified(route.kernel))}"
        elif self._is_executorch and not self._operators.mutates(key):
            said = "It has no out variant"
        if "decomposes" in self._operators.revisions[key].traits:
            said += ". `torch._decomp` has a decomposition, which is not applied by default"
        return said

    def notes(self, counts: Counter[Key], lacks: Sequence[Lack]) -> Iterator[str]:
        ways, revisions = {lack.way for lack in lacks}, self._operators.revisions.values()
        if "none" in ways and not any("decomposes" in each.traits for each in revisions):
            yield "Only an installed torch shows the decompositions that are written in Python."
        served = (
            key for key in counts if key in self._routes and self._routes[key].way == "kernel"
        )
        names = [code(qualified(key)) for key in served if self._operators.decomposes(key)]
        if self._is_executorch and names and "decomposed" not in ways:
            yield f"`to_edge` decomposes {listed(names)} despite a kernel, unless told otherwise."


def _fits(call: Call, out_variant: m.Revision) -> bool:
    """Overloads may differ only in which of their arguments are tensors."""
    inputs = {p.name: p for p in out_variant.parameters if not is_out(p)}
    # The runtime passes them by position, so the file may have other names for them.
    names = dict(zip((each.name for each in call.node.inputs), inputs, strict=False))
    given = {
        each.name if each.name in inputs else names.get(each.name, ""): each.arg
        for each in call.node.inputs
    }
    # A wrapper spells the arguments in its own way.
    if graphs.key_of(call.node.target) != call.key:
        return True
    required = {name for name, parameter in inputs.items() if parameter.default is None}
    return required <= given.keys() <= inputs.keys() and all(
        innermost(inputs[name].type) == m.TensorType()
        if argument.as_tensor
        else inputs[name].type != m.TensorType()
        for name, argument in given.items()
    )


def _broken(
    support: m.Support, call: Call, revision: m.Revision | None
) -> Iterator[tuple[str, str]]:
    """The kind of each limit that the call breaks, and what it has instead."""
    if not support.limits:
        return
    outs = [p.name for p in revision.parameters if is_out(p)] if revision else []
    arguments = [*((each.name, each.arg) for each in call.node.inputs)]
    arguments += zip(outs, call.node.outputs, strict=False)
    named = ((name, next(graphs.names_in(argument), "")) for name, argument in arguments)
    values = call.graph.tensor_values
    tensors = {name: values[value] for name, value in named if value in values}
    for limit in support.limits:
        name = limit.parameter.partition(".")[0]
        if limit.kind == "same_dtype":
            dtypes = {graphs.dtype_name(t) for n, t in tensors.items() if n in limit.values}
            if len(dtypes) > 1:
                yield "dtype", f"{listed(sorted(dtypes))} together"
        elif name in tensors and limit.kind == "dtypes":
            if (dtype := graphs.dtype_name(tensors[name])) not in limit.values:
                yield "dtype", f"{dtype} for {code(name)}"
        elif name in tensors and (order := _dim_order(tensors[name])) not in limit.values:
            yield "choice", f"the dim order {order} for {code(name)}"


def _dim_order(tensor: layout.Tensor) -> str:
    """The axes by falling stride. A symbolic stride counts as it was for the sample inputs."""
    hints = (each.as_expr.hint if each.as_expr else each for each in tensor.strides)
    strides = [(hint and hint.as_int) or 0 for hint in hints]
    return str(sorted(range(len(strides)), key=lambda axis: -strides[axis]))
