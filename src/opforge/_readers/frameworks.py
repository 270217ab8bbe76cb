"""The sources that go by a name, and reading those that are installed frameworks."""

import re
from pathlib import Path

from opforge import model as m
from opforge._catalog.runtime_names import SHIPPED
from opforge._readers.options import ReadOptions

FRAMEWORKS = ("onnx", "onnxruntime", "tensorflow", "paddle", "torch")
NAMED_SOURCES = (*FRAMEWORKS, *SHIPPED)


def split_opset(source: str) -> tuple[str, str | None]:
    """`onnx@13` or `onnx@ai.onnx.ml/3` as its two parts, unless a file has that very name."""
    parts = re.fullmatch(r"(.+)@((?:[^@/]+/)?[0-9]{1,9})", source)
    return (parts[1], parts[2]) if parts and not Path(source).exists() else (source, None)


def read_framework(name: str, options: ReadOptions, *, brief: bool = False) -> m.Catalog:
    """An installed framework, from the cache if it is there. `brief` is as for `read_onnx`."""
    from opforge._readers.cache import cached

    # Only onnx is read along with modules, and only TensorFlow with ApiDefs.
    own = ReadOptions(
        python=options.python,
        api_defs=options.api_defs if name == "tensorflow" else (),
        modules=options.modules if name == "onnx" else (),
    )
    packages = ["torch", "torchgen"] if name == "torch" else [name]
    return cached(lambda: _read_installed(name, own, brief), packages, own, "brief" * brief)


def _read_installed(name: str, options: ReadOptions, brief: bool) -> m.Catalog:
    if name == "tensorflow":
        from opforge._readers import tensorflow

        return tensorflow.read_installed(options)
    if name == "paddle":
        from opforge._readers import paddle

        return paddle.read_installed(options)
    if name == "torch":
        from opforge._readers import torch

        return torch.read_installed(options)
    from opforge._readers import onnx

    return (
        onnx.read_onnx(options, brief=brief) if name == "onnx" else onnx.read_onnxruntime(options)
    )
