"""From what a user names, to one catalog: picks the reader for each source."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from opforge import model as m
from opforge._base import files
from opforge._base.diagnostics import Diagnostic, Location, OpforgeError, error_at, suggest
from opforge._catalog import json_form, selection
from opforge._catalog.runtime_names import ONNXRUNTIME
from opforge._readers import back_ends
from opforge._readers.file_kinds import BACK_ENDS, kind_of
from opforge._readers.frameworks import FRAMEWORKS, NAMED_SOURCES, read_framework, split_opset
from opforge._readers.options import ReadOptions

if TYPE_CHECKING:
    from opforge._readers.own import WrittenBody

_PathLike = str | os.PathLike[str]


def load(
    *sources: _PathLike,
    python: _PathLike | None = None,
    api_def: Iterable[_PathLike] = (),
    load_library: Iterable[_PathLike] = (),
    import_module: Iterable[str] = (),
    hidden: bool = False,
    include: Iterable[str | int] = (),
    exclude: Iterable[str | int] = (),
) -> m.Catalog:
    """Reads sources, `onnx` by default, into one catalog.

    Sources and options are those of `opforge build`. Raises OpforgeError on unusable input.
    """
    return read_sources(
        sources,
        python=python,
        api_def=api_def,
        load_library=load_library,
        import_module=import_module,
        hidden=hidden,
        include=include,
        exclude=exclude,
    ).catalog


class Reading(NamedTuple):
    """`whole` is the catalog before `-i` and `-x`; `bodies` are those written in operator YAML.

    `back_ends` are PyTorch's among the sources, each with the schemas that it declares.
    """

    catalog: m.Catalog
    whole: m.Catalog
    bodies: "list[WrittenBody]"
    back_ends: Sequence[m.Runtime] = ()


def read_sources(
    sources: Sequence[_PathLike],
    *,
    python: _PathLike | None = None,
    api_def: Iterable[_PathLike] = (),
    load_library: Iterable[_PathLike] = (),
    import_module: Iterable[str] = (),
    hidden: bool = False,
    include: Iterable[str | int] = (),
    exclude: Iterable[str | int] = (),
    update_overlay: bool = False,
    judged: Sequence[m.Runtime] = (),
    names_suffice: bool = False,
) -> Reading:
    """As `load`. `update_overlay` is for holding a saved catalog against anything else.

    A catalog of an older format lacks what the overlay has gained since, which would then look
    like a difference in the registry. A back end's file brings ATen's schemas along, unless its
    `names_suffice`. Back ends that a program is `judged` for always do.
    """
    options = ReadOptions(
        python=None if python is None else os.fspath(python),
        api_defs=tuple(map(Path, _several(api_def))),
        libraries=tuple(map(Path, _several(load_library))),
        modules=_several(import_module),
        update_overlay=update_overlay or len(sources) > 1,
    )
    if options.api_defs and not sources and not options.libraries:
        raise OpforgeError("--api-def needs a TensorFlow source: `tensorflow`, or an OpList file")
    bodies: list[WrittenBody] = []
    runtimes = [source for source in sources if is_runtime(source)]
    sources = [source for source in sources if source not in runtimes]
    if options.modules or options.libraries:
        from opforge._readers import user_code

        catalogs = user_code.read(
            [*(each for each in sources if isinstance(each, str)), *["torch"] * bool(judged)],
            options,
            lambda rest, default: _read_all(sources, rest, hidden, bodies, default),
            lambda catalog: _visible(catalog, hidden),
        )
    else:
        catalogs = _read_all(sources, options, hidden, bodies, default=not judged)
    if runtimes and not any(map(_has_onnx, catalogs)):
        catalogs.insert(0, _read("onnx", options, hidden, bodies))
    found = [*judged, *(c.runtimes[0] for c in catalogs if back_ends.is_back_end(c))]
    catalogs = [catalog for catalog in catalogs if not back_ends.is_back_end(catalog)]
    is_needed = judged or any(back_ends.needs_aten(each, names_suffice) for each in found)
    if is_needed and not any(map(back_ends.has_aten, catalogs)):
        catalogs.insert(0, _visible(back_ends.read_aten(options), hidden))
    whole = selection.merge(catalogs)
    if found:
        whole, found = back_ends.with_back_ends(whole, found)
    if runtimes:
        from opforge._readers.runtimes.as_source import read_runtimes, with_runtimes

        # Its kernels alone would look flawless beside the limits and faults of the others.
        runtimes = [*[ONNXRUNTIME] * (ONNXRUNTIME in sources), *runtimes]
        whole = with_runtimes(whole, read_runtimes(whole, runtimes, options.python))
    catalog = selection.select_opsets(whole, _several(include), _several(exclude))
    return Reading(catalog, whole, bodies, found)


def _read_all(
    sources: Sequence[_PathLike],
    options: ReadOptions,
    hidden: bool,
    bodies: "list[WrittenBody]",
    default: bool,
) -> list[m.Catalog]:
    """With `default`, onnx stands in where there is nothing else."""
    bodies.clear()
    # A library alone means its own ops, and TensorFlow's only when that is named too.
    catalogs = [_read(source, options, hidden, bodies) for source in sources]
    if options.libraries:
        from opforge._readers.tensorflow import read_libraries

        catalogs.append(_visible(read_libraries(options), hidden))
    if (default and not catalogs) or (options.modules and not any(map(_has_onnx, catalogs))):
        catalogs.insert(0, _read("onnx", options, hidden, bodies))
    return catalogs


def is_runtime(source: _PathLike) -> bool:
    """Whether a source is a runtime file, or the name of one that comes with opforge."""
    name, opset = split_opset(os.fspath(source))
    if isinstance(source, str) and name in NAMED_SOURCES:
        found = name not in FRAMEWORKS
    # Only a plain file can be read twice, which a pipe cannot.
    elif found := os.path.isfile(name):  # noqa: PTH113 (it never raises)
        data = files.read_bytes(Path(name))
        kind = kind_of(Path(name), data)
        found = kind == "operator names" or (kind == "own" and _has_runtime_keys(Path(name), data))
    if found and opset:
        hint = f"give both: `onnx@{opset} {name}`"
        raise OpforgeError(Diagnostic(f"`@{opset}` does not apply to a runtime", hint=hint))
    return found


def _has_runtime_keys(path: Path, data: bytes) -> bool:
    if re.search(rb"(?m)^domain:", data):
        return False
    from opforge._readers.runtimes import as_source

    return as_source.is_runtime_file(path, data)


def _several(values: Iterable[object] | _PathLike | int) -> tuple[str, ...]:
    single = isinstance(values, str | int | os.PathLike)
    return (str(values),) if single or not isinstance(values, Iterable) else tuple(map(str, values))


def _has_onnx(catalog: m.Catalog) -> bool:
    return any(source.name == "onnx" for source in catalog.sources)


def _visible(catalog: m.Catalog, hidden: bool) -> m.Catalog:
    return catalog if hidden else selection.without_hidden(catalog)


def _read(
    source: _PathLike, options: ReadOptions, hidden: bool, bodies: "list[WrittenBody]"
) -> m.Catalog:
    name, opset = split_opset(os.fspath(source))
    if isinstance(source, str) and name in FRAMEWORKS:
        catalog = _visible(read_framework(name, options), hidden)
    elif isinstance(source, str) and back_ends.is_device(name):
        catalog = m.Catalog(runtimes=(back_ends.read(name),))
    else:
        catalog = _read_path(Path(name), options, hidden, bodies)
    return catalog if opset is None else selection.as_of(catalog, opset, name)


def _read_path(
    path: Path, options: ReadOptions, hidden: bool, bodies: "list[WrittenBody]"
) -> m.Catalog:
    if not path.exists():
        names = ", ".join(NAMED_SOURCES)
        hint = suggest(str(path), NAMED_SOURCES) or f"a source is a path, or {names}"
        raise OpforgeError(Diagnostic("no such file or source", Location(str(path)), hint=hint))
    if path.is_dir():
        from opforge._readers import own

        return own.read_folder(path, bodies)
    data = files.read_bytes(path)
    kind = kind_of(path, data)
    if kind == "catalog":
        # What it hides was decided when it was saved.
        return _read_saved(path, data, options)
    if kind in BACK_ENDS:
        return m.Catalog(runtimes=(back_ends.read_file(kind, path, data),))
    if kind == "own":
        from opforge._readers import own

        return _visible(own.read_file(path, data, bodies), hidden)
    return _visible(_read_registry(kind, path, data, options), hidden)


def _read_saved(path: Path, data: bytes, options: ReadOptions) -> m.Catalog:
    text = files.decode(data, str(path))
    catalog = json_form.decode(text, str(path))
    if catalog.domain("paddle") and json_form.format_of(text) == 1:
        from opforge._readers.paddle.families import regrouped

        catalog = regrouped(catalog)
    if options.update_overlay and json_form.format_of(text) < m.FORMAT_VERSION:
        from opforge._readers.onnx import overlay

        return overlay.updated(catalog)
    return catalog


def _read_registry(kind: str | None, path: Path, data: bytes, options: ReadOptions) -> m.Catalog:
    if kind in ("oplist text", "oplist binary"):
        from opforge._readers import tensorflow

        return tensorflow.read_op_list(path, data, options, binary=kind == "oplist binary")
    if kind in ("paddle json", "paddle yaml"):
        from opforge._readers import paddle

        return (paddle.read_json if kind == "paddle json" else paddle.read_yaml)(path, data)
    if kind == "native functions":
        from opforge._readers import torch

        return torch.read_file(path, data)
    raise error_at(
        Location(str(path), 1, 1),
        "this is not a registry that opforge reads" if data.strip() else "the file is empty",
        "a source file is an opforge catalog, operator YAML (`domain:` and `operators:`), "
        "a runtime file, a TensorFlow OpList, Paddle's operators.json or ops.yaml, "
        "PyTorch's native_functions.yaml, or the list of a PyTorch back end's kernels",
    )
