"""Runs a probe: a script that dumps a framework's registry from a process of its own.

That keeps the framework's imports and crashes out of opforge, and lets it live in another
interpreter. A probe imports nothing of opforge and runs on Python 3.8. It gets two arguments: the
file to write its JSON to (frameworks chatter on standard output) and a JSON request. It writes
{"missing": true} when its framework is not installed, or {"error": "..."} for a fault that it
can explain.
"""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from opforge._base import limits, telemetry
from opforge._base.diagnostics import Diagnostic, OpforgeError
from opforge._base.scripts import script_command

# On Linux, this file lists the shared libraries that a process has loaded.
MAPS = "/proc/self/maps"
_COPY_MAPS = f"""import os
if os.path.exists({MAPS!r}):
    with open(sys.argv[1] + '.maps', 'wb') as copy: copy.write(open({MAPS!r}, 'rb').read())"""
# Those of every probe so far. A framework's operators may come from any of them.
loaded_libraries: set[str] = set()


class NotInstalled(OpforgeError):
    """The interpreter lacks the framework."""


def run_probe(
    script: Path, request: Mapping[str, Any], *, python: str | None, framework: str, package: str
) -> dict[str, Any]:
    """The probe's answer. `package` is what pip installs to provide `framework`."""
    interpreter = python or sys.executable
    with tempfile.TemporaryDirectory(prefix="opforge-") as folder:
        answer_file, log_file = Path(folder, "answer.json"), Path(folder, "log")
        command = script_command(interpreter, script, _COPY_MAPS)
        status = _run([*command, str(answer_file), json.dumps(request)], log_file, framework)
        loaded_libraries.update(libraries_in(Path(f"{answer_file}.maps")))
        answer = _read_answer(answer_file)
        if answer is None:
            raise _crash(framework, interpreter, status, log_file)
    if answer.get("missing"):
        where = f" for {python}" if python else ""
        raise NotInstalled(
            f"{framework} is not installed{where}: run `pip install {package}`, "
            "or name an interpreter that has it with --python"
        )
    if "error" in answer:
        raise OpforgeError(answer["error"])
    return answer


def libraries_in(maps: Path) -> set[str]:
    text = os.fsdecode(maps.read_bytes()) if maps.exists() else ""
    return set(re.findall(r"(?m) (/.*\.so[.0-9]*)$", text))


def _run(command: list[str], log_file: Path, framework: str) -> int:
    seconds = limits.seconds("PROBE")
    telemetry.switch_off()
    with log_file.open("wb") as log:
        try:
            return subprocess.run(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, timeout=seconds
            ).returncode
        except subprocess.TimeoutExpired:
            message = (
                f"reading {framework} hung: it gave no answer in {seconds:g} s and was stopped"
            )
            hint = "set OPFORGE_PROBE_SECONDS to wait longer"
            raise OpforgeError(Diagnostic(message, hint=hint)) from None
        except OSError as error:
            raise OpforgeError(f"cannot run {command[0]}: {error.strerror}") from None


def _read_answer(file: Path) -> dict[str, Any] | None:
    """A whole answer counts even when the framework then crashes as it unloads."""
    try:
        answer: dict[str, Any] = json.loads(file.read_bytes())
    except (OSError, ValueError):
        return None
    return answer


def _crash(framework: str, interpreter: str, status: int, log_file: Path) -> OpforgeError:
    how = f"exit status {status}"
    if status < 0:
        how = f"signal {-status} ({signal.strsignal(-status)})"
    message = f"reading {framework} crashed: {interpreter} ended with {how} and no answer"
    last_lines = log_file.read_text("utf-8", "replace").strip().splitlines()[-1:]
    return OpforgeError(Diagnostic(message, excerpt="".join(f"  {x[:400]}" for x in last_lines)))
