"""The shape of a YAML mapping with fixed keys."""

from typing import NamedTuple

from opforge._base.diagnostics import suggest
from opforge._base.phrases import code
from opforge._readers.yaml_file import Mapping, Node, Scalar, is_null
from opforge._readers.yaml_problems import Problems
from opforge._readers.yaml_shapes import Entry, Schema, Shape

_OWN_KEY = "x-"


class Key(NamedTuple):
    """`mistaken` holds other formats' words for this key, which earn a suggestion."""

    shape: Shape
    doc: str
    required: bool = False
    mistaken: str = ""


class Record(Shape):
    """A mapping with fixed keys. An optional key with a null value counts as absent."""

    def __init__(self, title: str, /, **keys: Key) -> None:
        self._title = title
        self._keys = keys
        self._required = [name for name, key in keys.items() if key.required]
        self._mistaken = {word: name for name, key in keys.items() for word in key.mistaken.split()}
        self.noun = f"a mapping with {' and '.join(map(code, self._required))}"

    def fits(self, node: Node) -> bool:
        return isinstance(node, Mapping)

    def schema(self) -> Schema:
        return {
            "type": "object",
            "properties": {name: _key_schema(key) for name, key in self._keys.items()},
            "patternProperties": {f"^{_OWN_KEY}": {"description": "Yours; opforge ignores it."}},
            "required": self._required,
            "additionalProperties": False,
        }

    def _read(self, node: Mapping, subject: str, problems: Problems) -> Entry:
        entry = Entry(node, {}, {}, set())
        for written, value in node.values.items():
            name = written if written in self._keys else self._unknown(node, written, problems)
            if name:
                self._read_key(entry, name, value, problems)
        for name in self._required:
            if name not in entry.nodes:
                problems.add(node, f"this {self._title} has no `{name}`")
                entry.faulty.add(name)
        return entry

    def _read_key(self, entry: Entry, name: str, node: Node, problems: Problems) -> None:
        key = self._keys[name]
        entry.nodes[name] = node
        if is_null(node) and not key.required:
            return
        before = problems.count
        value = key.shape.read(node, f"`{name}`", problems)
        if value is not None:
            entry.values[name] = value
        if problems.count > before:
            entry.faulty.add(name)

    def _unknown(self, node: Mapping, written: str, problems: Problems) -> str | None:
        """Reports a key, and gives the one that was meant, so that no further errors follow."""
        if written.startswith(_OWN_KEY):
            return None
        message = f"unknown key {code(written)} in this {self._title}"
        if _is_stray_text(node, written):
            hint = "inside `{ }`, put text that holds a comma in quotes, and a space after each `:`"
            problems.add(node.keys[written], message, hint)
            return None
        close = suggest(self._mistaken.get(written, written), self._keys)
        problems.add(node.keys[written], message, close or f"the keys are {', '.join(self._keys)}")
        return next((k for k in self._keys if f"`{k}`" in close and k not in node.keys), None)


def _is_stray_text(node: Mapping, written: str) -> bool:
    """In `{doc: one, two}` YAML takes `two` for a key without a value."""
    value = node.values[written]
    empty = isinstance(value, Scalar) and value.plain and not value.text
    return empty and node.document.text.startswith("{", node.offset)


def _key_schema(key: Key) -> Schema:
    schema = key.shape.schema()
    if schema and not key.required:
        schema = {"anyOf": [*schema.get("anyOf", [schema]), {"type": "null"}]}
    return {"description": key.doc, **schema}
