"""Reads an installed ONNX Runtime into the record that a runtime file gives."""

import base64
import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import onnx
from msgspec.structs import replace

from opforge import model as m
from opforge._base.diagnostics import OpforgeError
from opforge._catalog import selection
from opforge._catalog.dtypes import DTYPE_CODES
from opforge._catalog.parameters import element_dtype
from opforge._catalog.runtime_names import ONNXRUNTIME, Key
from opforge._onnx.rewrite.unsigned_weights import WEIGHTS_AT
from opforge._onnx.targets.onnxruntime import CPU
from opforge._readers.child import run_probe
from opforge._readers.frameworks import read_framework
from opforge._readers.options import ReadOptions
from opforge._readers.runtimes import files, probe

KERNEL_LIMITS = Path(__file__).with_name("onnxruntime-kernels.yaml")
_DTYPES = frozenset(DTYPE_CODES)
_ML = "ai.onnx.ml"
# Every release loads these.
_SAFE_IR, _SAFE_OPSET = 3, 7
# The runtime may be newer than the installed onnx.
_AHEAD = 8


def shipped(name: str) -> Path:
    return Path(__file__).with_name("shipped") / f"{name}.yaml"


@functools.cache
def own() -> m.Runtime:
    """That of this interpreter, which is asked once."""
    return read_installed(None)


def read_installed(python: str | None) -> m.Runtime:
    answer, newest = _ask(python)
    runtime = m.Runtime(
        name=ONNXRUNTIME,
        version=answer["version"],
        ir_version=newest.pop("ir"),
        opsets=tuple(m.OpsetRange(domain=domain, last=last) for domain, last in newest.items()),
        providers=tuple(answer["providers"]),
    )
    if answer["operators"] is None:
        return runtime
    own = read_framework(ONNXRUNTIME, ReadOptions(python=python))
    catalog = selection.merge([read_framework("onnx", ReadOptions(), brief=True), own])
    supports: dict[Key, list[m.Support]] = {
        (domain or m.DEFAULT_DOMAIN, name): [] for domain, name in answer["operators"]
    }
    for key, support in _kernels(catalog):
        supports.get(key, []).append(support)
    # It turns these nodes into initializers as it loads a model.
    supports[m.DEFAULT_DOMAIN, "Constant"] = [m.Support()]
    for refused in files.read_file(KERNEL_LIMITS, catalog, is_shipped=True).operators or ():
        if (key := (refused.domain, refused.name)) in supports:
            supports[key] = [_narrowed(each, refused.supports[0]) for each in supports[key]]
    measured = _measured(runtime.version, catalog)
    for operator in measured.operators or () if measured else ():
        if (key := (operator.domain, operator.name)) in supports:
            supports[key] = [x for kernel in supports[key] for x in _corrected(kernel, operator)]
    operators = (
        m.RuntimeOperator(domain=domain, name=name, supports=tuple(found))
        for (domain, name), found in supports.items()
    )
    providers = dict.fromkeys([*runtime.providers, *sorted({k.provider for k in own.kernels})])
    return replace(
        runtime, operators=tuple(operators), schemas=own.domains, providers=tuple(providers)
    )


def _ask(python: str | None) -> tuple[dict[str, Any], dict[str, int]]:
    """The probe's answer, and the newest IR version and opsets that the runtime loads.

    It has schemas for opsets that it refuses, so the only sure way is to offer it tiny models.
    """
    ir_versions = range(_SAFE_IR, onnx.IR_VERSION + _AHEAD)
    opsets = range(_SAFE_OPSET, onnx.defs.onnx_opset_version() + _AHEAD)
    ml_opsets = range(1, onnx.defs.onnx_ml_opset_version() + _AHEAD)
    trials = {
        **{("ir", n): _trial(ir_version=n) for n in ir_versions},
        **{(m.DEFAULT_DOMAIN, n): _trial(opset=n) for n in opsets},
        **{(_ML, n): _trial(ml_opset=n) for n in ml_opsets},
    }
    answer = run_probe(
        Path(probe.__file__),
        {"models": list(trials.values())},
        python=python,
        framework=ONNXRUNTIME,
        package=ONNXRUNTIME,
    )
    # The trials ascend, so the newest that loads is the one that stays.
    newest = dict(key for key, loads in zip(trials, answer["loads"], strict=True) if loads)
    if "ir" not in newest:
        raise OpforgeError("this onnxruntime loads no model at all")
    return answer, newest


def _kernels(catalog: m.Catalog) -> Iterator[tuple[Key, m.Support]]:
    """A kernel is for versions of an operator, and a support for the opsets that have them."""
    operators = {(domain.name, op.name): op for domain, op in catalog.operators()}
    for kernel in catalog.kernels:
        key = kernel.domain, kernel.operator
        revisions = operators[key].revisions if key in operators else ()
        if versions := [revision.since for revision in revisions if kernel.implements(revision)]:
            ends = (revision.since - 1 for revision in revisions if revision.since > versions[-1])
            limits = tuple(
                m.Limit(kind="dtypes", parameter=variable.name, values=dtypes)
                for variable in kernel.types
                if (dtypes := (*dict.fromkeys(filter(None, map(element_dtype, variable.allowed))),))
            )
            last = next(ends, None)
            yield (
                key,
                m.Support(first=versions[0], last=last, limits=limits, provider=kernel.provider),
            )


def _narrowed(kernel: m.Support, inside: m.Support) -> m.Support:
    if kernel.provider != CPU:
        return kernel
    return replace(kernel, limits=kernel.limits + inside.limits, faults=inside.faults)


def _measured(version: str, catalog: m.Catalog) -> m.Runtime | None:
    """A measurement holds for one release and its patches."""
    release = version.split(".")[:2]
    own = shipped(f"{ONNXRUNTIME}-{'.'.join(release)}")
    return files.read_file(own, catalog, is_shipped=True) if own.exists() else None


def _corrected(kernel: m.Support, measured: m.RuntimeOperator) -> Iterator[m.Support]:
    """The kernel in each range of opsets that was measured. Its dtypes are the registry's."""
    if kernel.provider != CPU or not measured.supports:
        yield kernel
        return
    for found in measured.supports:
        first = max(kernel.first or 1, found.first or 1)
        last = min(filter(None, (kernel.last, found.last)), default=None)
        if first <= (last or first):
            limits = kernel.limits + tuple(x for x in found.limits if not set(x.values) & _DTYPES)
            # A refused combination rests on few cases, and would rule out nodes that run.
            faults = (_anywhere(x, measured.name) for x in found.faults if x.outcome != "refused")
            yield replace(
                kernel, first=first, last=last, limits=limits, faults=(*kernel.faults, *faults)
            )


def _anywhere(fault: m.Fault, operator: str) -> m.Fault:
    """One fault is the processor's, and the runtime may run on another than was measured."""
    if operator in WEIGHTS_AT and fault.outcome == "wrong":
        return replace(fault, values="large", note="on x86 without VNNI, uint8 × int8 saturates")
    return fault


def _trial(ir_version: int = _SAFE_IR, opset: int = _SAFE_OPSET, ml_opset: int = 1) -> str:
    """A model without nodes, which needs no kernel."""
    value = onnx.helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [1])
    model = onnx.ModelProto(ir_version=ir_version)
    model.graph.CopyFrom(onnx.helper.make_graph([], "g", [value], [value]))
    model.opset_import.add(domain="", version=opset)
    model.opset_import.add(domain=_ML, version=ml_opset)
    return base64.b64encode(model.SerializeToString()).decode()
