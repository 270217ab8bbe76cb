"""Loads models on ONNX Runtime, where that is installed."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import onnx

from opforge._base import telemetry

# Where it has operators that onnx does not know.
_DOMAINS = ("", "com.microsoft")
# How it says that a model is beyond it. It has no code for most of these.
_LACKING = re.compile(
    "not[ _]implemented|not supported|unsupported|not defined for|official support"
    "|not a registered function",
    re.IGNORECASE,
)


class Unavailable(Exception):
    """ONNX Runtime is absent, or cannot load a model. The text says why."""


class Setup(NamedTuple):
    """A provider is a name, or a name with its options. `folder` has the external data.

    One that `is_default` is the session that a user gets without options.
    """

    providers: Sequence[Any] = ("CPUExecutionProvider",)
    libraries: Sequence[str] = ()
    folder: str = ""
    is_default: bool = False
    # Hundreds of sessions stay loaded for eager calls, so none gets a thread pool. 0 is all cores.
    threads: int = 1


setup = Setup()


def may_know(domain: str) -> bool:
    return domain in _DOMAINS or bool(setup.libraries)


def is_lacking(error: Exception) -> bool:
    """Whether it lacks a feature, rather than that the model or its input is wrong."""
    return bool(_LACKING.search(str(error)))


def version() -> str:
    return str(runtime().__version__)


def load(model: onnx.ModelProto | bytes, wanted: Setup | None = None) -> Any:
    wanted = wanted or setup
    data = model if isinstance(model, bytes) else model.SerializeToString()
    try:
        return runtime().InferenceSession(
            data, _options(wanted), wanted.providers, enable_fallback=False
        )
    except Exception as error:  # Its exceptions have no base of their own.
        raise Unavailable(str(error)) from None


def check(wanted: Setup) -> None:
    """Raises Unavailable. ONNX Runtime itself would quietly use the CPU instead."""
    available = runtime().get_available_providers()
    for provider in wanted.providers:
        if (name := provider if isinstance(provider, str) else provider[0]) not in available:
            raise Unavailable(f"it has no provider {name!r}; it has {', '.join(available)}")
    try:
        _options(wanted)
    except Exception as error:
        raise Unavailable(str(error)) from None


def runtime() -> Any:
    telemetry.switch_off()
    try:
        import onnxruntime
    except ImportError:
        raise Unavailable("it is not installed") from None
    return onnxruntime


def _options(wanted: Setup) -> Any:
    options = runtime().SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = wanted.threads
    options.enable_cpu_mem_arena = False
    setting = options.add_session_config_entry
    setting("session.intra_op.allow_spinning", "0")
    if wanted.folder:
        setting("session.model_external_initializers_file_folder_path", wanted.folder)
        # Packing copies the weights, and changes no result.
        setting("session.disable_prepacking", str(int(not wanted.is_default)))
    if not wanted.is_default:
        options.graph_optimization_level = runtime().GraphOptimizationLevel.ORT_DISABLE_ALL
    for library in wanted.libraries:
        options.register_custom_ops_library(library)
    return options
