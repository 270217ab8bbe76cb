"""How a PyTorch device or back end takes an operator, for the support page and `list`."""

import functools
from collections.abc import Iterator

from opforge import model as m
from opforge._catalog.back_ends import BackEnd, Operators, device_runtime
from opforge._catalog.conventions import ONNX, TORCH
from opforge._catalog.runtime_names import Key
from opforge._pages.verdicts import Remark, Verdict


def framework_of(runtime: m.Runtime) -> str:
    return (ONNX if runtime.kind == "onnx" else TORCH).name


def named_kernels(catalog: m.Catalog) -> Iterator[tuple[Key, str]]:
    """Each back end's kernels, as `XLA` or `functions.yaml (npu::add_out)`."""
    for runtime in catalog.runtimes:
        for operator in (runtime.operators or ()) if framework_of(runtime) == TORCH.name else ():
            names = ", ".join(filter(None, (support.note for support in operator.supports)))
            yield (operator.domain, operator.name), runtime.name + (names and f" ({names})")


class BackEnds:
    def __init__(self, catalog: m.Catalog) -> None:
        self._catalog = catalog
        self._judges: dict[int | str, BackEnd] = {}

    @functools.cached_property
    def _operators(self) -> Operators:
        return Operators(self._catalog)

    def verdict(self, column: m.Runtime | str, domain: m.Domain, operator: m.Operator) -> Verdict:
        """A device goes by its name, and only what has a kernel of its own counts as running."""
        key, is_device = (domain.name, operator.name), isinstance(column, str)
        known = column if isinstance(column, str) else id(column)
        if known not in self._judges:
            runtime = device_runtime(self._catalog, column) if isinstance(column, str) else column
            self._judges[known] = BackEnd(runtime, self._operators)
        way, kernel, supports = self._judges[known].route(key)
        if is_device and (way, kernel) != ("kernel", key):
            # A device runs a program as it is, so Python's decompositions do not help it.
            has_composite = self._operators.has(key, *TORCH.composite_kernels)
            is_run = way == "kernel" or (has_composite and not self._operators.delegates(key))
            return Verdict("parts" if is_run else "none")
        if way not in ("kernel", "built in"):
            return Verdict("none" if way == "none" else "parts")
        if supports and all(support.limits for support in supports):
            limits = ("; ".join(map(_limit_text, support.limits)) for support in supports)
            return Verdict("limited", remarks=tuple(Remark("limit", "For", (x,)) for x in limits))
        return Verdict("kernel")


def _limit_text(limit: m.Limit) -> str:
    subject = "one dtype" if limit.kind == "same_dtype" else limit.parameter
    return f"{subject}: {', '.join(map(str, limit.values))}"
