"""Tells from its content what kind of registry a file is."""

import re
from pathlib import Path

from opforge._base import files
from opforge._base.diagnostics import Location, error_at

BACK_ENDS = {
    "executorch": "a list of ExecuTorch's kernels",
    "torchgen": "the list of a PyTorch back end's operators",
}
_NEEDS_KERNELS = "ExecuTorch's kernels are in files such as kernels/portable/functions.yaml"
_NEEDS_SCHEMAS = "PyTorch's operators are in native_functions.yaml, or in the source `torch`"
# Files that lie beside registries and look like them: what each is, and what to give instead.
_LOOKALIKES = {
    "edge": ("ExecuTorch's edge.yaml, a table of the Edge dialect's dtypes", _NEEDS_KERNELS),
    "selection": ("a selected_operators.yaml, which picks operators for a build", _NEEDS_KERNELS),
    "deprecated": ("PyTorch's deprecated.yaml, a list of old Python signatures", _NEEDS_SCHEMAS),
    "derivatives": ("PyTorch's derivatives.yaml, a list of gradient formulas", _NEEDS_SCHEMAS),
    "tags": ("PyTorch's tags.yaml, which describes the tags of operators", _NEEDS_SCHEMAS),
    "export schema": ("the schema of torch.export's file format", _NEEDS_SCHEMAS),
    "zip": ("a zip archive", "`opforge impact` and `opforge inspect` take a .pt2 as their model"),
}

# OpList.op, its length and OpDef.name, with a control byte close by that no text would have.
_BINARY_OP_LIST = re.compile(
    rb"(?=.{0,300}?[\x00-\x08\x0b\x0c\x0e-\x1f])\n[\x80-\xff]{0,3}[\x01-\x7f]\n[\x01-\x7f]\w",
    re.DOTALL,
)
_PREAMBLE = re.compile(r"(?>(?:\s+|#.*|%.*|---)*)")
_OPERATOR_NAME = r"(?:[a-z][\w.]*(?:[./]|::))?[A-Z]\w*+"


def _has(keys: str, value: str = "") -> str:
    """Looks ahead for one of the keys, outside comments."""
    return rf"""(?=(?:.*\n)*?[^#\n]*?(?<![\w-])["']?(?:{keys})["']?[ \t]*:[ \t]*["']?{value})"""


def _starts(keys: str) -> str:
    """Looks ahead for a line that starts with one of the keys."""
    return rf"""(?=(?:.*\n)*?["']?(?:{keys})["']?[ \t]*:)"""


_OPENINGS = (
    ("oplist text", r"op\s*:?\s*[{<\[]"),
    ("paddle json", r"\[\s*[{\]]"),
    ("tags", r"-\s+tag\s*:"),
    ("deprecated", r"-\s+name\s*:.*\(.*\s+aten\s*:"),
    ("derivatives", r"-\s+name\s*:.*\(.*->"),
    ("edge", rf"-\s{_has('type_constraint')}{_has('inherits')}"),
    # Paddle's entries have an `op` too, but never with an overload or a namespace.
    ("executorch", rf"-\s(?:{_has('kernels')}{_has('op|func')}|{_has('op', '[a-z_0-9]+[.:]')})"),
    ("native functions", r"""-\s+\{?\s*["']?func["']?\s*:"""),
    # A list whose first item has an `op`, though not always as its first key.
    ("paddle yaml", r"""-\s(?s:.{0,4000}?)(?<![\w-])["']?(?:op|backward_op)["']?\s*:"""),
    ("native functions", r"""-\s(?s:.{0,4000}?)(?<![\w-])["']?func["']?\s*:"""),
    ("catalog", r'\{\s*"(?:format_version|sources|domains|kernels|omitted|runtimes)"'),
    ("operator names", rf"(?>(?:{_OPERATOR_NAME}[ \t]*+(?=[#\r\n]|\Z){_PREAMBLE.pattern})+)\Z"),
    ("torchgen", rf"(?!{_starts('operators')}){_starts('cpp_namespace|full_codegen|supported')}"),
    ("selection", _starts("include_all_operators|include_all_non_op_selectives")),
    ("export schema", _starts("TREESPEC_VERSION")),
    ("own", r"""\{?\s*["']?[\w$.-]+["']?\s*:"""),
)


def kind_of(path: Path, data: bytes) -> str | None:
    """Raises OpforgeError for a file that is known to be no registry."""
    kind = _recognise(data)
    if kind in _LOOKALIKES:
        what, hint = _LOOKALIKES[kind]
        raise error_at(Location(str(path)), f"this is {what}; it is no registry or runtime", hint)
    return kind


def _recognise(data: bytes) -> str | None:
    if data.startswith(b"PK\3\4"):
        return "zip"
    if _BINARY_OP_LIST.match(data):
        return "oplist binary"
    text = files.decode(data, "", errors="replace")
    preamble = _PREAMBLE.match(text)
    start = preamble.end() if preamble else 0
    return next((kind for kind, form in _OPENINGS if re.compile(form).match(text, start)), None)
