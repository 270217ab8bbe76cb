"""Samples of the operators of ai.onnx.ml."""

from tests.standard.sample import samples


def numbers(s, count):
    return s.numbers.standard_normal(count).tolist()


@samples("ArrayFeatureExtractor Binarizer Imputer Normalizer OneHotEncoder Scaler")
def features(s):
    s.domain, name = "ai.onnx.ml", s.operator
    dtype = s.pick("float32", "float32" if name == "Binarizer" else "int64")
    awkward = 0.3 * (name in ("Imputer", "Scaler"))
    s.inputs = [s.data(dtype, *s.pick(("B", 4), ("B", 4), (4,)), awkward=awkward)]
    if name == "ArrayFeatureExtractor":
        s.inputs.append(s.given(s.pick([3, 0], [[1], [1]], 2)))
    elif name == "Binarizer":
        s.set(threshold=s.maybe(0.5))
    elif name == "Imputer" and dtype == "int64":
        s.set(imputed_value_int64s=s.pick([7], [1, 2, 3, 4]), replaced_value_int64=s.pick(0, 1))
    elif name == "Imputer":
        s.set(imputed_value_floats=numbers(s, s.pick(1, 4)))
        s.set(replaced_value_float=s.pick(1.0, float("nan")))
    elif name == "Normalizer":
        s.inputs[0].array[0] *= s.pick(0, 1)
        s.set(norm=s.pick("MAX", "L1", "L2"))
    elif name == "OneHotEncoder":
        s.set(cats_int64s=[0, -1, 5, 1])
    else:
        count = s.pick(1, 4)
        s.set(offset=numbers(s, count), scale=numbers(s, count))


@samples("LinearClassifier LinearRegressor")
def linear(s):
    s.domain, rows = "ai.onnx.ml", s.pick(2, 3)
    s.inputs = [s.floats("B", 4)]
    if s.operator == "LinearRegressor":
        rows = s.pick(1, rows)
        s.set(targets=rows, intercepts=s.maybe(numbers(s, rows)))
    else:
        s.outputs = [True, True]
        s.set(classlabels_ints=[7, -2, 3][:rows], intercepts=numbers(s, rows))
        s.set(post_transform=s.pick(None, "LOGISTIC", "SOFTMAX"), multi_class=s.maybe(1))
    s.set(coefficients=numbers(s, 4 * rows))
