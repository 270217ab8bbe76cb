"""The classical models of `ai.onnx.ml`."""

import functools
from typing import Any

import numpy as np

from opforge import model as m
from opforge._onnx.cases.sample import Sample
from opforge._onnx.cases.samplers import registry
from opforge._onnx.run.values import as_dtype, is_float

samples = functools.partial(registry.samples, domain="ai.onnx.ml")

_FEATURES = 3
_WORDS, _NUMBERS = ["a", "b", "one"], [1, 2, 4]


def _rows(s: Sample) -> None:
    """Attributes that the sampler does not name are left out, unless they have choices."""
    s.set(**{a.name: None for a in s.revision.attributes if not a.choices})
    s.set(X=(s.choose("first size", 4, 1, topic="form"), _FEATURES))
    s.kinds = ["plain", "ties", "negative"]


def _floats(s: Sample, name: str, count: int) -> list[float]:
    return list(s.random_for(name).standard_normal(count).round(2).tolist())


def _labels(s: Sample, count: int) -> None:
    is_text = s.choose("labels", "integers", "strings") == "strings"
    numbers = None if is_text else _NUMBERS[:count]
    s.set(classlabels_ints=numbers, classlabels_int64s=numbers)
    s.set(classlabels_strings=_WORDS[:count] if is_text else None)


def _categories(s: Sample) -> bool:
    """Gives X some values that are listed, and one that is not. Says whether they are text."""
    _rows(s)
    is_text = s.dtype_of("X") == "string"
    s.set(X=[*_WORDS[::-1], "other"] if is_text else [*_NUMBERS[::-1], 9])
    s.fed.add("X")
    return is_text


@samples("ArrayFeatureExtractor")
def extractor(s: Sample) -> None:
    s.data(2, 3, usual=2)
    s.vary("Y", (2,), (1,))


@samples("Normalizer")
def normalizer(s: Sample) -> None:
    _rows(s)
    s.within["X"] = lambda x: 1 + np.abs(x)


@samples("Scaler")
def scaler(s: Sample) -> None:
    _rows(s)
    count = s.choose("count", _FEATURES, 1)
    s.set(offset=_floats(s, "offset", count), scale=_floats(s, "scale", count))


@samples("Imputer")
def imputer(s: Sample) -> None:
    _rows(s)
    s.kinds, count = ["ties"], s.choose("count", _FEATURES, 1)
    if is_float(s.dtype_of("X")):
        s.set(imputed_value_floats=[7.0, 8.0, 9.0][:count], replaced_value_float=0.5)
    else:
        s.set(imputed_value_int64s=[7, 8, 9][:count], replaced_value_int64=1)


@samples("FeatureVectorizer")
def features(s: Sample) -> None:
    sizes = s.vary("inputdimensions", [2, 3], [3])
    s.set(X=[(4, size) for size in sizes])
    s.fed.add("X")


@samples("CategoryMapper")
def mapper(s: Sample) -> None:
    is_text = _categories(s)
    s.set(cats_strings=_WORDS, cats_int64s=_NUMBERS)
    s.vary(*("default_int64", None, 7) if is_text else ("default_string", None, "none"))


@samples("OneHotEncoder")
def one_hot(s: Sample) -> None:
    is_text = _categories(s)
    s.set(cats_strings=_WORDS if is_text else None, cats_int64s=None if is_text else _NUMBERS)
    if s.choice("zeros") == 0:
        s.set(X=s.given["X"][:-1])


@samples("LabelEncoder")
def label_encoder(s: Sample) -> None:
    _categories(s)
    s.set(classes_strings=_WORDS)
    if s.has("classes_strings"):
        return
    lists: dict[str, Any] = {"strings": _WORDS, "int64s": _NUMBERS, "floats": [1.0, 2.0, 4.0]}
    dtype = s.dtype_of("X")
    keys = {"string": "strings", "int64": "int64s", "float32": "floats"}.get(dtype, "tensor")
    values = s.choose("kind of values", "int64s", "strings", "floats")
    s.set(**{f"keys_{keys}": lists.get(keys) or as_dtype(_NUMBERS, dtype)})
    s.set(**{f"values_{values}": lists[values][::-1]})
    s.vary(f"default_{values[:-1]}", lists[values][0], None)


def _mapping(s: Sample) -> list[Any]:
    type_ = s.type_of(s.parameters["X"])
    assert isinstance(type_, m.MapType)
    keys: list[Any] = _WORDS if type_.key == "string" else _NUMBERS
    dtype = s.dtype_of("X")
    values = ["1", "2"] if dtype == "string" else [1.5, 2.0] if is_float(dtype) else [3, 5]
    s.set(X=dict(zip(keys, values, strict=False)))
    return keys


@samples("DictVectorizer")
def dictionary(s: Sample) -> None:
    keys = _mapping(s)[::-1]
    is_text = isinstance(keys[0], str)
    s.set(string_vocabulary=keys if is_text else None, int64_vocabulary=None if is_text else keys)


@samples("CastMap")
def cast_map(s: Sample) -> None:
    _mapping(s)
    s.set(max_map=4)


@samples("ZipMap")
def zip_map(s: Sample) -> None:
    _rows(s)
    _labels(s, _FEATURES)


@samples("LinearClassifier LinearRegressor")
def linear(s: Sample) -> None:
    _rows(s)
    count = s.vary("targets", 2, None, 3) or (1 if s.has("targets") else 3)
    s.set(coefficients=_floats(s, "coefficients", count * _FEATURES))
    s.set(intercepts=_floats(s, "intercepts", count))
    if s.operator == "LinearClassifier":
        _labels(s, count)
    _transform(s)


def _transform(s: Sample) -> None:
    """PROBIT is defined only between 0 and 1."""
    options = s.parameters["post_transform"].choices
    s.vary("post_transform", None, *(option for option in options if option not in ("PROBIT", 4)))


@samples("SVMClassifier SVMRegressor")
def support_vectors(s: Sample) -> None:
    _rows(s)
    s.set(support_vectors=_floats(s, "vectors", 3 * _FEATURES), kernel_params=[0.5, 0.25, 2.0])
    if s.operator == "SVMRegressor":
        s.set(n_supports=3, coefficients=_floats(s, "coefficients", 3), rho=[0.5])
    else:
        s.set(vectors_per_class=[1, 1, 1], coefficients=_floats(s, "coefficients", 6))
        s.set(rho=_floats(s, "rho", 3))
        _labels(s, 3)
    _transform(s)


@samples("TreeEnsembleClassifier TreeEnsembleRegressor")
def trees(s: Sample) -> None:
    """Two trees, each of one branch and two leaves."""
    _rows(s)
    modes = [mode for mode in s.parameters["nodes_modes"].choices if mode != "LEAF"]
    s.set(nodes_modes=[s.choose("mode", *modes), "LEAF", "LEAF"] * 2)
    s.set(nodes_treeids=[0, 0, 0, 1, 1, 1], nodes_nodeids=[0, 1, 2] * 2)
    s.set(nodes_featureids=[0, 0, 0, 2, 0, 0], nodes_values=[0.0, 0.0, 0.0, 1.0, 0.0, 0.0])
    s.set(nodes_truenodeids=[1, 0, 0] * 2, nodes_falsenodeids=[2, 0, 0] * 2, n_targets=3)
    kind = "class" if s.has("class_ids") else "target"
    leaves = {"treeids": [0] * 6 + [1] * 6, "nodeids": [1, 1, 1, 2, 2, 2] * 2, "ids": [0, 1, 2] * 4}
    s.set(**{f"{kind}_{name}": ids for name, ids in leaves.items()})
    s.set(**{f"{kind}_weights": _floats(s, "weights", 12)})
    s.vary("base_values", None, [0.5, 0.25, 1.0])
    s.kinds = ["ties", "plain"]
    if kind == "class":
        _labels(s, 3)
    _transform(s)


@samples("TreeEnsemble")
def tree_ensemble(s: Sample) -> None:
    _rows(s)
    dtype, mode = s.dtype_of("X"), s.choose("mode", *range(6))
    s.set(tree_roots=[0, 1], nodes_featureids=[0, 2], nodes_modes=as_dtype([mode] * 2, "uint8"))
    s.set(nodes_splits=as_dtype([0, 1], dtype), nodes_trueleafs=[1, 1], nodes_falseleafs=[1, 1])
    s.set(nodes_truenodeids=[0, 2], nodes_falsenodeids=[1, 3], n_targets=2)
    s.set(leaf_targetids=[0, 1, 0, 1], leaf_weights=as_dtype(_floats(s, "weights", 4), dtype))
    s.kinds = ["ties", "plain"]
    _transform(s)
