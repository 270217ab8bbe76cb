"""Keeps the runtimes that opforge loads from reporting to their makers."""

import os


def switch_off() -> None:
    """Call it before ONNX Runtime is imported, here or in a child: it reads the variable once."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
