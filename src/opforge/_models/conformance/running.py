"""Spreads the revisions over all cores, and keeps each result on disk until the run is over."""

import contextlib
import hashlib
import os
import queue
import tempfile
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec

from opforge._base.atomic import cannot_write, replacing
from opforge._base.diagnostics import OpforgeError
from opforge._base.phrases import code
from opforge._models.conformance import measuring
from opforge._models.conformance.observations import Measured
from opforge._onnx.cases.generate import Unit
from opforge._onnx.run.child import Child, Died, Failed

_SUFFIX = ".measured"


class Journal:
    """A file for each revision that is done. Those of a run with other `settings` are not used."""

    def __init__(self, folder: Path, settings: object) -> None:
        self._folder, self._settings = folder, repr(settings)

    def has(self, unit: Unit) -> bool:
        try:
            self.read(unit)
        except (OSError, msgspec.DecodeError):
            return False
        return True

    def read(self, unit: Unit) -> Measured:
        return msgspec.msgpack.decode(self._path(unit).read_bytes(), type=Measured)

    def write(self, unit: Unit, measured: Measured) -> None:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise cannot_write(self._folder, error) from None
        with replacing(self._path(unit)) as stream:
            stream.write(msgspec.msgpack.encode(measured))

    def remove(self) -> None:
        with contextlib.suppress(OSError):
            for path in self._folder.glob(f"*{_SUFFIX}"):
                path.unlink()
            self._folder.rmdir()

    def _path(self, unit: Unit) -> Path:
        digest = hashlib.blake2b(f"{self._settings}{tuple(unit)!a}".encode(), digest_size=12)
        return self._folder / f"{digest.hexdigest()}{_SUFFIX}"


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_units(
    job: measuring.Job,
    units: Sequence[Unit],
    journals: Sequence[Journal],
    workers: int,
    tell: Callable[[str], None],
) -> None:
    """There is a journal for each of the job's subjects. What all of them have is not run again."""
    pending = [unit for unit in units if not all(journal.has(unit) for journal in journals)]
    if len(pending) < len(units):
        tell(f"Resuming after {len(units) - len(pending):,} of {len(units):,} revisions")
    todo = iter(pending)
    done: queue.SimpleQueue[tuple[Unit, list[Measured]] | Exception] = queue.SimpleQueue()

    def feed(child: Child) -> None:
        doing = "start"
        try:
            child.call(measuring.start, job, scratch)
            for unit in todo:
                doing = f"measure {code(unit.operator)}"
                done.put((unit, child.call(measuring.measure, unit)))
        except (Failed, Died) as error:
            done.put(OpforgeError(f"cannot {doing}: {str(error).removeprefix('error: ')}"))
        except Exception as error:
            done.put(error)

    with contextlib.ExitStack() as stack:
        scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="opforge-"))
        for _ in range(min(workers, len(pending))):
            child = stack.enter_context(Child(is_timed=False))
            thread = threading.Thread(target=feed, args=[child], daemon=True)
            thread.start()
            stack.callback(thread.join)
            stack.callback(child.abandon)
        cases = failures = 0
        for count in range(len(units) - len(pending) + 1, len(units) + 1):
            if isinstance(result := done.get(), Exception):
                raise result
            unit, measured = result
            for journal, each in zip(journals, measured, strict=True):
                journal.write(unit, each)
            cases += len(measured[0].observations)
            failures += sum(seen.outcome != "passed" for seen in measured[0].observations)
            progress = (
                f"{count:,} of {len(units):,} revisions, {cases:,} cases, {failures:,} failed"
            )
            tell(f"{progress}: {unit.operator} {unit.opset}")
