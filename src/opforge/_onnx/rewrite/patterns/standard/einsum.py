"""Einsum as a chain of matrix products."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.node import Node, invalid
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.patterns.standard.values import Value, operands, positions, product

patterns = PatternSet()


class _Term(NamedTuple):
    """`labels` has one for each axis. Those of an ellipsis are numbers, counted from its end."""

    value: Value
    labels: list[str]

    def arranged(self, labels: Sequence[str]) -> Value:
        """With an axis of size 1 for each label that it lacks."""
        y = self.value.transpose(self.labels.index(x) for x in labels if x in self.labels)
        return y.unsqueeze(*(i for i, x in enumerate(labels) if x not in self.labels))

    def summed(self, needed: Sequence[str]) -> "_Term":
        axes = (axis for axis, label in enumerate(self.labels) if label not in needed)
        return _Term(self.value.sum(*axes), [x for x in self.labels if x in needed])


@patterns.decomposition("Einsum")
def einsum_by_products(node: Node, b: Builder) -> str:
    given = operands(node, b)
    left, arrow, right = node.value("equation").replace(" ", "").partition("->")
    if left.count(",") + 1 != len(given):
        raise invalid("its `equation` does not have one term for each input")
    terms = [
        _Term(x.wide(), _labels(text, x.rank - len(text.replace("...", ""))))
        for x, text in zip(given, left.split(","), strict=True)
    ]
    if any(len(term.labels) != term.value.rank for term in terms):
        raise invalid("its `equation` does not fit the ranks of its inputs")
    used = [label for term in terms for label in term.labels]
    if not arrow:
        right = "..." + "".join(sorted(x for x in used if x.isalpha() and used.count(x) == 1))
    result = _labels(right, len({label for label in used if label.isdigit()}))
    total, *others = map(_without_repeats, terms)
    while others:
        term, *others = others
        total = _contracted(total, term, [*result, *(x for t in others for x in t.labels)])
    return total.summed(result).arranged(result).like(given[0]).name


def _labels(text: str, hidden: int) -> list[str]:
    before, ellipsis, after = text.partition("...")
    return [*before, *map(str, reversed(range(hidden if ellipsis else 0))), *after]


def _without_repeats(term: _Term) -> _Term:
    """A label that comes twice picks a diagonal."""
    for first, second in itertools.combinations(range(len(term.labels)), 2):
        if (label := term.labels[first]) == term.labels[second]:
            rest = [axis for axis in range(len(term.labels)) if axis not in (first, second)]
            x, size = term.value, term.value.size(first)
            merged = x.transpose([first, second, *rest]).reshape(size * size, *map(x.size, rest))
            diagonal = merged.take(positions(x.b, size) * (size + 1))
            return _without_repeats(_Term(diagonal, [label, *(term.labels[i] for i in rest)]))
    return term


def _contracted(left: _Term, right: _Term, needed: list[str]) -> _Term:
    left, right = left.summed(needed + right.labels), right.summed(needed + left.labels)
    batch = [x for x in left.labels if x in right.labels and x in needed]
    inner = [x for x in left.labels if x not in needed]
    rows = [x for x in left.labels if x not in right.labels]
    columns = [x for x in right.labels if x not in left.labels]
    labels = [*batch, *rows, *columns]
    if not inner:
        return _Term(left.arranged(labels) * right.arranged(labels), labels)
    left, right = _broadcast(left, right, inner), _broadcast(right, left, inner)
    y = _matrices(left, batch, rows, inner) @ _matrices(right, batch, inner, columns)
    if len(rows) != 1 or len(columns) != 1:
        sides = (left, rows), (right, columns)
        sizes = [term.value.size(term.labels.index(x)) for term, own in sides for x in own]
        y = y.reshape(*map(y.size, range(len(batch))), *sizes)
    return _Term(y, labels)


def _broadcast(term: _Term, other: _Term, labels: list[str]) -> _Term:
    """Einsum stretches an axis of size 1 that it sums over, and MatMul does not."""
    own, theirs = (
        dict(zip(t.labels, t.value.info.shape or (), strict=True)) for t in (term, other)
    )
    doubtful = [
        x
        for x in labels
        if (own[x] is None or own[x] != theirs[x]) and (own[x] == 1 or not isinstance(own[x], int))
    ]
    if not doubtful:
        return term
    sizes = [other.value.size(other.labels.index(x)) if x in doubtful else 1 for x in term.labels]
    return _Term(term.value.op("Expand", sizes), term.labels)


def _matrices(term: _Term, batch: list[str], rows: list[str], columns: list[str]) -> Value:
    x = term.arranged([*batch, *rows, *columns])
    if len(rows) == len(columns) == 1:
        return x
    sizes, middle = x.sizes, len(batch) + len(rows)
    return x.reshape(
        *sizes[: len(batch)], product(sizes[len(batch) : middle]), product(sizes[middle:])
    )
