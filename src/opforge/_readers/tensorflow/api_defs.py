"""Layers ApiDef files over an OpList, by TensorFlow's own rules."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from opforge._base import files
from opforge._base.diagnostics import Location, error_at, suggest
from opforge._base.phrases import code
from opforge._readers.tensorflow import messages as pb
from opforge._readers.tensorflow import text_format, values


def initial(op: pb.OpDef) -> pb.ApiDef:
    """What an op says of itself: an entry for each of its arguments and attributes, in order."""
    return pb.ApiDef(
        graph_op_name=op.name,
        in_arg=[pb.ApiArg(name=a.name, description=a.description) for a in op.input_arg],
        out_arg=[pb.ApiArg(name=a.name, description=a.description) for a in op.output_arg],
        attr=[pb.ApiAttr(name=a.name, description=a.description) for a in op.attr],
        summary=op.summary,
        description=op.description,
    )


def apply_files(paths: Iterable[Path], apis: Iterable[tuple[pb.OpDef, pb.ApiDef]]) -> None:
    """Changes `apis` in place. As in TensorFlow, entries for other ops are passed over."""
    by_name = {op.name: (op, api) for op, api in apis}
    for path in paths:
        for file in _files_in(path) if path.is_dir() else [path]:
            document = pb.Document(str(file), files.read_text(file))
            for layer in text_format.parse(document, pb.ApiDefs).op:
                if not layer.graph_op_name:
                    raise document.error(layer.at, "this ApiDef has no `graph_op_name`")
                if layer.graph_op_name in by_name:
                    op, api = by_name[layer.graph_op_name]
                    _check(layer, op, document)
                    _merge(api, layer)


def _files_in(folder: Path) -> list[Path]:
    try:
        files = [file for file in folder.iterdir() if file.suffix.lower() == ".pbtxt"]
    except OSError as error:
        raise error_at(Location(str(folder)), f"cannot read it: {error.strerror}") from None
    if not files:
        raise error_at(Location(str(folder)), "this folder has no ApiDef files (*.pbtxt)")
    return sorted((file for file in files if file.name[0] != "."), key=lambda file: file.name)


def _check(layer: pb.ApiDef, op: pb.OpDef, document: pb.Document) -> None:
    types = {attr.name: attr.type for attr in op.attr}
    inputs = [arg.name for arg in op.input_arg]
    groups: list[tuple[str, Sequence[pb.ApiArg | pb.ApiAttr], set[str]]] = [
        ("input", layer.in_arg, set(inputs)),
        ("output", layer.out_arg, {arg.name for arg in op.output_arg}),
        ("attribute", layer.attr, set(types)),
    ]
    for noun, entries, known in groups:
        for entry in entries:
            if entry.name not in known:
                message = f"{code(op.name)} has no {noun} {code(entry.name)}"
                raise document.error(entry.at, message, suggest(entry.name, sorted(known)))
    for attr in layer.attr:
        if attr.default_value:
            try:
                values.attribute_value(attr.default_value, types[attr.name])
            except ValueError as error:
                message = f"the default of {code(attr.name)} is not valid: {error}"
                raise document.error(attr.default_value.at, message) from None
    if layer.arg_order and sorted(layer.arg_order) != sorted(inputs):
        message = f"`arg_order` must name each input of {code(op.name)} once: {', '.join(inputs)}"
        raise document.error(layer.at, message)
    for endpoint in layer.endpoint:
        if not endpoint.name:
            raise document.error(endpoint.at, "this endpoint has no name")


def _merge(api: pb.ApiDef, layer: pb.ApiDef) -> None:
    if layer.visibility != "DEFAULT_VISIBILITY":
        api.visibility = layer.visibility
    _override(api, layer, "endpoint", "arg_order", "summary", "description")
    _override(api, layer, "deprecation_message", "deprecation_version")
    parts = layer.description_prefix, api.description, layer.description_suffix
    api.description = "\n".join(filter(None, parts))
    for group in ("in_arg", "out_arg", "attr"):
        entries = {entry.name: entry for entry in getattr(api, group)}
        for change in getattr(layer, group):
            _override(entries[change.name], change, *change.__struct_fields__)


def _override(base: pb.Message, layer: pb.Message, *fields: str) -> None:
    for field in fields:
        if value := getattr(layer, field):
            setattr(base, field, value)
