"""Arrays as JSON, in the form that scripts/wire.js reads and writes. It needs only numpy."""

import base64

import ml_dtypes  # noqa: F401  It gives numpy the names of more dtypes.
import numpy as np


def encode(value):
    """Replaces the arrays and bytes in some JSON-like value."""
    if isinstance(value, dict):
        return {key: encode(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(encode, value))
    if isinstance(value, bytes):
        return {"$bytes": base64.b64encode(value).decode()}
    if isinstance(value, np.ndarray | np.generic):
        return _encode_array(np.asarray(value))
    if isinstance(value, float) and not np.isfinite(value):
        return {"$float": {"inf": "Infinity", "-inf": "-Infinity", "nan": "NaN"}[str(value)]}
    if isinstance(value, int) and abs(value) >= 2**53:
        return {"$bigint": str(value)}
    return value


def _encode_array(array):
    if array.dtype.kind in "OSU":
        return {"$tensor": "string", "shape": array.shape, "data": list(map(_text, array.flat))}
    # ml_dtypes leaves the high bits of a narrow negative integer clear.
    stored = array.astype("int8") if array.dtype.name in ("int2", "int4") else array
    return {"$tensor": array.dtype.name, "shape": array.shape, "data": encode(stored.tobytes())}


def _text(item):
    return item.decode(errors="surrogateescape") if isinstance(item, bytes) else str(item)


def decode(value):
    if isinstance(value, list):
        return list(map(decode, value))
    if not isinstance(value, dict):
        return value
    if "$bytes" in value:
        return base64.b64decode(value["$bytes"])
    if "$float" in value or "$bigint" in value:
        return float(value["$float"]) if "$float" in value else int(value["$bigint"])
    if "$tensor" not in value:
        return {key: decode(item) for key, item in value.items()}
    dtype, data = value["$tensor"], decode(value["data"])
    if dtype == "string":
        # Bytes that are not text have several spellings.
        texts = [_text(text.encode(errors="surrogateescape")) for text in data]
        return np.array(texts, object).reshape(value["shape"])
    stored = np.frombuffer(data, "int8" if dtype in ("int2", "int4") else dtype)
    return stored.astype(dtype).reshape(value["shape"])


def same(found, expected, rtol=0.0, atol=0.0):
    """Whether two results have the same nesting, dtypes, shapes and values."""
    if expected is None or isinstance(expected, list):
        if not (isinstance(found, list) and isinstance(expected, list)):
            return found is expected
        pairs = zip(found, expected, strict=False)
        return len(found) == len(expected) and all(same(f, e, rtol, atol) for f, e in pairs)
    if not isinstance(found, np.ndarray):
        return False
    if (found.dtype, found.shape) != (expected.dtype, expected.shape):
        return False
    if expected.dtype.kind in "biuO":
        return np.array_equal(found, expected)
    wide = "complex128" if expected.dtype.kind == "c" else "float64"
    return np.allclose(found.astype(wide), expected.astype(wide), rtol, atol, equal_nan=True)
