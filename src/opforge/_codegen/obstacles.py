"""The revisions that no function could call, each with the reason."""

from opforge import model as m

# Paddle's registry does not mark these. A test holds the list against the installed Paddle.
_STATIC_ONLY = """
    c_comm_init c_comm_init_multitrainer c_gen_xccl_id c_wait_comm c_wait_compute conditional_block
    conditional_block_infer create_double_buffer_reader create_py_reader lod_array_length
    openvino_engine print py_func pylayer read read_from_array run_program select_input
    select_output tensor_array_to_tensor while write_to_array
"""
_STATIC_NAMES = frozenset(_STATIC_ONLY.split())
_BLOCKS = m.OpaqueType("Block"), m.ListType(m.OpaqueType("Block"))


def obstacle(domain: m.Domain, name: str, revision: m.Revision) -> str:
    if any("ref" in slot.traits for slot in (*revision.operands, *revision.results)):
        return "it works on reference tensors, which only TensorFlow 1 graphs have"
    in_registry = domain.backend == "paddle" and "positional" not in revision.traits
    runs_block = any(attribute.type in _BLOCKS for attribute in revision.attributes)
    if in_registry and (runs_block or name in _STATIC_NAMES):
        return "it works only in a static program"
    early = (*revision.operands[:-1], *revision.results[:-1])
    if domain.backend == "onnx" and any(slot.many for slot in early):
        return "only the last input or output of an ONNX node can be variadic"
    return ""
