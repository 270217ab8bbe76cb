"""The parts of an exported program's JSON that opforge reads. A union sets one of its fields."""

from __future__ import annotations

from msgspec import Struct

NEWEST_SCHEMA = 8


class Hint(Struct):
    as_int: int | None = None


class Expression(Struct):
    expr_str: str
    hint: Hint | None = None


class Size(Struct):
    as_int: int | None = None
    as_expr: Expression | None = None


class Tensor(Struct):
    dtype: int
    sizes: list[Size]
    strides: list[Size] = []
    storage_offset: Size | None = None


class Named(Struct):
    name: str


class Symbol(Struct):
    as_name: str | None = None


class OptionalTensor(Struct):
    as_tensor: Named | str | None = None


class Subgraph(Struct):
    name: str
    graph: Graph


class Argument(Struct):
    as_tensor: Named | None = None
    as_tensors: list[Named] = []
    as_nested_tensors: list[list[Named]] = []
    as_optional_tensor: OptionalTensor | None = None
    as_optional_tensors: list[OptionalTensor] = []
    as_sym_int: Symbol | None = None
    as_sym_ints: list[Symbol] = []
    as_sym_float: Symbol | None = None
    as_sym_floats: list[Symbol] = []
    as_sym_bool: Symbol | None = None
    as_sym_bools: list[Symbol] = []
    as_string_to_argument: dict[str, Argument] = {}
    as_graph: Subgraph | None = None
    as_operator: str | None = None
    as_int: int | None = None
    as_bool: bool | None = None
    as_float: float | str | None = None
    as_string: str | None = None


class Input(Struct):
    name: str
    arg: Argument


class Metadata(Struct):
    stack_trace: str = ""


class Node(Struct):
    target: str
    inputs: list[Input]
    outputs: list[Argument]
    metadata: Metadata | None = None
    name: str | None = None


class Graph(Struct):
    nodes: list[Node]
    outputs: list[Argument]
    tensor_values: dict[str, Tensor]


class UserValue(Struct):
    arg: Argument


class Constant(Struct):
    name: str
    value: Argument


class Weight(Struct):
    arg: Named
    parameter_name: str = ""
    buffer_name: str = ""
    tensor_constant_name: str = ""


class Spec(Struct):
    user_input: UserValue | None = None
    constant_input: Constant | None = None
    parameter: Weight | None = None
    buffer: Weight | None = None
    tensor_constant: Weight | None = None
    user_output: UserValue | None = None
    loss_output: Weight | None = None


class Signature(Struct):
    input_specs: list[Spec]
    output_specs: list[Spec]


class Module(Struct):
    graph: Graph
    signature: Signature


class Range(Struct):
    min_val: int | None = None
    max_val: int | None = None


class Program(Struct):
    graph_module: Module
    opset_version: dict[str, int] = {}
    range_constraints: dict[str, Range] = {}
    torch_version: str = ""


class Payload(Struct):
    path_name: str
    tensor_meta: Tensor | None = None


class Payloads(Struct):
    config: dict[str, Payload] = {}
