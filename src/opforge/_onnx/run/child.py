"""A process that runs native code for us, so that a crash or a hang in a kernel loses nothing.

Requests and answers go through pipes, so no copy of a model is ever left on disk.
"""

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from typing import IO, Any, ParamSpec, Self, TypeVar

from opforge._base import limits, telemetry
from opforge._base.diagnostics import OpforgeError

_P = ParamSpec("_P")
_R = TypeVar("_R")

# With these a kernel ends its own process. Any other signal came from outside.
_FAULTS = ("SIGABRT", "SIGBUS", "SIGFPE", "SIGILL", "SIGSEGV")


class Failed(Exception):
    """The function raised an exception, whose text this has."""


class Died(Exception):
    """The process ended without an answer. The text says how."""


class Crashed(Died):
    """Native code brought the process down. The next call starts another."""


class Child:
    """A context manager. All of its calls together may take OPFORGE_VERIFY_SECONDS."""

    def __init__(self) -> None:
        self._seconds = _time_limit()
        self._timer = threading.Timer(self._seconds, self._expire)
        self._is_late = False
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        self._log = tempfile.TemporaryFile()
        self._timer.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._timer.cancel()
        self._stop()
        self._log.close()

    def call(self, function: Callable[_P, _R], *arguments: _P.args, **named: _P.kwargs) -> _R:
        """`function` is at the top of a module. Raises Failed or Died."""
        if self._is_late:
            raise self._death()
        process = self._start()
        assert process.stdin and process.stdout
        try:
            _send(process.stdin, (function, arguments, named))
            has_worked, answer = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            process.wait()
            raise self._death() from None
        if not has_worked:
            raise Failed(answer)
        result: _R = answer
        return result

    def _start(self) -> subprocess.Popen[bytes]:
        if self._process is None:
            telemetry.switch_off()
            # With -P, nothing in the working folder can be imported in place of a real package.
            command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
            self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=self._log)
        return self._process

    def _expire(self) -> None:
        self._is_late = True
        if process := self._process:
            process.kill()

    def _stop(self) -> int:
        process, self._process = self._process, None
        if process is None:
            return 0
        process.kill()
        with contextlib.suppress(OSError):
            process.communicate()
        return process.wait()

    def _death(self) -> Died:
        status = self._stop()
        if self._is_late:
            limit = f"{self._seconds:g} s; OPFORGE_VERIFY_SECONDS sets that"
            return Died(f"the models did not finish in {limit}")
        self._log.seek(0)
        last_words = self._log.read().decode(errors="replace").strip().rpartition("\n")[2][:300]
        how = signal.strsignal(-status) if status < 0 else last_words or f"exit status {status}"
        is_fault = any(-status == getattr(signal, name, None) for name in _FAULTS)
        return (Crashed if is_fault else Died)(f"the process that ran the models crashed: {how}")


def _time_limit() -> float:
    try:
        seconds = float(os.environ.get("OPFORGE_VERIFY_SECONDS", limits.VERIFY_SECONDS))
    except ValueError:
        seconds = 0
    if not seconds > 0:
        raise OpforgeError("OPFORGE_VERIFY_SECONDS must be a positive number")
    return min(seconds, threading.TIMEOUT_MAX)


def _send(stream: IO[bytes], message: object) -> None:
    pickle.dump(message, stream, pickle.HIGHEST_PROTOCOL)
    stream.flush()


def _serve() -> None:
    # Libraries print, and that must not mix with the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    if sys.platform != "win32":
        import resource

        # A core file would be a copy of the model.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=[requests], daemon=True).start()
    while True:
        _send(answers, _answer(*requests.get()))


def _listen(requests: queue.SimpleQueue[Any]) -> None:
    """The pipe closes however the parent ends, and this thread sees it while a model runs."""
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    except BaseException as error:
        os.write(2, f"\n{error!r}".encode())
    finally:
        os._exit(1)


def _answer(function: Callable[..., Any], arguments: Any, named: Any) -> tuple[bool, Any]:
    try:
        return True, function(*arguments, **named)
    except Exception as error:  # ONNX Runtime's exceptions have no base of their own.
        return False, str(error.__cause__ or error) or type(error).__name__


if __name__ == "__main__":
    _serve()
