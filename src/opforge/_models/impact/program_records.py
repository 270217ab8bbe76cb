"""The report of `impact` on an exported PyTorch program, in the records of any other."""

from opforge._models.impact.program import Lack, ProgramAssessment
from opforge._models.impact.records import (
    LISTED_NODES,
    ImpactReport,
    Misfit,
    NodePlace,
    OperatorImpact,
    RuntimeVerdict,
)


class CallPlace(NodePlace, frozen=True, kw_only=True):
    """`source` is the file and line of the Python that was traced, where the program has them."""

    source: str | None


class MissingKernel(Misfit, frozen=True, kw_only=True):
    """`decomposes` says whether `run_decompositions()` replaces the operator by others."""

    decomposes: bool


class BackEndVerdict(RuntimeVerdict, frozen=True, kw_only=True):
    """`composite` operators have no kernel of the back end's, and run by calling others."""

    composite: tuple[MissingKernel, ...]
    notes: tuple[str, ...]


def report_of(assessment: ProgramAssessment) -> ImpactReport:
    missing = [lack for lack in assessment.lacks if lack.way != "composite"]
    stranded = {lack.key for lack in missing}
    operators = (
        OperatorImpact(
            domain=key[0],
            name=key[1],
            from_=None,
            to=None,
            node_count=count,
            changes=(),
            read_docs=False,
            action_needed=key in stranded,
        )
        for key, count in sorted(assessment.counts.items())
    )
    verdict = BackEndVerdict(
        name=assessment.runtime.name,
        version=assessment.runtime.version,
        supported=not missing,
        opset_supported=True,
        nodes_judged=True,
        refusals=(),
        missing_kernels=tuple(map(_missing, missing)),
        providers=(),
        composite=tuple(_missing(lack) for lack in assessment.lacks if lack.way == "composite"),
        notes=tuple(assessment.notes),
    )
    return ImpactReport(
        action_needed=bool(missing),
        opsets=(),
        operators=tuple(operators),
        runtime=verdict,
        migrate=None,
    )


def _missing(lack: Lack) -> MissingKernel:
    return MissingKernel(
        domain=lack.key[0],
        name=lack.key[1],
        message=lack.message,
        kind=lack.kind,
        parameter=None,
        migrate_can_mend=None,
        node_count=len(lack.calls),
        nodes=tuple(
            CallPlace(path=call.path, label=call.label, line=None, source=call.source or None)
            for call in lack.calls[:LISTED_NODES]
        ),
        decomposes=lack.way == "decomposed",
    )
