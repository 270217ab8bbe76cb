"""The shapes that YAML values may have. Each can read a node, and state itself in JSON Schema.

`read` gives None for a node that it has reported.
"""

import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import Any, NamedTuple

from opforge._base.phrases import code
from opforge._readers.yaml_file import Mapping, Node, Scalar, Sequence
from opforge._readers.yaml_problems import Problems, describe

Schema = dict[str, Any]

# YAML 1.1's words too: where only a flag can stand, they are not ambiguous.
FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Shape(ABC):
    noun: str

    @abstractmethod
    def fits(self, node: Node) -> bool:
        """Whether the node is of the right kind, whatever mistakes it holds."""

    @abstractmethod
    def schema(self) -> Schema: ...

    def read(self, node: Node, subject: str, problems: Problems) -> Any:
        if self.fits(node):
            return self._read(node, subject, problems)
        problems.add(node, f"{subject} must be {self.noun}, not {describe(node)}", self._hint(node))
        return None

    def _read(self, node: Any, subject: str, problems: Problems) -> Any:
        return node

    def _hint(self, node: Node) -> str:
        return ""


class Anything(Shape):
    """Gives the node itself."""

    noun = "a value"

    def fits(self, node: Node) -> bool:
        return True

    def schema(self) -> Schema:
        return {}


class Text(Shape):
    """Gives the scalar as it is written, so that `no` and `1.10` stay as they are."""

    noun = "text"

    def fits(self, node: Node) -> bool:
        return isinstance(node, Scalar)

    def schema(self) -> Schema:
        return {"type": "string"}

    def _read(self, node: Scalar, subject: str, problems: Problems) -> Any:
        return node.text

    def _hint(self, node: Node) -> str:
        return "put text that starts with a bracket or holds `: ` in quotes or in a `|` block"


class Name(Text):
    """Text that matches a pattern. `rule` says in words what the pattern demands."""

    def __init__(self, pattern: str, rule: str) -> None:
        self._pattern = re.compile(pattern)
        self._rule = rule

    def schema(self) -> Schema:
        return {"type": "string", "pattern": f"^(?:{self._pattern.pattern})$"}

    def _read(self, node: Scalar, subject: str, problems: Problems) -> str | None:
        if self._pattern.fullmatch(node.text):
            # msgspec leaves a default out of the JSON only if it is the very same object.
            return sys.intern(node.text)
        problems.add(node, f"{subject} cannot be {code(node.text)}: {self._rule}")
        return None


class Placed(Shape):
    """Gives the node itself, if another shape can read it. Its place is then still known."""

    def __init__(self, shape: Shape) -> None:
        self.noun = shape.noun
        self._shape = shape

    def fits(self, node: Node) -> bool:
        return self._shape.fits(node)

    def schema(self) -> Schema:
        return self._shape.schema()

    def read(self, node: Node, subject: str, problems: Problems) -> Node | None:
        return None if self._shape.read(node, subject, problems) is None else node


class Spelling(Text):
    """Gives the Scalar, for a parser of its own. An editor offers the `usual` spellings."""

    def __init__(self, noun: str, usual: Collection[str]) -> None:
        self.noun = noun
        self._usual = usual

    def schema(self) -> Schema:
        return {"type": "string", "examples": list(self._usual)}

    def _read(self, node: Scalar, subject: str, problems: Problems) -> Scalar:
        return node

    def _hint(self, node: Node) -> str:
        return ""


class Flag(Shape):
    noun = "true or false"

    def fits(self, node: Node) -> bool:
        return isinstance(node, Scalar) and node.text.lower() in FLAGS

    def schema(self) -> Schema:
        return {"type": "boolean"}

    def _read(self, node: Scalar, subject: str, problems: Problems) -> bool:
        return FLAGS[node.text.lower()]


class Whole(Shape):
    def __init__(self, least: int, most: int = 2**31 - 1) -> None:
        self.noun = f"a whole number from {least}" if least >= 0 else "a whole number"
        self._least, self._most = least, most

    def fits(self, node: Node) -> bool:
        number = number_in(node)
        return isinstance(number, int) and self._least <= number <= self._most

    def schema(self) -> Schema:
        return {"type": "integer", "minimum": self._least, "maximum": self._most}

    def _read(self, node: Scalar, subject: str, problems: Problems) -> int | float | None:
        return number_in(node)

    def _hint(self, node: Node) -> str:
        return f"the most is {self._most}" if (number_in(node) or 0) > self._most else ""


class Number(Shape):
    """Gives the Scalar, since only the attribute's type says how to read it."""

    noun = "a number"

    def fits(self, node: Node) -> bool:
        return number_in(node) is not None

    def schema(self) -> Schema:
        return {"type": "number"}


def number_in(node: Node) -> int | float | None:
    """Quotes do not matter: people add them for YAML 1.1, in which `1e-6` is text."""
    if not isinstance(node, Scalar):
        return None
    value = Scalar(node.document, node.offset, node.text, plain=True).value
    return value if isinstance(value, int | float) and not isinstance(value, bool) else None


class ListOf(Shape):
    """Gives the items that could be read."""

    noun = "a list"

    def __init__(self, item: Shape, *, may_be_empty: bool = True) -> None:
        self._item = item
        self._may_be_empty = may_be_empty

    def fits(self, node: Node) -> bool:
        return isinstance(node, Sequence)

    def schema(self) -> Schema:
        least = {} if self._may_be_empty else {"minItems": 1}
        return {"type": "array", "items": self._item.schema(), **least}

    def _read(self, node: Sequence, subject: str, problems: Problems) -> list[Any]:
        if not node.items and not self._may_be_empty:
            problems.add(node, f"{subject} cannot be empty")
        items = (self._item.read(item, f"an item of {subject}", problems) for item in node.items)
        return [item for item in items if item is not None]

    def _hint(self, node: Node) -> str:
        return "start each item with `- `, or put the items in `[ ]`"


class MapOf(Shape):
    """Keys of the user's choice. Gives pairs of a key and its value, which may be None."""

    def __init__(self, value: Shape, noun: str = "a mapping") -> None:
        self.noun = noun
        self._value = value

    def fits(self, node: Node) -> bool:
        return isinstance(node, Mapping)

    def schema(self) -> Schema:
        return {"type": "object", "additionalProperties": self._value.schema()}

    def _read(self, node: Mapping, subject: str, problems: Problems) -> list[tuple[Scalar, Any]]:
        return [
            (node.keys[name], self._value.read(value, code(name), problems))
            for name, value in node.values.items()
        ]


class Either(Shape):
    def __init__(self, *shapes: Shape) -> None:
        self.noun = ", or ".join(shape.noun for shape in shapes)
        self._shapes = shapes

    def fits(self, node: Node) -> bool:
        return any(shape.fits(node) for shape in self._shapes)

    def schema(self) -> Schema:
        return {"anyOf": [shape.schema() for shape in self._shapes]}

    def _read(self, node: Node, subject: str, problems: Problems) -> Any:
        return next(s for s in self._shapes if s.fits(node)).read(node, subject, problems)


class Entry(NamedTuple):
    """A mapping that a Record has read. `faulty` names the keys with a mistake at or below them."""

    node: Mapping
    nodes: dict[str, Node]
    values: dict[str, Any]
    faulty: set[str]

    def get(self, key: str, default: Any = None) -> Any:
        return self.values.get(key, default)

    def at(self, key: str) -> Node:
        """The place to blame for a key: its value, or the whole entry where it is absent."""
        return self.nodes.get(key, self.node)
