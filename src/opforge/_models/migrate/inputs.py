"""Seeded inputs that suit what a model does with them."""

import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from opforge import model as m
from opforge._base.diagnostics import Diagnostic, Location, OpforgeError, error_at, suggest
from opforge._base.phrases import code
from opforge._onnx import structure as s
from opforge._onnx.calls import Call
from opforge._onnx.value_info import Size, ValueInfo, from_type_proto, shape_text, shapes_differ
from opforge._onnx.value_types import dtype_code

Feeds = dict[str, Any]

_PASSING_ON = frozenset(
    {"Cast", "Concat", "Expand", "Flatten", "Identity", "Reshape", "Slice", "Squeeze", "Unsqueeze"}
)
_WORDS = ("a", "b", "c", "one", "Two", "")


class NoInputs(Exception):
    """Its text says why none can be made."""


@dataclass
class Recipe:
    """`wanted` are the inputs to make up. `limits` bound those that pick from a table."""

    wanted: dict[str, ValueInfo]
    given: Feeds
    sizes: dict[Size, int]
    limits: dict[str, int]

    def attempts(self) -> Iterator[Feeds]:
        """The most telling inputs first, and then ones that more models take."""
        names = [size for info in self.wanted.values() for size in info.shape or ()]
        free = [size for size in dict.fromkeys(names) if not isinstance(size, int)]
        free = [size for size in free if size not in self.sizes]
        leading = {info.shape[0] for info in self.wanted.values() if info.shape}
        choices = [
            {size: 3 + 2 * index for index, size in enumerate(free)},
            *({size: 1 if size in leading else other for size in free} for other in (32, 224)),
            dict.fromkeys(free, 4),
            dict.fromkeys(free, 1),
        ]
        for sizes in choices if free else [{}]:
            for is_tame in (False, True) if self.wanted else (False,):
                random, all_sizes = np.random.default_rng(0), sizes | self.sizes
                yield self.given | {
                    name: self._value(name, info, all_sizes, random, is_tame)
                    for name, info in self.wanted.items()
                }

    def _value(
        self,
        name: str,
        info: ValueInfo,
        sizes: Mapping[Size, int],
        random: np.random.Generator,
        is_tame: bool,
    ) -> Any:
        """Tame floats are near 1, and tame integers are 1."""
        if isinstance(info.type, m.SequenceType | m.OptionalType):
            inner = ValueInfo(info.type.element, info.shape)
            pair = [self._value(name, inner, sizes, random, is_tame) for _ in range(2)]
            return pair if isinstance(info.type, m.SequenceType) else pair[0]
        if info.dtype is None:
            raise NoInputs(f"no value can be made up for the input {code(name)}")
        dimensions = (2, 3) if info.shape is None else info.shape
        shape = [size if isinstance(size, int) else sizes[size] for size in dimensions]
        if info.dtype == "string":
            values = np.asarray(random.choice(_WORDS, shape))
        elif info.dtype == "bool" or "int" in info.dtype:
            least, most = (1, 1) if is_tame else self._range(name, info.dtype, sizes)
            values = np.asarray(random.integers(least, most + 1, shape))
        else:
            values = np.asarray(
                random.uniform(0.5, 1, shape) if is_tame else random.normal(size=shape)
            )
        return values.astype(_numpy_dtype(info.dtype))

    def _range(self, name: str, dtype: str, sizes: Mapping[Size, int]) -> tuple[int, int]:
        if name in self.limits:
            return 0, max(self.limits[name] - 1, 0)
        if dtype == "bool" or "mask" in name.lower():
            return 0, 1
        if "len" in name.lower():
            return 1, max(min(sizes.values(), default=1), 1)
        return {"uint8": (1, 255), "int8": (1, 127)}.get(dtype, (1, 4))


def _numpy_dtype(dtype: str) -> np.dtype[Any]:
    return np.dtype(onnx.helper.tensor_dtype_to_np_dtype(dtype_code(dtype) or 0))


def recipe_for(
    graph: onnx.GraphProto, calls: Sequence[Call], file: str | None, dims: Mapping[str, int]
) -> Recipe:
    """`file` is an .npz with some or all of the inputs. Raises OpforgeError."""
    declared = {s.text_of(entry.name): from_type_proto(entry.type) for entry in graph.input}
    names = {
        size for info in declared.values() for size in info.shape or () if isinstance(size, str)
    }
    for name in dims.keys() - names:
        hint = suggest(name, names) or f"it has {', '.join(map(code, sorted(names))) or 'none'}"
        raise OpforgeError(Diagnostic(f"no input has a size named {code(name)}", hint=hint))
    sizes: dict[Size, int] = {name: size for name, size in dims.items()}  # noqa: C416
    given = {} if file is None else _read(file, declared)
    for name, array in given.items():
        pairs = zip(declared[name].shape or (), array.shape, strict=False)
        sizes |= {size: found for size, found in pairs if isinstance(size, str)}
    optional = {tensor.name for tensor in graph.initializer} | given.keys()
    optional |= {sparse.values.name for sparse in graph.sparse_initializer}
    wanted = {name: info for name, info in declared.items() if name not in optional}
    return Recipe(wanted, given, sizes, _index_limits(graph, calls))


def _read(file: str, declared: Mapping[str, ValueInfo]) -> Feeds:
    place = Location(file)
    try:
        with Path(file).open("rb") as stream:
            arrays = dict(np.lib.npyio.NpzFile(stream))
    except (ValueError, EOFError, zipfile.BadZipFile) as error:
        hint = "save them with `numpy.savez(file, name=array, ...)`"
        raise error_at(place, f"this is not an .npz file of plain arrays: {error}", hint) from None
    for name, array in arrays.items():
        if (info := declared.get(name)) is None:
            hint = suggest(name, declared) or f"it has {', '.join(map(code, declared)) or 'none'}"
            raise error_at(place, f"the model has no input {code(name)}", hint)
        array = np.asarray(array)
        dtype = _numpy_dtype(info.dtype) if info.dtype else array.dtype
        is_text = array.dtype.kind in "SU"
        is_castable = is_text == (dtype.kind == "O") and (
            array.dtype.kind != "f" or dtype.kind not in "biu"
        )
        if shapes_differ(info.shape, array.shape) or not is_castable:
            found = f"{array.dtype.name}{shape_text(array.shape)}"
            raise error_at(place, f"{code(name)} is {found}, but the model takes {info}")
        arrays[name] = (array.astype(str) if is_text else array).astype(dtype)
    return arrays


def _index_limits(graph: onnx.GraphProto, calls: Sequence[Call]) -> dict[str, int]:
    """For each input that picks elements, the size of the smallest axis that it picks from."""
    by_position = {p[2]: call for call in calls for p in call.nodes if p[:-1] == ("graph", "node")}
    origins = {entry.name: {entry.name} for entry in graph.input}
    limits: dict[str, int] = {}
    for position, node in enumerate(graph.node):
        call = by_position[position]
        if node.op_type in _PASSING_ON and node.input and node.output:
            sources = node.input if node.op_type == "Concat" else node.input[:1]
            origins[node.output[0]] = {x for name in sources for x in origins.get(name, ())}
        if node.op_type.startswith(("Gather", "Scatter")) and len(node.input) > 1:
            shape, axis = call.inputs[0].shape or (), call.integers("axis")
            picked = shape[axis[0] :][:1] if axis else shape
            size = min((size if isinstance(size, int) else 1 for size in picked), default=1)
        elif node.op_type.endswith("Loss") and len(node.input) > 1:
            classes = (call.inputs[0].shape or ())[1:2]
            size = classes[0] if classes and isinstance(classes[0], int) else 1
        else:
            continue
        for name in origins.get(node.input[1], ()):
            limits[name] = min(size, limits.get(name, size))
    return limits
