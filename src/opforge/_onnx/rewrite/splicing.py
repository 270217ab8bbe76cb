"""Puts rewrites in the place of their nodes, and takes out what only those nodes read."""

import hashlib
import itertools
import re
from collections import defaultdict
from collections.abc import Hashable, Mapping

import numpy as np
import onnx

from opforge import model as m
from opforge._onnx import structure as s
from opforge._onnx.graph import Editor, Owner, fits_constant, owner_path, remove_named
from opforge._onnx.inference.folding import is_foldable
from opforge._onnx.rewrite.fragment import LOCAL, Loader, Rewrite, hint_of
from opforge._onnx.rewrite.refusals import Refused


def splice(root: Owner, rewrites: Mapping[s.Path, Rewrite], opsets: Mapping[str, int]) -> None:
    """Also sets the imports of the root and of its functions to `opsets`."""
    by_owner: defaultdict[s.Path, list[s.Path]] = defaultdict(list)
    for path in rewrites:
        by_owner[owner_path(path)].append(path)
    for owner in (root, *(root.functions if isinstance(root, onnx.ModelProto) else ())):
        for entry in owner.opset_import:
            entry.version = opsets.get(s.domain_name(entry.domain), entry.version)
    for start, paths in by_owner.items():
        splicer = _Splicer(s.follow(root, start), opsets.get(m.DEFAULT_DOMAIN, s.USUAL_OPSET))
        # Inner nodes go first, since the node that holds them may be copied.
        paths.sort(key=lambda path: (-len(path), path))
        places = [(s.follow(root, path[:-2]), path) for path in paths]
        for _, group in itertools.groupby(places, key=lambda place: place[1][:-2]):
            entries = list(group)
            splicer.edit(entries[0][0], {int(path[-1]): rewrites[path] for _, path in entries})
        splicer.sweep()


def require_holdable(constants: dict[str, onnx.TensorProto], opset: int, load: Loader) -> None:
    """A function has no initializers, so in an old opset its constants are cast from float64."""
    for name, tensor in constants.items():
        if not fits_constant(tensor, opset):
            constants[name] = load(tensor)
            array = onnx.numpy_helper.to_array(constants[name])
            items = array.ravel().tolist()
            if array.dtype.kind not in "biu" or np.array(items, "float64").tolist() != items:
                raise Refused(
                    "Before opset 9, a function holds only constants that a float64 gives exactly"
                )


class _Splicer:
    """`opset` is the standard's, for a function that has yet to import it."""

    def __init__(self, owner: Owner, opset: int) -> None:
        self._editor, self._opset = Editor(owner), opset
        self._released: set[str] = set()
        # The names must be collected before any node loses one.
        self._fresh = self._editor.value_names.unique

    def edit(self, block: s.Block, rewrites: Mapping[int, Rewrite]) -> None:
        """`rewrites` are by the position of their node, ascending."""
        shared: dict[bytes, str] = {}
        helpers: dict[Hashable, list[str]] = {}
        added = 0
        for position, rewrite in rewrites.items():
            start = position + added
            node = block.node[start]
            outputs = list(zip(rewrite.outputs, node.output, strict=True))
            self._released.update(node.input[:], (name for new, name in outputs if not new))
            names = dict(zip(rewrite.inputs, node.input, strict=True)) | dict(outputs) | {"": ""}
            before: list[onnx.NodeProto] = []
            for local, tensor in rewrite.constants.items():
                if local in names:
                    before += self._hold(block, tensor, names[local])
                    continue
                if (key := hashlib.sha256(tensor.SerializeToString()).digest()) not in shared:
                    shared[key] = self._fresh(_constant_name(local, tensor))
                    before += self._hold(block, tensor, shared[key])
                names[local] = shared[key]
            made, heir = self._instances(rewrite, node, names, helpers)
            for other in made:
                _share_devices(node, other)
                if node.name and other is not heir:
                    label = f"{s.text_of(node.name)}_{other.op_type}"
                    other.name = self._editor.node_names.unique(label)
            if heir is None:
                del block.node[start]
            else:
                _inherit(node, heir)
            for offset, other in enumerate((*before, *made)):
                if other is not heir:
                    block.node.insert(start + offset, other)
            added += len(before) + len(made) - 1
            self._editor.add_imports(rewrite.imports)

    def _hold(self, block: s.Block, tensor: onnx.TensorProto, name: str) -> list[onnx.NodeProto]:
        """A graph keeps a constant as an initializer. A function needs nodes for it."""
        owner = self._editor.owner
        if isinstance(block, onnx.GraphProto) and isinstance(owner, onnx.ModelProto):
            block.initializer.append(tensor)
            block.initializer[-1].name = name
            return []
        self._editor.add_imports({m.DEFAULT_DOMAIN: self._opset})
        return self._editor.constant_nodes(tensor, name)

    def _instances(
        self,
        rewrite: Rewrite,
        node: onnx.NodeProto,
        names: dict[str, str],
        helpers: dict[Hashable, list[str]],
    ) -> tuple[list[onnx.NodeProto], onnx.NodeProto | None]:
        """The nodes and the heir. Layers share the `helpers` that they compute alike, as a mask."""
        made, heir = [], None
        for index, template in enumerate(rewrite.nodes):
            is_helper = index != rewrite.heir and _may_be_shared(template, names, node)
            likeness = _likeness(template, names) if is_helper else None
            if likeness in helpers:
                names |= zip(template.output, helpers[likeness], strict=True)
                continue
            made.append(self._instance(template, node, names))
            heir = made[-1] if index == rewrite.heir else heir
            if likeness:
                helpers[likeness] = made[-1].output[:]
        return made, heir

    def _instance(
        self, template: onnx.NodeProto, node: onnx.NodeProto, names: dict[str, str]
    ) -> onnx.NodeProto:
        stem = s.text_of(next(filter(None, node.output), node.op_type))

        def named(name: str) -> str:
            if name not in names and name.startswith(LOCAL):
                names[name] = self._fresh(f"{stem}_{hint_of(name)}")
            return names.get(name, name)

        made = onnx.NodeProto()
        made.CopyFrom(template)
        originals = {s.text_of(attribute.name): attribute for attribute in node.attribute}
        # Listed first, so that a subgraph that comes from the node is left as it is.
        for inner in list(s.all_nodes([made])):
            inner.input[:] = [*map(named, inner.input)]
            inner.output[:] = [*map(named, inner.output)]
            for *_, graph in s.subgraphs_of(inner):
                for entry in (*graph.input, *graph.output):
                    entry.name = named(entry.name)
            for attribute in inner.attribute:
                if attribute.ref_attr_name:
                    name = attribute.name
                    attribute.CopyFrom(originals[attribute.ref_attr_name])
                    attribute.name = name
        return made

    def sweep(self) -> None:
        """Removes the constants, and the arithmetic on them, that no node reads any more."""
        self._editor.remove_unused(
            self._released, lambda node: is_foldable(s.domain_name(node.domain), node.op_type)
        )


def _may_be_shared(template: onnx.NodeProto, names: dict[str, str], node: onnx.NodeProto) -> bool:
    is_plain = not any(a.ref_attr_name or a.HasField("g") for a in template.attribute)
    is_inner = not any(name in names for name in template.output)
    is_placed = bool(getattr(node, "device_configurations", ()))
    is_pure = not template.domain and not s.may_draw(m.DEFAULT_DOMAIN, template.op_type)
    return is_plain and is_inner and is_pure and not is_placed


def _likeness(template: onnx.NodeProto, names: dict[str, str]) -> Hashable:
    inputs = tuple([names.get(name, name) for name in template.input[:]])
    attributes = tuple(attribute.SerializeToString() for attribute in template.attribute)
    return template.op_type, inputs, attributes, len(template.output)


def _share_devices(node: onnx.NodeProto, made: onnx.NodeProto) -> None:
    """A new node runs where the old one did, and says how its own tensors are sharded."""
    for configuration in getattr(node, "device_configurations", ()):
        made.device_configurations.append(configuration)
        specs = made.device_configurations[-1].sharding_spec
        for position in reversed(range(len(specs))):
            if specs[position].tensor_name not in (*made.input, *made.output):
                del specs[position]


def _inherit(node: onnx.NodeProto, heir: onnx.NodeProto) -> None:
    """The node becomes its heir, and keeps its name and notes."""
    if s.domain_name(node.domain) != s.domain_name(heir.domain):
        node.domain = heir.domain
    node.op_type, node.input[:], node.output[:] = heir.op_type, heir.input, heir.output
    if getattr(node, "device_configurations", ()):
        del node.device_configurations[:]
        node.device_configurations.extend(heir.device_configurations)
    if node.overload:
        node.ClearField("overload")
    # Attributes that stay keep their place, and so their comments.
    wanted = {attribute.name: attribute for attribute in heir.attribute}
    remove_named(node.attribute, {attribute.name for attribute in node.attribute} - wanted.keys())
    for attribute in node.attribute:
        attribute.CopyFrom(wanted.pop(attribute.name, attribute))
    node.attribute.extend(wanted.values())


def _constant_name(local: str, tensor: onnx.TensorProto) -> str:
    """Nodes share a constant, so a short one is named after its value: `axes_m1` holds [-1]."""
    is_short = tensor.data_type == tensor.INT64 and 0 < len(tensor.raw_data) <= 32
    items = onnx.numpy_helper.to_array(tensor).ravel().tolist() if is_short else []
    words = "_".join([hint_of(local), *(str(item) for item in items if abs(item) < 10**6)])
    return re.sub(r"\W", "m", words)
