"""What torchgen demands of an entry. A mistake that was let through would change the kernels.

Its rules of style, such as that a random operator has a tag, differ by release and are left out.
"""

from collections.abc import Collection, Iterator
from pathlib import Path

from opforge._base import files
from opforge._base.diagnostics import suggest
from opforge._base.phrases import code, listed
from opforge._catalog.schemas import is_out
from opforge._readers import yaml_file
from opforge._readers.torch.parser import Schema
from opforge._readers.yaml_file import Mapping, Node, Scalar, Sequence
from opforge._readers.yaml_problems import Problems
from opforge._readers.yaml_shapes import (
    FLAGS,
    Anything,
    Either,
    Flag,
    ListOf,
    MapOf,
    Shape,
    Text,
)

_FLAGS = """
    device_guard manual_cpp_binding manual_kernel_registration structured
    use_const_ref_for_mutable_tensors
"""
_TEXTS = """
    autogen category_override device_check func python_module structured_delegate
    structured_inherits variants
"""
_RETIRED = """
    matches_jit_signature named_guard requires_tensor supports_named_tensor use_c10_dispatcher
"""
KEYS: dict[str, Shape] = {
    **dict.fromkeys(_FLAGS.split(), Flag()),
    **dict.fromkeys(_TEXTS.split(), Text()),
    **dict.fromkeys(_RETIRED.split(), Anything()),
    "cpp_no_default_args": ListOf(Text()),
    "dispatch": Anything(),
    "precomputed": ListOf(Text()),
    "tags": Either(Text(), ListOf(Text())),
    "ufunc_inner_loop": Either(Text(), MapOf(Text())),
}
# A test holds these two lists against torchgen. The last two keys are those of older releases.
_DISPATCH_KEYS = """
    CPU CUDA MPS MTIA Meta XPU MkldnnCPU ZeroTensor QuantizedCPU QuantizedCUDA QuantizedMeta
    SparseCPU SparseCUDA SparseMPS SparseMeta SparseXPU
    SparseCsrCPU SparseCsrCUDA SparseCsrMPS SparseCsrMeta SparseCsrXPU
    NestedTensorCPU NestedTensorCUDA NestedTensorHPU NestedTensorMeta NestedTensorXPU
    CompositeExplicitAutograd CompositeExplicitAutogradNonFunctional CompositeImplicitAutograd
    CompositeImplicitAutogradNestedTensor DefaultBackend Math
"""
_TAGS = """
    core cudagraph_unsafe data_dependent_output dynamic_output_shape flexible_layout generated
    inplace inplace_view maybe_aliasing_or_mutating needs_contiguous_strides needs_exact_strides
    needs_fixed_stride_order nondeterministic_bitwise nondeterministic_seeded out out_variant
    pointwise pt2_compliant_tag reduction view_copy
"""
DISPATCH_KEYS, TAGS = frozenset(_DISPATCH_KEYS.split()), frozenset(_TAGS.split())
_CHOICES = {"variants": ("function", "method"), "device_check": ("ExactSame", "NoCheck")}
_NEW_TAG = "for a tag of a newer release, put that release's tags.yaml beside this file"


def tags_beside(path: Path) -> frozenset[str]:
    """A release lists its tags in a file beside its definitions."""
    file = path.with_name("tags.yaml")
    if not file.is_file():
        return TAGS
    root = yaml_file.load(file, files.read_bytes(file))
    items = root.items if isinstance(root, Sequence) else ()
    return TAGS.union(*(words(item, "tag") for item in items if isinstance(item, Mapping)))


def words(entry: Mapping, key: str) -> list[str]:
    """From `a`, `a, b` or `[a, b]`."""
    node = entry.values.get(key)
    if node is None or yaml_file.is_null(node):
        return []
    items = node.items if isinstance(node, Sequence) else [node]
    texts = (item.text for item in items if isinstance(item, Scalar))
    return [word for text in texts for word in text.replace(",", " ").split()]


def is_set(entry: Mapping, key: str) -> bool:
    node = entry.values.get(key)
    return isinstance(node, Scalar) and FLAGS.get(node.text.lower(), False)


def dispatch_keys(entry: Mapping) -> dict[str, Node] | None:
    """Each with its place. None where the entry has no table, which is not an empty table."""
    table = entry.values.get("dispatch")
    if not isinstance(table, Mapping):
        return None
    return {name.strip(): key for row, key in table.keys.items() for name in row.split(",")}


def check_keys(entry: Mapping, shapes: dict[str, Shape], problems: Problems) -> None:
    for key, value in entry.values.items():
        if key in shapes:
            if not yaml_file.is_null(value):
                shapes[key].read(value, code(key), problems)
        else:
            known = sorted(shapes.keys() - _RETIRED.split())
            hint = suggest(key, known) or f"the keys are {', '.join(known)}"
            problems.add(entry.keys[key], f"unknown key {code(key)}", hint)


def check_values(entry: Mapping, tags: Collection[str], problems: Problems) -> None:
    for key, known in (*_CHOICES.items(), ("tags", tags)):
        for word in (word for word in words(entry, key) if word not in known):
            otherwise = _NEW_TAG if key == "tags" else f"it takes {listed(map(code, known))}"
            hint = suggest(word, known) or otherwise
            problems.add(entry.values[key], f"{code(key)} cannot have {code(word)}", hint)
    table = entry.values.get("dispatch")
    if isinstance(table, Mapping):
        MapOf(Text()).read(table, "`dispatch`", problems)
        for kernel in filter(yaml_file.is_null, table.values.values()):
            problems.add(kernel, "the kernel's name is missing")
    elif table is not None and not yaml_file.is_null(table):
        problems.add(table, "`dispatch` must map keys to kernels, as in `CPU: f_cpu`")
    for name, place in (dispatch_keys(entry) or {}).items():
        if name not in DISPATCH_KEYS:
            other = "another back end lists its operators in a file of its own, under `supported`"
            message = f"torchgen takes no dispatch key {code(name)}"
            problems.add(place, message, suggest(name, DISPATCH_KEYS) or other)


def contradictions(entry: Mapping, schema: Schema) -> Iterator[tuple[str, str]]:
    """The key to blame, and why."""
    keys = dispatch_keys(entry)
    table, structured = set(keys or ()), is_set(entry, "structured")
    has_out, delegates = any(map(is_out, schema.parameters)), words(entry, "structured_delegate")
    if keys is not None and is_set(entry, "manual_kernel_registration"):
        yield "dispatch", "`dispatch` has no effect with `manual_kernel_registration`"
    composites = sorted(k for k in table if k.startswith("Composite") and "Nested" not in k)
    if composites[1:]:
        yield "dispatch", f"{listed(map(code, composites))} exclude each other"
    if structured and not has_out:
        yield "structured", "only an out variant is `structured`; others name it as their delegate"
    if delegates and has_out:
        yield "structured_delegate", "an out variant cannot have a `structured_delegate`"
    for key in ("structured_delegate", "ufunc_inner_loop"):
        if key in entry.values and (twice := sorted(table & {"CPU", "CUDA"})):
            yield "dispatch", f"{code(key)} already gives the kernel for {listed(twice)}"
    for key in ("precomputed", "structured_inherits", "ufunc_inner_loop"):
        if key in entry.values and not structured:
            yield key, f"{code(key)} needs `structured: True`"
    unguarded = words(entry, "device_guard") and not is_set(entry, "device_guard")
    if unguarded and (structured or delegates):
        yield "device_guard", "a structured kernel always has a device guard"
    if "method" in words(entry, "variants") and (has_out or words(entry, "python_module")):
        what = "an out variant" if has_out else "an operator with a `python_module`"
        yield "variants", f"{what} cannot be a method"
    defaulted = {parameter.name for parameter in schema.parameters if parameter.default is not None}
    for name in words(entry, "cpp_no_default_args"):
        if name not in defaulted:
            yield "cpp_no_default_args", f"no argument {code(name)} has a default"
