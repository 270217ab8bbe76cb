"""Reads the files in which back ends list their kernels: ExecuTorch's, and torchgen's for XLA."""

import re
from collections.abc import Iterator
from pathlib import Path

from opforge import model as m
from opforge._base.diagnostics import Location, error_at, suggest
from opforge._base.phrases import code
from opforge._catalog.conventions import TORCH
from opforge._catalog.runtime_names import Key
from opforge._catalog.torch_dtypes import TORCH_DTYPES
from opforge._readers import yaml_file
from opforge._readers.torch import definitions, native_functions
from opforge._readers.torch import entry_rules as rules
from opforge._readers.yaml_file import Mapping, Node, Scalar, Sequence
from opforge._readers.yaml_problems import Problems, describe
from opforge._readers.yaml_shapes import Anything, Flag, ListOf, MapOf, Shape, Text, Whole

_NAME = re.compile(r"(?:(\w+)::)?(\w+(?:\.\w+)?)", re.ASCII)
_DTYPES = {dtype.cpp_name: dtype.name for dtype in TORCH_DTYPES.values()}
_ENTRY_KEYS: dict[str, Shape] = rules.KEYS | {
    "op": Text(),
    "kernels": ListOf(MapOf(Anything()), may_be_empty=False),
    "type_alias": MapOf(ListOf(Text())),
    "dim_order_alias": MapOf(ListOf(Whole(0))),
}
_KERNEL_KEYS: dict[str, Shape] = {"arg_meta": MapOf(ListOf(Text())), "kernel_name": Text()}
_WITH_KERNELS = ("supported", "full_codegen", "autograd")
_LIST_KEYS: dict[str, Shape] = {
    **dict.fromkeys(("backend", "class_name", "cpp_namespace"), Text()),
    **dict.fromkeys(("device_guard", "use_out_as_primary"), Flag()),
    **dict.fromkeys((*_WITH_KERNELS, "ir_gen", "symint"), ListOf(Text())),
    # These are nodes of the lazy back end's own graphs, which no program calls.
    "non_native": Anything(),
}


def read_torchgen_list(path: Path, data: bytes) -> m.Runtime:
    root, problems = yaml_file.load(path, data), Problems()
    if not isinstance(root, Mapping):
        raise error_at(root.location, "expected keys such as `backend` and `supported`")
    rules.check_keys(root, _LIST_KEYS, problems)
    for key in ("backend", "cpp_namespace"):
        if not rules.words(root, key):
            problems.add(Location(str(path), 1, 1), f"a back end's list needs {code(key)}")
    problems.raise_any()
    items = (item for key in _WITH_KERNELS for item in _items(root.values.get(key)))
    keys = sorted(set(filter(None, (_key(item, problems) for item in items))))
    problems.raise_any()
    return m.Runtime(
        name=rules.words(root, "backend")[0],
        kind="torchgen",
        operators=tuple(
            m.RuntimeOperator(domain=domain, name=name, supports=(m.Support(),))
            for domain, name in keys
        ),
    )


def read_executorch(path: Path, data: bytes) -> m.Runtime:
    """An entry names one of ATen's operators with `op`, or declares its own with `func`."""
    problems, tags = Problems(), rules.tags_beside(path)
    entries: dict[Key, Mapping] = {}
    operators, declared = [], []
    for item in native_functions.items_of(path, data, problems):
        if not isinstance(item, Mapping) or ("op" in item.values) == ("func" in item.values):
            problems.add(item, "an entry needs either `op` or `func`")
            continue
        before = problems.count
        rules.check_keys(item, _ENTRY_KEYS, problems)
        rules.check_values(item, tags, problems)
        if "func" in item.values:
            _, schema = native_functions.entry_of(item)
            declared.append(definitions.Definition(schema, rules.words(item, "tags")))
            key: Key | None = schema.namespace, schema.name
        else:
            key = _key(item.values["op"], problems)
        if key and (first := entries.setdefault(key, item)) is not item:
            # A bare name only selects ATen's kernel, and ExecuTorch's own list repeats some.
            if {*first.values, *item.values} != {"op"}:
                hint = f"it is also on line {first.location.line}"
                problems.add(item, f"{code(key[1])} is listed twice", hint)
        elif key and problems.count == before:
            supports = tuple(_supports(item, problems))
            operators.append(m.RuntimeOperator(domain=key[0], name=key[1], supports=supports))
    problems.raise_any()
    return m.Runtime(
        name=path.name,
        kind="executorch",
        operators=tuple(sorted(operators, key=lambda operator: (operator.domain, operator.name))),
        schemas=definitions.catalog([m.Source(name=path.name)], declared, []).domains,
    )


def _items(node: Node | None) -> list[Node]:
    return node.items if isinstance(node, Sequence) else []


def _texts(node: Node | None) -> list[str]:
    return [item.text for item in _items(node) if isinstance(item, Scalar)]


def _table(entry: Mapping, key: str) -> dict[str, Node]:
    node = entry.values.get(key)
    return node.values if isinstance(node, Mapping) else {}


def _key(node: Node, problems: Problems) -> Key | None:
    parts = _NAME.fullmatch(node.text) if isinstance(node, Scalar) else None
    if parts and not parts[2].endswith(".default"):
        return parts[1] or TORCH.main_domain, parts[2]
    hint = "write `add.out` for an overload, and `relu` for the default one"
    problems.add(node, f"{describe(node)} is no operator's name", hint)
    return None


def _supports(entry: Mapping, problems: Problems) -> Iterator[m.Support]:
    """One for each kernel, whose name is its note. ATen's own serves an entry that names none."""
    kernels = [each for each in _items(entry.values.get("kernels")) if isinstance(each, Mapping)]
    if not kernels:
        yield m.Support(note=", ".join(_texts_of(_table(entry, "dispatch"))))
    for kernel in kernels:
        rules.check_keys(kernel, _KERNEL_KEYS, problems)
        if not (name := rules.words(kernel, "kernel_name")):
            problems.add(kernel, "a kernel needs a `kernel_name`")
        yield m.Support(limits=tuple(_limits(entry, kernel, problems)), note=" ".join(name))


def _texts_of(table: dict[str, Node]) -> list[str]:
    return [node.text for node in table.values() if isinstance(node, Scalar)]


def _limits(entry: Mapping, kernel: Mapping, problems: Problems) -> Iterator[m.Limit]:
    """`arg_meta` gives each tensor an alias for its dtypes, and one for its dimensions' order."""
    types, orders = _table(entry, "type_alias"), _table(entry, "dim_order_alias")
    sharing: dict[str, list[str]] = {}
    for argument, node in _table(kernel, "arg_meta").items():
        aliases = _texts(node)
        if len(aliases) != 2 or aliases[0] not in types or aliases[1] not in orders:
            problems.add(node, "expected a name from `type_alias` and one from `dim_order_alias`")
            continue
        names = _texts(types[aliases[0]])
        for name in (name for name in names if name not in _DTYPES):
            problems.add(types[aliases[0]], f"unknown dtype {code(name)}", suggest(name, _DTYPES))
        dtypes = tuple(_DTYPES.get(name, name) for name in names)
        yield m.Limit(kind="dtypes", parameter=argument, values=dtypes)
        order = f"[{', '.join(_texts(orders[aliases[1]]))}]"
        yield m.Limit(kind="choices", parameter=f"{argument}.dim_order", values=(order,))
        sharing.setdefault(aliases[0], []).append(argument)
    for alias, arguments in sharing.items():
        if arguments[1:] and _texts(types[alias])[1:]:
            yield m.Limit(kind="same_dtype", parameter=alias, values=tuple(arguments))
