"""Writes a .pt2 as torch.export does, without torch. test_programs_with_torch.py has real ones."""

import json
import zipfile


def tensor(*sizes, dtype=7, strides=None):
    def size(n):
        return {"as_expr": {"expr_str": n, "hint": None}} if isinstance(n, str) else {"as_int": n}

    strides = range(len(sizes), 0, -1) if strides is None else strides
    return {"dtype": dtype, "sizes": list(map(size, sizes)), "strides": list(map(size, strides))}


def argument(value):
    if isinstance(value, str):
        return {"as_tensor": {"name": value}}
    return value if isinstance(value, dict) else {f"as_{type(value).__name__}": value}


def node(target, result="y", /, **inputs):
    return {
        "target": target if target.startswith("_") else f"torch.ops.{target}",
        "inputs": [{"name": name, "arg": argument(value)} for name, value in inputs.items()],
        "outputs": [argument(result)] if result else [],
        "metadata": {
            "stack_trace": 'File "/torch/net.py", line 7, in f\nFile "torch/nn.py", line 1'
        },
    }


def graph(*nodes, **tensors):
    tensors = {"x": tensor(2, 3), "y": tensor(2, 3)} | tensors
    return {"nodes": nodes, "outputs": [argument("y")], "tensor_values": tensors}


def program(*nodes, weights=(), **tensors):
    specs = [{"parameter": {"arg": {"name": name}, "parameter_name": name}} for name in weights]
    signature = {
        "input_specs": [*specs, {"user_input": {"arg": argument("x")}}],
        "output_specs": [{"user_output": {"arg": argument("y")}}],
    }
    return {
        "graph_module": {"graph": graph(*nodes, **tensors), "signature": signature},
        "schema_version": {"major": 8, "minor": 20},
    }


def archive(path, members, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as file:
        for name, content in members.items():
            file.writestr(
                name, content if isinstance(content, str | bytes) else json.dumps(content)
            )
    return path


def save(folder, *nodes, **tensors):
    return archive(folder / "m.pt2", {"m/models/model.json": program(*nodes, **tensors)})
