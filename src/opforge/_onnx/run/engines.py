"""The engines that run a model in a child process: ONNX Runtime, and onnx's reference evaluator."""

import contextlib
import functools
import re
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import onnx
from google.protobuf.message import EncodeError

from opforge._onnx import structure as s
from opforge._onnx.io.references import Tensors, relocate
from opforge._onnx.run import caches, serving, sessions
from opforge._onnx.run.child import Child, Died, Failed
from opforge._onnx.run.subjects import Subject
from opforge._onnx.run.values import Feeds, as_declared
from opforge._onnx.tensors import MOST_INTEGERS, numpy_dtype
from opforge._onnx.value_info import from_type_proto

# `runtime` has its optimiser off, since that fuses two models in different ways and so could hide
# a difference. `default` is the session that a user gets.
Engine = Literal["runtime", "default", "reference"]
Run = Callable[[Feeds], dict[str, Any]]

REFERENCE = "onnx's reference evaluator"
# In a small model, starting threads takes longer than the run.
_NODES_FOR_THREADS = 200


def cause(error: Exception) -> str:
    """On one line, without the runtime's labels and the paths of its own source files."""
    if "official support" in str(error):
        return "it does not take this opset"
    text = re.sub(r"\[ONNXRuntimeError\] : \d+ : \w+ : |/\S+\.(?:cc|h):\d+ .*?\) ", "", str(error))
    return " ".join(text.split())[:300].rstrip(".")


class Engines:
    """Its methods, and the functions that they give, raise the child's Failed and Died."""

    def __init__(self, child: Child) -> None:
        self._child = child
        self._loaded: object = None

    @functools.cached_property
    def runtime_version(self) -> str:
        """Empty where ONNX Runtime is not installed."""
        with contextlib.suppress(Failed):
            return self._child.call(sessions.version)
        return ""

    def name(self, engine: Engine) -> str:
        return REFERENCE if engine == "reference" else f"onnxruntime {self.runtime_version}"

    def able(self, subject: Subject) -> list[Engine]:
        """Those that may run it rightly, the best first."""
        runtime: list[Engine] = ["runtime"] if self.runtime_version else []
        return runtime if subject.misread else [*runtime, "reference"]

    def rejection(self, subject: Subject) -> str:
        """Why onnx's checker rejects the model, if it does."""
        model = subject.copy().model
        for tensor in Tensors(model).external():
            # It looks for no file whose name starts so. `check` has seen to the files.
            relocate(tensor, "#")
        try:
            self._child.call(serving.rejection, _serialised(model))
        except Failed as error:
            return cause(error)
        return ""

    def is_forbidden(self, subject: Subject, feeds: Feeds) -> bool:
        """Whether onnx's inference rules these inputs out, though a runtime may take them."""
        model = subject.copy().model
        del model.graph.value_info[:], model.graph.output[:]
        for entry in model.graph.input:
            if isinstance(array := feeds.get(entry.name), np.ndarray):
                tensor = onnx.numpy_helper.from_array(array, entry.name)
                entry.type.CopyFrom(
                    onnx.helper.make_tensor_type_proto(tensor.data_type, array.shape)
                )
                model.graph.initializer.extend([tensor] * (array.size <= MOST_INTEGERS))
        try:
            self._child.call(serving.infer_shapes, _serialised(model))
        except Failed:
            return True
        return False

    def load(self, engine: Engine, subject: Subject) -> Run:
        """The child holds one model, so do all the runs of one before those of the next."""
        outputs = {s.text_of(v.name): from_type_proto(v.type) for v in subject.model.graph.output}
        inputs = {s.text_of(entry.name) for entry in subject.model.graph.input}
        load = self._loader(engine, subject)

        def prepare() -> None:
            if self._loaded is not load:
                self._loaded = None
                load()
                self._loaded = load

        def run(feeds: Feeds) -> dict[str, Any]:
            prepare()
            # A random node that stayed loaded would continue its numbers, not repeat them.
            self._loaded = None if subject.is_random else load
            try:
                results = self._child.call(
                    serving.run, {n: feeds[n] for n in feeds.keys() & inputs}
                )
            except Died:
                self._loaded = None
                raise
            found = dict(zip(outputs, results, strict=False))
            if engine == "reference":
                return {name: _as_declared(found[name], outputs[name].dtype) for name in found}
            return found

        prepare()
        return run

    def _loader(self, engine: Engine, subject: Subject) -> Callable[[], None]:
        call = self._child.call
        subject = subject.for_reference() if engine == "reference" else subject
        model = subject.model if engine == "default" else subject.at_full_accuracy()
        model = caches.cleared(model, subject.calls)
        if engine == "reference":
            data = _serialised(model)
            return lambda: call(serving.load_on_reference, data, subject.weights)
        model, folder = subject.weights.for_runtime(model)
        setup = sessions.Setup(
            folder=str(folder),
            is_default=engine == "default",
            threads=int(len(model.graph.node) < _NODES_FOR_THREADS),
        )
        dtypes = {from_type_proto(v.type).dtype for v in (*model.graph.input, *model.graph.output)}
        is_narrow = any(dtype and numpy_dtype(dtype).isbuiltin != 1 for dtype in dtypes)
        data = _serialised(model)
        return lambda: call(serving.load_on_runtime, data, setup, is_narrow)


def _as_declared(value: Any, dtype: str | None) -> Any:
    if not isinstance(value, np.ndarray | np.generic | int | float):
        return value
    array = np.asarray(value)
    return array if dtype in (None, "string") else as_declared(array, str(dtype))


def _serialised(model: onnx.ModelProto) -> bytes:
    try:
        return model.SerializeToString()
    except (EncodeError, ValueError):
        raise Failed("a model over 2 GiB runs only with external data") from None
