"""`opforge lsp`."""

import gc
import importlib.util
import os
import signal
import sys

import click

from opforge._base.diagnostics import Diagnostic, OpforgeError


@click.command("lsp", short_help="Serve an editor: diagnostics, hover, completion and more.")
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)
def command() -> None:
    """Run the language server for ONNX text, operator YAML and runtime files.

    An editor starts this, and talks to it on standard input and output. It needs
    opforge's `lsp` extra.
    """
    if importlib.util.find_spec("pygls") is None:
        hint = "install opforge with its `lsp` extra, or run `pip install pygls`"
        raise OpforgeError(Diagnostic("the language server needs pygls", hint=hint))
    # Whatever a library prints must stay out of the protocol.
    responses = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    # Editors start servers in the open folder, from which a child Python must import nothing.
    os.environ["PYTHONSAFEPATH"] = "1"
    # There is nothing to clean up, and unwinding would wait for the thread that reads the input.
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_DFL)

    from opforge._lsp.server import serve

    # Unlike other commands this one lives long, so its garbage has to be collected.
    gc.freeze()
    gc.set_threshold(20_000)
    sys.exit(serve(sys.stdin.buffer, responses))
