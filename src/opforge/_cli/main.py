"""The entry point: finds the command, and turns every expected failure into an exit status."""

import codecs
import contextlib
import errno
import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Iterator
from types import FrameType
from typing import NoReturn

import click

from opforge import __version__
from opforge._base.diagnostics import OpforgeError

# Each is a module of this package with a `command` in it.
_COMMANDS = (
    "build",
    "list",
    "show",
    "diff",
    "inspect",
    "impact",
    "migrate",
    "compare",
    "conformance",
    "convert",
    "fmt",
    "check",
    "schema",
    "lsp",
)

_UNUSABLE_INPUT = 2
_INTERRUPTED = 130
_CLOSED_PIPE = 141
# A shell adds the number of the signal that ended a program to this.
_SIGNALLED = 128


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"opforge._cli.{cmd_name}").command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # `--help` and `--version` print from here.
        with _as_exit_status():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        with _as_exit_status():
            return super().invoke(ctx)


@contextlib.contextmanager
def _as_exit_status() -> Iterator[None]:
    try:
        try:
            yield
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
        cause = "standard output is closed" if error.errno == errno.EBADF else error.strerror
        _stop(f"{place}error: {cause or error}", _UNUSABLE_INPUT)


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
    sys.exit(_SIGNALLED + signal_number)


def _print_version(context: click.Context, option: click.Parameter, is_given: bool) -> None:
    if is_given:
        from opforge._text import compiled

        form = "compiled" if compiled.is_in_use() else "uncompiled"
        click.echo(f"opforge, version {__version__}\nONNX text: {form}")
        context.exit()


def _stand_in_for_closed_streams() -> None:
    """Results then fail with a message, and a command that prints none still works."""
    if sys.stdout is None:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 1)
        sys.stdout = os.fdopen(1, "w")
    if sys.stderr is None:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        sys.stderr = os.fdopen(2, "w")


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_version,
    help="Show the version, and whether ONNX text is compiled.",
)
def cli() -> None:
    """Compile operator registries into a reference site, typed bindings and JSON.

    Exit status: 0 fine, 1 findings, 2 unusable input or arguments.
    """


def main() -> None:
    _stand_in_for_closed_streams()
    codecs.register_error("opforge", _as_given)
    # Results are UTF-8 whatever the locale, so that a redirected report is the same everywhere.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="opforge")
    # Unwinding lets the writer remove its drafts.
    signal.signal(signal.SIGTERM, _unwind)
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, _unwind)
    # Commands build many objects and few cycles; at its default pace the collector takes a fifth.
    gc.set_threshold(200_000)
    cli(prog_name="opforge")
