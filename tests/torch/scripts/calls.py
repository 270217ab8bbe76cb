"""Calls overloads through the package and through torch.ops, with arguments made from the schema.

Answers with each call that torch takes, and the type of what came back.
"""

import json
import sys
import warnings

import torch
from ops import aten

warnings.simplefilter("ignore")
request = json.load(sys.stdin)
VALUES = {
    "Tensor": "x()",
    "number": "0.5",
    "int": "1",
    "float": "0.5",
    "bool": "False",
    "List[Tensor]": "[x(), x()]",
    "List[int]": "[1]",
}


def made_up(name):
    base, _, overload = name.partition(".")
    schema = getattr(getattr(torch.ops.aten, base), overload or "default")._schema
    texts = []
    for argument in schema.arguments:
        kind = str(argument.real_type)
        if not argument.has_default_value():
            value = "None" if kind.startswith("Optional") else VALUES[kind]
            texts.append(f"{argument.name}={value}" if argument.kwarg_only else value)
    return f"aten.{base}.{overload or 'default'}({', '.join(texts)})"


def type_of(value):
    if isinstance(value, tuple):
        return f"tuple[{', '.join(map(type_of, value))}]"
    if isinstance(value, list):
        return f"list[{type_of(value[0])}]"
    return {"Tensor": "torch.Tensor", "NoneType": "None"}.get(name := type(value).__name__, name)


def run(call, namespace):
    names = {}
    exec(request["prelude"], names)
    torch.manual_seed(0)
    return eval(call, names | {"aten": namespace})


expected = {
    call: run(call.replace(".from_(", ".__getattr__('from')("), torch.ops.aten)
    for call in request["calls"]
}
for name in request["overloads"]:
    try:
        expected[made_up(name)] = run(made_up(name), torch.ops.aten)
    except (KeyError, RuntimeError, IndexError, ValueError):
        continue
for call, value in expected.items():
    if not isinstance(value, str):
        torch.testing.assert_close(run(call, aten), value, rtol=0, atol=0, equal_nan=True, msg=call)
refused = []
for mistake in request["mistakes"]:
    try:
        exec(request["prelude"] + mistake, {})
    except (AttributeError, RuntimeError, TypeError, ValueError):
        refused.append(mistake)
print(json.dumps({"types": {c: type_of(v) for c, v in expected.items()}, "refused": refused}))
