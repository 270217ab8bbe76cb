"""What the parts of one Python module share: its names, its imports and its stored weights."""

import re
from collections import defaultdict
from collections.abc import Iterable

import onnx

from opforge import model as m
from opforge._base.phrases import code
from opforge._codegen import names
from opforge._codegen import python_layout as py
from opforge._onnx.calls import Call
from opforge._onnx.problems import Problem
from opforge._onnx.structure import Path

# Each name that the module may import, in isort's sections: its module, and its own name there.
_IMPORTS = {
    "Path": (0, "pathlib", "Path"),
    "Any": (0, "typing", "Any"),
    "ml_dtypes": (1, "ml_dtypes", ""),
    "np": (1, "numpy", ""),
    "onnx": (1, "onnx", ""),
    "ir": (1, "onnx_ir", ""),
    "NDArray": (1, "numpy.typing", "NDArray"),
    "dt": (1, "opforge.runtime", "dtypes"),
    **{
        name: (1, "opforge.runtime", name)
        for name in ("Graph", "Tensor", "TensorSequence", "function", "tensor")
    },
}
# Models often call a value `input`, `max` or `range`, which the module itself does not need.
_BUILTINS = ("complex", "float", "int", "list", "str", "tuple")
RESERVED = frozenset({*_IMPORTS, *_BUILTINS, "build", "weight", "g", "op", "_"})


class Inexpressible(Exception):
    """A part of the model that the bindings have no way to write."""

    def __init__(self, path: Path, message: str, hint: str = "") -> None:
        self.problem = Problem(path, "inexpressible", message, hint)


class Source:
    """`archive` is the file for large tensors. Without one, they are written out in the code."""

    def __init__(
        self, catalog: m.Catalog, package: str, calls: Iterable[Call], archive: str | None
    ) -> None:
        self.archive = archive
        self.stored: dict[str, onnx.TensorProto] = {}
        self.warnings: list[Problem] = []
        # A node of a function has one call for each way in which the function is called.
        self.calls: defaultdict[Path, list[Call]] = defaultdict(list)
        for call in calls:
            for path in call.nodes:
                self.calls[path].append(call)
        self.functions: dict[tuple[str, str, str], str] = {}
        self.catalog, self.package = catalog, package
        self._modules = names.module_names(catalog)
        self._aliases: dict[str, str] = {}
        self._operators: dict[str, dict[str, str]] = {}
        self._used: set[str] = set()
        self._taken = {*RESERVED, *self._modules.values()}
        self._counts: defaultdict[str, int] = defaultdict(lambda: 1)

    def use(self, name: str) -> str:
        self._used.add(name)
        return name

    def reserve(self, taken: Iterable[str]) -> None:
        self._taken.update(taken)

    def fresh(self, wanted: str) -> str:
        """A name that nothing else in the module has, so that no scope hides another's."""
        stem = name = names.python_identifier(wanted)
        while name in self._taken:
            self._counts[stem] += 1
            name = f"{stem.rstrip('_')}_{self._counts[stem]}"
        self._taken.add(name)
        return name

    def operator(self, call: Call, path: Path) -> str:
        """The function in the bindings, such as `op.Relu`."""
        module = self._modules.get((call.domain, call.opset))
        domain = self.catalog.domain(call.domain)
        if module is None or domain is None:
            message = f"the bindings have no opset {call.opset} of {code(call.domain)}"
            raise Inexpressible((*path, "op_type"), message)
        if module not in self._aliases:
            is_first = call.domain == m.DEFAULT_DOMAIN and "op" not in self._aliases.values()
            self._aliases[module] = "op" if is_first else module
        if call.domain not in self._operators:
            self._operators[call.domain] = names.python_functions(domain)
        return f"{self._aliases[module]}.{self._operators[call.domain][call.name]}"

    def imports(self) -> str:
        wanted = [(*_IMPORTS[name], name) for name in self._used]
        wanted += [(1, self.package, module, alias) for module, alias in self._aliases.items()]
        sections: defaultdict[int, list[str]] = defaultdict(list)
        members: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
        for section, module, original, name in sorted(wanted):
            if not original:
                sections[section].append(f"import {module}" + f" as {name}" * (name != module))
            else:
                members[section, module].append(original + f" as {name}" * (name != original))
        for (section, module), listed in members.items():
            plain = sorted((name for name in listed if " " not in name), key=py.natural_order)
            for group in filter(None, [plain, *([name] for name in listed if " " in name)]):
                sections[section].append(py.import_from(module, group))
        return "\n\n".join("\n".join(lines) for _, lines in sorted(sections.items()))


def variable_stem(value: str, operator: str = "") -> str:
    """A short name for a value: `/encoder/query/MatMul_output_0` gives `query_matmul`."""
    if value.isidentifier() and len(value) <= 40:
        return value
    name = re.sub(r"_output_\d+$", "", value.rpartition("::")[2])
    last_parts = " ".join(re.split(r"[/.](?!\d)", name)[-2:])
    # onnx starts the names in an expanded function with that of the whole call.
    words = re.findall(r"[^\W_]+", last_parts.rpartition("_function_")[2])
    stem = "_".join(words[-5:]).lower()[-40:].lstrip("_")
    return stem if stem[:1].isalpha() else f"{operator.lower() or 'value'}_{stem}".rstrip("_")
