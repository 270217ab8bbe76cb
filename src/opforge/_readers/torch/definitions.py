"""From what a file or the dispatcher says of each operator, to a catalog."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from opforge import model as m
from opforge._catalog.conventions import TORCH
from opforge._catalog.schemas import is_written
from opforge._readers.torch.parser import Schema
from opforge._readers.torch.variants import functional_forms

# Other dispatch keys, such as those of autograd and autocast, wrap a kernel and compute nothing.
_COMPUTING_KEY = re.compile(
    r"Composite\w+|(?:Sparse|SparseCsr|Quantized|NestedTensor|Mkldnn)?"
    r"(?:CPU|CUDA|MPS|XPU|MTIA|Meta|HIP|HPU|IPU|XLA|VE|MAIA|Lazy|Vulkan|Metal|PrivateUse\d)"
)
# `torch.ops` lets these take a Python number for a tensor. A test holds the list against torch.
_NUMBERS_AS_TENSORS = """
    _conj _to_copy add add_ copy copy_ div div_ divide divide_ floor_divide floor_divide_ mul mul_
    multiply multiply_ sub sub_ subtract subtract_ to true_divide true_divide_
"""
_TAKE_NUMBERS = frozenset(("aten", name) for name in _NUMBERS_AS_TENSORS.split())


class Definition(NamedTuple):
    schema: Schema
    tags: Iterable[str] = ()
    traits: tuple[str, ...] = ()
    doc: str = ""
    doc_from: str = ""


def catalog(
    sources: Sequence[m.Source], definitions: Sequence[Definition], kernels: Iterable[m.Kernel]
) -> m.Catalog:
    ordered = sorted(definitions, key=lambda definition: definition.schema.name)
    functional = functional_forms(definition.schema for definition in ordered)
    namespaces: dict[str, list[m.Operator]] = {}
    for definition in ordered:
        operator = _operator(definition, functional, sources[0].name)
        namespaces.setdefault(definition.schema.namespace, []).append(operator)
    names = sorted(namespaces, key=lambda name: (name != TORCH.main_domain, name[0] == "_", name))
    return m.Catalog(
        sources=tuple(sources),
        domains=tuple(
            m.Domain(name=name, backend="torch", operators=tuple(namespaces[name]))
            for name in names
        ),
        kernels=tuple(sorted(kernels, key=_kernel_order)),
    )


def kernels_of(
    namespace: str, name: str, keys: Iterable[str], *, live_only: bool = False
) -> list[m.Kernel]:
    return [
        m.Kernel(domain=namespace, operator=name, provider=key, first=1, live_only=live_only)
        for key in set(keys)
        if _COMPUTING_KEY.fullmatch(key)
    ]


def _kernel_order(kernel: m.Kernel) -> tuple[str, str, int, str]:
    devices = TORCH.devices
    rank = devices.index(kernel.provider) if kernel.provider in devices else len(devices)
    return kernel.domain, kernel.operator, rank, kernel.provider


def _operator(
    definition: Definition, functional: Mapping[tuple[str, str], str], origin: str
) -> m.Operator:
    schema, tags = definition.schema, tuple(sorted(set(definition.tags)))
    parameters = schema.parameters
    if schema.namespace == "prims" or (schema.namespace, schema.base_name) in _TAKE_NUMBERS:
        parameters = tuple(map(_taking_numbers, parameters))
    # `__and__` is what `a & b` calls.
    internal = bool(re.fullmatch(r"(?!__.+__$)_.*", schema.base_name)) and "core" not in tags
    revision = m.Revision(
        since=1,
        parameters=parameters,
        results=schema.results,
        doc=definition.doc,
        doc_from=definition.doc_from,
        surface=m.Surface(visibility="internal" if internal else "visible"),
        origin=origin,
        tags=tags,
        variant_of=functional.get((schema.namespace, schema.name), ""),
        traits=(*schema.traits, *definition.traits),
    )
    return m.Operator(name=schema.name, overload=schema.overload, revisions=(revision,))


def _taking_numbers(parameter: m.Parameter) -> m.Parameter:
    is_input = parameter.type == m.TensorType() and not is_written(parameter)
    return replace(parameter, traits=("takes_number",)) if is_input else parameter
