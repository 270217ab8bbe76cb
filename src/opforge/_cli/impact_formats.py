"""Prints what `impact` found, for an ONNX model or an exported program alike."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

import click
import msgspec

from opforge._cli import terminal
from opforge._cli.github import Annotation, workflow_commands

_Found = TypeVar("_Found")


@dataclass(frozen=True)
class Formats(Generic[_Found]):
    """`text` and `markdown` are also told whether to show what needs no action."""

    report: Callable[[_Found], object]
    summary: Callable[[_Found], str]
    text: Callable[[_Found, bool], Iterator[str]]
    markdown: Callable[[_Found, bool], Iterator[str]]
    github: Callable[[_Found], Iterator[Annotation]]

    def show(self, found: _Found, output_format: str, everything: bool) -> None:
        if output_format == "json":
            terminal.echo_json(msgspec.to_builtins(self.report(found)))
        elif output_format == "github":
            for line in workflow_commands(self.github(found)):
                click.echo(line)
            click.echo(terminal.inert(self.summary(found)), err=True)
        else:
            lines = self.text if output_format == "text" else self.markdown
            for line in lines(found, everything):
                click.echo(line)
