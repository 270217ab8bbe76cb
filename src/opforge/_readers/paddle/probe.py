"""Dumps Paddle's OpProto registry. See `child` for a probe's rules."""

from __future__ import annotations

import importlib.util
import json
import sys
from pathlib import Path
from typing import Any

# By the numbers of OpUpdateType, since Python has no names for those that delete.
_ACTIONS = {
    1: "modify_attr",
    2: "add_attr",
    3: "add_input",
    4: "add_output",
    5: "fix_bug",
    100: "delete_attr",
    101: "modify_input",
    102: "modify_output",
    103: "delete_input",
    104: "delete_output",
}
_FLAGS = "duplicable dispensable intermediate extra quant generated support_tensor"


def dump() -> dict[str, Any]:
    import paddle

    # The package was called `fluid` until Paddle 2.6.
    package = "paddle.base" if hasattr(paddle, "base") else "paddle.fluid"
    core = importlib.import_module(f"{package}.core")
    messages = importlib.import_module(f"{package}.proto.framework_pb2")
    versions = core.get_op_version_map()
    operators = []
    for data in core.get_all_op_protos():
        proto = messages.OpProto.FromString(bytes(data))
        defaults = core.get_op_attrs_default_value(proto.type.encode())
        checkpoints = versions[proto.type].checkpoints() if proto.type in versions else []
        operators.append(
            {
                "proto": _proto(proto, messages.AttrType),
                "defaults": {name: _value(value) for name, value in defaults.items()},
                "checkpoints": list(map(_checkpoint, checkpoints)),
            }
        )
    return {"version": paddle.__version__, "operators": operators}


def _proto(proto: Any, kinds: Any) -> dict[str, Any]:
    return {
        "type": proto.type,
        "comment": proto.comment,
        "inputs": list(map(_part, proto.inputs)),
        "outputs": list(map(_part, proto.outputs)),
        "attrs": [{**_part(attr), "type": kinds.Name(attr.type)} for attr in proto.attrs],
    }


def _part(part: Any) -> dict[str, Any]:
    flags = {flag: True for flag in _FLAGS.split() if getattr(part, flag, False)}
    return {"name": part.name, "comment": part.comment, **flags}


def _value(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_value, value))
    if type(value).__name__ == "Scalar":
        value = value.value()
    plain = value is None or isinstance(value, (int, float, str))
    return value if plain else {"expression": str(value)}


def _checkpoint(checkpoint: Any) -> dict[str, Any]:
    updates = []
    for update in checkpoint.version_desc().infos():
        info = update.info()
        updates.append(
            {
                "action": _ACTIONS.get(int(update.type()), "modify"),
                "name": info.name() if hasattr(info, "name") else "",
                "remark": info.remark(),
                "default": _noted_default(info),
            }
        )
    return {"note": checkpoint.note(), "updates": updates}


def _noted_default(info: Any) -> Any:
    try:
        return _value(info.default_value())
    except (AttributeError, TypeError):
        # Only a new or changed attribute has one, and Paddle cannot convert every kind.
        return None


if __name__ == "__main__":
    spec = importlib.util.find_spec("paddle")
    # A bare folder named `paddle` on the path has no origin.
    answer = dump() if spec and spec.origin else {"missing": True}
    Path(sys.argv[1]).write_text(json.dumps(answer), "ascii")
