"""The tree ensembles of ai.onnx.ml 3, as the one TreeEnsemble that succeeds them."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np
import onnx

from opforge._onnx.rewrite.builder import Builder
from opforge._onnx.rewrite.node import Node
from opforge._onnx.rewrite.pattern_set import PatternSet
from opforge._onnx.rewrite.patterns.labels import ML
from opforge._onnx.rewrite.refusals import Refused

patterns = PatternSet()

# TreeEnsemble has the position in these where its predecessors had the name.
_MODES = ("BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ")
_AGGREGATES = ("AVERAGE", "SUM", "MIN", "MAX")


def _floats(node: Node, name: str) -> list[float]:
    """A list of floats, or the tensor that may stand for it."""
    if node.has(f"{name}_as_tensor"):
        return [*node.array(f"{name}_as_tensor").ravel().tolist()]
    return [*node.proto(name).floats] if node.has(name) else []


def _scores(node: Node, b: Builder, prefix: str, count: int, aggregate: str) -> str:
    """The scores before `post_transform`. `prefix` starts the names of the leaves' attributes."""
    node.ignore("nodes_hitrates", "nodes_hitrates_as_tensor")
    dtype = node.dtype("X")
    if dtype not in ("float32", "float64"):
        raise Refused("Its successor `TreeEnsemble` takes only floats")
    leaves: defaultdict[tuple[int, int], list[tuple[int, float]]] = defaultdict(list)
    columns = [node.values(f"{prefix}_{part}") for part in ("treeids", "nodeids", "ids")]
    for tree, leaf, target, weight in zip(
        *columns, _floats(node, f"{prefix}_weights"), strict=True
    ):
        leaves[tree, leaf].append((target, weight))
    if any(len(dict(found)) < len(found) for found in leaves.values()):
        raise Refused("A leaf has two weights for one target, and runtimes disagree on those")
    # A leaf of TreeEnsemble has one weight, so a tree is repeated for each further one.
    copies = max(map(len, leaves.values()), default=1)
    if aggregate != "SUM" and (
        copies > 1 or len(leaves) < node.values("nodes_modes").count("LEAF")
    ):
        raise Refused("Its successor `TreeEnsemble` has exactly one weight in each leaf")
    lists: defaultdict[str, list[Any]] = defaultdict(list)
    for copy in range(copies):
        _add_trees(node, {key: found[copy] for key, found in leaves.items() if found[copy:]}, lists)
    tensors = {"nodes_modes": "uint8", "nodes_splits": dtype, "leaf_weights": dtype}
    if np.array(lists["nodes_splits"], dtype).tolist() != lists["nodes_splits"]:
        raise Refused("Its successor `TreeEnsemble` has thresholds of the input's dtype")
    attributes = {
        name: onnx.numpy_helper.from_array(np.array(items, tensors[name]))
        if name in tensors
        else items
        for name, items in lists.items()
    }
    x = node["X"] if node.rank("X") == 2 else b.reshape(node["X"], 1, -1)
    function = _AGGREGATES.index(aggregate)
    y = b.op(
        "TreeEnsemble",
        x,
        opset=5,
        domain=ML,
        n_targets=count,
        aggregate_function=function,
        **attributes,
    )
    if any(base := _floats(node, "base_values")):
        y = b.op("Add", y, b.constant(base, dtype, "base_values"))
    return b.cast(y, "float32")


def _add_trees(
    node: Node, weights: dict[tuple[int, int], tuple[int, float]], lists: dict[str, list[Any]]
) -> None:
    names = ("treeids", "nodeids", "modes", "featureids", "missing_value_tracks_true")
    trees, ids, modes, features, missing = (node.values(f"nodes_{name}") for name in names)
    children = {side: node.values(f"nodes_{side}nodeids") for side in ("true", "false")}
    splits = _floats(node, "nodes_values")
    rows = {key: row for row, key in enumerate(zip(trees, ids, strict=True))}
    roots = {tree: row for row, tree in reversed(list(enumerate(trees)))}
    # A tree that is one leaf becomes a branch with that leaf on both sides.
    branches = [r for r, mode in enumerate(modes) if mode != "LEAF" or roots[trees[r]] == r]
    places = {row: place for place, row in enumerate(branches, len(lists["nodes_modes"]))}
    lists["tree_roots"] += [places[row] for row in sorted(roots.values())]
    for row in branches:
        is_stump = modes[row] == "LEAF"
        lists["nodes_modes"].append(0 if is_stump else _MODES.index(modes[row]))
        lists["nodes_featureids"].append(0 if is_stump else features[row])
        lists["nodes_splits"].append(splits[row])
        lists["nodes_missing_value_tracks_true"].append(missing[row] if missing else 0)
        for side, targets in children.items():
            child = row if is_stump else rows[trees[row], targets[row]]
            is_leaf = modes[child] == "LEAF"
            lists[f"nodes_{side}leafs"].append(int(is_leaf))
            lists[f"nodes_{side}nodeids"].append(
                len(lists["leaf_weights"]) if is_leaf else places[child]
            )
            if is_leaf:
                target, weight = weights.get((trees[child], ids[child]), (0, 0.0))
                lists["leaf_targetids"].append(target)
                lists["leaf_weights"].append(weight)


def _transformed(node: Node, b: Builder, scores: str) -> str:
    transform = node.value("post_transform")
    if transform not in ("NONE", "LOGISTIC", "SOFTMAX"):
        raise Refused(f"No operator follows `TreeEnsemble` with the transform {transform}")
    return b.op({"NONE": "Identity", "LOGISTIC": "Sigmoid"}.get(transform, "Softmax"), scores)


@patterns.decomposition("TreeEnsembleRegressor", ML, since=3)
def tree_regressor(node: Node, b: Builder) -> str:
    count = node.value("n_targets", 1)
    if count == 1 and node.value("post_transform") != "NONE":
        raise Refused("Runtimes disagree on the `post_transform` of a single target")
    if count > 1 and any(_floats(node, "base_values")):
        _require_votes_for_all(node, "target", count)
    return _transformed(
        node, b, _scores(node, b, "target", count, node.value("aggregate_function"))
    )


@patterns.decomposition("TreeEnsembleClassifier", ML, since=3)
def tree_classifier(node: Node, b: Builder) -> tuple[str, str]:
    name = "classlabels_strings" if node.has("classlabels_strings") else "classlabels_int64s"
    count = len(node.values(name))
    if count < 3:
        raise Refused("With two classes, runtimes follow rules that are not specified")
    # A class that no leaf votes for is never the label, even where the others score below 0.
    if min(_floats(node, "class_weights"), default=0) <= 0 and not _floats(node, "base_values"):
        _require_votes_for_all(node, "class", count)
    scores = _scores(node, b, "class", count, "SUM")
    held = node.proto(name)
    labels = np.array(held.strings, object) if held.strings else np.array(held.ints, "int64")
    table = b.tensor(onnx.numpy_helper.from_array(labels), "labels")
    best = b.op("ArgMax", scores, axis=1, keepdims=0)
    return (b.op("Gather", table, best), _transformed(node, b, scores))


def _require_votes_for_all(node: Node, prefix: str, count: int) -> None:
    """Each class or target needs a tree in which every leaf votes for it."""
    nodes = zip(node.values("nodes_treeids"), node.values("nodes_modes"), strict=True)
    leaves = Counter(tree for tree, mode in nodes if mode == "LEAF")
    votes = Counter(
        zip(node.values(f"{prefix}_treeids"), node.values(f"{prefix}_ids"), strict=True)
    )
    if len({label for (tree, label), found in votes.items() if found == leaves[tree]}) < count:
        raise Refused(f"A {prefix} may get no vote, and runtimes then treat it in their own ways")
