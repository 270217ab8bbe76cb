"""The sentences of `impact` about nodes, a runtime and the dry run, for every format."""

import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from opforge import model as m
from opforge._base.phrases import code, counted, listed
from opforge._catalog.runtime_names import spelt
from opforge._models.impact.assessment import Assessment
from opforge._models.impact.records import grouped
from opforge._models.impact.verdict import Gap, ProviderVerdict, Verdict
from opforge._onnx import structure
from opforge._onnx.targets.cautions import caution_sentences

_SHOWN_NODES = 3


class Line(NamedTuple):
    depth: int
    text: str
    stops: bool = False


def _where(assessment: Assessment, path: structure.Path) -> str:
    file = assessment.file
    if file.document:
        return f"line {file.locate(path).line}"
    label = structure.node_label(file.root, path)
    return code(label) if label else structure.path_text(path)


def nodes_text(
    assessment: Assessment, nodes: Sequence[structure.Path], certain: bool = True
) -> str:
    shown = [_where(assessment, path) for path in nodes[:_SHOWN_NODES]]
    more = ", …" if len(nodes) > _SHOWN_NODES else ""
    doubt = "" if certain else "cannot tell for "
    return f"{doubt}{counted(len(nodes), 'node')}: {', '.join(shown)}{more}"


def mending(assessment: Assessment, nodes: Sequence[structure.Path], said: str) -> str:
    """`said` is the finding, which is not worth repeating as the reason."""
    reasons = [assessment.unmendable[path] for path in nodes if path in assessment.unmendable]
    if not reasons:
        return "`opforge migrate` can mend this"
    which = "this" if len(reasons) == len(nodes) else f"{len(reasons):,} of these"
    why = reasons[0].removeprefix(said.partition(". ")[0]).removeprefix(". ")
    return f"`opforge migrate` cannot mend {which}{why and '. '}{why}"


def ruling(verdict: Verdict) -> str:
    title = verdict.runtime.title
    if not verdict.supported:
        return f"{title} cannot run the model"
    if not verdict.judges_nodes:
        return f"{title} takes the opset and the IR version; its nodes are not judged"
    but = ", but gets some wrong for extreme numbers" * bool(verdict.cautions)
    return f"{title} takes the opset and can run every node{but}"


def sizes_advice(names: Sequence[str]) -> str:
    options = " ".join(f"--dim {shlex.quote(f'{name}=SIZE')}" for name in names)
    return f"Fixed sizes may help: {options}" if names else ""


def outlook(assessment: Assessment) -> str:
    """What the dry run found, where a runtime cannot run the model or no finding shows it."""
    dry_run, verdict = assessment.dry_run, assessment.runtime
    if dry_run is None:
        return ""
    if dry_run.stuck:
        count = counted(len(dry_run.stuck), "node")
        is_whole = not dry_run.stuck[0].place.path
        advice = sizes_advice(dry_run.sizes_to_fix)
        return f"`opforge migrate` would refuse {'it' if is_whole else count}. {advice}".rstrip()
    if verdict is None or verdict.supported or (assessment.targets and not verdict.opset_supported):
        return ""
    opsets = [
        f"opset {opset}{'' if domain == m.DEFAULT_DOMAIN else f' of {domain}'}"
        for domain, opset in dry_run.opsets.items()
        if domain == m.DEFAULT_DOMAIN or opset != assessment.imports.get(domain)
    ]
    return f"`opforge migrate` can make it fit{f', in {listed(opsets)}' if opsets else ''}."


def gap_text(assessment: Assessment, gap: Gap) -> str:
    where = nodes_text(assessment, gap.nodes)
    return f"{code(spelt(gap.domain, gap.name))}: {gap.obstacle.message} ({where})"


def runtime_lines(assessment: Assessment, verdict: Verdict) -> Iterator[Line]:
    def gap_lines(gaps: list[Gap], depth: int) -> Iterator[Line]:
        for gap in gaps:
            yield Line(depth, gap_text(assessment, gap), stops=True)
            if gap in verdict.gaps:
                yield Line(depth + 1, mending(assessment, gap.nodes, gap.obstacle.message))

    yield from (Line(0, refusal, stops=True) for refusal in verdict.refusals)
    yield from (Line(0, sentence) for sentence in caution_sentences(verdict.cautions))
    if not verdict.judges_nodes:
        yield Line(0, "This release does not show its operators")
    if not verdict.judges_nodes or not verdict.providers:
        yield from gap_lines(verdict.gaps, 0)
        return
    for provider in verdict.providers:
        yield Line(0, f"{provider.name} {_provider_ruling(provider, verdict)}")
        yield from gap_lines(provider.gaps, 1)
        yield from (Line(1, gap_text(assessment, gap)) for gap in provider.fallbacks)


def _provider_ruling(provider: ProviderVerdict, verdict: Verdict) -> str:
    if not provider.judged:
        return "registers no kernels, so it is not judged"
    stranded, fallen = (
        counted(count, "node") if (count := sum(len(gap.nodes) for gap in gaps)) else ""
        for gaps in (provider.gaps, provider.fallbacks)
    )
    parts = [stranded and f"cannot run {stranded}", fallen and f"leaves {fallen} to the CPU"]
    fine = "has a kernel for every node" if verdict.refusals else "runs every node"
    return ", and ".join(filter(None, parts)) or fine


def other_refusals(assessment: Assessment) -> Iterator[str]:
    """What `migrate` would refuse, though no finding is about it."""
    told = {path for op in assessment.operators for c in op.consequences for path in c.nodes}
    told.update(
        p for gap in (assessment.runtime.gaps if assessment.runtime else ()) for p in gap.nodes
    )
    stuck = assessment.dry_run.stuck if assessment.dry_run else []
    for group in grouped([each for each in stuck if each.place.path not in told]):
        place, reason = group[0].place, group[0].reason
        if place.path:
            where = nodes_text(assessment, [each.place.path for each in group])
            reason = f"{code(spelt(place.domain, place.operator))}: {reason} ({where})"
        yield reason
