"""What torch itself says of each operator, and whether it reads our schemas as its own."""

import json
import sys

import torch
import torch._decomp

ours = json.load(sys.stdin)
decomposed = {op.name() for op in torch._decomp.decomposition_table if hasattr(op, "_schema")}


def describe(argument):
    alias = argument.alias_info
    return {
        "name": argument.name,
        "keyword_only": argument.kwarg_only,
        "has_default": argument.has_default_value(),
        "writes": bool(alias and alias.is_write),
        "length": argument.N,
    }


def only_reads_a_tensor(argument):
    return str(argument.type) == "Tensor" and not describe(argument)["writes"]


answer = {}
for name in torch._C._dispatch_get_all_op_names():
    base, _, overload = name.partition(".")
    namespace, short = base.split("::")
    operator = getattr(getattr(getattr(torch.ops, namespace), short), overload or "default")
    schema = operator._schema
    reread = torch._C.parse_schema(ours[name])
    allows = torch._C._should_allow_numbers_as_tensors(short)
    answer[name] = {
        "equal": reread == schema and str(reread) == str(schema),
        "arguments": list(map(describe, schema.arguments)),
        "results": list(map(describe, schema.returns)),
        "tags": sorted({tag.name for tag in operator.tags}),
        "cpu": torch._C._dispatch_has_kernel_for_dispatch_key(name, "CPU"),
        "decomposes": name in decomposed,
        "numbers": namespace == "aten"
        and allows
        and any(map(only_reads_a_tensor, schema.arguments)),
    }
print(json.dumps(answer))
