"""For the reference evaluator: the standard's operators that its own code gets wrong."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from onnx.reference.op_run import OpRun
from onnx.reference.ops import op_roi_align

Activation = Callable[[Any], Any]

# The function of x, alpha and beta, and the defaults of those of the two that it takes.
_ACTIVATIONS: dict[str, tuple[Callable[..., Any], tuple[float, ...]]] = {
    "relu": (lambda x: np.maximum(x, 0), ()),
    "tanh": (np.tanh, ()),
    "sigmoid": (lambda x: 1 / (1 + np.exp(-x)), ()),
    "affine": (lambda x, a, b: a * x + b, (1, 0)),
    "leakyrelu": (lambda x, a: np.where(x < 0, a * x, x), (0.01,)),
    "thresholdedrelu": (lambda x, a: np.where(x > a, x, 0), (1,)),
    "scaledtanh": (lambda x, a, b: a * np.tanh(b * x), (1, 1)),
    "hardsigmoid": (lambda x, a, b: np.clip(a * x + b, 0, 1), (0.2, 0.5)),
    "elu": (lambda x, a: np.where(x < 0, a * np.expm1(x), x), (1,)),
    "softsign": (lambda x: x / (1 + np.abs(x)), ()),
    "softplus": (lambda x: np.logaddexp(x, 0), ()),
}


class _Recurrent(OpRun):
    """The stock ones ignore `activations`, `clip`, `input_forget` and `sequence_lens`."""

    usual: tuple[str, ...]

    def _run(self, *inputs: Any, **given: Any) -> tuple[Any, ...]:
        wide: list[Any] = [None if x is None else x.astype(np.float64) for x in inputs]
        wide += [None] * (8 - len(wide))
        x, w, r, bias, lengths, *initial, peepholes = wide
        if given.get("layout"):
            x = x.swapaxes(0, 1)
            initial = [None if one is None else one.swapaxes(0, 1) for one in initial]
        (steps, batch), (ways, rows, size) = x.shape[:2], r.shape
        lengths = np.full(batch, steps) if lengths is None else lengths
        bias = np.zeros((ways, 2 * rows)) if bias is None else bias
        peepholes = np.zeros((ways, 3 * size)) if peepholes is None else peepholes
        h, c = (np.zeros((ways, batch, size)) if one is None else one for one in initial)
        y, activations = np.zeros((steps, ways, batch, size)), self._activations(ways, given)
        for way in range(ways):
            functions = [next(activations) for _ in self.usual]
            is_reverse = way == 1 or given.get("direction") == "reverse"
            for step in range(steps)[:: -1 if is_reverse else 1]:
                gates = x[step] @ w[way].T + bias[way, :rows]
                weights = r[way].T, bias[way, rows:], peepholes[way]
                new_h, new_c = self.step(gates, h[way], c[way], weights, functions, given)
                live = step < lengths
                h[way, live], c[way, live] = new_h[live], new_c[live]
                y[step, way, live] = new_h[live]
        h[:, lengths == 0] = c[:, lengths == 0] = 0
        if given.get("layout"):
            y, h, c = y.transpose(2, 0, 1, 3), h.swapaxes(0, 1), c.swapaxes(0, 1)
        return tuple(result.astype(inputs[0].dtype) for result in (y, h, c)[: len(self.output)])

    def _activations(self, ways: int, given: dict[str, Any]) -> Iterator[Activation]:
        """Each takes as many of the alphas and betas as it needs."""
        lists = [iter(given.get(f"activation_{name}") or ()) for name in ("alpha", "beta")]
        for name in given.get("activations") or self.usual * ways:
            function, defaults = _ACTIVATIONS[name.lower()]
            numbers = [next(left, usual) for left, usual in zip(lists, defaults, strict=False)]
            yield lambda x, function=function, numbers=numbers: function(x, *numbers)  # type: ignore[misc]

    def step(self, x: Any, h: Any, c: Any, weights: Any, functions: Any, given: Any) -> Any:
        raise NotImplementedError


def _clipped(x: Any, given: dict[str, Any]) -> Any:
    return x if given.get("clip") is None else np.clip(x, -given["clip"], given["clip"])


class RNN(_Recurrent):
    usual = ("Tanh",)

    def step(self, x: Any, h: Any, c: Any, weights: Any, functions: Any, given: Any) -> Any:
        r, bias, _ = weights
        return functions[0](_clipped(x + h @ r + bias, given)), c


class GRU(_Recurrent):
    usual = ("Sigmoid", "Tanh")

    def step(self, x: Any, h: Any, c: Any, weights: Any, functions: Any, given: Any) -> Any:
        (f, g), size = functions, h.shape[1]
        r, bias, _ = weights
        recurrent = h @ r + bias
        update, reset = np.split(f(_clipped(x + recurrent, given)[:, : 2 * size]), 2, 1)
        if given.get("linear_before_reset"):
            kept = reset * recurrent[:, 2 * size :]
        else:
            kept = (reset * h) @ r[:, 2 * size :] + bias[2 * size :]
        return (1 - update) * g(_clipped(x[:, 2 * size :] + kept, given)) + update * h, c


class LSTM(_Recurrent):
    usual = ("Sigmoid", "Tanh", "Tanh")

    def step(self, x: Any, h: Any, c: Any, weights: Any, functions: Any, given: Any) -> Any:
        (r, bias, peepholes), (f, g, last) = weights, functions
        take, give, keep, new = np.split(x + h @ r + bias, 4, 1)
        to_take, to_give, to_keep = np.split(peepholes, 3)
        take = f(_clipped(take + to_take * c, given))
        keep = 1 - take if given.get("input_forget") else f(_clipped(keep + to_keep * c, given))
        c = keep * c + take * g(_clipped(new, given))
        return f(_clipped(give + to_give * c, given)) * last(c), c


class ConvTranspose(OpRun):
    """The stock one mixes up the weights and biases of groups, and pads no `output_shape`."""

    def _run(self, x: Any, w: Any, bias: Any = None, **given: Any) -> tuple[Any, ...]:
        count, groups = x.ndim - 2, given.get("group") or 1
        strides, dilations = _steps(given, count)
        reach = (np.array(x.shape[2:]) - 1) * strides + 1
        whole = reach + (np.array(w.shape[2:]) - 1) * dilations + (given.get("output_padding") or 0)
        split = x.astype(np.float64).reshape(len(x), groups, len(w) // groups, *x.shape[2:])
        weights = w.astype(np.float64).reshape(groups, len(w) // groups, *w.shape[1:])
        y: Any = np.zeros((len(x), groups, w.shape[1], *whole))
        for tap in np.ndindex(w.shape[2:]):
            starts = np.array(tap) * dilations
            places = map(slice, starts, starts + reach, strides)
            y[..., *places] += np.einsum("ngc...,gcm->ngm...", split, weights[..., *tap])
        before, sizes = self._cropped(whole, np.array(x.shape[2:]) * strides, given)
        y = y.reshape(len(x), groups * w.shape[1], *whole)[..., *map(slice, before, before + sizes)]
        y = np.pad(y, [(0, 0), (0, 0), *((0, n) for n in sizes - y.shape[2:])])
        return ((y if bias is None else y + bias.reshape(-1, *[1] * count)).astype(x.dtype),)

    @staticmethod
    def _cropped(whole: Any, same: Any, given: dict[str, Any]) -> tuple[Any, Any]:
        """Where the result starts within all that the kernel reaches, and its sizes."""
        mode, count = given.get("auto_pad") or "", len(whole)
        if not given.get("output_shape") and not mode.startswith("SAME"):
            pads = np.array(given.get("pads") or [0] * 2 * count)
            return pads[:count], whole - pads[:count] - pads[count:]
        sizes = np.array(given["output_shape"][-count:]) if given.get("output_shape") else same
        spare = np.maximum(whole - sizes, 0)
        return spare // 2 if mode == "SAME_UPPER" else spare - spare // 2, sizes


class MaxPool(OpRun):
    """The stock one misplaces uneven pads, and counts indices within one channel."""

    def _run(self, x: Any, **given: Any) -> tuple[Any, ...]:
        count, sizes, kernel = x.ndim - 2, np.array(x.shape[2:]), given["kernel_shape"]
        strides, dilations = _steps(given, count)
        spans, mode = (np.array(kernel) - 1) * dilations + 1, given.get("auto_pad") or ""
        before, after = np.reshape(given.get("pads") or [0] * 2 * count, (2, count))
        if mode.startswith("SAME"):
            spare = np.maximum((-(-sizes // strides) - 1) * strides + spans - sizes, 0)
            before = (spare + (mode == "SAME_LOWER")) // 2
            after = spare - before
        room = sizes + before + after - spans
        places = (-(-room // strides) if given.get("ceil_mode") else room // strides) + 1
        if given.get("ceil_mode"):
            places -= (places - 1) * strides >= sizes + before
        widths = [(0, 0), (0, 0), *zip(before, after + strides, strict=True)]
        flat = np.arange(sizes.prod()).reshape(
            x.shape[2:], order="F" if given.get("storage_order") else "C"
        )
        first = np.arange(x.shape[0] * x.shape[1]).reshape(*x.shape[:2], *[1] * count) * flat.size
        padded, indices = np.pad(x, widths), np.pad(first + flat, widths, constant_values=-1)
        y = np.zeros((*x.shape[:2], *places), x.dtype)
        where = np.full(y.shape, -1, np.int64)
        for tap in np.ndindex(*kernel):
            starts = np.array(tap) * dilations
            part: Any = (..., *map(slice, starts, starts + places * strides, strides))
            wins = (indices[part] >= 0) & ((where < 0) | (padded[part] > y))
            y, where = np.where(wins, padded[part], y), np.where(wins, indices[part], where)
        return (y, where)[: len(self.output)]


def _steps(given: dict[str, Any], count: int) -> list[Any]:
    return [np.array(given.get(name) or [1] * count) for name in ("strides", "dilations")]


class RoiAlign(op_roi_align.RoiAlign):
    """The stock one shifts by half a pixel in every version, and fails on an empty image."""

    def _run(self, *inputs: Any, **attributes: Any) -> Any:
        x, rois, images = inputs
        if self.run_params["opsets"][""] < 16:
            attributes["coordinate_transformation_mode"] = "output_half_pixel"
        x = x if all(x.shape[2:]) else np.zeros((*x.shape[:2], 1, 1), x.dtype)
        return super()._run(x, rois, images, **attributes)  # type: ignore[no-untyped-call]


OPERATORS: list[type[OpRun]] = [ConvTranspose, GRU, LSTM, MaxPool, RNN, RoiAlign]
