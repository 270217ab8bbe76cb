"""A model as JSON or in protobuf's text format, as `onnx.save` writes them."""

import json
import re

from google.protobuf import json_format, text_format
from google.protobuf.message import DecodeError, EncodeError

from opforge._base.diagnostics import Location, error_at
from opforge._onnx.io.forms import no_model
from opforge._text.protos import ModelProto

_NAMES = {"json": "JSON", "textproto": "protobuf's text format"}


def parse(text: str, form: str, name: str) -> ModelProto:
    model, place = ModelProto(), Location(name)
    try:
        if form == "json":
            json_format.Parse(text, model)
        else:
            text_format.Parse(text, model)
            # Only the binary decoder has a limit on nesting, which later steps count on.
            model = ModelProto.FromString(model.SerializeToString())
    except (DecodeError, EncodeError, RecursionError):
        raise no_model(name, ": it is nested too deeply") from None
    except (json_format.ParseError, text_format.ParseError, TypeError, ValueError) as error:
        cause = re.sub(r"^(?:Failed to parse \w+ field: )+", "", str(error).partition("\n")[0])
        if isinstance(error, text_format.ParseError):
            place = Location(name, error.GetLine() or 0, error.GetColumn() or 0)
            # It starts with the place, and may quote the whole line.
            cause = re.sub(r"^[\d:]+ : (?:'.*?': )?", "", cause)
        elif isinstance(syntax := error.__cause__, json.JSONDecodeError):
            place, cause = Location(name, syntax.lineno, syntax.colno), syntax.msg
        message = f"this is not an ONNX model in {_NAMES[form]}: {cause[:300]}"
        raise error_at(place, message) from None
    if not model.HasField("graph"):
        raise no_model(name, ": it has no graph")
    return model


def printed(model: ModelProto, form: str, name: str) -> bytes:
    """`name` is the file that an error blames."""
    try:
        if form == "json":
            return json_format.MessageToJson(model, preserving_proto_field_name=True).encode()
        return text_format.MessageToString(model).encode()
    except (json_format.Error, TypeError, ValueError) as error:
        message = f"it cannot be written in {_NAMES[form]}: {str(error)[:300]}"
        raise error_at(Location(name), message) from None
