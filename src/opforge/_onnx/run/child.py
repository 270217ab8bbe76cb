"""A process that runs native code for us, so that a crash or a hang in a kernel loses nothing.

Requests and answers go through pipes, so no copy of a model is ever left on disk.
"""

import contextlib
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, ParamSpec, Self, TypeVar

from opforge._base import limits, telemetry
from opforge._base.diagnostics import OpforgeError
from opforge._base.scripts import script_command
from opforge._onnx.run import host
from opforge._onnx.run.watchdog import Watchdog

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


class Hung(Died):
    """One call took longer than it was given. The next call starts another process."""


class Child:
    """A context manager. `python` is its interpreter, which need not have opforge.

    If it `is_timed`, all of its calls together may take OPFORGE_VERIFY_SECONDS.
    """

    def __init__(self, python: str | None = None, *, is_timed: bool = True) -> None:
        self._python = python or sys.executable
        self._seconds = limits.seconds("VERIFY") if is_timed else threading.TIMEOUT_MAX
        self._timer = threading.Timer(self._seconds, self._expire)
        self._timer.daemon = True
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
        result: _R = self._ask(function, arguments, named)
        return result

    def call_script(self, script: Path, name: str, *arguments: object, seconds: float) -> Any:
        """For a function in a file that imports nothing of opforge. Raises Failed or Died."""
        with Watchdog(self._start(), seconds) as watchdog:
            try:
                return self._ask((str(script), name), arguments, {})
            except Died:
                if watchdog.has_fired:
                    raise Hung(f"it gave no answer in {seconds:g} s") from None
                raise

    def restart(self) -> None:
        """The next call gets a new process."""
        self._stop()

    def abandon(self) -> None:
        """From another thread: makes the current call, and all later ones, raise Died."""
        self._expire()

    def _ask(self, function: object, arguments: object, named: object) -> Any:
        if self._is_late:
            raise self._death()
        process = self._start()
        assert process.stdin and process.stdout
        try:
            host.send(process.stdin, (function, arguments, named))
            has_worked, answer = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            process.wait()
            raise self._death() from None
        if not has_worked:
            raise Failed(answer)
        return answer

    def _start(self) -> subprocess.Popen[bytes]:
        if self._process is None:
            telemetry.switch_off()
            self._log.seek(0)
            self._log.truncate()
            command, pipe = script_command(self._python, Path(host.__file__)), subprocess.PIPE
            try:
                self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=self._log)
            except OSError as error:
                raise OpforgeError(f"cannot run {self._python}: {error.strerror}") from None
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
