"""A random node of one of ONNX Runtime's operators, with inputs that it takes."""

import random
import zlib
from typing import NamedTuple

import numpy as np
import onnx
import onnxruntime
from onnx import helper

from opforge._onnx.run import reference

MAKERS = {}


def samples(operators, makers=MAKERS):
    """Registers a function that fills in a `Sample` of any of these operators.

    The standard's are spelt like `onnx:Attention`.
    """

    def register(maker):
        makers.update(dict.fromkeys(operators.split(), maker))
        return maker

    return register


class Input(NamedTuple):
    """`dims` has a name for each size that the model may leave open."""

    array: np.ndarray
    dims: tuple
    is_weight: bool = False


class Sample:
    """Without a CPU kernel, the operator's doc judges: the reference evaluator, or `expected`."""

    makers = MAKERS

    def __init__(self, operator, seed):
        domain, _, self.operator = operator.rpartition(":")
        self.domain, self.opset = "" if domain else "com.microsoft", None
        seed += zlib.crc32(operator.encode())
        self.random, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.sizes = {"B": self.pick(1, 2, 3), "S": self.pick(1, 2, 5)}
        self.dtype, self.expected, self.precision = np.float32, None, 2e-5
        self.has_kernel = True
        self.inputs, self.outputs, self.attributes = [], [True], {}
        self.has_named_sizes, self.has_stored_weights = self.chance(0.7), self.chance(0.8)
        self.makers[operator](self)

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, share=0.5):
        return self.random.random() < share

    def maybe(self, value, share=0.5):
        return value if self.chance(share) else None

    def set(self, **attributes):
        self.attributes |= {name: value for name, value in attributes.items() if value is not None}

    def shape(self, dims):
        return [self.sizes.get(dim, dim) for dim in dims]

    def floats(self, *dims, scale=1.0):
        array = np.asarray(scale * self.numbers.standard_normal(self.shape(dims)), self.dtype)
        return Input(array, dims)

    def weights(self, *dims, scale=1.0):
        return self.floats(*dims, scale=scale)._replace(is_weight=True)

    def integers(self, low, high, dtype, *dims, is_weight=False):
        """From `low` to `high`, both included."""
        array = np.asarray(self.numbers.integers(low, high + 1, self.shape(dims))).astype(dtype)
        return Input(array, dims, is_weight)

    def scales(self, *dims, size=0.05):
        array = np.asarray(size * self.numbers.uniform(0.5, 1.5, self.shape(dims)), self.dtype)
        return Input(array, dims, is_weight=True)

    def feeds(self):
        return {
            f"x{position}": value.array
            for position, value in enumerate(self.inputs)
            if value and not (value.is_weight and self.has_stored_weights)
        }

    def model(self, opset=21, results=None, *, has_ranks=False):
        """The outputs get the dtypes of `results`, and no sizes."""
        names = [f"x{position}" if value else "" for position, value in enumerate(self.inputs)]
        outputs = [f"y{position}" if has else "" for position, has in enumerate(self.outputs)]
        # ONNX Runtime aborts on a QLinear node that stops early, and on some others that do not.
        for listed in [outputs] if self.operator.startswith("QLinear") else [outputs, names]:
            while not listed[-1]:
                listed.pop()
        node = helper.make_node(
            self.operator, names, outputs, domain=self.domain, **self.attributes
        )
        graph, feeds = helper.make_graph([node], "sample", [], []), self.feeds()
        for name, value in zip(names, self.inputs, strict=False):
            if name in feeds:
                dims = value.dims if self.has_named_sizes else value.array.shape
                graph.input.append(helper.make_tensor_value_info(name, _code(value.array), dims))
            elif name:
                graph.initializer.append(onnx.numpy_helper.from_array(value.array, name))
        for position, name in enumerate(filter(None, outputs)):
            output = graph.output.add(name=name)
            if results:
                shape = [None] * results[position].ndim if has_ranks else None
                output.type.CopyFrom(helper.make_tensor_type_proto(_code(results[position]), shape))
        opsets = {"": self.opset or opset, "com.microsoft": 1}
        imports = [helper.make_opsetid(*pair) for pair in opsets.items()]
        return helper.make_model(graph, opset_imports=imports, ir_version=10)

    def results(self):
        if not self.has_kernel:
            return reference.load(self.model())(self.feeds())
        results = self.expected or run(self.model(), self.feeds())
        if self.attributes.get("sliding_window_cache"):
            self._clear_unspecified(results[1:])
        return results

    def _clear_unspecified(self, caches):
        """The kernel leaves stale memory in the rows that a windowed cache does not use."""
        room = self.sizes["P"]
        stride = room - self.attributes["local_window_size"] + 1
        for row, length in enumerate(self.inputs[5].array + 1):
            while length > room:
                length -= stride
            for cache in caches:
                cache[row, :, length:] = 0

    def __repr__(self):
        inputs = [value and (value.array.dtype.name, *value.dims) for value in self.inputs]
        return f"{self.operator} {self.attributes} {inputs} -> {self.outputs} at {self.sizes}"


def _code(array):
    return helper.np_dtype_to_tensor_dtype(array.dtype)


def session(model, *, optimized=False):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    if not optimized:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def run(model, feeds, *, optimized=False):
    return session(model, optimized=optimized).run(None, feeds)
