"""Ends a process that hangs, and spares one that a busy machine only keeps waiting."""

import contextlib
import subprocess
import threading
import time
from pathlib import Path
from typing import Self

_STEP_SECONDS = 0.25


class Watchdog:
    """A context manager. Time in which the process waits for a free core does not count."""

    def __init__(self, process: subprocess.Popen[bytes], seconds: float) -> None:
        self._process, self._seconds = process, seconds
        self._done = threading.Event()
        self.has_fired = False

    def __enter__(self) -> Self:
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._done.set()

    def _watch(self) -> None:
        # Most calls are over by now, and cost nothing more.
        if self._done.wait(_STEP_SECONDS):
            return
        began, before, waited = time.monotonic(), _waits(self._process.pid), 0.0
        while not self._done.wait(_STEP_SECONDS):
            now = _waits(self._process.pid)
            waited += max((now[thread] - before.get(thread, 0) for thread in now), default=0)
            before |= now
            if time.monotonic() - began - waited > self._seconds:
                self.has_fired = True
                self._process.kill()
                return


def _waits(process: int | str) -> dict[str, float]:
    """How long each thread, also of its children, was ready and did not run. Only Linux tells."""
    waits = {}
    with contextlib.suppress(OSError):
        for thread in Path(f"/proc/{process}/task").iterdir():
            with contextlib.suppress(OSError):
                waits[thread.name] = int((thread / "schedstat").read_bytes().split()[1]) / 1e9
                for child in (thread / "children").read_text().split():
                    waits |= _waits(child)
    return waits
