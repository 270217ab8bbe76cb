"""A namespace of operators."""

from collections.abc import Iterator
from typing import Literal

from opforge._base.record import Record
from opforge.model._operators import Operator, Revision


class Domain(Record, frozen=True, kw_only=True):
    """A namespace of operators, sorted by name.

    `opsets` lists the versions that it has, ascending; it is empty for a registry without opsets.
    `backend` says what executes its operators. `doc_url` is the address against which relative
    links in its docs resolve. A model may also call it by one of its `aliases`.
    """

    name: str
    backend: Literal["onnx", "tensorflow", "paddle", "torch"]
    opsets: tuple[int, ...] = ()
    operators: tuple[Operator, ...] = ()
    doc: str = ""
    doc_url: str = ""
    aliases: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        """Its name, and then its aliases."""
        return self.name, *self.aliases

    def operator(self, name: str) -> Operator | None:
        """Searches the whole domain; index `operators` yourself for many look-ups."""
        return next((op for op in self.operators if op.name == name), None)

    def valid_in(self, opset: int | None = None) -> Iterator[tuple[Operator, Revision]]:
        """Each operator that a graph may use in an opset, or in the newest, with its revision."""
        for operator in self.operators:
            revision = operator.latest if opset is None else operator.at(opset)
            if revision is not None and revision.lifecycle != "removed":
                yield operator, revision
