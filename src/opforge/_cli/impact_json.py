"""What `impact` found, as JSON."""

from collections.abc import Sequence

from opforge._models.impact.assessment import Assessment, Verdict
from opforge._models.impact.kernels import Gap
from opforge._models.impact.operators import Consequence
from opforge._onnx import structure

LISTED_NODES = 100


def report(assessment: Assessment) -> dict[str, object]:
    verdict = assessment.runtime
    stranded = {(gap.domain, gap.name) for gap in verdict.gaps} if verdict else set()
    return {
        "action_needed": assessment.action_needed,
        "opsets": [
            {"domain": domain, "from": assessment.imports.get(domain), "to": opset}
            for domain, opset in assessment.targets.items()
        ],
        "operators": [
            {
                "domain": operator.domain,
                "name": operator.name,
                "from": operator.old,
                "to": operator.new,
                "node_count": operator.nodes,
                "changes": [_change_json(assessment, found) for found in operator.consequences],
                "read_docs": operator.read_docs,
                "action_needed": operator.action_needed
                or (operator.domain, operator.name) in stranded,
            }
            for operator in assessment.operators
        ],
        "runtime": verdict and _runtime_json(assessment, verdict),
    }


def _change_json(assessment: Assessment, found: Consequence) -> dict[str, object]:
    return {
        "rule": found.change.rule,
        "breaks": found.change.breaks,
        "message": found.change.message,
        "docs_only": found.change.docs_only,
        "action_needed": bool(found.nodes),
        "migrate_can_mend": assessment.unmendable.keys().isdisjoint(found.nodes)
        if found.nodes
        else None,
        "certain": found.certain or not found.nodes,
        **_nodes_json(assessment, found.nodes),
    }


def _runtime_json(assessment: Assessment, verdict: Verdict) -> dict[str, object]:
    return {
        "name": verdict.name,
        "version": verdict.version,
        "supported": verdict.supported,
        "opset_supported": verdict.opset_supported,
        "refusals": verdict.refusals,
        "missing_kernels": _gaps_json(assessment, verdict.gaps),
        "providers": [
            {
                "name": provider.name,
                "supported": not (verdict.refusals or provider.gaps) if provider.judged else None,
                "fallback": _gaps_json(assessment, provider.fallbacks),
                "missing_kernels": _gaps_json(assessment, provider.gaps),
            }
            for provider in verdict.providers
        ],
    }


def _gaps_json(assessment: Assessment, gaps: list[Gap]) -> list[dict[str, object]]:
    return [
        {"domain": gap.domain, "name": gap.name, "message": gap.message}
        | _nodes_json(assessment, gap.nodes)
        for gap in gaps
    ]


def _nodes_json(assessment: Assessment, nodes: Sequence[structure.Path]) -> dict[str, object]:
    file = assessment.file
    listed = [
        {
            "path": structure.path_text(path),
            "label": structure.node_label(file.root, path),
            "line": file.locate(path).line or None,
        }
        for path in nodes[:LISTED_NODES]
    ]
    return {"node_count": len(nodes), "nodes": listed}
