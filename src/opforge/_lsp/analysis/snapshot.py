"""One version of a text, parsed and walked once for every question about it."""

import itertools
from functools import cached_property
from pathlib import Path as FilePath
from typing import NamedTuple

import onnx

from opforge import model as m
from opforge._lsp.analysis.gaps import Gaps
from opforge._lsp.analysis.names import Names, Symbol
from opforge._onnx import structure as s
from opforge._onnx.calls import Call
from opforge._onnx.check.bodies import typed_calls
from opforge._onnx.check.model import walked_problems
from opforge._onnx.graph import owner_path
from opforge._onnx.io.weights import Weights
from opforge._onnx.problems import Problem, first_problems
from opforge._onnx.tensors import from_tensor
from opforge._onnx.value_info import ValueInfo, from_type_proto
from opforge._onnx.value_types import OMITTED
from opforge._onnx.walk import Walker
from opforge._readers.standard import with_runtime
from opforge._text.document import parse_tolerantly
from opforge._text.scanner import Span


class Walked(NamedTuple):
    calls: list[Call]
    problems: list[Problem]
    has_stopped: bool


class Snapshot:
    """Lines of `text` end in "\\n". External data is looked for beside `file`.

    The body of an operator has that operator's `revision`, which gives its inputs their types.
    """

    def __init__(
        self,
        text: str,
        catalog: m.Catalog,
        file: FilePath | None = None,
        revision: m.Revision | None = None,
    ) -> None:
        # The parser would drop a byte-order mark, and so shift every offset.
        self.document = parse_tolerantly(" " + text[1:] if text[:1] == "\ufeff" else text, "")
        self.text = self.document.source.text
        self.root = self.document.proto
        self.positions = self.document.positions
        self.gaps = Gaps(self.document)
        self.project_catalog = catalog
        self.catalog = with_runtime(catalog, self.root, checking=True)
        self.revision = revision
        self._file = file

    @cached_property
    def walked(self) -> Walked:
        with self.gaps.hiding_maimed_nodes():
            walker = Walker(self.catalog, self.root)
            calls = walker.walk()
            weights = Weights.of_file(self._file) if self._file else None
            found = walked_problems(self.root, self.catalog, walker.findings, weights)
            real = itertools.filterfalse(self.gaps.explain, found)
            return Walked(calls, *first_problems(real))

    @cached_property
    def calls(self) -> dict[s.Path, list[Call]]:
        """By node. A node in a function has one for each way in which that is called."""
        calls: dict[s.Path, list[Call]] = {}
        for call in self._calls_in_body() or self.walked.calls:
            for path in call.nodes:
                calls.setdefault(path, []).append(call)
        return calls

    def _calls_in_body(self) -> list[Call]:
        if self.revision is None or not isinstance(self.root, onnx.FunctionProto):
            return []
        walker = Walker(self.catalog, self.root)
        with self.gaps.hiding_maimed_nodes():
            for call in typed_calls(self.root, self.revision, self.catalog):
                walker.walk_body(self.root, call.inputs, call.attributes)
        return walker.findings.calls

    @cached_property
    def names(self) -> Names:
        return Names(self.document)

    def span(self, path: s.Path) -> Span | None:
        places = self.positions
        return places.details.get(path) or places.parts.get(path) or places.items.get(path)

    def opsets(self, path: s.Path) -> dict[str, int]:
        """The imports that hold at a path. Without any, the newest opsets."""
        owner = s.follow(self.root, owner_path(path))
        imports = {} if isinstance(owner, onnx.GraphProto) else s.imports_of(owner)
        return imports or {d.name: d.opsets[-1] for d in self.catalog.domains if d.opsets}

    def info(self, value: Symbol) -> list[ValueInfo]:
        """What a value is found to be: in a function, once for each kind of call."""
        for path in value.paths:
            if path[-4:-3] == ("node",) and isinstance(position := path[-1], int):
                calls = self.calls.get(path[:-2], ())
                sides = (call.inputs if path[-2] == "input" else call.outputs for call in calls)
                found = (side[position] for side in sides)
                if typed := [info for info in found if info.type not in (None, OMITTED)]:
                    return list(dict.fromkeys(typed))
        return [info for info in map(self._declared, value.paths) if info.type][:1]

    def _declared(self, path: s.Path) -> ValueInfo:
        match s.follow(self.root, path):
            case onnx.ValueInfoProto() as entry:
                return from_type_proto(entry.type)
            case onnx.TensorProto() as tensor:
                return from_tensor(tensor)[0]
        return ValueInfo()
