"""How a call of a PyTorch operator reaches a back end's kernel. `impact` and pages ask here."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from opforge import model as m
from opforge._catalog.conventions import TORCH
from opforge._catalog.runtime_names import Key
from opforge._catalog.schemas import aliases_of, is_out, is_written

_ATEN = TORCH.main_domain
_IMPLICIT, *_EXPLICIT = TORCH.composite_kernels
# ExecuTorch drops these from a program. Elsewhere they look at no tensor's data.
CHECKS = frozenset(
    [
        "_assert_scalar",
        "_assert_tensor_metadata",
        "sym_constrain_range",
        "sym_constrain_range_for_size",
    ]
)
_SIZES = frozenset(["sym_size.int", "sym_numel"])
_BUILT_IN = CHECKS | _SIZES | {"sym_stride.int", "sym_storage_offset"}
_BUILT_INTO_EXECUTORCH = CHECKS | _SIZES | {"_assert_async.msg", "_local_scalar_dense"}
# The composite operators that `run_decompositions()` keeps.
_PRESERVED = ("upsample_bilinear2d.vec", "upsample_nearest2d.vec")
# `to_edge` adds this one to PyTorch's decompositions.
_DECOMPOSED_BY_EXECUTORCH = _ATEN, "linalg_vector_norm"
# What ExecuTorch calls in their place, unless it is told to ignore the order of dimensions.
_WITH_DIM_ORDER = {
    "_to_copy": "_to_dim_order_copy.out",
    "clone": "_clone_dim_order.out",
    "empty.memory_format": "_empty_dim_order.out",
}


class Route(NamedTuple):
    """`kernel` is the operator whose kernel serves the call, or else the one that is missed.

    A `composite` kernel serves every device by calling other operators. What is `decomposed` is
    no longer in a program after `run_decompositions()`.
    """

    way: Literal["kernel", "built in", "composite", "decomposed", "none"]
    kernel: Key
    supports: tuple[m.Support, ...] = ()


def qualified(key: Key) -> str:
    return "::".join(key)


def device_runtime(catalog: m.Catalog, device: str) -> m.Runtime:
    operators = (
        m.RuntimeOperator(domain=kernel.domain, name=kernel.operator, supports=(m.Support(),))
        for kernel in catalog.kernels
        if kernel.provider == device
    )
    return m.Runtime(name=f"torch/{device}", kind="torch", operators=tuple(operators))


class Operators:
    """A catalog's PyTorch operators, with their kernels and their variants."""

    def __init__(self, catalog: m.Catalog) -> None:
        self.revisions: dict[Key, m.Revision] = {}
        self._variants = defaultdict[Key, list[Key]](list)
        for domain in filter(lambda domain: domain.backend == TORCH.name, catalog.domains):
            for operator in domain.operators:
                key = domain.name, operator.name
                self.revisions[key] = operator.latest
                self._variants[self.functional(key)].append(key)
        self._providers = defaultdict[Key, set[str]](set)
        for kernel in catalog.kernels:
            # Python registers a Meta kernel for most operators. In the file it marks `structured`.
            if not (kernel.live_only and kernel.provider == "Meta"):
                self._providers[kernel.domain, kernel.operator].add(kernel.provider)

    def functional(self, key: Key) -> Key:
        return key[0], (key in self.revisions and self.revisions[key].variant_of) or key[1]

    def variants(self, key: Key) -> list[Key]:
        return [other for other in self._variants.get(self.functional(key), ()) if other != key]

    def is_out(self, key: Key) -> bool:
        return key in self.revisions and any(map(is_out, self.revisions[key].parameters))

    def mutates(self, key: Key) -> bool:
        return key in self.revisions and any(map(is_written, self.revisions[key].parameters))

    def is_view(self, key: Key) -> bool:
        results = self.revisions[key].results if key in self.revisions else ()
        return any(not alias.writes for result in results for alias in aliases_of(result))

    def has(self, key: Key, *providers: str) -> bool:
        return not self._providers.get(key, set()).isdisjoint(providers)

    def decomposes(self, key: Key) -> bool:
        """Whether `run_decompositions()` replaces it by other operators."""
        for each in filter(self.revisions.__contains__, (key, self.functional(key))):
            is_composite = self.has(each, _IMPLICIT) and each[1] not in _PRESERVED
            if is_composite or "export_decomposes" in self.revisions[each].traits:
                return True
        return False

    def delegates(self, key: Key) -> list[Key]:
        """The variants that do its work, where its own kernel only calls one of them."""
        own = [
            other
            for other in self.variants(key)
            if self.has(other, "CPU") and not self.has(other, *TORCH.composite_kernels)
        ]
        outs = [other for other in own if self.is_out(other)]
        if self.has(key, "Meta") and outs and self.has(outs[0], "Meta"):
            return outs
        # Beside a CPU kernel, a composite one is a second implementation, for the other devices.
        return (outs or own) if self.has(key, *_EXPLICIT) and not self.has(key, "CPU") else []


class BackEnd:
    def __init__(self, runtime: m.Runtime, operators: Operators) -> None:
        self.runtime, self.operators = runtime, operators
        self._listed = {(each.domain, each.name): each for each in runtime.operators or ()}

    def route(self, key: Key) -> Route:
        operators, is_executorch = self.operators, self.runtime.kind == "executorch"
        if key[0] == _ATEN and key[1] in (_BUILT_INTO_EXECUTORCH if is_executorch else _BUILT_IN):
            return Route("built in", key)
        wanted = list(self._out_variants(key) if is_executorch else self._dispatched(key))
        for kernel in filter(self._listed.__contains__, wanted):
            return Route("kernel", kernel, self._listed[kernel].supports)
        if is_executorch and key == _DECOMPOSED_BY_EXECUTORCH:
            return Route("composite", key)
        is_composite = operators.has(key, *TORCH.composite_kernels)
        if is_composite and not (is_executorch or operators.delegates(key)):
            return Route("decomposed" if operators.decomposes(key) else "composite", key)
        functional = operators.functional(key)
        is_replaced = functional != key and self.route(functional).way != "none"
        way: Literal["decomposed", "none"]
        way = "decomposed" if is_replaced or operators.decomposes(key) else "none"
        return Route(way, wanted[0] if wanted else key)

    def _dispatched(self, key: Key) -> Iterator[Key]:
        yield key
        yield from self.operators.delegates(key)
        # torchgen writes the in-place and out kernels of a listed functional operator.
        if self.runtime.kind == "torchgen":
            yield self.operators.functional(key)

    def _out_variants(self, key: Key) -> Iterator[Key]:
        """ExecuTorch makes a call functional, turns a view into a copy, and writes to an `out`."""
        operators = self.operators
        if operators.is_out(key):
            yield key
            return
        domain, name = functional = operators.functional(key)
        base, dot, overload = name.partition(".")
        base += "_copy" * operators.is_view(functional)
        variants = filter(operators.is_out, operators.variants((domain, base + dot + overload)))
        yield from (variant for variant in variants if variant[1].partition(".")[0] == base)
        if domain == _ATEN and name in _WITH_DIM_ORDER:
            yield "dim_order_ops", _WITH_DIM_ORDER[name]
        if operators.mutates(key):
            yield key
