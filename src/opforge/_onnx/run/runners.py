"""Loads and runs a model on each runtime that opforge can drive, inside a Child.

It imports nothing of opforge, runs on Python 3.8 and needs no onnx, so the runtime may live in any
interpreter. Pickled arrays do not pass between releases of numpy. So a tensor travels as ONNX
stores it: a tuple of its dtype's code, its shape, and its bytes or strings.
"""

from __future__ import annotations

import ctypes
import importlib
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np

_STRING = 8
# By ONNX's codes, from 1.
_NAMES = "float32 uint8 int8 uint16 int16 int32 int64 object bool float16 float64 uint32 uint64"
_DTYPES = dict(enumerate([*_NAMES.split(), "complex64", "complex128"], 1))
_CODES = {name: code for code, name in _DTYPES.items()}
_OPENVINO_DTYPES = "boolean string f16 f32 f64 i8 i16 i32 i64 u8 u16 u32 u64"


class _OnnxRuntime:
    """The session that a user gets without options, but on one thread."""

    def __init__(self) -> None:
        self.module = importlib.import_module("onnxruntime")
        self.version = self.module.__version__

    def run(self, model: bytes, feeds: dict[str, Any], outputs: list[str], folder: str) -> Any:
        options = self.module.SessionOptions()
        options.log_severity_level = 4
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = False
        session = self.module.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        types = " ".join(each.type for each in (*session.get_inputs(), *session.get_outputs()))
        narrow = ("bfloat", "float8", "float6e", "float4", "int4", "int2")
        if not any(word in types for word in narrow):
            return session.run(outputs, _arrays(feeds))
        # It exchanges none of these dtypes with numpy.
        given = {name: self._value(*tensor) for name, tensor in feeds.items()}
        return [self._tensor(value) for value in session.run_with_ort_values(outputs, given)]

    def _value(self, code: int, shape: list[int], data: bytes) -> Any:
        value = self.module.OrtValue.ortvalue_from_shape_and_type(shape, code)
        if code == _STRING or value.tensor_size_in_bytes() != len(data):
            raise TypeError("it takes no input of this dtype")
        ctypes.memmove(value.data_ptr(), data, len(data))
        return value

    def _tensor(self, value: Any) -> Any:
        if value.element_type() in _DTYPES:
            return value.numpy()
        data = ctypes.string_at(value.data_ptr(), value.tensor_size_in_bytes())
        return value.element_type(), value.shape(), data


class _OpenVino:
    def __init__(self) -> None:
        # `import openvino` would load its converter, which is slow and reports that it was loaded.
        sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
        module = importlib.import_module("openvino")
        self.version, self.core = module.__version__.partition("-")[0], module.Core()

    def run(self, model: bytes, feeds: dict[str, Any], outputs: list[str], folder: str) -> Any:
        # By default it rounds to bfloat16 and to 8 bits where the processor gains from that.
        config = {
            "INFERENCE_PRECISION_HINT": "f32",
            "DYNAMIC_QUANTIZATION_GROUP_SIZE": "0",
            "INFERENCE_NUM_THREADS": "1",
            "ENABLE_CPU_PINNING": "NO",
        }
        compiled = self.core.compile_model(self.core.read_model(model), "CPU", config)
        if any(
            port.element_type.get_type_name() not in _OPENVINO_DTYPES.split()
            for port in compiled.outputs
        ):
            raise TypeError("its Python interface gives no output of this dtype")
        # It drops the inputs that nothing reads, and names one after an output that only copies it.
        names = [next(iter(port.get_names() & feeds.keys()), "") for port in compiled.inputs]
        renamed = (name for name in feeds if name not in names)
        results = compiled([_unpacked(feeds[name or next(renamed)]) for name in names])
        return [results[index] for index in range(len(compiled.outputs))]


class _OpenCv:
    def __init__(self) -> None:
        self.module = importlib.import_module("cv2")
        self.module.setNumThreads(1)
        self.version = self.module.__version__

    def run(self, model: bytes, feeds: dict[str, Any], outputs: list[str], folder: str) -> Any:
        net = self.module.dnn.readNetFromONNX(np.frombuffer(model, "uint8"))
        for name, array in _arrays(feeds).items():
            # Otherwise it takes the last axis of three for a picture's channels.
            net.setInput(self.module.Mat(array, wrap_channels=False), name)
        return list(net.forward(outputs))


class _Tract:
    def __init__(self) -> None:
        # A backtrace takes longer than the case, and buries the reason for a refusal.
        os.environ["RUST_BACKTRACE"] = os.environ["RUST_LIB_BACKTRACE"] = "0"
        self.module = importlib.import_module("tract")
        self.version, self.reader = self.module.version(), self.module.onnx()

    def run(self, model: bytes, feeds: dict[str, Any], outputs: list[str], folder: str) -> Any:
        path = Path(folder, "model.onnx")
        path.write_bytes(model)
        loaded = self.reader.load(path)
        names = [loaded.input_name(index) for index in range(loaded.input_count())]
        arrays = _arrays(feeds)
        results = loaded.into_model().into_runnable().run([arrays[name] for name in names])
        return [self._array(tensor) for tensor in results]

    def _array(self, tensor: Any) -> Any:
        try:
            return tensor.to_numpy()
        except Exception:
            # It keeps sizes in a symbolic dtype of its own.
            return tensor.convert_to(self.module.DatumType.I64).to_numpy()


class _Module:
    """Anything with the interface of `onnx.backend.base.Backend`: `module`, or `module:Class`."""

    def __init__(self, name: str) -> None:
        path, _, attribute = name.partition(":")
        if path.endswith(".py"):
            sys.path.insert(0, str(Path(path).parent.absolute()))
            path = Path(path).stem
        sys.path.append(str(Path.cwd()))
        module = importlib.import_module(path)
        self.backend = getattr(module, attribute) if attribute else module
        if not hasattr(self.backend, "prepare") and not hasattr(self.backend, "run_model"):
            raise TypeError("it has neither `prepare` nor `run_model`, as onnx.backend asks")
        owners = (self.backend, module, sys.modules[path.partition(".")[0]])
        self.version = next((x.__version__ for x in owners if hasattr(x, "__version__")), "")

    def run(self, model: bytes, feeds: dict[str, Any], outputs: list[str], folder: str) -> Any:
        proto = importlib.import_module("onnx").load_from_string(model)
        arrays, backend = _arrays(feeds), self.backend
        inputs = [arrays[entry.name] for entry in proto.graph.input if entry.name in arrays]
        if hasattr(backend, "is_compatible") and not backend.is_compatible(proto):
            raise ValueError("`is_compatible` is false")
        if hasattr(backend, "prepare"):
            results = backend.prepare(proto, "CPU").run(inputs)
        else:
            results = backend.run_model(proto, inputs, "CPU")
        if isinstance(results, dict):
            return [results[name] for name in outputs]
        return [results] if isinstance(results, np.ndarray) else list(results)


_BUILT_IN = {"onnxruntime": _OnnxRuntime, "openvino": _OpenVino, "opencv": _OpenCv, "tract": _Tract}
_started: list[Any] = []


def start(name: str) -> str:
    """Imports the runtime, and gives its version."""
    # OpenVINO's tools send usage data through this package wherever they can import it.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    _started[:] = [_BUILT_IN[name]() if name in _BUILT_IN else _Module(name)]
    return str(_started[0].version)


def run(model: bytes, feeds: dict[str, Any], outputs: list[str], folder: str) -> list[Any]:
    return [_packed(value) for value in _started[0].run(model, feeds, outputs, folder)]


def _arrays(feeds: dict[str, Any]) -> dict[str, Any]:
    return {name: _unpacked(value) for name, value in feeds.items()}


def _unpacked(value: Any) -> Any:
    if not isinstance(value, tuple):
        return list(map(_unpacked, value)) if isinstance(value, list) else value
    code, shape, data = value
    if code == _STRING:
        return np.array(data, object).reshape(shape)
    if code in _DTYPES:
        return np.frombuffer(data, _DTYPES[code]).reshape(shape).copy()
    if not isinstance(_started[0], _Module):
        raise TypeError("its Python interface takes no input of this dtype")
    onnx = importlib.import_module("onnx")
    return onnx.numpy_helper.to_array(onnx.TensorProto(data_type=code, dims=shape, raw_data=data))


def _packed(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_packed, value))
    if isinstance(value, dict):
        return {np.asarray(key).item(): float(item) for key, item in value.items()}
    if value is None or isinstance(value, tuple):
        return value
    array = np.asarray(value)
    if array.dtype.kind in "OSU":
        words = [x.decode() if isinstance(x, bytes) else str(x) for x in array.ravel().tolist()]
        return _STRING, list(array.shape), words
    if array.dtype.name in _CODES:
        return _CODES[array.dtype.name], list(array.shape), array.tobytes()
    tensor = importlib.import_module("onnx").numpy_helper.from_array(array)
    return tensor.data_type, list(array.shape), tensor.raw_data
