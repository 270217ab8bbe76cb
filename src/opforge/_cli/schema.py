"""`opforge schema`: the JSON Schemas of opforge's own file formats."""

import click


@click.command("schema")
@click.argument("kind", type=click.Choice(["operators", "catalog"]), default="operators")
def command(kind: str) -> None:
    """Print the JSON Schema of operator YAML files, or of catalog.json.

    With it, an editor completes keys and marks mistakes as you type.
    """
    from opforge._catalog import json_form
    from opforge._readers.own import layout

    click.echo(
        layout.json_schema() if kind == "operators" else json_form.schema().decode(), nl=False
    )
