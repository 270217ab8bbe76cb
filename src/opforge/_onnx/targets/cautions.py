"""The nodes that a runtime runs rightly, unless they are fed extreme numbers."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from opforge._base.phrases import code, counted, listed
from opforge._catalog.runtime_names import spelt
from opforge._catalog.wording import FAULT_VALUES
from opforge._onnx.calls import Call
from opforge._onnx.structure import Path
from opforge._onnx.targets.runtime import RuntimeTarget


class Caution(NamedTuple):
    """`values` and `note` are those of the runtime's fault."""

    domain: str
    name: str
    values: str
    note: str
    nodes: tuple[Path, ...]


def cautions_for(
    uses: Iterable[tuple[Call, Call, list[Path]]], target: RuntimeTarget
) -> list[Caution]:
    """Each use is the call of some nodes, the call that the runtime meets there, and the nodes."""
    nodes: defaultdict[tuple[str, str, str, str], dict[Path, None]] = defaultdict(dict)
    for origin, call, paths in uses:
        for fault in target.cautions(call):
            nodes[origin.domain, origin.name, fault.values, fault.note].update(dict.fromkeys(paths))
    return [Caution(*key, tuple(nodes[key])) for key in sorted(nodes)]


def caution_sentences(cautions: Sequence[Caution]) -> Iterator[str]:
    """One for each kind of data, since a runtime that narrows int64 has very many."""
    for values, words in FAULT_VALUES.items():
        if ours := [each for each in cautions if each.values == values]:
            names = listed(dict.fromkeys(code(spelt(each.domain, each.name)) for each in ours))
            nodes = counted(len({path for each in ours for path in each.nodes}), "node")
            yield f"If fed {words}, the runtime gets {names} wrong ({nodes})"
