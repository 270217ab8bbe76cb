"""The table that only `trace` imports. Its records are described in trace/records.ts."""

import contextlib
import json
from collections.abc import Iterator
from typing import Any

import onnx

from opforge import model as m
from opforge._catalog.parameters import shared_variable
from opforge._catalog.type_variables import implied_dtype, origins
from opforge._catalog.wording import dtype_order
from opforge._codegen.typescript_layout import HEADER, Code, Group, enclose, key, lay_out, string
from opforge._onnx.bodies import UnusableBody
from opforge._onnx.structure import may_draw
from opforge._targets.typescript.bodies import OLDEST_SOUND_OPSET, Bodies
from opforge._targets.typescript.generics import allowed_dtypes

Record = dict[str, Any]


def table_module(domains: list[m.Domain], bodies: Bodies) -> str:
    table = _Table(bodies)
    revisions = {
        f"{domain.name} {operator.name}": list(table.revisions(domain, operator))
        for domain in domains
        for operator in domain.operators
    }
    ir_versions = [
        onnx.helper.find_min_ir_version_for([onnx.helper.make_opsetid("", n)], ignore_unknown=True)
        for n in range(onnx.defs.onnx_opset_version() + 1)
    ]
    constants = {
        "OLDEST_SOUND_OPSET: number": OLDEST_SOUND_OPSET,
        "OPSET_IR_VERSIONS: readonly number[]": ir_versions,
        "DTYPE_SETS: readonly (readonly string[])[]": list(table.dtype_sets),
        "TYPINGS: readonly Typing[]": list(map(json.loads, table.typings)),
        "REVISIONS: Readonly<Record<string, readonly Revision[]>>": revisions,
    }
    return "\n".join(
        [HEADER, 'import type { Revision, Typing } from "./records.js";\n']
        + [
            lay_out(enclose(f"export const {name} = ", _code(value), ";")) + "\n"
            for name, value in constants.items()
        ]
    )


def _code(value: object) -> Code:
    if isinstance(value, dict):
        return Group("{", [enclose(f"{key(k)}: ", _code(v)) for k, v in value.items()], "}")
    if isinstance(value, list | tuple):
        is_flat = not any(isinstance(item, dict | list | tuple) for item in value)
        return Group("[", list(map(_code, value)), "]", fill=is_flat)
    return string(value) if isinstance(value, str) else json.dumps(value)


def _without_blanks(**fields: object) -> Record:
    return {name: v for name, v in fields.items() if v is not False and v not in (None, "", [])}


class _Table:
    def __init__(self, bodies: Bodies) -> None:
        self._bodies = bodies
        self.dtype_sets: dict[tuple[str, ...], int] = {}
        self.typings: dict[str, int] = {}

    def revisions(self, domain: m.Domain, operator: m.Operator) -> Iterator[list[object]]:
        for revision in operator.revisions:
            opsets = [opset for opset in domain.opsets if operator.at(opset) is revision]
            if (domain.opsets and not opsets) or revision.lifecycle == "removed":
                continue
            more = _without_blanks(random=may_draw(domain.name, operator.name))
            with contextlib.suppress(UnusableBody):  # The build's summary names it already.
                more |= self._bodies.for_traces(domain, operator.name, revision)
            typing = self.typings.setdefault(json.dumps(self._typing(revision)), len(self.typings))
            first, last = (revision.since, opsets[-1]) if opsets else (1, 1)
            yield [first, last, typing, *filter(None, [more])]

    def _typing(self, revision: m.Revision) -> Record:
        slots = [*revision.operands, *revision.results]
        # A slot that shares its dtype with no other has a variable to itself.
        names = [shared_variable(slot) or position for position, slot in enumerate(slots)]
        firsts = {name: slots[names.index(name)] for name in names}
        order = list(firsts)
        indices = list(map(order.index, names))
        return {
            "variables": [self._variable(revision, slot, order) for slot in firsts.values()],
            "inputs": indices[: len(revision.operands)],
            "results": indices[len(revision.operands) :],
        }

    def _variable(self, revision: m.Revision, slot: m.Parameter, order: list[str | int]) -> Record:
        allowed = allowed_dtypes(revision.allowed_types(slot))
        dtypes = allowed and tuple(sorted(allowed, key=lambda dtype: (dtype_order(dtype), dtype)))
        found = origins(revision, shared_variable(slot))
        return _without_blanks(
            dtypes=self.dtype_sets.setdefault(dtypes, len(self.dtype_sets)) if dtypes else None,
            setters=[[a.name, *filter(None, [implied_dtype(a)])] for a in found.setters],
            like=order.index(shared_variable(found.followed[0])) if found.followed else None,
            default=found.default,
            mixed=isinstance(slot.type, m.VariableType) and not shared_variable(slot),
        )
