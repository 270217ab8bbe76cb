"""Ends a process that hangs, and spares one that a busy machine only keeps waiting."""

import subprocess
import threading
import time
from pathlib import Path
from typing import Self


class Watchdog:
    """A context manager. Time in which the process waits for a free core does not count."""

    def __init__(self, process: subprocess.Popen[bytes], seconds: float) -> None:
        self._process, self._seconds = process, min(seconds, threading.TIMEOUT_MAX)
        self._done = threading.Event()
        self.has_fired = False

    def __enter__(self) -> Self:
        threading.Thread(target=self._watch, args=[self._clock()], daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._done.set()

    def _watch(self, start: float) -> None:
        left = self._seconds
        while not self._done.wait(left):
            left = start + self._seconds - self._clock()
            if left <= 0:
                self.has_fired = True
                self._process.kill()
                return

    def _clock(self) -> float:
        try:
            # Linux counts the nanoseconds for which a process was ready and did not run.
            waited = int(Path(f"/proc/{self._process.pid}/schedstat").read_bytes().split()[1])
        except (OSError, IndexError):
            waited = 0
        return time.monotonic() - waited / 1e9
