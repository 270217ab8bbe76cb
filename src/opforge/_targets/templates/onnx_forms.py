"""Parts of a catalog as ONNX stores them. onnx is slow to import, and few templates need it."""

from opforge import model as m


def onnx_default(attribute: m.Parameter) -> m.Binary | None:
    """A serialized AttributeProto."""
    if attribute.default is None:
        return None
    from opforge._onnx.attributes import attribute_proto

    proto = attribute_proto(attribute, attribute.default)
    return m.Binary(proto.SerializeToString(deterministic=True)) if proto else None


def onnx_function(body: m.Body, revision: m.Revision) -> m.Binary:
    """A serialized FunctionProto, which declares the revision's attributes and their defaults."""
    from opforge._onnx.bodies import function_of

    return m.Binary(function_of(revision, body).SerializeToString(deterministic=True))
