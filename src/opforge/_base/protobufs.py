"""A guard for writing a protobuf message in a form that names its fields."""

from typing import Any

from opforge._base.diagnostics import Location, error_at


def require_known_fields(message: Any, name: str) -> None:
    """Raises OpforgeError if it has others, which are then gone from it."""
    size = message.ByteSize()
    message.DiscardUnknownFields()
    if message.ByteSize() != size:
        cause = "the model has fields that the installed onnx does not know, and text would lose"
        raise error_at(Location(name), cause, "upgrade onnx")
