"""The entry point: finds the command, and turns every expected failure into an exit status."""

import codecs
import gc
import importlib
import io
import os
import signal
import sys
from types import FrameType
from typing import NoReturn

import click

from opforge import __version__
from opforge._base.diagnostics import OpforgeError

# Each is a module of this package with a `command` in it.
_COMMANDS = ("build", "list", "show", "diff", "impact", "convert", "fmt", "check", "schema")

_UNUSABLE_INPUT = 2
_INTERRUPTED = 130
_CLOSED_PIPE = 141
_TERMINATED = 143


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"opforge._cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except OpforgeError as error:
            _stop(str(error), _UNUSABLE_INPUT)
        except KeyboardInterrupt:
            _stop("interrupted", _INTERRUPTED)
        except MemoryError:
            _stop("error: out of memory", _UNUSABLE_INPUT)
        except BrokenPipeError:
            _discard_output()
            sys.exit(_CLOSED_PIPE)
        except OSError as error:
            _discard_output()
            place = f"{error.filename}: " if error.filename else ""
            _stop(f"{place}error: {error.strerror or error}", _UNUSABLE_INPUT)


def _stop(message: str, status: int) -> NoReturn:
    click.echo(message, err=True)
    sys.exit(status)


def _discard_output() -> None:
    """Keeps Python from failing on standard output a second time as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _as_given(error: UnicodeError) -> tuple[str | bytes, int]:
    """Prints a file name that the locale could not decode as the bytes that it came in."""
    assert isinstance(error, UnicodeEncodeError)
    try:
        return codecs.lookup_error("surrogateescape")(error)
    except UnicodeError:
        return codecs.backslashreplace_errors(error)


def _unwind(signal_number: int, frame: FrameType | None) -> NoReturn:
    sys.exit(_TERMINATED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="opforge")
def cli() -> None:
    """Compile operator registries into a reference site, typed bindings and JSON.

    Exit status: 0 fine, 1 findings, 2 unusable input or arguments.
    """


def main() -> None:
    codecs.register_error("opforge", _as_given)
    # Results are UTF-8 whatever the locale, so that a redirected report is the same everywhere.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="opforge")
    # Unwinding lets the writer remove its drafts.
    signal.signal(signal.SIGTERM, _unwind)
    # Commands build many objects and few cycles; at its default pace the collector takes a fifth.
    gc.set_threshold(200_000)
    cli(prog_name="opforge")
