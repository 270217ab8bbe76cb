"""What differs between frameworks. Other code asks a domain's convention, never its name."""

from typing import Literal, NamedTuple

from opforge import model as m


class Convention(NamedTuple):
    """How one framework's nodes are written, and what runs them."""

    # A domain's `backend`. Generated Python imports the module of this name in `runtime.v1`.
    name: str
    title: str
    main_domain: str
    # How a node gives its inputs and outputs. In a "flat" list, a variadic one takes all the
    # positions that remain. Otherwise each has a position, or a name, that holds its values.
    node_inputs: Literal["flat", "by_position", "by_name"]
    # How a call passes its arguments: the inputs by position and then the attributes by name, or
    # all as a schema in the syntax of `_catalog/schemas.py` declares them. Such a schema is a
    # function's signature, so overloads share a page, and any edit that moves an argument breaks.
    calls: Literal["inputs_first", "as_declared"] = "inputs_first"
    # Where the framework has a Python object for each operator, the path of their namespaces.
    # Bindings then hand out those objects, and only add types and docs.
    python_objects: str = ""
    # A call becomes a node of an ONNX model. So it has a domain and an opset, binds ONNX's type
    # variables, and takes its body along.
    builds_onnx_nodes: bool = False
    # A node states the types and counts of its inputs and outputs in attributes.
    states_types: bool = False
    # A removed operator is refused in new graphs only; those saved before still run.
    runs_removed: bool = False
    # The kinds of attribute, beyond numbers and strings, that its Python runtime has a type for.
    attribute_kinds: tuple[str, ...] = ()
    # Whether some attributes take a tensor in place of numbers.
    tensors_as_attributes: bool = False
    # Operators that cannot be called one at a time, though the registry does not mark them, and
    # the types of attribute that make an operator so.
    static_only: frozenset[str] = frozenset()
    static_only_types: tuple[m.Type, ...] = ()
    # The framework's own page for an operator, and the one `origin` that has such pages, if any.
    manual: str = ""
    manual_origin: str = ""
    # Operators that a runtime carries out itself, with no kernel.
    built_in: tuple[str, ...] = ()
    # What a list of its kernels does not show.
    kernel_caveat: str = ""
    # Whether a source in which no attribute has a default is a dump that does not record them.
    dumps_lack_defaults: bool = False
    # Whether generated TypeScript comes with a backend that runs its operators.
    runs_in_typescript: bool = False
    # Among the providers of kernels: the devices, and those that call other operators, and so run
    # wherever these do.
    devices: tuple[str, ...] = ()
    composite_kernels: tuple[str, ...] = ()
    # Tags that the installed framework works out, and that its file of definitions does not state.
    implied_tags: tuple[str, ...] = ()
    # Whether saved graphs hold its internal operators, so that a change to one breaks models.
    saves_internal: bool = False

    @property
    def declared(self) -> bool:
        return self.calls == "as_declared"

    @property
    def flat(self) -> bool:
        return self.node_inputs == "flat"

    @property
    def positional(self) -> bool:
        return self.node_inputs != "by_name"


# A test holds this list against the installed Paddle.
_PADDLE_STATIC_ONLY = """
    c_comm_init c_comm_init_multitrainer c_gen_xccl_id c_wait_comm c_wait_compute conditional_block
    conditional_block_infer create_double_buffer_reader create_py_reader lod_array_length
    openvino_engine print py_func pylayer read read_from_array run_program select_input
    select_output tensor_array_to_tensor while write_to_array
"""

ONNX = Convention(
    name="onnx",
    title="ONNX",
    main_domain=m.DEFAULT_DOMAIN,
    node_inputs="flat",
    builds_onnx_nodes=True,
    attribute_kinds=("dtype", "tensor", "sparse", "type", "graph"),
    manual="https://onnx.ai/onnx/operators/onnx_{domain}_{name}.html",
    manual_origin="onnx",
    built_in=("Constant",),
    kernel_caveat="Where ONNX Runtime has no kernel for float16, it may cast to float32 and back.",
    runs_in_typescript=True,
)
TENSORFLOW = Convention(
    name="tensorflow",
    title="TensorFlow",
    main_domain="tensorflow",
    node_inputs="by_position",
    states_types=True,
    runs_removed=True,
    attribute_kinds=("dtype", "tensor", "shape", "function"),
    manual="https://www.tensorflow.org/api_docs/python/tf/raw_ops/{name}",
    runs_in_typescript=True,
)
PADDLE = Convention(
    name="paddle",
    title="Paddle",
    main_domain="paddle",
    node_inputs="by_name",
    attribute_kinds=("dtype",),
    tensors_as_attributes=True,
    dumps_lack_defaults=True,
    static_only=frozenset(_PADDLE_STATIC_ONLY.split()),
    static_only_types=(m.OpaqueType("Block"), m.ListType(m.OpaqueType("Block"))),
)
TORCH = Convention(
    name="torch",
    title="PyTorch",
    main_domain="aten",
    node_inputs="by_position",
    calls="as_declared",
    python_objects="torch.ops",
    devices=("CPU", "CUDA", "MPS", "XPU", "MTIA", "Meta"),
    composite_kernels=(
        "CompositeImplicitAutograd",
        "CompositeExplicitAutograd",
        "CompositeExplicitAutogradNonFunctional",
    ),
    implied_tags=("inplace", "out", "pt2_compliant_tag"),
    saves_internal=True,
)
CONVENTIONS = {convention.name: convention for convention in (ONNX, TENSORFLOW, PADDLE, TORCH)}


def convention_of(domain: m.Domain) -> Convention:
    return CONVENTIONS[domain.backend]
