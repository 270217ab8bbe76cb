"""A private module with the revisions that one opset introduces."""

import re
from collections.abc import Iterable, Iterator

from opforge import model as m
from opforge._catalog.conventions import convention_of
from opforge._codegen import python_layout as layout
from opforge._codegen.names import Namespace
from opforge._codegen.signature import python_signature
from opforge._pages.addresses import Addresses
from opforge._targets.python.description import Carried, describe
from opforge._targets.python.docstrings import docstring_text
from opforge._targets.python.functions import FunctionWriter
from opforge._targets.python.hints import Hints, OnnxHints
from opforge._targets.python.type_sets import TypeSets

_TYPING = ("Any", "Literal", "Never", "TypeAlias", "overload")
# What definitions refer to, and so what no operator may be called in their module.
_RESERVED = (
    *_TYPING,
    *("Sequence", "TypeVar", "annotations", "dt", "np", "rt", "sets"),
    *("bool", "complex", "float", "int", "str", "tuple", "type"),
)
_STRING = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'""")
# Not where a parameter has the same name.
_USED = re.compile(
    r"(?<![\w.])(?:(?:dt|np|sets)(?=\.)|(?:Sequence|Literal)(?=\[)|TypeVar(?=\()|(?<=@)overload"
    r"|(?:(?<=[\[=])|(?<=[:,>|] )|(?<=  ))(?:Any|Never|TypeAlias)\b(?!: ))"
)


class Definitions:
    def __init__(
        self, domain: m.Domain, functions: Iterable[str], sets: TypeSets, addresses: Addresses
    ) -> None:
        """`functions` are the public names of the operators that will be added."""
        self._domain = domain
        self._sets = sets
        self._addresses = addresses
        functions = list(functions)
        self._namespace = Namespace([*_RESERVED, *functions])
        # The name that each has in this module.
        self.names = {n: self._namespace.fresh(n) if n in _RESERVED else n for n in functions}
        self._blocks: list[str] = []
        self._used: set[str] = set()

    def add(
        self,
        function: str,
        operator: m.Operator,
        revision: m.Revision,
        bodies: Carried,
    ) -> None:
        domain, name, namespace = self._domain, self.names[function], self._namespace
        convention = convention_of(domain)
        signature = python_signature(revision, spread=convention.flat)
        hints = Hints()
        if convention.builds_onnx_nodes:
            hints = OnnxHints(name, revision, signature, namespace, self._sets)
        writer = FunctionWriter(name, convention, revision, signature, hints, namespace)
        parameters = [i.name for i in signature.inputs] + [o.name for o in signature.options]
        described = namespace.fresh(f"_{name}", avoid=[*parameters, "_outputs"])
        description = describe(domain, operator, revision, signature, self._sets, bodies)
        heads = "\n".join(writer.heads())
        assignment = layout.lines(layout.enclose(f"{described} = ", description))
        preamble = "\n".join([*hints.declarations, assignment])
        self._used.update(_USED.findall(_STRING.sub("", f"{preamble}\n{heads}")))
        link = self._addresses.best(domain, operator, revision)
        doc = docstring_text(domain, operator.name, revision, signature, link)
        body = f"{layout.docstring(doc, layout.INDENT)}\n{writer.body(described)}"
        self._blocks += [preamble, f"{heads}\n{body}"]

    def source(self, title: str) -> str:
        sections = ["\n".join(filter(None, section)) for section in self._imports()]
        head = "\n\n".join([layout.docstring(title), *filter(None, sections)])
        if "np" in self._used:
            # To mypy a narrow numpy dtype is also a wide one. The narrowest overload comes first.
            head = f"# mypy: disable-error-code=overload-overlap\n{head}"
        return f"{head}\n\n" + "\n\n\n".join(self._blocks) + "\n"

    def _imports(self) -> Iterator[list[str]]:
        def line(name: str, text: str) -> str:
            return text if name in self._used else ""

        typing = ", ".join(name for name in _TYPING if name in self._used)
        yield ["from __future__ import annotations"]
        yield [
            line("Sequence", "from collections.abc import Sequence"),
            typing and f"from typing import {typing}",
        ]
        yield [
            line("np", "import numpy as np"),
            line("dt", "from opforge.runtime import dtypes as dt"),
            f"from opforge.runtime.v1 import {self._domain.backend} as rt",
            line("TypeVar", "from typing_extensions import TypeVar"),
        ]
        yield [line("sets", "from . import sets")]
