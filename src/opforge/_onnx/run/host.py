"""The other end of a Child: it answers requests until its pipe closes.

It imports nothing of opforge and runs on Python 3.8, so any interpreter can be a child.
"""

from __future__ import annotations

import functools
import os
import pickle
import queue
import sys
import threading
import types
from pathlib import Path
from typing import IO, Any

# The newest that Python 3.8 reads.
_PROTOCOL = 5


def send(stream: IO[bytes], message: object) -> None:
    pickle.dump(message, stream, _PROTOCOL)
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
        send(answers, _answer(*requests.get()))


def _listen(requests: queue.SimpleQueue[Any]) -> None:
    """The pipe closes however the parent ends, and this thread sees it while a model runs."""
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    except BaseException as error:
        os.write(2, f"\n{error!r}".encode())
    finally:
        os._exit(1)


def _answer(function: Any, arguments: Any, named: Any) -> tuple[bool, Any]:
    try:
        if isinstance(function, tuple):
            function = getattr(_script(function[0]), function[1])
        return True, function(*arguments, **named)
    except Exception as error:  # ONNX Runtime's exceptions have no base of their own.
        return False, str(error.__cause__ or error) or type(error).__name__


@functools.lru_cache(None)
def _script(path: str) -> types.ModuleType:
    module = types.ModuleType("opforge_script")
    exec(compile(Path(path).read_bytes(), path, "exec"), vars(module))
    return module


if __name__ == "__main__":
    _serve()
