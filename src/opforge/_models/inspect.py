"""`opforge inspect`: what a model takes, gives and is made of. No weights are read."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import onnx

from opforge import model as m
from opforge._base.atomic import is_file
from opforge._catalog.dtypes import DTYPE_FACTS
from opforge._onnx import structure as s
from opforge._onnx.io.reading import as_model, read_model, weights_of
from opforge._onnx.io.references import Tensors, entries_of, is_external
from opforge._onnx.io.weightless import skipped_data
from opforge._onnx.io.weights import UnusableData, Weights
from opforge._onnx.sizing.inferred import infer, is_outdated
from opforge._onnx.tensors import MOST_INTEGERS, byte_count
from opforge._onnx.value_info import UNKNOWN, ValueInfo, from_type_proto
from opforge._readers.standard import catalog_for


class Input(NamedTuple):
    name: str
    info: ValueInfo
    has_default: bool


class Output(NamedTuple):
    """`info` is what was inferred."""

    name: str
    info: ValueInfo
    declared: ValueInfo

    @property
    def is_stale(self) -> bool:
        return is_outdated(self.declared, self.info)


class OperatorUse(NamedTuple):
    domain: str
    name: str
    nodes: int
    kind: Literal["operator", "function", "unknown"]


@dataclass
class WeightTotal:
    tensors: int = 0
    elements: int = 0
    bytes: int = 0


@dataclass
class DataFile:
    """`problem` says why some of its data cannot be read."""

    tensors: int = 0
    bytes: int = 0
    problem: str = ""


@dataclass(frozen=True, kw_only=True)
class Summary:
    """`file_bytes` is None for a stream. Only a PyTorch program has `ranges` for its sizes."""

    file: str
    form: str
    file_bytes: int | None
    ir_version: int
    producer: str
    opsets: Mapping[str, int]
    metadata: Mapping[str, str]
    inputs: Sequence[Input]
    outputs: Sequence[Output]
    operators: Sequence[OperatorUse]
    subgraphs: int
    functions: int
    weights: Mapping[str, WeightTotal]
    data_files: Mapping[str, DataFile]
    ranges: Mapping[str, tuple[int | None, int | None]] | None = None


def summarise(name: str, sources: Sequence[str], **load_options: Any) -> Summary:
    file, weights = read_model(name, positions=False), weights_of(name)
    model = as_model(file)
    catalog, graph = catalog_for(file.root, sources, **load_options), model.graph
    opsets = s.imports_of(model)
    if model is not file.root:
        # A graph by itself is taken to mean the newest opsets, as in `check`.
        newest = ((d.name, d.opsets[-1]) for d in catalog.domains if d.opsets)
        model.opset_import.extend(onnx.helper.make_opsetid(*entry) for entry in newest)
    with weights.small_ones_embedded(model, MOST_INTEGERS):
        values = infer(model, catalog).values(("graph",), graph)
    blocks = [block for _, block in s.all_blocks(model)]
    totals, data_files = _weights(model, weights)
    return Summary(
        file=file.name,
        form=file.form,
        file_bytes=Path(name).stat().st_size if name != "-" and is_file(Path(name)) else None,
        ir_version=model.ir_version,
        producer=f"{s.text_of(model.producer_name)} {s.text_of(model.producer_version)}".strip(),
        opsets=opsets,
        metadata={s.text_of(entry.key): s.text_of(entry.value) for entry in model.metadata_props},
        inputs=list(_inputs(model)),
        outputs=[
            Output(s.text_of(e.name), values.get(e.name, UNKNOWN), from_type_proto(e.type))
            for e in graph.output
        ],
        operators=_operators(model, blocks, catalog),
        subgraphs=len(blocks) - len(model.functions) - 1,
        functions=len(model.functions),
        weights=totals,
        data_files=data_files,
    )


def _inputs(model: onnx.ModelProto) -> Iterator[Input]:
    stored = {tensor.name for tensor in model.graph.initializer}
    for entry in model.graph.input:
        # Before IR version 4, every weight had to be listed as an input.
        if not (entry.name in stored and 0 < model.ir_version < 4):
            yield Input(s.text_of(entry.name), from_type_proto(entry.type), entry.name in stored)


def _operators(
    model: onnx.ModelProto, blocks: Sequence[s.Block], catalog: m.Catalog
) -> list[OperatorUse]:
    """The commonest first. A function's nodes count once, however often it is called."""
    nodes = (node for block in blocks for node in block.node)
    counts = Counter((s.domain_name(node.domain), s.text_of(node.op_type)) for node in nodes)
    local = {s.function_key(function)[:2] for function in model.functions}
    uses = []
    for (domain, name), count in sorted(counts.items(), key=lambda item: (-item[1], item[0])):
        use = OperatorUse(domain, name, count, "function")
        if (domain, name) not in local:
            use = use._replace(kind="operator" if catalog.operator(name, domain) else "unknown")
        uses.append(use)
    return uses


def _weights(
    model: onnx.ModelProto, weights: Weights
) -> tuple[dict[str, WeightTotal], dict[str, DataFile]]:
    """By dtype, the largest first, and by the data file that they lie in."""
    totals, files = defaultdict[str, WeightTotal](WeightTotal), defaultdict[str, DataFile](DataFile)
    for tensor, _, is_initializer in Tensors(model).all:
        elements, dtype = max(math.prod(tensor.dims), 0), DTYPE_FACTS.get(tensor.data_type)
        size = byte_count(dtype, elements) if dtype and dtype.bits else _stored_bytes(tensor)
        # Exporters write every axis and index as a Constant, and those are no weights.
        if is_initializer or elements > MOST_INTEGERS:
            total = totals[dtype.name if dtype else "unknown"]
            total.tensors += 1
            total.elements += elements
            total.bytes += size
        if is_external(tensor):
            file = files[entries_of(tensor).get("location", "")]
            file.tensors += 1
            file.bytes += size
            try:
                weights.extent(tensor)
            except UnusableData as error:
                file.problem = file.problem or error.diagnostics[0].message
    return dict(sorted(totals.items(), key=lambda item: -item[1].bytes)), dict(files)


def _stored_bytes(tensor: onnx.TensorProto) -> int:
    pieces = [*tensor.string_data, tensor.raw_data]
    return sum(map(len, pieces)) + sum(size for _, size in skipped_data(tensor))
