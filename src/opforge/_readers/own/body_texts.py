"""What `body` holds: a function, the name of a file with one, or one of those for each value."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from opforge import model as m
from opforge._base import files, limits
from opforge._base.diagnostics import OpforgeError, suggest
from opforge._base.phrases import code, listed
from opforge._base.positions import Lines
from opforge._catalog.parameters import as_listed
from opforge._catalog.wording import value_text
from opforge._readers.own.values import read_atom
from opforge._readers.yaml_file import Mapping, Node, Scalar
from opforge._readers.yaml_problems import Problems
from opforge._readers.yaml_shapes import Entry

_SUFFIX = ".onnxtxt"


class WrittenBody(NamedTuple):
    """A body of a revision, and the text in a file that it came from."""

    revision: m.Revision
    body: m.Body
    scalar: Scalar


def read_bodies(entry: Entry, revision: m.Revision, problems: Problems) -> list[WrittenBody]:
    written = entry.get("body")
    if isinstance(written, Scalar):
        scalar = _function_text(written, problems)
        body = m.Body(opset=revision.since, text=scalar.text if scalar else "")
        return [WrittenBody(revision, body, scalar)] if scalar else []
    if len(written) != 1:
        place = written[1][0] if written else entry.at("body")
        problems.add(place, "`body` has one key: the attribute whose value chooses the body")
        return []
    ((key, cases),) = written
    attribute = _chooser(key, entry, revision, problems)
    if attribute is None or cases is None:
        return []
    # Values with the same text share one body.
    by_text: dict[str, tuple[Scalar, list[m.Atom]]] = {}
    for value, case in _cases(key, cases, attribute, problems):
        if scalar := _function_text(case, problems):
            by_text.setdefault(scalar.text, (scalar, []))[1].append(value)
    return [
        WrittenBody(
            revision,
            m.Body(opset=revision.since, text=text, attribute=key.text, values=tuple(values)),
            scalar,
        )
        for text, (scalar, values) in by_text.items()
    ]


def _chooser(
    key: Scalar, entry: Entry, revision: m.Revision, problems: Problems
) -> m.Parameter | None:
    attributes = {attribute.name: attribute for attribute in revision.attributes}
    attribute, name = attributes.get(key.text), code(key.text)
    if "attributes" in entry.faulty or (attribute and attribute.type == m.UnknownType()):
        return None
    if attribute is None:
        hint = suggest(key.text, attributes) or f"to name a file, write `body: name{_SUFFIX}`"
        problems.add(key, f"the operator has no attribute {name}", hint)
    elif attribute.type not in (m.ScalarType("string"), m.ScalarType("int64"), m.DTypeType()):
        problems.add(key, f"{name} cannot choose a body: it is no string, int, bool or dtype")
    elif not attribute.choices:
        problems.add(key, f"{name} needs `choices`, so that each value can have a body")
    elif attribute.presence == "optional" and attribute.default is None:
        problems.add(key, f"{name} chooses the body, so it must be required or have a default")
    else:
        return attribute
    return None


def _cases(
    key: Scalar,
    cases: list[tuple[Scalar, Scalar | None]],
    attribute: m.Parameter,
    problems: Problems,
) -> Iterator[tuple[m.Atom, Scalar]]:
    words = {choice: _word(choice) for choice in attribute.choices}
    missing, before = dict(words), problems.count
    # A bool has become an int, and its cases may still be `true` and `false`.
    is_flag = attribute.type == m.ScalarType("int64") and set(words) <= {0, 1}
    for written, case in cases:
        value = read_atom(written, m.ScalarType("bool") if is_flag else attribute.type, problems)
        if value is None:
            continue
        value = as_listed(value, attribute)
        if value not in words:
            message = f"{code(written.text)} is not one of the choices of {code(key.text)}"
            problems.add(written, message, suggest(written.text, words.values()))
        elif missing.pop(value, None) is None:
            problems.add(written, f"{code(words[value])} already has a body")
        elif case is not None:
            yield value, case
    if missing and problems.count == before:
        values = listed(map(code, missing.values()), "or")
        problems.add(key, f"there is no body for when {code(key.text)} is {values}")


def _word(value: m.Atom) -> str:
    return value if isinstance(value, str) else value_text(value)


def _function_text(written: Scalar, problems: Problems) -> Scalar | None:
    """The scalar itself, or the file that it names as if that were one."""
    path = named_file(written)
    if path is None:
        return written
    try:
        if not path.is_file():
            hint = suggest(path.name, (other.name for other in path.parent.glob(f"*{_SUFFIX}")))
            message = f"there is no file {code(written.text.strip())}"
            problems.add(written, message, hint or "the path starts at this file's folder")
            return None
        text = files.read_text(path, limits.YAML_BYTES)
    except OSError as error:
        problems.add(written, f"cannot read {code(written.text.strip())}: {error.strerror}")
        return None
    except OpforgeError as error:
        problems.extend(*error.diagnostics)
        return None
    return Scalar(Lines(str(path), text), 0, text, plain=True)


def named_file(written: Scalar) -> Path | None:
    name = written.text.strip()
    is_name = name.lower().endswith(_SUFFIX) and "\n" not in name and "=>" not in name
    return Path(written.location.file).parent / name if is_name else None


def named_files(body: Node) -> Iterator[tuple[Path, Scalar]]:
    """The files that a `body` names, whatever mistakes it has, and where it does so."""
    return ((path, scalar) for scalar in body_scalars(body) if (path := named_file(scalar)))


def body_scalars(body: Node) -> Iterator[Scalar]:
    if isinstance(body, Mapping):
        for inner in body.values.values():
            yield from body_scalars(inner)
    elif isinstance(body, Scalar):
        yield body
