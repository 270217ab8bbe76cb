"""Runs a model on a real runtime, in a process whose crash or hang costs only that run."""

import contextlib
import copy
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx

from opforge._base import limits, telemetry
from opforge._base.diagnostics import Diagnostic, OpforgeError, suggest
from opforge._base.phrases import code
from opforge._onnx.run import folders
from opforge._onnx.run.child import Child, Crashed, Died, Failed, Hung
from opforge._onnx.run.values import Feeds
from opforge._onnx.run.watchdog import Watchdog

# What pip installs for each. OpenVINO's one other requirement is its telemetry.
PACKAGES = {
    "onnxruntime": "onnxruntime",
    "openvino": "--no-deps openvino numpy",
    "opencv": "opencv-python-headless",
    "tract": "tract",
}
_RUNNERS = Path(__file__).with_name("runners.py")
# Runtimes leak, so a process is replaced after this many models.
_RUNS_IN_A_PROCESS = 2000
# A shell reports a program that a signal ended as this plus the signal's number.
_SIGNALLED = 128


class Spec(NamedTuple):
    """`name` is one of PACKAGES or a module, in the interpreter `python`. Or it is a command."""

    name: str
    python: str | None = None
    is_command: bool = False


class Backend:
    def __init__(self, spec: Spec, folder: Path) -> None:
        self.spec, self._folder = spec, folder

    def version(self) -> str:
        """Raises OpforgeError where the runtime cannot be started."""
        return ""

    def run(self, model: onnx.ModelProto, feeds: Feeds, seconds: float) -> list[Any]:
        """The outputs in the graph's order. Raises Failed for a refusal, Hung, or else Died."""
        raise NotImplementedError


@contextlib.contextmanager
def opened(spec: Spec, scratch: str | None = None) -> Iterator[Backend]:
    """A process that may be killed names a `scratch` folder which its parent removes."""
    with tempfile.TemporaryDirectory(prefix="opforge-", dir=scratch) as folder:
        if spec.is_command:
            yield _Command(spec, Path(folder))
        else:
            with Child(spec.python, is_timed=False) as child:
                yield _Hosted(spec, Path(folder), child)


class _Hosted(Backend):
    def __init__(self, spec: Spec, folder: Path, child: Child) -> None:
        super().__init__(spec, folder)
        self._child, self._runs = child, 0

    def version(self) -> str:
        name, python, _ = self.spec
        try:
            return str(
                self._child.call_script(_RUNNERS, "start", name, seconds=limits.seconds("PROBE"))
            )
        except (Failed, Died) as error:
            hint = suggest(name, PACKAGES) or f"name a module, or one of {', '.join(PACKAGES)}"
            if name in PACKAGES:
                hint = f"run `pip install {PACKAGES[name]}`, or name an interpreter that has it"
            where = f" in {python}" if python else ""
            message = f"cannot load {code(name)}{where}: {' '.join(str(error).split())[:300]}"
            raise OpforgeError(Diagnostic(message, hint=hint)) from None

    def run(self, model: onnx.ModelProto, feeds: Feeds, seconds: float) -> list[Any]:
        if self.spec.name == "tract":
            model = _with_sizes_of(feeds, model)
        names = [entry.name for entry in model.graph.output]
        request = model.SerializeToString(), {n: _packed(v) for n, v in feeds.items()}, names
        is_fresh = self._runs == 0
        try:
            results = self._ask(request, seconds)
        except Died as death:
            if is_fresh or isinstance(death, Hung):
                raise
            # An earlier model may have damaged the process.
            results = self._ask(request, seconds)
        outputs = list(map(_unpacked, results))
        if self.spec.name == "opencv":
            return list(map(_as_declared, outputs, model.graph.output))
        return outputs

    def _ask(self, request: tuple[object, ...], seconds: float) -> Any:
        if self._runs >= _RUNS_IN_A_PROCESS:
            self._child.restart()
            self._runs = 0
        if self._runs == 0:
            self.version()
        self._runs += 1
        try:
            folder = str(self._folder)
            return self._child.call_script(_RUNNERS, "run", *request, folder, seconds=seconds)
        except Died:
            self._runs = 0
            raise


class _Command(Backend):
    def version(self) -> str:
        self._words()
        return ""

    def _words(self) -> list[str]:
        try:
            words = shlex.split(self.spec.name)
        except ValueError as error:
            raise OpforgeError(f"--command: {str(error).lower()}") from None
        if not words or not shutil.which(words[0]):
            raise OpforgeError(f"--command: there is no program {code(''.join(words[:1]))}")
        return words

    def run(self, model: onnx.ModelProto, feeds: Feeds, seconds: float) -> list[Any]:
        with tempfile.TemporaryDirectory(dir=self._folder) as name:
            folder = Path(name)
            folders.write_case(folder, model, feeds)
            self._execute(folder, seconds)
            try:
                return folders.read_outputs(folder, model.graph.output)
            except Exception as error:  # A file from another program can be wrong in any way.
                why = "it is missing" if isinstance(error, FileNotFoundError) else error
                raise Failed(f"an output cannot be read: {why}") from None

    def _execute(self, folder: Path, seconds: float) -> None:
        telemetry.switch_off()
        words, nothing = [*self._words(), str(folder)], subprocess.DEVNULL
        with tempfile.TemporaryFile() as log:
            try:
                process = subprocess.Popen(
                    words, stdin=nothing, stdout=nothing, stderr=log, process_group=0
                )
            except OSError as error:
                raise OpforgeError(f"cannot run {words[0]}: {error.strerror}") from None
            try:
                with Watchdog(process, seconds) as watchdog:
                    status = process.wait()
            finally:
                if sys.platform != "win32" and (process.returncode is None or watchdog.has_fired):
                    # A script that hangs has usually started other programs.
                    with contextlib.suppress(OSError):
                        os.killpg(process.pid, signal.SIGKILL)
            log.seek(max(0, log.seek(0, os.SEEK_END) - 2000))
            last_words = log.read().decode(errors="replace").strip().rpartition("\n")[2]
        if watchdog.has_fired:
            raise Hung(f"it gave no answer in {seconds:g} s")
        number = -status if status < 0 else status - _SIGNALLED
        if number in signal.valid_signals():
            raise Crashed(signal.strsignal(number))
        if status:
            raise Failed(last_words or f"exit status {status}")


def _with_sizes_of(feeds: Feeds, model: onnx.ModelProto) -> onnx.ModelProto:
    """tract plans for given sizes, and takes a named size elsewhere for a contradiction."""
    model = copy.deepcopy(model)
    del model.graph.value_info[:]
    for entry in model.graph.input:
        if isinstance(array := feeds.get(entry.name), np.ndarray):
            dtype = entry.type.tensor_type.elem_type
            entry.type.CopyFrom(onnx.helper.make_tensor_type_proto(dtype, array.shape))
    for entry in model.graph.output:
        if entry.type.HasField("tensor_type"):
            entry.type.tensor_type.ClearField("shape")
    return model


def _as_declared(value: Any, entry: onnx.ValueInfoProto) -> Any:
    """OpenCV gives its results in the dtype that it computed in, and an empty one as None."""
    tensor = entry.type.tensor_type
    if not tensor.elem_type:
        return value
    dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
    shape = [dim.dim_value for dim in tensor.shape.dim]
    if value is None:
        return np.zeros(shape if 0 in shape else [0], dtype)
    if tensor.HasField("shape") and not shape and value.size == 1:
        value = value.reshape(())
    with np.errstate(all="ignore"):
        return value.astype(dtype)


def _packed(value: Any) -> Any:
    """As runners.py takes it."""
    if isinstance(value, list):
        return list(map(_packed, value))
    if not isinstance(value, np.ndarray | np.generic):
        return value
    tensor = onnx.numpy_helper.from_array(np.asarray(value))
    is_text = tensor.data_type == onnx.TensorProto.STRING
    data = [word.decode() for word in tensor.string_data] if is_text else tensor.raw_data
    return tensor.data_type, list(tensor.dims), data


def _unpacked(value: Any) -> Any:
    if not isinstance(value, tuple):
        return list(map(_unpacked, value)) if isinstance(value, list) else value
    dtype, shape, data = value
    if dtype == onnx.TensorProto.STRING:
        return np.array(data, object).reshape(shape)
    return onnx.numpy_helper.to_array(onnx.TensorProto(data_type=dtype, dims=shape, raw_data=data))
