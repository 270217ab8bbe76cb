"""A node of ONNX Runtime's, given whole: its schemas say too little to fill anything in."""

from collections.abc import Callable
from typing import Any

import numpy as np

from opforge._onnx.cases.sample import Input
from opforge._onnx.run.values import Random


class Parts:
    """Inputs and outputs by position, and attributes. `sizes` has a number for each named size.

    A subclass says how choices are made. Results may be off by the share `precision`. For a node
    without a CPU kernel, `run/documented.py` says what is right.
    """

    # Without VNNI, ONNX Runtime's products of 8 bits by 8 bits saturate. Weights of 7 bits do not.
    weight_bits = 7

    def __init__(self, operator: str, numbers: Random) -> None:
        self.operator, self.numbers = operator, numbers
        self.sizes: dict[str, int] = {"B": self.pick(2, 1, 3), "S": self.pick(5, 1, 2)}
        self.dtype: Any = np.float32
        self.precision, self.has_kernel = 2e-5, True
        self.inputs: list[Any] = []
        self.outputs = [True]
        self.attributes: dict[str, Any] = {}

    def pick(self, *options: Any) -> Any:
        raise NotImplementedError

    def chance(self, share: float = 0.5) -> bool:
        raise NotImplementedError

    def maybe(self, value: Any, share: float = 0.5) -> Any:
        return value if self.chance(share) else None

    def set(self, **attributes: Any) -> None:
        self.attributes |= {name: value for name, value in attributes.items() if value is not None}

    def shape(self, dims: tuple[Any, ...]) -> list[int]:
        return [self.sizes.get(dim, dim) for dim in dims]

    def floats(self, *dims: Any, scale: float = 1.0) -> Input:
        array = np.asarray(scale * self.numbers.standard_normal(self.shape(dims)), self.dtype)
        return Input(array, dims)

    def weights(self, *dims: Any, scale: float = 1.0) -> Input:
        return self.floats(*dims, scale=scale)._replace(is_weight=True)

    def integers(
        self, low: int, high: int, dtype: Any, *dims: Any, is_weight: bool = False
    ) -> Input:
        """From `low` to `high`, both included."""
        array = np.asarray(self.numbers.integers(low, high + 1, self.shape(dims))).astype(dtype)
        return Input(array, dims, is_weight)

    def scales(self, *dims: Any, size: float = 0.05) -> Input:
        array = np.asarray(size * self.numbers.uniform(0.5, 1.5, self.shape(dims)), self.dtype)
        return Input(array, dims, is_weight=True)


Maker = Callable[[Parts], None]
MAKERS: dict[str, Maker] = {}
# It has these in the default domain, and the others in `com.microsoft`.
IN_DEFAULT_DOMAIN = ("LayerNormalization", "SimplifiedLayerNormalization")


def samples(operators: str, makers: dict[str, Maker] = MAKERS) -> Callable[[Maker], Maker]:
    """Registers a function that fills in the parts of any of these operators."""

    def register(maker: Maker) -> Maker:
        makers.update(dict.fromkeys(operators.split(), maker))
        return maker

    return register
