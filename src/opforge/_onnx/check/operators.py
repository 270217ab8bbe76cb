"""Whether a node's operator exists in the opset that the model imports."""

from collections import defaultdict
from collections.abc import Iterator

import onnx

from opforge import model as m
from opforge._base.diagnostics import suggest
from opforge._base.hints import AddImport, Fixable, Respell, UseDomain, fix_of
from opforge._base.phrases import code
from opforge._catalog.onnx_names import RUNTIME_ADDITIONS
from opforge._onnx import structure as s
from opforge._onnx.calls import Call
from opforge._onnx.problems import Problem

_NAME: s.Path = ("op_type",)
_ASK_RUNTIME = "check with `--source onnxruntime` if that is what runs the model"


class Operators:
    def __init__(self, catalog: m.Catalog, root: s.Root) -> None:
        self._catalog = catalog
        self._root = root
        self._local: defaultdict[str, list[str]] = defaultdict(list)
        for _, function in s.functions_of(root):
            domain, name, _ = s.function_key(function)
            self._local[domain].append(name)
        self._verdicts: dict[tuple[str, str], Problem] = {}
        self._mentioned: set[tuple[str | int, ...]] = set()

    def problems(self, call: Call) -> Iterator[Problem]:
        """Paths lead from the node."""
        revision = call.revision
        if call.opset is None and not isinstance(self._root, onnx.GraphProto):
            yield self._not_imported(call)
        elif revision and revision.lifecycle == "removed":
            yield _removed(call, revision)
        elif revision and revision.lifecycle == "deprecated":
            message = f"{code(call.name)} is deprecated"
            note = " ".join(revision.lifecycle_note.split())
            yield Problem(_NAME, "deprecated-operator", message, note, "warning")
        elif revision or call.function is not None:
            return
        elif call.operator:
            message = f"{code(call.name)} is not in opset {call.opset} of {call.domain}"
            working = [r.since for r in call.operator.revisions if r.lifecycle != "removed"]
            hints = [f"it arrives in opset {since}" for since in working[:1]]
            if call.domain == m.DEFAULT_DOMAIN and call.name in RUNTIME_ADDITIONS:
                hints.append(f"ONNX Runtime has it earlier, so {_ASK_RUNTIME}")
            yield Problem(_NAME, "unknown-operator", message, "; ".join(hints))
        else:
            key = call.domain, call.name
            if key not in self._verdicts:
                self._verdicts[key] = self._unknown(call)
            yield self._verdicts[key]

    def is_news(self, problem: Problem, call: Call, node: s.Path) -> bool:
        """What concerns a whole domain is said once, and a missing import once for each header."""
        if problem.rule not in ("missing-import", "unknown-domain"):
            return True
        header = node[:2] if problem.rule == "missing-import" and node[0] == "functions" else ()
        key = (problem.rule, call.domain, *header)
        is_new = key not in self._mentioned
        self._mentioned.add(key)
        return is_new

    def _not_imported(self, call: Call) -> Problem:
        domain = self._catalog.domain(call.domain)
        spelling = "" if call.domain == m.DEFAULT_DOMAIN else call.domain
        opset = _opset_to_suggest(call, domain)
        entry = code(f'"{spelling}" : {opset}')
        hint = Fixable(f"add {entry} to `opset_import`").by(AddImport(spelling, opset))
        known = domain or call.domain in self._local
        close = "" if known else suggest(call.domain, self._domains())
        if isinstance(fix := fix_of(close), Respell):
            hint = Fixable(close).by(UseDomain(fix.meant))
        message = f"no opset of {code(call.domain)} is imported"
        return Problem(_NAME, "missing-import", message, hint)

    def _domains(self) -> list[str]:
        return [*(name for domain in self._catalog.domains for name in domain.names), *self._local]

    def _unknown(self, call: Call) -> Problem:
        domain = self._catalog.domain(call.domain)
        local = self._local.get(call.domain, [])
        if call.name in local:
            return Problem(_NAME, "unknown-operator", f"{code(call.name)} has no such overload")
        standard = [operator.name for operator in domain.operators] if domain else []
        hint = suggest(call.name, [*standard, *local])
        if domain is None and not hint:
            message = f"operators of {code(call.domain)} are not known, so they are not checked"
            source = "onnxruntime" if call.domain.startswith("com.microsoft") else "SOURCE"
            hint = f"name their schemas with `--source {source}`"
            return Problem(_NAME, "unknown-domain", message, hint, "warning")
        if call.domain == m.DEFAULT_DOMAIN and call.name in RUNTIME_ADDITIONS:
            hint = f"ONNX Runtime adds it to the standard, so {_ASK_RUNTIME}"
        elif home := next((d for d in self._catalog.domains if d.operator(call.name)), None):
            hint = Fixable(f"it is in the domain {code(home.name)}").by(UseDomain(home.name))
        message = f"unknown operator {code(call.name)} in {code(call.domain)}"
        return Problem(_NAME, "unknown-operator", message, hint)


def _opset_to_suggest(call: Call, domain: m.Domain | None) -> int:
    """One that has the operator. Runtimes lag behind the standard's newest, so not that one."""
    opsets = domain.opsets if domain and domain.opsets else (1,)
    wanted = s.USUAL_OPSET if call.domain == m.DEFAULT_DOMAIN else opsets[-1]
    revisions = ((opset, call.operator and call.operator.at(opset)) for opset in opsets)
    having = [opset for opset, found in revisions if found and found.lifecycle != "removed"]
    return min(having or opsets, key=lambda opset: abs(opset - wanted))


def _removed(call: Call, revision: m.Revision) -> Problem:
    history = call.operator.revisions if call.operator else ()
    working = [r.since for r in history if r.lifecycle != "removed"]
    hints = [" ".join(revision.lifecycle_note.split())]
    if back := [since for since in working if since > revision.since]:
        hints.append(f"it returns in opset {back[0]}")
    elif working:
        hints.append(f"opset {revision.since - 1} is the last that has it")
    message = f"{code(call.name)} was removed in opset {revision.since}"
    return Problem(_NAME, "removed-operator", message, "; ".join(filter(None, hints)))
