"""`opforge inspect`."""

from typing import Any

import click

from opforge._cli.check import further_sources
from opforge._cli.convert import MODEL_FILE
from opforge._cli.options import format_option, source_options


@click.command(
    "inspect", short_help="Show a model's opsets, inputs, outputs, operators and weights."
)
@click.argument("model", type=MODEL_FILE)
@click.option("--all", "everything", is_flag=True, help="Give each input and output its own line.")
@further_sources
@source_options
@format_option()
def command(
    model: str, everything: bool, sources: tuple[str, ...], output_format: str, **load_options: Any
) -> None:
    """Show what MODEL takes and gives, with inferred shapes, and what it is made of.

    MODEL is an ONNX model, or a .pt2 of torch.export. Its weights are not loaded.
    """
    from opforge._cli import inspect_report
    from opforge._models.inspect import summarise
    from opforge._readers.pt2 import is_program

    if is_program(model):
        from opforge._models.inspect_program import summarise_program

        summary = summarise_program(model)
    else:
        summary = summarise(model, sources, **load_options)
    inspect_report.show(summary, output_format, everything)
