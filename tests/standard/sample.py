"""A random node of a standard operator, with the values on which a decomposition goes wrong."""

import functools

import numpy as np

from tests.changes import running
from tests.contrib import sample
from tests.contrib.sample import Input, Sample

MAKERS = {}
samples = functools.partial(sample.samples, makers=MAKERS)

FLOATS = ("float32", "float32", "float16", "float64")
INTEGERS = ("int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64")
NUMBERS = (*FLOATS, "int32", "int64")
_AWKWARD = (np.nan, np.inf, -np.inf, 0, -0.0, 1, 1, -1, 0.5, 2.5, 1e-20, -1e-4, 89, -3e4, 1e30)


class Standard(Sample):
    """The size `E` is 0 now and then. A sample that `needs` operators cannot fit small.yaml."""

    makers = MAKERS

    def __init__(self, operator, seed):
        self.needs, self.is_exact, self.engine = (), False, running.run
        self.is_verifiable = True
        super().__init__(operator, seed)
        self.domain = self.domain if self.domain == "ai.onnx.ml" else ""
        self.opset = self.opset or 22

    def model(self, *arguments, **options):
        model = super().model(*arguments, **options)
        if self.domain:
            model.opset_import.add(domain=self.domain, version=1)
        return model

    def shape(self, dims):
        self.sizes.setdefault("E", self.pick(0, 1, 2, 3, 4))
        return super().shape(dims)

    def data(self, dtype, *dims, awkward=0.3):
        """Of any dtype. About this share of the elements are ties, limits, NaNs and the like."""
        shape, kind = self.shape(dims), np.dtype(dtype).kind
        if kind == "b":
            return Input(np.asarray(self.numbers.random(shape) < 0.5), dims)
        if kind == "f":
            usual, rare = self.numbers.standard_normal(shape), np.array(_AWKWARD)
        else:
            low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
            usual = self.numbers.integers(max(low, -9), 9, shape)
            rare = np.array([low, low + 1, high, high - 1, high // 3, low // 5], dtype)
        with np.errstate(all="ignore"):
            both = self.numbers.choice(rare, shape), usual
            usual, rare = (np.asarray(array).astype(dtype) for array in reversed(both))
        return Input(np.where(self.numbers.random(shape) < awkward, rare, usual), dims)

    def given(self, values, dtype="int64"):
        """An input that is mostly a constant."""
        array = np.array(values, dtype)
        return Input(array, array.shape, is_weight=True)

    def fixed(self, values, dtype="int64"):
        """An input that must be a constant."""
        self.has_stored_weights = True
        return self.given(values, dtype)

    def results(self):
        """None where no engine runs the node."""
        return running.attempt(self.engine, self.model(), self.feeds())
