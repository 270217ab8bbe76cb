"""`opforge diff`."""

import sys
from typing import Any

import click

from opforge._cli.options import format_option, source_options


@click.command("diff", short_help="Say what changed between two sources, and whom it breaks.")
@click.argument("old", type=click.Path())
@click.argument("new", type=click.Path())
@click.option("--docs", is_flag=True, help="Also changes to descriptions alone.")
@click.option("--ignore-rule", multiple=True, metavar="RULE", help="Repeatable.")
@click.option(
    "--ignore-operator",
    multiple=True,
    metavar="NAME",
    help="Name or domain/Name, with * and ? as wildcards. Repeatable.",
)
@click.option(
    "--fail-on",
    multiple=True,
    metavar="RULE",
    help="Also exit 1 on this rule; RULE:in-place spares new versions. Repeatable.",
)
@click.option("--old-python", metavar="EXE", help="As --python, for OLD alone.")
@source_options
@format_option("markdown", "github")
def command(
    old: str,
    new: str,
    docs: bool,
    ignore_rule: tuple[str, ...],
    ignore_operator: tuple[str, ...],
    fail_on: tuple[str, ...],
    old_python: str | None,
    hidden: bool,
    output_format: str,
    **load_options: Any,
) -> None:
    """Compare the sources OLD and NEW, such as onnx@13 and onnx@21, or two files.

    Exits with 1 when a change breaks models or the code that calls the bindings, or when
    --fail-on names its rule. Of two runtimes or back ends, it says what NEW has gained and lost.
    """
    from opforge._cli import runtime_diff
    from opforge._readers.sources import is_runtime

    if is_runtime(old) or is_runtime(new):
        from opforge._readers.runtimes import read_runtime
        from opforge._readers.standard import load_standard

        first, second = (read_runtime(name, load_standard()) for name in (old, new))
        sys.exit(runtime_diff.show(first, second, ignore_operator, output_format))

    from opforge._base.diagnostics import Diagnostic
    from opforge._base.phrases import counted
    from opforge._catalog.conventions import convention_of
    from opforge._cli import diff_report
    from opforge._diff.catalogs import compare_catalogs
    from opforge._readers.frameworks import split_opset
    from opforge._readers.sources import read_sources
    from opforge._settings.diff_policy import read_policy

    policy = read_policy(ignore_rule, ignore_operator, fail_on)
    # With everything loaded, an operator that became hidden is not taken for one that is gone.
    old_options = load_options | ({"python": old_python} if old_python else {})
    was, now = (
        read_sources([source], hidden=True, update_overlay=True, names_suffice=True, **options)
        for source, options in ((old, old_options), (new, load_options))
    )
    if was.back_ends or now.back_ends:
        if not (was.back_ends and now.back_ends):
            raise click.UsageError("a PyTorch back end can be compared only with another")
        sides = was.back_ends[0], now.back_ends[0]
        sys.exit(runtime_diff.show(*sides, ignore_operator, output_format))
    before, after = was.catalog, now.catalog
    as_of_opset = any(split_opset(source)[1] is not None for source in (old, new))
    findings = compare_catalogs(before, after, history=not as_of_opset, internal=hidden)
    unknown = {
        (omission.domain, omission.operator)
        for catalog in (before, after)
        for omission in catalog.omitted
        if omission.definition is None
        and (domain := catalog.domain(omission.domain))
        and convention_of(domain).saves_internal
    }
    if unknown:
        message = f"{counted(len(unknown), 'internal operator')} can be compared only by name"
        hint = "an earlier opforge saved the catalog without them; build it again"
        click.echo(Diagnostic(message, severity="warning", hint=hint), err=True)
    kept = [finding for finding in findings if not policy.ignores(finding)]
    shown = [f for f in kept if docs or not f.change.docs_only or policy.forbids(f)]
    report = diff_report.Report(
        old=diff_report.Side(old, before),
        new=diff_report.Side(new, after),
        findings=shown,
        ignored=len(findings) - len(kept),
        hidden_docs=len(kept) - len(shown),
        forbids=policy.forbids,
    )
    diff_report.show(report, output_format)
    sys.exit(1 if any(f.change.breaking or policy.forbids(f) for f in shown) else 0)
