"""What `migrate` did, as text or JSON."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator

import click
import msgspec

from opforge import model as m
from opforge._base.phrases import code, counted, listed
from opforge._catalog.runtime_names import spelt
from opforge._cli import markup, run_report, terminal
from opforge._cli.impact_runtime import sizes_advice
from opforge._models.migrate.job import Outcome
from opforge._models.migrate.verification import RewriteRun, Verdict
from opforge._models.verdict import Run
from opforge._onnx.rewrite.migration import Place
from opforge._onnx.structure import path_text
from opforge._onnx.targets.cautions import caution_sentences

# Most rewrites add a few small constants, which are not worth a word.
_NOTABLE_GROWTH, _NOTABLE_BYTES = 1.1, 4096
_STANDARD_OUTPUT = ("-", "/dev/stdout")


def show(outcome: Outcome, target: str, output_format: str) -> None:
    """On standard error where the model itself goes to standard output."""
    if output_format == "json":
        report = json.dumps(_json(outcome), indent=2, ensure_ascii=False)
    else:
        report = "\n".join(_text(outcome, target))
    click.echo(report, err=target in _STANDARD_OUTPUT)


def _operator(place: Place) -> str:
    return spelt(place.domain, place.operator)


def _line(outcome: Outcome, place: Place) -> int | None:
    is_node = "node" in place.path
    return outcome.fitting.aim.file.locate(place.path).line or None if is_node else None


def _opsets(outcome: Outcome) -> dict[str, int]:
    """Those of `--to`, and those that were picked."""
    aim, picked = outcome.fitting.aim, outcome.fitting.target.opsets
    kept = aim.imports if outcome.imports_after is None else outcome.imports_after
    return {
        domain: opset
        for domain, opset in picked.items()
        if domain in aim.wanted
        or (domain in kept and (domain == m.DEFAULT_DOMAIN or opset != aim.imports.get(domain)))
    }


def _text(outcome: Outcome, target: str) -> Iterator[str]:
    aim = outcome.fitting.aim
    moves = [
        f"{domain} is not imported"
        if domain not in aim.imports and domain in aim.wanted
        else f"{domain} {opset}"
        if aim.imports.get(domain, opset) == opset and domain not in aim.wanted
        else f"{domain} {aim.imports[domain]} → {opset}"
        for domain, opset in _opsets(outcome).items()
    ]
    if len(set(outcome.ir_versions)) > 1:
        moves.append("IR version {} → {}".format(*outcome.ir_versions))
    yield terminal.inert(
        f"{aim.file.name}{aim.runtime_title and ' for '}{aim.runtime_title}: {', '.join(moves)}"
    )
    yield ""
    if outcome.stuck:
        yield from _refusals(outcome)
    else:
        yield from _rewrites(outcome)
        yield from _other_changes(outcome)
        yield ""
        yield from _verdict(outcome.verdict)
        for sentence in caution_sentences(outcome.cautions):
            yield from markup.wrapped(f"{sentence}.", "")
    yield ""
    if not outcome.is_written:
        may_allow = outcome.verdict.is_in_doubt and not outcome.verdict.is_failure
        yield "Nothing was written." + " --allow-unverified writes it as it is." * may_allow
    else:
        yield terminal.inert(f"Wrote {'standard output' if target == '-' else target}.")


def _refusals(outcome: Outcome) -> Iterator[str]:
    places = defaultdict(list)
    aim, first = outcome.fitting.aim, outcome.stuck[0]
    if not first.place.path:
        yield click.style(
            terminal.inert(f"The model cannot fit {aim.runtime_title}"), "red", bold=True
        )
        yield from markup.wrapped(f"{first.reason}.", "  ")
        return
    for each in outcome.stuck:
        places[_operator(each.place), each.reason.rstrip("."), each.nearest].append(each.place)
    nodes = counted(len(outcome.stuck), "node")
    title = (
        f"{nodes} cannot fit {aim.runtime_title}" if aim.target else f"No equivalent for {nodes}"
    )
    yield click.style(terminal.inert(title), "red", bold=True)
    for (operator, reason, nearest), group in places.items():
        advice = f" The nearest opset that would work is {nearest}." if nearest else ""
        yield from markup.wrapped(f"{operator}: {reason}.{advice}", "  ")
        for place in group:
            where = f"line {line}" if (line := _line(outcome, place)) else path_text(place.path)
            inside = place.function and f", in the function {code(place.function)}"
            yield terminal.inert(f"      {where}: {code(place.label)}{inside}")
    for domain, opset in outcome.nearest.items():
        if aim.target or opset != aim.imports.get(domain):
            spelling = opset if domain == m.DEFAULT_DOMAIN else f"{domain}/{opset}"
            yield from ("", terminal.inert(f"Every node can move with --to {spelling}."))
    if advice := sizes_advice(outcome.fitting.sizes_to_fix(outcome.stuck)):
        yield from ("", terminal.inert(advice))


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


def _other_changes(outcome: Outcome) -> Iterator[str]:
    fitting, (before, after) = outcome.fitting, outcome.weight_bytes
    sentences = []
    if fitting.fixed:
        sentences.append(f"Fixed {listed(f'{name} = {n}' for name, n in fitting.fixed.items())}.")
    if fitting.bodies:
        names = listed(code(spelt(*key)) for key in fitting.bodies)
        sentences.append(f"Added the {'bodies' if fitting.bodies[1:] else 'body'} of {names}.")
    if unused := _dropped_imports(outcome):
        sentences.append(f"It no longer imports {listed(unused)}.")
    if after > max(before * _NOTABLE_GROWTH, before + _NOTABLE_BYTES):
        sentences.append(f"The file grows: its weights go from {_size(before)} to {_size(after)}.")
    yield from map(terminal.inert, sentences)


def _dropped_imports(outcome: Outcome) -> list[str]:
    after = outcome.imports_after
    return [] if after is None else sorted(outcome.fitting.aim.imports.keys() - after.keys())


def _size(count: int) -> str:
    return f"{count / 1e6:,.1f} MB" if count >= 1e6 else f"{count / 1e3:.1f} kB"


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


def _from_and_to(values: list[int]) -> dict[str, int | None]:
    return dict(zip(("from", "to"), (*values, None), strict=False))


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

    verdict, fitting = outcome.verdict, outcome.fitting
    target = fitting.aim.target
    runtime = target.runtime if target and fitting.aim.goal.runtime is not None else None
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
        "runtime": None if runtime is None else {"name": runtime.name, "version": runtime.version},
        "opsets": [
            {
                "domain": domain,
                "from": fitting.aim.imports.get(domain),
                "to": opset,
                "nearest": outcome.nearest.get(domain),
            }
            for domain, opset in _opsets(outcome).items()
        ],
        "ir_version": _from_and_to(outcome.ir_versions),
        "weight_bytes": _from_and_to(outcome.weight_bytes),
        "fixed_sizes": fitting.fixed,
        "bodies": [{"domain": domain, "name": name} for domain, name in fitting.bodies],
        "rewrites": [
            place_json(fitting.as_read(one.place))
            | {"rules": one.rules, "node_count": one.nodes}
            | run_json(runs.get(id(one)))
            for one in outcome.rewrites
        ],
        "refusals": [
            place_json(each.place)
            | {"reason": each.reason, "needs": each.refusal.needs, "nearest": each.nearest}
            for each in outcome.stuck
        ],
        "cautions": [
            {"domain": c.domain, "operator": c.name, "values": c.values, "note": c.note}
            for c in outcome.cautions
        ],
        "verdict": verdict.status,
        "reason": verdict.reason or None,
        **{name: value for name, value in whole.items() if name not in ("verdict", "reason")},
    }
