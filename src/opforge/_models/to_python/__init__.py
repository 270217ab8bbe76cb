"""Writes a model as Python that builds it again with the generated bindings.

With `bindings`, the code is run on them first.
"""

import sys
import zipfile
from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
import onnx

from opforge import model as m
from opforge._base.atomic import is_stream, replacing
from opforge._base.diagnostics import Diagnostic, OpforgeError, error_at
from opforge._base.files import decode, read_bytes
from opforge._models.check import diagnostic_of
from opforge._models.to_python.literals import stored_array, string
from opforge._models.to_python.module import write_module
from opforge._models.to_python.rehearsal import Bindings, rehearse
from opforge._models.to_python.source import Inexpressible, Source
from opforge._onnx.calls import Call
from opforge._onnx.check.model import walked_problems
from opforge._onnx.io.reading import read_whole
from opforge._onnx.io.side_files import free_name, kept_with, objection
from opforge._onnx.problems import Problem
from opforge._onnx.structure import all_blocks, tensor_type_in
from opforge._onnx.value_info import from_type_proto
from opforge._onnx.walk import Walker
from opforge._readers.standard import with_runtime

# What the bindings work out afresh need not be right in the model.
_REMADE = ("ir-version", "external-data")
_STALE_HINT = "the code leaves this declaration out, and infers the value afresh"


def convert_to_python(
    name: str, target: str, catalog: m.Catalog, package: str, bindings: Bindings | None = None
) -> list[Diagnostic]:
    """Returns warnings. `package` is the name of the generated bindings."""
    model, root, _, file, weights = read_whole(name, keep_comments=True)
    if root is not model:
        hint = 'start it with a header such as <ir_version: 10, opset_import: ["" : 21]>'
        raise error_at(file.locate(()), "only a whole model can become Python", hint)
    weights.embed(model)
    catalog = with_runtime(catalog, model)
    stale = [
        diagnostic_of(file, problem._replace(severity="warning", hint=_STALE_HINT))
        for problem in _checked(model, catalog)[1]
    ]
    shapes = {entry.name: from_type_proto(entry.type).shape for entry in model.graph.output}
    _forget_declarations(model)
    calls, errors = _checked(model, catalog)
    if errors:
        raise OpforgeError(*(diagnostic_of(file, p._replace(severity="error")) for p in errors))
    path, archive, renamed = Path(target), None, list[Diagnostic]()
    if target != "-" and not is_stream(path):
        archive, renamed = free_name(path.with_suffix(".npz"), partial(_objection, path))
    source = Source(catalog, package, calls, archive.name if archive else None)
    try:
        code = write_module(model, shapes, source)
        if bindings:
            rehearse(code, model, source, bindings)
    except Inexpressible as reason:
        raise OpforgeError(diagnostic_of(file, reason.problem)) from None
    with ExitStack() as drafts:
        keep = drafts.enter_context(kept_with(path))
        # Entered first, so that the code appears only after the weights that it refers to.
        stream = sys.stdout.buffer if target == "-" else drafts.enter_context(replacing(path))
        if archive and source.stored:
            keep(archive)
            _write_archive(drafts.enter_context(replacing(archive)), source.stored)
        stream.write(code.encode())
        stream.flush()
    warnings = stale + [diagnostic_of(file, problem) for problem in source.warnings]
    return warnings + renamed if source.stored else warnings


def _checked(model: onnx.ModelProto, catalog: m.Catalog) -> tuple[list[Call], list[Problem]]:
    walker = Walker(catalog, model)
    calls = walker.walk()
    return calls, list(filter(_stops_it, walked_problems(model, catalog, walker.findings)))


def _forget_declarations(model: onnx.ModelProto) -> None:
    """Leaves what the bindings will be told: the model's inputs, and the types of outputs."""
    for index, (_, block) in enumerate(all_blocks(model)):
        del block.value_info[:]
        if isinstance(block, onnx.GraphProto):
            for entry in (*block.output, *(() if index == 0 else block.input)):
                if shaped := tensor_type_in(entry.type):
                    shaped.ClearField("shape")


def _objection(output: Path, archive: Path) -> str:
    def reads(script: Path, archive: Path) -> bool:
        if script != output and ".py" not in script.suffixes:
            return False
        try:
            code = decode(read_bytes(script), "", "replace")
        except OpforgeError:
            return False
        # The output owns an archive only if it loads it as the code that is written here does.
        return (f"with_name({string(archive.name)})" if script == output else archive.name) in code

    return objection(archive, output, reads)


def _stops_it(problem: Problem) -> bool:
    if problem.rule in _REMADE or problem.path[-1:] == ("name",):
        return False
    return problem.severity == "error" or problem.rule in ("unknown-domain", "unknown-opset")


def _write_archive(stream: BinaryIO, tensors: Mapping[str, onnx.TensorProto]) -> None:
    """As `np.savez` would, but one array at a time, and the same bytes each time."""
    with zipfile.ZipFile(stream, "w") as archive:
        for key, tensor in tensors.items():
            with archive.open(zipfile.ZipInfo(f"{key}.npy"), "w", force_zip64=True) as member:
                np.save(member, stored_array(tensor), allow_pickle=False)
    stream.flush()
