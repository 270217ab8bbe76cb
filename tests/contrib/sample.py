"""A random node of one of ONNX Runtime's operators, with inputs that it takes."""

import functools
import random
import zlib

import numpy as np
import onnx
import onnxruntime
from onnx import helper

from opforge._onnx.cases.sample import Input
from opforge._onnx.cases.samplers.onnxruntime import parts as onnxruntime_parts
from opforge._onnx.cases.samplers.onnxruntime.parts import Parts
from opforge._onnx.run import reference

# The product's, and those that only tests have. The standard's are spelt like `onnx:Attention`.
MAKERS = dict(onnxruntime_parts.MAKERS)
samples = functools.partial(onnxruntime_parts.samples, makers=MAKERS)


class Sample(Parts):
    """Without a CPU kernel, the operator's doc judges: the reference evaluator, or `expected`."""

    makers = MAKERS

    def __init__(self, operator, seed):
        domain, _, name = operator.rpartition(":")
        seed += zlib.crc32(operator.encode())
        self.random = random.Random(seed)
        super().__init__(name, np.random.default_rng(seed))
        is_default = domain or name in onnxruntime_parts.IN_DEFAULT_DOMAIN
        self.domain, self.opset, self.expected = "" if is_default else "com.microsoft", None, None
        self.has_named_sizes, self.has_stored_weights = self.chance(0.7), self.chance(0.8)
        # numpy hands ONNX Runtime no int4.
        self.has_stored_weights |= operator == "GatherBlockQuantized"
        self.makers[operator](self)
        if operator == "LayerNormalization":
            self.opset = self.pick(11, 14, 16)

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, share=0.5):
        return self.random.random() < share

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


@samples("MatMulBnb4")
def also_untransposed(s):
    """The kernel always transposes, so it is asked only for the weights."""
    onnxruntime_parts.MAKERS[s.operator](s)
    if s.chance(0.3):
        depth = s.attributes["K"]
        s.inputs[0] = Input(np.eye(depth, dtype=s.dtype), (depth, depth))
        [weights], s.inputs[0] = s.results(), s.floats("B", "S", s.attributes["N"])
        s.expected = [s.inputs[0].array @ weights.T]
        s.set(transB=0)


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
