"""`opforge schema`: the JSON Schemas of opforge's own file formats."""

import click


@click.command("schema")
@click.argument("kind", type=click.Choice(["operators", "runtime", "catalog"]), default="operators")
def command(kind: str) -> None:
    """Print the JSON Schema of operator YAML files, of runtime files, or of catalog.json.

    With it, an editor completes keys and marks mistakes as you type.
    """
    from opforge._catalog import json_form
    from opforge._readers.own import layout as operators
    from opforge._readers.runtimes import layout as runtime

    layouts = {"operators": operators, "runtime": runtime}
    text = layouts[kind].json_schema() if kind in layouts else json_form.schema().decode()
    click.echo(text, nl=False)
