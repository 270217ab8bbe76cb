"""`opforge convert`, between the forms of a model."""

from collections.abc import Mapping, Sequence

from google.protobuf.message import Message

from opforge._base.diagnostics import Diagnostic
from opforge._onnx.io.forms import form_to_write
from opforge._onnx.io.packing import Packing
from opforge._onnx.io.reading import read_whole
from opforge._onnx.io.writing import write_whole
from opforge._text.protos import FunctionProto, TensorProto


def convert(
    source: str,
    target: str,
    form: str | None,
    external_data: str | None,
    embed: bool,
    metadata: bool = True,
    *,
    shapes: bool = False,
    sizes: Mapping[str, int] | None = None,
    sources: Sequence[str] = (),
) -> list[Diagnostic]:
    """Returns warnings. An empty `external_data` asks for a data file named after the target."""
    form = form_to_write(target, form, "")
    whole = read_whole(source, keep_comments=form == "text" or shapes or bool(sizes))
    warnings: list[Diagnostic] = []
    if shapes or sizes:
        from opforge._models.convert_shapes import with_shapes

        packing = Packing(whole)
        whole, warnings = with_shapes(whole, sizes or {}, shapes, sources)
        external_data = packing.external_data(target, external_data, embed)
    if not metadata:
        _drop_metadata(whole.model)
    form = form or ("text" if whole.file.form == "binary" else "binary")
    return warnings + write_whole(whole, target, form, external_data, embed)


def _drop_metadata(message: Message) -> None:
    """Of all that it holds. Programs read a model's own metadata, such as its labels."""
    for field, value in message.ListFields():
        if field.message_type is None:
            continue
        names = field.message_type.fields_by_name
        for part in [value] if isinstance(value, Message) else value:
            if "metadata_props" in names:
                part.ClearField("metadata_props")
            if "doc_string" in names and not isinstance(part, FunctionProto):
                part.ClearField("doc_string")
            # Listing a tensor's fields would copy its data.
            if not isinstance(part, TensorProto):
                _drop_metadata(part)
