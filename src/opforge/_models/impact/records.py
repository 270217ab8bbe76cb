"""The report of `impact`, for Python and for JSON. A field `from_` is `from` in JSON."""

from collections import defaultdict
from collections.abc import Sequence

import msgspec

from opforge._models.impact import assessment as found
from opforge._models.impact import verdict
from opforge._models.impact.operators import Consequence
from opforge._onnx import structure as s
from opforge._onnx.rewrite.migration import Stuck

LISTED_NODES = 100


class _Record(msgspec.Struct, frozen=True, rename={"from_": "from"}):
    pass


class NodePlace(_Record, frozen=True, kw_only=True):
    """`path` leads from the loaded model to the node. Only ONNX text has a `line`."""

    path: str
    label: str
    line: int | None


class OpsetMove(_Record, frozen=True, kw_only=True):
    domain: str
    from_: int | None
    to: int


class OperatorChange(_Record, frozen=True, kw_only=True):
    """`nodes` are the first 100 that it touches. `migrate_can_mend` is None if it touches none."""

    rule: str
    breaks: tuple[str, ...]
    message: str
    docs_only: bool
    action_needed: bool
    migrate_can_mend: bool | None
    certain: bool
    node_count: int
    nodes: tuple[NodePlace, ...]


class OperatorImpact(_Record, frozen=True, kw_only=True):
    """`from_` and `to` are versions of the operator, and None where the catalog has none."""

    domain: str
    name: str
    from_: int | None
    to: int | None
    node_count: int
    changes: tuple[OperatorChange, ...]
    read_docs: bool
    action_needed: bool


class Misfit(_Record, frozen=True, kw_only=True):
    """Nodes that a runtime cannot run. `kind` is that of the first limit that they break."""

    domain: str
    name: str
    message: str
    kind: str
    parameter: str | None
    migrate_can_mend: bool | None
    node_count: int
    nodes: tuple[NodePlace, ...]


class Caution(_Record, frozen=True, kw_only=True):
    """Nodes that run rightly unless they are fed extreme `values`, as a runtime file names them."""

    domain: str
    name: str
    values: str
    note: str
    node_count: int
    nodes: tuple[NodePlace, ...]


class ProviderVerdict(_Record, frozen=True, kw_only=True):
    """`supported` is None for a provider that is not judged."""

    name: str
    supported: bool | None
    fallback: tuple[Misfit, ...]
    missing_kernels: tuple[Misfit, ...]


class RuntimeVerdict(_Record, frozen=True, kw_only=True):
    """`refusals` are about the whole model. An old ONNX Runtime has no `nodes_judged`."""

    name: str
    version: str
    supported: bool
    opset_supported: bool
    nodes_judged: bool
    refusals: tuple[str, ...]
    missing_kernels: tuple[Misfit, ...]
    providers: tuple[ProviderVerdict, ...]
    cautions: tuple[Caution, ...] = ()


class StuckNodes(_Record, frozen=True, kw_only=True):
    """Nodes that `migrate` refuses. `needs` are operators that a rewrite of them would take."""

    domain: str
    name: str
    reason: str
    needs: tuple[str, ...]
    node_count: int
    nodes: tuple[NodePlace, ...]


class DryRun(_Record, frozen=True, kw_only=True):
    """What `migrate` does with the same options, short of verifying the result."""

    can_mend: bool
    opsets: dict[str, int]
    ir_version: int | None
    refusals: tuple[StuckNodes, ...]


class Mistake(_Record, frozen=True, kw_only=True):
    """Nodes that are invalid in the model's own opset."""

    message: str
    node_count: int
    nodes: tuple[NodePlace, ...]


class ImpactReport(_Record, frozen=True, kw_only=True):
    """`runtime` is None without one, and `migrate` where nothing is in doubt."""

    action_needed: bool
    opsets: tuple[OpsetMove, ...]
    operators: tuple[OperatorImpact, ...]
    runtime: RuntimeVerdict | None
    migrate: DryRun | None
    mistakes: tuple[Mistake, ...] = ()


def grouped(stuck: Sequence[Stuck]) -> list[list[Stuck]]:
    """By operator and reason."""
    groups = defaultdict(list)
    for each in stuck:
        groups[each.place.domain, each.place.operator, each.reason].append(each)
    return list(groups.values())


def report_of(assessment: found.Assessment) -> ImpactReport:
    ruling, dry_run = assessment.runtime, assessment.dry_run
    stranded = {(gap.domain, gap.name) for gap in ruling.gaps} if ruling else set()
    operators = (
        OperatorImpact(
            domain=operator.domain,
            name=operator.name,
            from_=operator.old,
            to=operator.new,
            node_count=operator.nodes,
            changes=tuple(_change(assessment, each) for each in operator.consequences),
            read_docs=operator.read_docs,
            action_needed=operator.action_needed or (operator.domain, operator.name) in stranded,
        )
        for operator in assessment.operators
    )
    return ImpactReport(
        action_needed=assessment.action_needed,
        opsets=tuple(
            OpsetMove(domain=domain, from_=assessment.imports.get(domain), to=opset)
            for domain, opset in assessment.targets.items()
        ),
        operators=tuple(operators),
        runtime=_runtime(assessment, ruling) if ruling else None,
        migrate=_dry_run(assessment, dry_run) if dry_run else None,
        mistakes=tuple(
            Mistake(message=message, node_count=len(nodes), nodes=_places(assessment, nodes))
            for message, nodes in assessment.mistakes.items()
        ),
    )


def _change(assessment: found.Assessment, consequence: Consequence) -> OperatorChange:
    change, nodes = consequence.change, consequence.nodes
    return OperatorChange(
        rule=change.rule,
        breaks=tuple(change.breaks),
        message=change.message,
        docs_only=change.docs_only,
        action_needed=bool(nodes),
        migrate_can_mend=assessment.unmendable.keys().isdisjoint(nodes) if nodes else None,
        certain=consequence.certain or not nodes,
        node_count=len(nodes),
        nodes=_places(assessment, nodes),
    )


def _runtime(assessment: found.Assessment, ruling: verdict.Verdict) -> RuntimeVerdict:
    stranded = {path for gap in ruling.gaps for path in gap.nodes}

    def misfits(gaps: list[verdict.Gap]) -> tuple[Misfit, ...]:
        return tuple(
            Misfit(
                domain=gap.domain,
                name=gap.name,
                message=gap.obstacle.message,
                kind=gap.obstacle.kind,
                parameter=gap.obstacle.parameter or None,
                migrate_can_mend=assessment.unmendable.keys().isdisjoint(gap.nodes)
                if stranded.issuperset(gap.nodes)
                else None,
                node_count=len(gap.nodes),
                nodes=_places(assessment, gap.nodes),
            )
            for gap in gaps
        )

    providers = (
        ProviderVerdict(
            name=provider.name,
            supported=not (ruling.refusals or provider.gaps) if provider.judged else None,
            fallback=misfits(provider.fallbacks),
            missing_kernels=misfits(provider.gaps),
        )
        for provider in ruling.providers
    )
    return RuntimeVerdict(
        name=ruling.runtime.name,
        version=ruling.runtime.version,
        supported=ruling.supported,
        opset_supported=ruling.opset_supported,
        nodes_judged=ruling.judges_nodes,
        refusals=tuple(ruling.refusals),
        missing_kernels=misfits(ruling.gaps),
        providers=tuple(providers),
        cautions=tuple(
            Caution(
                domain=each.domain,
                name=each.name,
                values=each.values,
                note=each.note,
                node_count=len(each.nodes),
                nodes=_places(assessment, each.nodes),
            )
            for each in ruling.cautions
        ),
    )


def _dry_run(assessment: found.Assessment, dry_run: found.DryRun) -> DryRun:
    refusals = (
        StuckNodes(
            domain=group[0].place.domain,
            name=group[0].place.operator,
            reason=group[0].reason,
            needs=group[0].refusal.needs,
            node_count=len(paths := [each.place.path for each in group if each.place.path]),
            nodes=_places(assessment, paths),
        )
        for group in grouped(dry_run.stuck)
    )
    return DryRun(
        can_mend=not dry_run.stuck,
        opsets=dry_run.opsets,
        ir_version=dry_run.ir_version,
        refusals=tuple(refusals),
    )


def _places(assessment: found.Assessment, nodes: Sequence[s.Path]) -> tuple[NodePlace, ...]:
    file = assessment.file
    return tuple(
        NodePlace(
            path=s.path_text(path),
            label=s.node_label(file.root, path),
            line=file.locate(path).line or None,
        )
        for path in nodes[:LISTED_NODES]
    )
