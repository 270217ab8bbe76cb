"""PyTorch's back ends among the sources of a catalog."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from opforge import model as m
from opforge._base import files, limits
from opforge._base.diagnostics import Diagnostic, Location, OpforgeError, error_at, suggest
from opforge._base.phrases import code, counted
from opforge._catalog import selection
from opforge._catalog.back_ends import device_runtime
from opforge._catalog.conventions import TORCH
from opforge._readers.child import NotInstalled
from opforge._readers.file_kinds import BACK_ENDS, kind_of
from opforge._readers.frameworks import NAMED_SOURCES, read_framework
from opforge._readers.options import ReadOptions

_NAMED_UNKNOWN = 5


def is_device(name: str) -> bool:
    """`torch/MPS` stands for that device's kernels, unless a file has this very name."""
    return name.startswith("torch/") and name[6:].isalnum() and not os.path.lexists(name)


def names_one(name: str) -> bool:
    path = Path(name)
    is_file = os.path.isfile(name)  # noqa: PTH113 (it never raises)
    return is_device(name) or (is_file and kind_of(path, files.read_bytes(path)) in BACK_ENDS)


def read(name: str) -> m.Runtime:
    """What `--runtime` names. A device gets its operators once all sources have been read."""
    if is_device(name):
        return m.Runtime(name=name, kind="torch")
    hint = (
        "a back end is a device, as in `torch/MPS`, or a file of ExecuTorch's or of pytorch/xla's"
    )
    if name in NAMED_SOURCES or not os.path.lexists(name):
        raise OpforgeError(Diagnostic(f"there is no PyTorch back end {code(name)}", hint=hint))
    data = files.read_bytes(Path(name), limits.YAML_BYTES)
    kind = kind_of(Path(name), data)
    if kind == "native functions":
        hint = f"it defines operators for many; give `--runtime torch/CPU --source {name}`"
    if kind not in BACK_ENDS:
        raise error_at(Location(name), "this is not the file of a PyTorch back end", hint)
    return read_file(kind, Path(name), data)


def read_file(kind: str, path: Path, data: bytes) -> m.Runtime:
    from opforge._readers.torch import kernel_files

    read = kernel_files.read_executorch if kind == "executorch" else kernel_files.read_torchgen_list
    return read(path, data)


def is_back_end(catalog: m.Catalog) -> bool:
    """Whether it only carries what `read` gave."""
    return not catalog.sources and [each.kind != "onnx" for each in catalog.runtimes] == [True]


def needs_aten(runtime: m.Runtime, names_suffice: bool) -> bool:
    """Whether it has kernels for operators that it does not declare."""
    declared = sum(len(domain.operators) for domain in runtime.schemas)
    return runtime.operators is None or (len(runtime.operators) > declared and not names_suffice)


def has_aten(catalog: m.Catalog) -> bool:
    return catalog.domain(TORCH.main_domain) is not None


def read_aten(options: ReadOptions) -> m.Catalog:
    try:
        return read_framework("torch", options)
    except NotInstalled:
        where = f" for {options.python}" if options.python else ""
        message = f"this takes the schemas of ATen's operators, and torch is not installed{where}"
        hint = (
            "name an interpreter that has torch with --python, "
            "or add a native_functions.yaml or a saved catalog of torch as a source"
        )
        raise NotInstalled(Diagnostic(message, hint=hint)) from None


def _resolved(runtime: m.Runtime, catalog: m.Catalog) -> m.Runtime:
    if runtime.operators is not None:
        return runtime
    wanted = runtime.name.partition("/")[2]
    known = {kernel.provider for kernel in catalog.kernels} - {*TORCH.composite_kernels}
    name = next((name for name in known if name.casefold() == wanted.casefold()), None)
    if name is None:
        devices = ", ".join(name for name in TORCH.devices if name in known) or "no device"
        hint = suggest(wanted, known) or f"it has them for {devices}; other back ends have a file"
        raise OpforgeError(Diagnostic(f"PyTorch lists no kernel for {code(wanted)}", hint=hint))
    return device_runtime(catalog, name)


def with_back_ends(
    catalog: m.Catalog, runtimes: Sequence[m.Runtime]
) -> tuple[m.Catalog, list[m.Runtime]]:
    """Adds them, and the operators that they declare. Nothing that they run stays internal."""
    runtimes = [_resolved(runtime, catalog) for runtime in runtimes]
    names = {(op.domain, op.name.partition(".")[0]) for r in runtimes for op in r.operators or ()}
    catalog = selection.with_internal(
        catalog, lambda omission: (omission.domain, omission.operator.partition(".")[0]) in names
    )
    for runtime in runtimes:
        # A file may repeat one of ATen's schemas, without its tags and its doc.
        known = selection.operators_by_name(catalog)
        domains = (
            replace(d, operators=tuple(op for op in d.operators if (d.name, op.name) not in known))
            for d in runtime.schemas
        )
        linked = (_linked(domain, catalog.domain(domain.name)) for domain in domains)
        catalog = selection.merge([catalog, m.Catalog(domains=tuple(linked))])
    noted = [replace(runtime, note=_strangers(runtime, catalog)) for runtime in runtimes]
    kept = tuple(replace(runtime, schemas=()) for runtime in noted)
    sources = tuple(m.Source(name=runtime.name) for runtime in runtimes)
    return selection.merge([catalog, m.Catalog(sources=sources, runtimes=kept)]), noted


def _linked(declared: m.Domain, beside: m.Domain | None) -> m.Domain:
    """A file has the out variant of a custom operator, and the user's module the functional one."""
    from opforge._readers.torch.parser import Schema
    from opforge._readers.torch.variants import functional_forms

    functional = functional_forms(
        Schema("", op.base_name, op.overload, op.latest.parameters, op.latest.results)
        for op in (*(beside.operators if beside else ()), *declared.operators)
    )
    operators = (
        replace(op, revisions=(replace(op.latest, variant_of=functional.get(("", op.name), "")),))
        for op in declared.operators
    )
    return replace(declared, operators=tuple(operators))


def _strangers(runtime: m.Runtime, catalog: m.Catalog) -> str:
    """A misspelt name cannot be told from that of another release, so it is no error."""
    known = selection.operators_by_name(catalog)
    unknown = [op.name for op in runtime.operators or () if (op.domain, op.name) not in known]
    if not unknown:
        return ""
    names = ", ".join(
        [*map(code, unknown[:_NAMED_UNKNOWN]), *["…"] * (len(unknown) > _NAMED_UNKNOWN)]
    )
    hint = suggest(unknown[0], (name for _, name in known)) if len(unknown) == 1 else ""
    said = f"{runtime.name} lists {counted(len(unknown), 'operator')} that no source has: {names}"
    return f"{said}; {hint}" if hint else f"{said}."
