"""The modules under src/operators: one for each opset, and one for each namespace in it.

A revision is defined in the first module that has it, and the others re-export it. Bundlers drop
the functions that a program does not use, since no module has side effects.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from opforge import model as m
from opforge._codegen import names
from opforge._codegen.typescript_layout import HEADER, Group, comment, lay_out, string
from opforge._onnx.bodies import UnusableBody
from opforge._targets.output import File, Skip
from opforge._targets.typescript.bodies import OLDEST_SOUND_OPSET, Bodies
from opforge._targets.typescript.descriptors import descriptor
from opforge._targets.typescript.dtypes import COMMON_DTYPES
from opforge._targets.typescript.functions import Function
from opforge._targets.typescript.generics import IMPORTED_TYPES
from opforge._targets.typescript.refinements import BodyCase

# What generated code may name with a dollar sign before it, and its module under src/.
_IMPORTED_VALUES = {
    "call": "runtime/call",
    "callWithCallbacks": "runtime/callbacks",
    "checkExponent": "runtime/literals",
    "refine": "runtime/refine",
    "subgraphs": "backends/onnx/subgraph",
    "tensor": "runtime/tensor",
    "tolerates": "runtime/attributes",
    **dict.fromkeys(COMMON_DTYPES.values(), "runtime/common-dtypes"),
}
_COMMENT_LINE = re.compile(r"^ *(?:/\*\*|\*).*", re.MULTILINE)
_WORD = re.compile(r"(?<![\w\"])[$A-Z]\w+")


@dataclass
class _Module:
    stem: str
    doc: str
    namespaces: dict[str, str] = field(default_factory=dict)
    borrowed: dict[str, list[str]] = field(default_factory=dict)
    definitions: list[str] = field(default_factory=list)

    def text(self) -> str:
        used = set(_WORD.findall(_COMMENT_LINE.sub("", "".join(self.definitions))))
        imports = [
            _from("import type", kept, f"../{module}")
            for module, types in IMPORTED_TYPES.items()
            if (kept := [name for name in types if name in used])
        ]
        # No operator's name has a dollar sign.
        imports += [
            _from("import", [f"{name} as ${name}"], f"../{module}")
            for name, module in _IMPORTED_VALUES.items()
            if f"${name}" in used
        ]
        exports = [
            f"export * as {name} from {string(f'./{stem}.js')};\n"
            for name, stem in self.namespaces.items()
        ]
        exports += [_from("export", items, f"./{stem}") for stem, items in self.borrowed.items()]
        parts = ["".join(imports), "".join(exports), *self.definitions]
        opening = [HEADER, comment(self.doc, [("@module", "")])]
        return "\n".join([*opening, *(list(filter(None, parts)) or ["export {};\n"])])


def _from(keyword: str, items: list[str], module: str) -> str:
    group = Group(f"{keyword} {{", items, f"}} from {string(f'{module}.js')};", fill=True)
    return lay_out(group) + "\n"


def module_doc(domain: m.Domain, opset: int | None) -> str:
    return f"The operators of `{domain.name}`{'' if opset is None else f' in opset {opset}'}."


def domain_modules(
    domain: m.Domain, roots: dict[int | None, str], bodies: Bodies
) -> Iterator[File | Skip]:
    """`roots` names the module of each opset."""
    builder = _DomainBuilder(domain, bodies)
    for opset, root in roots.items():
        for module in builder.opset_modules(opset, root):
            yield File(f"typescript/src/operators/{module.stem}.ts", module.text())
    yield from builder.skips


@dataclass(frozen=True)
class _Home:
    """Where a function is defined, and its names there."""

    stem: str
    function: str
    options: str | None


class _DomainBuilder:
    def __init__(self, domain: m.Domain, bodies: Bodies) -> None:
        self._domain = domain
        self._bodies = bodies
        self._paths = names.typescript_functions(domain)
        paths = [path for granted in self._paths.values() for path in granted]
        spaces = sorted({p[: dot.start()] for p in paths for dot in re.finditer(r"\.", p)})
        self._space_stems = names.file_stems(spaces)
        wanted = [f"{path}Options" for path in paths]
        safe = names.unique(wanted, str, taken={*paths, *spaces})
        self._option_names = {p: n.rpartition(".")[2] for p, n in zip(paths, safe, strict=True)}
        self._homes: dict[tuple[str, int | None], _Home] = {}
        self.skips: list[Skip] = []

    def opset_modules(self, opset: int | None, root: str) -> Iterator[_Module]:
        modules = {"": _Module(root, module_doc(self._domain, opset))}
        for space, stem in self._space_stems.items():
            modules[space] = _Module(f"{root}.{stem}", f"The namespace `{space}` of `{root}`.")
            parent, _, name = space.rpartition(".")
            modules[parent].namespaces[name] = modules[space].stem
        for operator in self._domain.operators:
            revision = operator.latest if opset is None else operator.at(opset)
            # Without opsets, a removed operator is in the catalog only if it was asked for.
            if revision is not None and (opset is None or revision.lifecycle != "removed"):
                for path in self._paths[operator.name]:
                    self._export(modules[path.rpartition(".")[0]], path, operator, revision, opset)
        return iter(modules.values())

    def _export(
        self,
        module: _Module,
        path: str,
        operator: m.Operator,
        revision: m.Revision,
        opset: int | None,
    ) -> None:
        name, options = path.rpartition(".")[2], self._option_names[path]
        runs_in = opset and self._running_opset(operator, revision, opset)
        if home := self._homes.get((operator.name, runs_in)):
            items = module.borrowed.setdefault(home.stem, [])
            items.append(_renamed(home.function, name))
            if home.options:
                items.append(f"type {_renamed(home.options, options)}")
            return
        function = Function(self._domain, operator.name, revision, name, options)
        constant = f"{name}$"
        body = self._body(operator, revision)
        module.definitions += [
            descriptor(constant, self._domain, operator.name, revision, runs_in, body),
            function.declarations(constant),
        ]
        home = _Home(module.stem, name, options if function.has_options else None)
        self._homes[operator.name, runs_in] = home

    def _running_opset(self, operator: m.Operator, revision: m.Revision, opset: int) -> int:
        """The opset that a call's model imports: an old one, so that old runtimes load it."""
        if any(isinstance(a.type, m.GraphType) for a in revision.attributes):
            # The nodes of a subgraph are written for the caller's own opset.
            return opset
        if self._domain.name == m.DEFAULT_DOMAIN and revision.since < OLDEST_SOUND_OPSET:
            # Only the catalog's own opsets tell: it may lack the revisions of any other.
            last = next(n for n in reversed(self._domain.opsets) if operator.at(n) is revision)
            return min(last, OLDEST_SOUND_OPSET)
        return revision.since

    def _body(self, operator: m.Operator, revision: m.Revision) -> list[BodyCase]:
        try:
            return self._bodies.literals(self._domain, operator.name, revision)
        except UnusableBody as error:
            subject = f"the body of {operator.name} {revision.since}"
            self.skips.append(Skip(subject, str(error)))
            return []


def _renamed(name: str, new_name: str) -> str:
    return name if name == new_name else f"{name} as {new_name}"
