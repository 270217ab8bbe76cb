"""`opforge inspect` for an exported PyTorch program, which states every shape itself."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from opforge import model as m
from opforge._catalog.torch_dtypes import TORCH_DTYPES
from opforge._models.inspect import Input, OperatorUse, Output, Summary, WeightTotal
from opforge._onnx.value_info import UNKNOWN, ValueInfo
from opforge._readers.pt2 import graphs, layout, sizes
from opforge._readers.pt2.archive import Exported, read_programs


def summarise_program(file: str) -> Summary:
    programs = read_programs(file)
    counts = Counter(call.key for call in graphs.calls_in(programs))
    uses = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    inputs: list[Input] = []
    outputs: list[Output] = []
    ranges = {}
    for name, program, _ in programs:
        prefix, module = f"{name}." * (len(programs) > 1), program.graph_module
        for spec in module.signature.input_specs:
            inputs += (Input(prefix + n, info, False) for n, info in _values(spec, module.graph))
        for spec in module.signature.output_specs:
            outputs += (Output(prefix + n, info, info) for n, info in _values(spec, module.graph))
        for size, bounds in program.range_constraints.items():
            ranges[prefix + (sizes.expression_text(size) or size)] = bounds.min_val, bounds.max_val
    first = programs[0].program
    return Summary(
        file=file,
        form="pt2",
        file_bytes=Path(file).stat().st_size,
        ir_version=0,
        producer=f"torch {first.torch_version}".strip(),
        opsets=first.opset_version,
        metadata={},
        inputs=inputs,
        outputs=outputs,
        operators=[OperatorUse(*key, count, "operator") for key, count in uses],
        subgraphs=sum(1 for _ in graphs.graphs_in(programs)) - len(programs),
        functions=0,
        weights=_weights(programs),
        data_files={},
        ranges=ranges,
    )


def _values(spec: layout.Spec, graph: layout.Graph) -> Iterator[tuple[str, ValueInfo]]:
    """What the caller gives or gets, which leaves out weights and their updates."""
    if spec.constant_input:
        yield spec.constant_input.name, _info(spec.constant_input.value, graph)
    elif spec.loss_output:
        yield spec.loss_output.arg.name, _info(layout.Argument(spec.loss_output.arg), graph)
    elif user := spec.user_input or spec.user_output:
        yield next(graphs.names_in(user.arg), "(constant)"), _info(user.arg, graph)


def _info(argument: layout.Argument, graph: layout.Graph) -> ValueInfo:
    if argument.as_tensor:
        if (tensor := graph.tensor_values.get(argument.as_tensor.name)) is None:
            return UNKNOWN
        shape = tuple(map(sizes.size_of, tensor.sizes))
        return ValueInfo(m.TensorType(graphs.dtype_name(tensor)), shape)
    for kind in ("int", "float", "bool", "string", "sym_int", "sym_float", "sym_bool"):
        if getattr(argument, f"as_{kind}") is not None:
            return ValueInfo(m.OpaqueType(kind.removeprefix("sym_")))
    return ValueInfo(m.OpaqueType("constant"))


def _weights(programs: Sequence[Exported]) -> dict[str, WeightTotal]:
    """By dtype, the largest first. Tied weights are stored once, and count once."""
    tensors: dict[object, layout.Tensor] = {}
    for name, program, payloads in programs:
        module = program.graph_module
        specs = module.signature.input_specs
        for weight in filter(None, (s.parameter or s.buffer or s.tensor_constant for s in specs)):
            own = weight.parameter_name or weight.buffer_name or weight.tensor_constant_name
            stored = payloads.get(own)
            if tensor := module.graph.tensor_values.get(weight.arg.name):
                tensors[name, repr(stored) if stored else own] = tensor
    totals = defaultdict[str, WeightTotal](WeightTotal)
    for tensor in tensors.values():
        total, dtype = totals[graphs.dtype_name(tensor)], TORCH_DTYPES.get(tensor.dtype)
        # No tensor has more, and a damaged one's sizes could multiply for ever.
        elements = 1
        for size in tensor.sizes:
            elements = min(elements * max(size.as_int or 0, 0), 2**63)
        total.tensors += 1
        total.elements += elements
        total.bytes += elements * dtype.bytes if dtype else 0
    return dict(sorted(totals.items(), key=lambda item: -item[1].bytes))
