"""The runtimes, providers and devices that operators are set against, and each one's verdict."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from opforge import model as m
from opforge._base.phrases import listed
from opforge._catalog.conventions import convention_of
from opforge._catalog.parameters import element_dtype
from opforge._catalog.runtime_names import ONNXRUNTIME
from opforge._catalog.wording import dtype_order
from opforge._pages.back_ends import BackEnds, framework_of
from opforge._pages.kernels import Combination, Kernels, is_expandable
from opforge._pages.standing import last_opset
from opforge._pages.verdicts import Remark, Signature, Verdict, Way, judge, storable, variable_of

_PROVIDER = "ExecutionProvider"


class Column(NamedTuple):
    """A runtime, or else the kernels of the provider `key`. That is its name in an address."""

    key: str
    name: str
    version: str = ""
    runtime: m.Runtime | None = None

    @property
    def title(self) -> str:
        return f"{self.name} {self.version}".rstrip()


class Span(NamedTuple):
    """A verdict that holds from one opset to another."""

    first: int
    last: int
    verdict: Verdict


class RuntimeRow(NamedTuple):
    """For an operator's page. `span` is "" where the verdict holds for all of the revision."""

    title: str
    span: str
    verdict: Verdict


class Columns:
    def __init__(self, catalog: m.Catalog, kernels: Kernels) -> None:
        self.kernels = kernels
        self._versions = {source.name: source.version for source in catalog.sources}
        self.runtimes = list(_runtime_columns(catalog))
        self._listed = {
            (column.key, op.domain, op.name): op
            for column, runtime in zip(self.runtimes, catalog.runtimes, strict=True)
            for op in runtime.operators or ()
        }
        # The support page and an operator's page ask for the same.
        self._signatures: dict[tuple[str, str, int], Signature] = {}
        self._spans: dict[tuple[str, str, str, int], list[Span]] = {}
        self._back_ends = BackEnds(catalog)

    def _runtimes_for(self, domain: m.Domain) -> list[Column]:
        return [c for c in self.runtimes if c.runtime and framework_of(c.runtime) == domain.backend]

    def of(self, domain: m.Domain) -> list[Column]:
        runtimes = self._runtimes_for(domain)
        devices = self.kernels.devices(domain)
        # The record of the installed ONNX Runtime says all that its one provider's kernels do.
        if len(devices) == 1 and any(_is_installed(column) for column in runtimes):
            return runtimes
        return [*map(self.provider, devices), *runtimes]

    def provider(self, name: str) -> Column:
        if not name.endswith(_PROVIDER):
            return Column(name, name)
        title = f"{ONNXRUNTIME} {name.removesuffix(_PROVIDER)}"
        return Column(name, title, self._versions.get(ONNXRUNTIME, ""))

    def newest_opset(self, column: Column, domain: m.Domain) -> int | None:
        if column.runtime is None:
            return self.kernels.newest_opset(domain)
        taken = _opsets(column.runtime, domain)
        return taken.last if taken else None

    def signature(self, domain: m.Domain, operator: m.Operator, revision: m.Revision) -> Signature:
        key = domain.name, operator.name, revision.since
        if key not in self._signatures:
            self._signatures[key] = Signature(revision)
        return self._signatures[key]

    def spans(
        self, columns: list[Column], domain: m.Domain, operator: m.Operator, revision: m.Revision
    ) -> list[list[Span]]:
        """For each column, its verdicts over the opsets in which the revision is in force."""
        last = max(last_opset(domain, operator, _position(operator, revision)), revision.since)
        has_providers = any(column.runtime is None for column in columns)
        found = self.kernels.combinations(domain, operator, revision) if has_providers else {}
        cells = []
        for column in columns:
            key = column.key, domain.name, operator.name, revision.since
            if convention_of(domain).declared:
                verdict = self._back_ends.verdict(column.runtime or column.key, domain, operator)
                cells.append([Span(revision.since, last, verdict)])
                continue
            if column.runtime is None:
                verdict = self._by_kernels(found, column.key, domain, operator, revision)
                cells.append([Span(revision.since, last, verdict)])
                continue
            if key not in self._spans:
                signature = self.signature(domain, operator, revision)
                entries = (self._listed.get((column.key, d, operator.name)) for d in domain.names)
                entry = next(filter(None, entries), None)
                self._spans[key] = list(_by_file(column.runtime, entry, domain, signature, last))
            cells.append(self._spans[key])
        return cells

    def _by_kernels(
        self,
        found: dict[str, list[Combination]],
        provider: str,
        domain: m.Domain,
        operator: m.Operator,
        revision: m.Revision,
    ) -> Verdict:
        convention = convention_of(domain)
        otherwise: Way = "parts" if is_expandable(revision) else "none"
        rows = found.get(provider, [{}] if operator.name in convention.built_in else [])
        if not rows or not convention.builds_onnx_nodes:
            return Verdict("kernel" if rows else otherwise)
        ways: dict[str, Way] = {
            dtype: "kernel"
            for dtype, slot in self.signature(domain, operator, revision).deciding.items()
            if any(_takes(row, variable_of(slot), dtype) for row in rows)
        }
        return Verdict("kernel", ways, otherwise)

    def runtime_rows(
        self, domain: m.Domain, operator: m.Operator, revision: m.Revision
    ) -> list[RuntimeRow]:
        columns = self._runtimes_for(domain)
        if not columns or revision.lifecycle == "removed":
            return []
        rows = []
        cells = self.spans(columns, domain, operator, revision)
        for column, spans in zip(columns, cells, strict=True):
            loaded = [s for s in spans if all(r.kind != "opset" for r in s.verdict.remarks)]
            for first, last, verdict in loaded or spans:
                span = f"opset {first}" if first == last else f"opsets {first} to {last}"
                rows.append(RuntimeRow(column.title, span if spans[1:] else "", verdict))
        return rows


def about(runtime: m.Runtime) -> Iterator[str]:
    """What holds for all of a runtime's operators."""
    for taken in runtime.opsets:
        domain = "Opsets" if taken.domain == m.DEFAULT_DOMAIN else taken.domain
        yield f"{domain} {_range(taken)}"
    if runtime.ir_version:
        yield f"IR version up to {runtime.ir_version}"
    if runtime.dtypes:
        lacking = storable(runtime.ir_version).difference(runtime.dtypes)
        if len(runtime.dtypes) <= len(lacking):
            yield f"Only {listed(sorted(runtime.dtypes, key=dtype_order))}"
        elif lacking:
            yield f"No {listed(sorted(lacking, key=dtype_order), 'or')}"
    if runtime.max_rank is not None:
        yield f"Ranks up to {runtime.max_rank}"
    if runtime.static:
        yield "Fixed sizes only"
    if runtime.folds_sizes:
        yield "What follows from sizes counts as a constant"
    if not runtime.local_functions:
        yield "No local functions"
    if runtime.providers:
        yield "It may compute float16 in float32"


def _runtime_columns(catalog: m.Catalog) -> Iterator[Column]:
    """Two releases of a runtime are told apart by their versions, and two files by a number."""
    names = Counter(runtime.name for runtime in catalog.runtimes)
    used = {kernel.provider for kernel in catalog.kernels}
    for runtime in catalog.runtimes:
        key = name = runtime.name
        if names[name] > 1 and runtime.version:
            key = f"{name}-{runtime.version}"
        stem, number = key, 1
        while key in used:
            number += 1
            key, name = f"{stem}-{number}", f"{runtime.name} ({number})"
        used.add(key)
        yield Column(key, name, runtime.version, runtime)


def _is_installed(column: Column) -> bool:
    return bool(column.runtime and column.runtime.providers and column.name == ONNXRUNTIME)


def _position(operator: m.Operator, revision: m.Revision) -> int:
    return [each.since for each in operator.revisions].index(revision.since)


def _takes(row: Combination, variable: str, dtype: str) -> bool:
    return variable not in row or any(element_dtype(type_) == dtype for type_ in row[variable])


def _opsets(runtime: m.Runtime, domain: m.Domain) -> m.OpsetRange | None:
    return next(filter(None, map(runtime.opset_range, domain.names)), None)


def _range(taken: m.OpsetRange) -> str:
    return f"{taken.first} to {taken.last}" if taken.first > 1 else f"up to {taken.last}"


def _by_file(
    runtime: m.Runtime,
    entry: m.RuntimeOperator | None,
    domain: m.Domain,
    signature: Signature,
    last: int,
) -> Iterator[Span]:
    taken, revision = _opsets(runtime, domain), signature.revision
    otherwise: Way = "none"
    if entry and entry.untested and not entry.supports:
        otherwise = "untested"
    elif entry and runtime.providers and is_expandable(revision):
        # ONNX Runtime expands a body, unless a file has replaced its entry.
        otherwise = "parts" if all(s.provider for s in entry.supports) else "none"

    def supports_in(opset: int) -> list[m.Support] | None:
        if taken and not taken.first <= opset <= taken.last:
            return None
        return [s for s in entry.supports if s.covers(opset)] if entry else []

    for supports, group in groupby(range(revision.since, last + 1), supports_in):
        opsets = list(group)
        if taken and supports is None:
            remark = Remark("opset", note=f"It takes opsets {_range(taken)}.")
            verdict = Verdict("none", remarks=(remark,))
        else:
            verdict = judge(runtime, supports or [], signature, otherwise)
            if entry and entry.untested and supports:
                remark = Remark("note", note="Listed, but not tested.")
                verdict = verdict._replace(remarks=(*verdict.remarks, remark))
        yield Span(opsets[0], opsets[-1], verdict)
