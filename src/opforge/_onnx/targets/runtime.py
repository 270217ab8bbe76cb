"""The target that a runtime's record describes. It is the one judge of what a runtime can run."""

import copy
import dataclasses
from collections.abc import Iterator, Mapping, Sequence, Set

import onnx

from opforge import model as m
from opforge._base.phrases import code, counted
from opforge._catalog.dtypes import DTYPES
from opforge._catalog.parameters import slot_range
from opforge._catalog.runtime_names import ONNXRUNTIME, is_onnxruntimes, takes_away
from opforge._onnx.calls import Call
from opforge._onnx.targets import limits
from opforge._onnx.targets.faults import fault_obstacle, is_known, may_meet
from opforge._onnx.targets.onnxruntime import CPU, obstacles_in_body, widened
from opforge._onnx.targets.target import Obstacle, Target
from opforge._onnx.value_info import as_stored

_FUNCTIONS_SINCE_IR, _OVERLOADS_SINCE_IR = 8, 10
_TAKEN_AWAY = "The operator is taken away"


class RuntimeTarget(Target):
    """`opsets` are those that the model is to have, and `without` is as for `takes_away`.

    With `providers`, only the kernels of these count.
    """

    def __init__(
        self,
        runtime: m.Runtime,
        catalog: m.Catalog,
        opsets: Mapping[str, int],
        without: Sequence[str] = (),
        providers: Set[str] | None = None,
    ) -> None:
        super().__init__(opsets, runtime.ir_version)
        self.runtime, self._catalog = runtime, catalog
        self._without, self._providers = without, providers
        aliases = {name: domain.names for domain in catalog.domains for name in domain.names}
        self._listed = {
            (domain, op.name): op
            for op in runtime.operators or ()
            for domain in aliases.get(op.domain, [op.domain])
        }
        self._own = {(d.name, op.name): op for d in runtime.schemas for op in d.operators}
        newest = runtime.ir_version or max(dtype.ir_version for dtype in DTYPES)
        self._storable = tuple(dtype.name for dtype in DTYPES if dtype.ir_version <= newest)

    def with_opsets(self, opsets: Mapping[str, int]) -> "RuntimeTarget":
        other = copy.copy(self)
        other.opsets = {**self.opsets, **opsets}
        return other

    def with_providers(self, providers: Set[str]) -> "RuntimeTarget":
        other = copy.copy(self)
        other._providers = providers
        return other

    def opset_refusals(self, opsets: Mapping[str, int]) -> list[str]:
        refusals = []
        for taken in self.runtime.opsets:
            opset = opsets.get(taken.domain, taken.last)
            span = f"from opset {taken.first} to" if taken.first > 1 else "up to opset"
            if not taken.first <= opset <= taken.last:
                refusals.append(f"It takes {taken.domain} {span} {taken.last}, not {opset}")
        return refusals

    def has(self, domain: str, operator: m.Operator) -> bool:
        opset = self.opsets.get(domain, operator.latest.since)
        if not super().has(domain, operator):
            return False
        if self._lacks(domain, operator.name, operator.at(opset), opset):
            return False
        listed = self._listed.get((domain, operator.name))
        return listed is None or bool(self.runtime.providers or self._supports(listed, opset))

    def obstacles(self, call: Call) -> list[Obstacle]:
        opset = self.opsets.get(call.domain, call.opset or 1)
        listed = self._listed.get((call.domain, call.name))
        is_taken = takes_away(self._without, call.domain, call.name, call.revision)
        if call.function is not None and (is_taken or not (listed and listed.supports)):
            reason = _TAKEN_AWAY if is_taken else self._cannot_call(call.function)
            return [Obstacle("function", reason)] if reason else []
        if reason := self._lacks(call.domain, call.name, call.revision, opset):
            return [Obstacle("operator", reason)]
        own = self._own.get((call.domain, call.name))
        if own and (call.revision is None or call.revision.origin == ONNXRUNTIME):
            revision = own.at(opset)
            if revision is None or revision.lifecycle == "removed":
                return [Obstacle("operator", f"The operator is not in opset {opset}")]
            if misfits := list(_schema_obstacles(call, revision)):
                return misfits
            call = dataclasses.replace(call, revision=revision)
        elif absent := super().obstacles(call):
            return absent
        if listed is None:
            return list(self._general_obstacles(call, ()))
        call = self._folded(call)
        found = self._closest(call, listed, opset)
        if found and self._expands(call, listed, opset):
            inner = obstacles_in_body(call, opset, self, self._catalog)
            if inner is not None and (not inner or found[0].kind == "operator"):
                return inner
        return found

    def cautions(self, call: Call) -> list[m.Fault]:
        """For a legal node, the faults that it meets if it is fed extreme numbers."""
        opset = self.opsets.get(call.domain, call.opset or 1)
        listed, call = self._listed.get((call.domain, call.name)), self._folded(call)
        supports = self._supports(listed, opset) if listed else []
        taking = (support for support in supports if not self._against(call, support))
        found = ([f for f in support.faults if may_meet(f, call)] for support in taking)
        return min(found, key=len, default=[])

    def _folded(self, call: Call) -> Call:
        if not self.runtime.folds_sizes:
            return call
        inputs = (as_stored(info) if is_known(info) else info for info in call.inputs)
        return dataclasses.replace(call, inputs=tuple(inputs))

    def _cannot_call(self, function: onnx.FunctionProto) -> str:
        newest = self.ir_version or _OVERLOADS_SINCE_IR
        if not self.runtime.local_functions or newest < _FUNCTIONS_SINCE_IR:
            return "The runtime calls no local functions"
        is_too_new = function.overload and newest < _OVERLOADS_SINCE_IR
        return "The runtime knows no overloads of a function" if is_too_new else ""

    def _lacks(self, domain: str, name: str, revision: m.Revision | None, opset: int) -> str:
        """Why no node of an operator can be legal, if that is so."""
        if takes_away(self._without, domain, name, revision):
            return _TAKEN_AWAY
        if self.runtime.operators is None:
            return ""
        listed = self._listed.get((domain, name))
        if listed is None:
            return "The runtime does not know this operator"
        if listed.untested and not listed.supports:
            return "The runtime was not tested with this operator"
        # To list LayerNormalization is to list the standard's, and not ONNX Runtime's earlier one.
        is_early = is_onnxruntimes(domain, name, revision) and (domain, name) not in self._own
        if is_early and not any(s.first and s.covers(opset) for s in listed.supports):
            operator = self._catalog.operator(name, domain) if domain == m.DEFAULT_DOMAIN else None
            if operator and operator.latest.origin != ONNXRUNTIME:
                return f"The operator is not in opset {opset}"
        return ""

    def _supports(self, listed: m.RuntimeOperator, opset: int) -> list[m.Support]:
        wanted = self._providers
        return [
            support
            for support in listed.supports
            if support.covers(opset) and (wanted is None or support.provider in ("", *wanted))
        ]

    def _closest(self, call: Call, listed: m.RuntimeOperator, opset: int) -> list[Obstacle]:
        """What stands between the node and the support that it comes nearest to."""
        tried = []
        for support in self._supports(listed, opset):
            found = self._against(call, support)
            if not found:
                return []
            tried.append(found)
        if not tried:
            version = f"version {call.revision.since}" if call.revision else f"opset {opset}"
            return [Obstacle("operator", f"There is no kernel for {version}")]
        # A runtime may have a kernel for each dtype, and any of them would do.
        best = min(tried, key=lambda found: (len(found), [o.kind == "dtype" for o in found]))
        alike = [found for found in tried if [o[:3] for o in found] == [o[:3] for o in best]]
        return [
            same[0]._replace(allowed=tuple(dict.fromkeys(v for o in same for v in o.allowed)))
            if same[0].kind == "dtype" and len(best) == 1
            else same[0]
            for same in zip(*alike, strict=True)
        ]

    def _against(self, call: Call, support: m.Support) -> list[Obstacle]:
        found = [each for limit in support.limits for each in _broken(limit, call, support)]
        if support.note:
            found = [each._replace(message=f"{each.message} ({support.note})") for each in found]
        found += filter(None, (fault_obstacle(fault, call) for fault in support.faults))
        found += self._general_obstacles(call, support.limits)
        return list({obstacle.message: obstacle for obstacle in reversed(found)}.values())[::-1]

    def _general_obstacles(self, call: Call, own: Sequence[m.Limit]) -> Iterator[Obstacle]:
        """Those of the whole runtime, where the operator has no limit of the kind."""
        runtime, given = self.runtime, limits.all_slots(call)
        if runtime.dtypes:
            typed = [limit for limit in own if limit.kind == "dtypes"]
            covered = [slot for limit in typed for slot in limits.slots_of(limit, call)]
            shared = {slot.variable for slot in covered} - {""}
            free = (s for s in given if s not in covered and s.variable not in shared)
            yield from limits.dtype_obstacles(free, runtime.dtypes)
            # The CPU's casts from float16 do not get around a file that takes the dtype away.
            if runtime.providers and any(slot.info.dtype == "float16" for slot in covered):
                yield from limits.dtype_obstacles(covered, runtime.dtypes)
        if runtime.ir_version:
            for found in limits.dtype_obstacles(given, self._storable):
                allowed = tuple(d for d in self._storable if d in (runtime.dtypes or [d]))
                yield found._replace(allowed=allowed)
        if runtime.max_rank is not None and all(limit.kind != "max_rank" for limit in own):
            yield from limits.broken(m.Limit(kind="max_rank", values=(runtime.max_rank,)), call)
        if runtime.static:
            yield from limits.static_obstacles(given)

    def _expands(self, call: Call, listed: m.RuntimeOperator, opset: int) -> bool:
        """ONNX Runtime expands a body only where the CPU has no kernel for the node's types."""
        on_cpu = [s for s in listed.supports if s.provider == CPU and s.covers(opset)]
        # An entry without a provider is from a file, and has the last word.
        is_installed = self.runtime.providers and all(s.provider for s in listed.supports)
        return bool(is_installed) and all(
            any(_broken(limit, call, kernel) for limit in kernel.limits if limit.kind == "dtypes")
            for kernel in on_cpu
        )


def _broken(limit: m.Limit, call: Call, support: m.Support) -> list[Obstacle]:
    found = list(limits.broken(limit, call))
    wide = found and limit.kind == "dtypes" and support.provider == CPU and widened(call)
    return [] if wide and not any(limits.broken(limit, wide)) else found


def _schema_obstacles(call: Call, own: m.Revision) -> Iterator[Obstacle]:
    """An older release has fewer inputs and attributes than the one that the catalog is from."""
    for noun, parameters, count in (
        ("input", own.operands, len(call.inputs)),
        ("output", own.results, len(call.declared)),
    ):
        _, most = slot_range(parameters)
        if most is not None and count > most:
            message = f"The runtime takes at most {counted(most, noun)}, not {count}"
            yield Obstacle("arity", message, "", (most,))
    known = {attribute.name for attribute in own.attributes}
    for name in sorted(call.attributes.keys() - known - call.unset):
        if call.parameter(name):
            yield Obstacle("absent", f"The runtime does not know the attribute {code(name)}", name)
    for parameter in own.parameters:
        if parameter.presence == "required" and not parameter.many:
            yield from limits.broken(
                m.Limit(kind="present", parameter=parameter.name),
                dataclasses.replace(call, revision=own),
            )
