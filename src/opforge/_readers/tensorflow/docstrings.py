"""Recovers an op's docs from its docstring in `tf.raw_ops`, which is all that the wheel has."""

import re
import textwrap

from opforge._readers.tensorflow import messages as pb

_PLACEHOLDER = "TODO: add doc."
_ARGUMENT = re.compile(r"^  (\w+): (.*(?:\n(?:   .*)?$)*)", re.MULTILINE)
# What TensorFlow's generator says of an argument's type and default, ahead of its description.
_SENTENCE = r"(?>(?:`[^`]*+`|[^`.]|\.(?=\S))*)\."
_GENERATED = re.compile(
    rf"\s*An? (?:(?:mutable )?`Tensor`(?: of type {_SENTENCE}|\.)"
    rf"|(?=optional |list |function |`(?!Tensor`)){_SENTENCE})"
    rf"(?:\s+(?:Must be one of the following types:|Must have the same type as) {_SENTENCE})?"
    rf"(?:\s+Defaults to `.*?`\.(?!\S))?"
)


def apply(docstring: str, op: pb.OpDef, api: pb.ApiDef) -> None:
    """Fills in the docs that `api` lacks."""
    # The lines of a long summary are not indented, so the common margin would be the wrong one.
    if "\n  Args:\n" in docstring:
        docstring = docstring.replace("\n  ", "\n")
    prose, _, sections = docstring.rpartition("\nArgs:\n")
    summary, _, description = prose.partition("\n\n")
    if summary.strip() != _PLACEHOLDER:
        api.summary = api.summary or summary.strip()
    api.description = api.description or description.strip("\n")
    # The last argument is the node's name.
    documented = dict(_ARGUMENT.findall(sections.partition("\nReturns:\n")[0])[:-1])
    entries: list[pb.ApiArg | pb.ApiAttr] = [*api.in_arg, *api.attr]
    by_name = {entry.name: entry for entry in entries}
    # Python renames a few. Inputs come first, so they are known by their place.
    accounted_for = {*documented, *(name.removesuffix("_") for name in documented), *op.derived}
    renamed = [attr for attr in api.attr if attr.name not in accounted_for]
    for position, (name, text) in enumerate(documented.items()):
        entry = by_name.get(name) or by_name.get(name.removesuffix("_"))
        if entry is None and position < len(api.in_arg):
            entry = api.in_arg[position]
        elif entry is None and len(renamed) == 1:
            entry = renamed[0]
        if entry is not None and not entry.description:
            entry.description = _description(text)


def _description(text: str) -> str:
    generated = _GENERATED.match(text)
    first, _, rest = text[generated.end() if generated else 0 :].partition("\n")
    return f"{first.strip()}\n{textwrap.dedent(rest)}".strip("\n")
