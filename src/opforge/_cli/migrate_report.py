"""What `migrate` did, as text or JSON."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator

import click

from opforge import model as m
from opforge._base.phrases import code, counted, listed
from opforge._cli import markup, terminal
from opforge._models.migrate.differences import Difference
from opforge._models.migrate.job import Outcome
from opforge._models.migrate.verdict import Verdict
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
        yield "Nothing was written."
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
    engines = listed(dict.fromkeys(verdict.engines)) if verdict.engines else ""
    title, colour = {
        "equal": (f"Verified: the outputs are equal on {engines}", "green"),
        "different": (f"The outputs differ on {engines}", "red"),
        "invalid": ("The result is not valid", "red"),
        "unverified": ("The result is unverified", "yellow"),
        "skipped": ("The result is unverified, as --no-verify asks", None),
    }[verdict.status]
    yield click.style(title, colour, bold=True)
    if verdict.reason:
        yield from markup.wrapped(
            f"Because {verdict.reason}." if verdict.status != "equal" else f"{verdict.reason}.",
            "  ",
            hang=0,
        )
    if verdict.first:
        yield terminal.inert(f"  The first value that differs is {code(verdict.first)}.")
    rows = [(code(name), _gap(found)) for name, found in verdict.outputs.items()]
    yield from (terminal.inert(f"  {row}") for row in terminal.columns(rows))


def _gap(found: Difference) -> str:
    if found.largest is None:
        return f"differs: {found.note or 'by more than a float holds'}"
    return (
        f"largest difference {found.largest:.2g}{'' if found.is_equal else ', which is too much'}"
    )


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
            place_json(one.place) | {"rules": one.rules, "node_count": one.nodes}
            for one in outcome.rewrites
        ],
        "refusals": [
            place_json(place) | {"reason": reason, "nearest": nearest}
            for place, reason, nearest in outcome.stuck
        ],
        "verdict": verdict.status,
        "reason": verdict.reason or None,
        "engines": verdict.engines,
        "first_difference": verdict.first or None,
        "outputs": [
            {"name": name, "largest_difference": found.largest, "equal": found.is_equal}
            for name, found in verdict.outputs.items()
        ],
    }
