"""One run of `opforge conformance`: choose the cases, run them, conclude, and write."""

import fnmatch
import os
import shlex
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import onnx
from msgspec.structs import replace

from opforge import __version__
from opforge import model as m
from opforge._base.atomic import cannot_write, is_stream, replacing
from opforge._base.diagnostics import Diagnostic, Location, OpforgeError, error_at
from opforge._base.phrases import code, counted
from opforge._catalog.runtime_names import Names, UnknownName, spelt
from opforge._models.conformance import measuring, running
from opforge._models.conformance.claims import Claim, held
from opforge._models.conformance.concluding import Conclusion, conclude
from opforge._models.conformance.loading import what_it_loads
from opforge._models.conformance.trying import Subject
from opforge._models.conformance.writing import runtime_text
from opforge._onnx.cases import generate
from opforge._onnx.cases.generate import Unit
from opforge._onnx.run import backends
from opforge._readers.runtimes import read_runtime


@dataclass(frozen=True, kw_only=True)
class Request:
    """The command's arguments. `opsets` are the default domain's oldest and newest."""

    backend: backends.Spec | None
    output: Path | None = None
    name: str = ""
    operators: Sequence[str] = ()
    opsets: tuple[int, int] | None = None
    sources: Sequence[str] = ()
    expect: str | None = None
    export: Path | None = None
    seed: int = 0
    seconds: float = 10
    is_quick: bool = False
    workers: int | None = None


@dataclass(kw_only=True)
class Outcome:
    """`text` is the runtime file. Claims alone, or an export alone, give no `conclusion`."""

    conclusion: Conclusion | None = None
    text: str = ""
    claims: list[Claim] | None = None
    exported: int | None = None


def run(request: Request, tell: Callable[[str], None]) -> Outcome:
    catalog = measuring.catalog_of(request.sources)
    expected = None if request.expect is None else read_runtime(request.expect, catalog)
    only_claims = expected is not None and request.output is None
    units = _units(request, catalog, expected if only_claims else None)
    subjects = []
    if request.backend:
        loads = _loads(request, request.backend, catalog)
        subjects.append(Subject(request.backend, loads, expected, only_claims))
    job = measuring.Job(subjects, request.sources, request.seed, request.seconds, request.export)
    job = job._replace(brief=measuring.alike(units, catalog) if request.is_quick else ())
    outcome = Outcome()
    with tempfile.TemporaryDirectory(prefix="opforge-") as scratch:
        settings = __version__, onnx.__version__, job, catalog.sources
        journal = running.Journal(_journal_folder(request.output) or Path(scratch), settings)
        running.run_units(job, units, [journal], request.workers or running.cores(), tell)
        tell("Concluding")
        if request.export:
            outcome.exported = sum(journal.read(unit).exported for unit in units)
        if expected is not None:
            outcome.claims = held(journal, units)
        if subjects and not only_claims:
            output = request.output
            folder = f"{output.stem}-cases" if output and not is_stream(output) else ""
            outcome.conclusion = conclude(subjects[0].loads, journal, units, catalog, folder)
            outcome.text = text_of(outcome.conclusion, request.is_quick)
            if output:
                _write(output, outcome.text, outcome.conclusion.cases)
        journal.remove()
    return outcome


def text_of(conclusion: Conclusion, is_quick: bool) -> str:
    cases, set_aside = conclusion.outcomes.total(), conclusion.set_aside.total()
    heading = (
        f"Measured by `opforge conformance` with {counted(cases, 'case')}, on onnx "
        f"{onnx.__version__}. {set_aside:,} more had no certain result, and were set aside. "
        "An operator that is not listed ran in no case."
    )
    heading += " Of revisions that are alike, one ran in full and the others briefly." * is_quick
    return runtime_text(conclusion.runtime, heading)


def _loads(request: Request, spec: backends.Spec, catalog: m.Catalog) -> m.Runtime:
    with backends.opened(spec) as backend:
        loads = what_it_loads(backend, catalog, onnx.IR_VERSION, request.seconds)
    ranges = {each.domain: each for each in loads.opsets}
    if request.opsets:
        # The file says nothing of opsets that were not tried.
        first, last = request.opsets
        taken = ranges.get(m.DEFAULT_DOMAIN, m.OpsetRange(domain=m.DEFAULT_DOMAIN, last=last))
        if first > taken.last or last < taken.first:
            raise OpforgeError(f"--opset: the back end loads opsets {taken.first} to {taken.last}")
        ranges[taken.domain] = replace(
            taken, first=max(first, taken.first), last=min(last, taken.last)
        )
    usual = Path(shlex.split(spec.name)[-1] if spec.is_command else spec.name).name
    name = request.name or usual.removesuffix(".py")
    return replace(loads, name=name, opsets=tuple(ranges.values()))


def _units(request: Request, catalog: m.Catalog, claimed: m.Runtime | None) -> list[Unit]:
    taken = claimed and claimed.opset_range(m.DEFAULT_DOMAIN)
    oldest, newest = request.opsets or ((taken.first, taken.last) if taken else (1, None))
    units = generate.units(catalog, oldest, newest)
    if request.opsets and not request.operators:
        units = [unit for unit in units if unit.domain == m.DEFAULT_DOMAIN]
    if request.operators:
        chosen = {unit for name in request.operators for unit in _named(name, units, catalog)}
        units = [unit for unit in units if unit in chosen]
    if not units:
        raise OpforgeError(f"there are no such cases; they start at opset {generate.FIRST_OPSET}")
    if claimed and claimed.operators is not None:
        listed = {(op.domain, op.name) for op in claimed.operators}
        return [unit for unit in units if (unit.domain, unit.operator) in listed]
    return units


def _named(name: str, units: Sequence[Unit], catalog: m.Catalog) -> list[Unit]:
    found = [u for u in units if fnmatch.fnmatchcase(spelt(u.domain, u.operator), name)]
    if found:
        return found
    try:
        key = Names(catalog).operator(name)
    except UnknownName as error:
        raise OpforgeError(Diagnostic(f"--operator: {error.message}", hint=error.hint)) from None
    if found := [unit for unit in units if (unit.domain, unit.operator) == key]:
        return found
    operator = catalog.operator(key[1], key[0])
    why = generate.why_no_cases(key[0], operator) if operator else "name its file with --source"
    raise OpforgeError(
        f"--operator: {code(name)} has no cases: {why or 'it is not in these opsets'}"
    )


def _journal_folder(output: Path | None) -> Path | None:
    """A long run must not end at a file that cannot be written."""
    if output is None or (is_stream(output) and not output.is_dir()):
        return None
    if output.is_dir() or not os.access(output.parent, os.W_OK):
        why = "it is a folder" if output.is_dir() else "its folder is missing or closed"
        raise error_at(Location(str(output)), f"cannot write it: {why}")
    return output.with_name(f"{output.name}.partial")


def _write(output: Path, text: str, cases: dict[str, str]) -> None:
    for name, content in (*cases.items(), (output.name, text)):
        path = output.parent / name
        try:
            path.parent.mkdir(exist_ok=True)
        except OSError as error:
            raise cannot_write(path.parent, error) from None
        with replacing(path) as stream:
            stream.write(content.encode())
