"""Loads models on ONNX Runtime, where that is installed."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import onnx

from opforge._base import telemetry

# Where it has operators that onnx does not know.
_DOMAINS = ("", "com.microsoft")


class Unavailable(Exception):
    """ONNX Runtime is absent, or cannot load a model. The text says why."""


class Setup(NamedTuple):
    """A provider is a name, or a name with its options."""

    providers: Sequence[Any] = ("CPUExecutionProvider",)
    libraries: Sequence[str] = ()


setup = Setup()


def may_know(domain: str) -> bool:
    return domain in _DOMAINS or bool(setup.libraries)


def load(model: onnx.ModelProto) -> Any:
    try:
        return _runtime().InferenceSession(
            model.SerializeToString(), _options(setup), setup.providers, enable_fallback=False
        )
    except Exception as error:  # Its exceptions have no base of their own.
        raise Unavailable(str(error)) from None


def check(wanted: Setup) -> None:
    """Raises Unavailable. ONNX Runtime itself would quietly use the CPU instead."""
    available = _runtime().get_available_providers()
    for provider in wanted.providers:
        if (name := provider if isinstance(provider, str) else provider[0]) not in available:
            raise Unavailable(f"it has no provider {name!r}; it has {', '.join(available)}")
    try:
        _options(wanted)
    except Exception as error:
        raise Unavailable(str(error)) from None


def _runtime() -> Any:
    telemetry.switch_off()
    try:
        import onnxruntime
    except ImportError:
        raise Unavailable("it is not installed") from None
    return onnxruntime


def _options(wanted: Setup) -> Any:
    runtime = _runtime()
    options = runtime.SessionOptions()
    options.log_severity_level = 4
    options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    # Hundreds of sessions stay loaded, so none gets a thread pool or an arena of its own.
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    for library in wanted.libraries:
        options.register_custom_ops_library(library)
    return options
