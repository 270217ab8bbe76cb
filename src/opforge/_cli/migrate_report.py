"""What `migrate` did, as text or JSON."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator

import click
import msgspec

from opforge import model as m
from opforge._base.phrases import code, counted, listed
from opforge._cli import markup, run_report, terminal
from opforge._models.migrate.job import Outcome
from opforge._models.migrate.verification import RewriteRun, Verdict
from opforge._models.verdict import Run
from opforge._onnx.rewrite.migration import Place
from opforge._onnx.structure import path_text

_STANDARD_OUTPUT = ("-", "/dev/stdout")


def show(outcome: Outcome, target: str, output_format: str) -> None:
    """On standard error where the model itself goes to standard output."""
    if output_format == "json":
        report = json.dumps(_json(outcome), indent=2, ensure_ascii=False)
    else:
        report = "\n".join(_text(outcome, target))
    click.echo(report, err=target in _STANDARD_OUTPUT)


def _operator(place: Place) -> str:
    return (
        place.operator if place.domain == m.DEFAULT_DOMAIN else f"{place.domain}/{place.operator}"
    )


def _line(outcome: Outcome, place: Place) -> int | None:
    return outcome.file.locate(place.path).line or None


def _text(outcome: Outcome, target: str) -> Iterator[str]:
    moves = [
        f"{domain} {outcome.imports[domain]} → {opset}"
        if domain in outcome.imports
        else f"{domain} is not imported"
        for domain, opset in outcome.targets.items()
    ]
    if len(set(outcome.ir_versions)) > 1:
        moves.append("IR version {} → {}".format(*outcome.ir_versions))
    yield terminal.inert(f"{outcome.file.name}: {', '.join(moves)}")
    yield ""
    if outcome.stuck:
        yield from _refusals(outcome)
    else:
        yield from _rewrites(outcome)
        yield ""
        yield from _verdict(outcome.verdict)
    yield ""
    if not outcome.is_written:
        may_allow = outcome.verdict.is_in_doubt and not outcome.verdict.is_failure
        yield "Nothing was written." + " --allow-unverified writes it as it is." * may_allow
    else:
        yield terminal.inert(f"Wrote {'standard output' if target == '-' else target}.")


def _refusals(outcome: Outcome) -> Iterator[str]:
    places = defaultdict(list)
    for place, reason, nearest in outcome.stuck:
        places[_operator(place), reason.rstrip("."), nearest].append(place)
    yield click.style(f"No equivalent for {counted(len(outcome.stuck), 'node')}", "red", bold=True)
    for (operator, reason, nearest), group in places.items():
        advice = f" The nearest opset that would work is {nearest}." if nearest else ""
        yield from markup.wrapped(f"{operator}: {reason}.{advice}", "  ")
        for place in group:
            where = f"line {line}" if (line := _line(outcome, place)) else path_text(place.path)
            inside = place.function and f", in the function {code(place.function)}"
            yield terminal.inert(f"      {where}: {code(place.label)}{inside}")
    for domain, opset in outcome.nearest.items():
        if opset != outcome.imports.get(domain):
            spelling = opset if domain == m.DEFAULT_DOMAIN else f"{domain}/{opset}"
            yield from ("", terminal.inert(f"Every node can move with --to {spelling}."))


def _rewrites(outcome: Outcome) -> Iterator[str]:
    if not outcome.rewrites:
        yield "No node needed a rewrite."
        return
    counts = Counter((_operator(one.place), ", ".join(one.rules)) for one in outcome.rewrites)
    rows = [(name, counted(n, "node"), rules) for (name, rules), n in sorted(counts.items())]
    before, after = outcome.node_counts
    yield click.style(
        f"Rewrote {len(outcome.rewrites):,} of {counted(before, 'node')}", bold=True
    ) + (f"; the model now has {after:,}" if after != before else "")
    yield from (terminal.inert(f"  {row}") for row in terminal.columns(rows))


def _verdict(verdict: Verdict) -> Iterator[str]:
    whole, runs = verdict.whole, verdict.rewrites
    yield from run_report.warning(whole)
    used = [*(whole.engines if whole else ()), *(name for run in runs for name in run.engines)]
    engines = listed(dict.fromkeys(used)) if used else ""
    subject = (
        "the outputs are equal" if whole and whole.verdict == "equal" else "each rewrite holds"
    )
    title, colour = {
        "equal": (f"Verified: {subject} on {engines}", "green"),
        "different": ("The result computes something else", "red"),
        "invalid": ("The result is not valid", "red"),
        "unverified": ("The result is unverified", "yellow"),
        "skipped": ("The result is unverified, as --no-verify asks", None),
    }[verdict.status]
    yield click.style(title, colour, bold=True)
    if verdict.has_died or (verdict.reason and whole is None):
        yield from run_report.sentence(verdict.reason)
    if equal := [run for run in runs if run.status == "equal"]:
        share = f"{len(equal):,} of " * (len(equal) < len(runs))
        yield from run_report.sentence(
            f"{share}{counted(len(runs), 'distinct rewrite')} gave what the node gives, "
            f"on {counted(sum(run.runs for run in equal), 'set')} of inputs"
        )
    for run in runs if not verdict.has_died else ():
        place = run.rewrites[0].place
        subject = f"the rewrite of {_operator(place)} at {code(place.label)}"
        if run.status != "equal":
            fate = "did not run" if run.status == "unverified" else "is wrong"
            yield from run_report.sentence(f"{subject} {fate}: {run.reason}")
        for note in run.notes[:1]:
            yield from run_report.sentence(f"{subject}: {note}")
    if whole:
        yield from run_report.details(whole)


def _json(outcome: Outcome) -> dict[str, object]:
    def place_json(place: Place) -> dict[str, object]:
        return {
            "domain": place.domain,
            "operator": place.operator,
            "path": path_text(place.path),
            "label": place.label,
            "line": _line(outcome, place),
            "function": place.function or None,
        }

    verdict = outcome.verdict
    whole = msgspec.to_builtins(verdict.whole or Run(verdict="unverified"))
    # A node in a function has a run for each way in which it is called, and the worst counts.
    order = sorted(verdict.rewrites, key=lambda run: run.status != "equal")
    runs = {id(one): run for run in order for one in run.rewrites}

    def run_json(run: RewriteRun | None) -> dict[str, object]:
        if run is None:
            return {"verdict": "skipped", "reason": None, "engines": ()}
        return {"verdict": run.status, "reason": run.reason or None, "engines": run.engines}

    return {
        "written": outcome.is_written,
        "opsets": [
            {
                "domain": domain,
                "from": outcome.imports.get(domain),
                "to": opset,
                "nearest": outcome.nearest.get(domain),
            }
            for domain, opset in outcome.targets.items()
        ],
        "ir_version": dict(zip(("from", "to"), (*outcome.ir_versions, None), strict=False)),
        "rewrites": [
            place_json(one.place)
            | {"rules": one.rules, "node_count": one.nodes}
            | run_json(runs.get(id(one)))
            for one in outcome.rewrites
        ],
        "refusals": [
            place_json(place) | {"reason": reason, "nearest": nearest}
            for place, reason, nearest in outcome.stuck
        ],
        "verdict": verdict.status,
        "reason": verdict.reason or None,
        **{name: value for name, value in whole.items() if name not in ("verdict", "reason")},
    }
