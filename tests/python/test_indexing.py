"""Indexing, and sizes that only a run knows."""

import numpy as np
import onnx
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from opforge.runtime import CallError, Graph, tensor
from opforge.runtime import dtypes as dt
from tests.python.running import X, run, shape_of

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

BOUNDS = st.none() | st.integers(-6, 6) | st.sampled_from([2**31 - 1, 2**70, -(2**70)])
SLICES = st.builds(slice, BOUNDS, BOUNDS, st.none() | st.integers(-3, 3).filter(bool))


@st.composite
def shapes_with_indices(draw):
    shape = draw(array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=4))
    items, has_array = [], False
    for size in shape:
        kind = draw(st.sampled_from(["slice", "int", "array"])) if size else "slice"
        if kind == "slice":
            items.append(draw(SLICES))
        elif kind == "int" or has_array:
            items.append(draw(st.integers(-size, size - 1)))
        else:
            sizes = array_shapes(max_dims=2, min_side=0, max_side=3)
            items.append(draw(arrays(np.int64, sizes, elements=st.integers(-size, size - 1))))
            has_array = True
    first = draw(st.integers(0, len(items)))
    ending = draw(st.sampled_from(["all", "short", "ellipsis"]))
    if ending == "ellipsis":
        items[first : draw(st.integers(first, len(items)))] = [...]
    elif ending == "short":
        del items[first:]
    for _ in range(draw(st.integers(0, 2))):
        items.insert(draw(st.integers(0, len(items))), None)
    return shape, tuple(items)


def replaced(index, change):
    """The index with each of its numbers and arrays changed."""

    def item(given):
        if isinstance(given, slice):
            return slice(item(given.start), item(given.stop), item(given.step))
        is_plain = given is None or given is ... or np.any(abs(given) > 6)
        return given if is_plain else change(np.asarray(given))

    return tuple(map(item, index))


@pytest.mark.slow
@settings(max_examples=250)
@given(shapes_with_indices(), st.booleans(), st.booleans(), st.sampled_from([11, 13, 21]))
@example(((3,), (slice(-5, None, -1),)), True, True, 21)
@example(((3,), (slice(None, 2**31 - 1, -1),)), True, False, 21)
@example(((2, 3, 4), (0, slice(None), np.array([1, 2]))), True, True, 21)
def test_indexing_gives_what_numpy_gives(family, case, dynamic_shape, dynamic_index, opset):
    shape, index = case
    array = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
    expected, feeds = np.asarray(array[index]), {"x": array}

    def as_input(numbers):
        feeds[name := f"i{len(feeds)}"] = numbers
        return g.input(name, dt.int64, numbers.shape)

    with Graph() as g:
        x = g.input("x", dt.float32, [None] * len(shape) if dynamic_shape else shape)
        x = getattr(family, f"opset{opset}").Identity(x)
        y = x[replaced(index, as_input) if dynamic_index else index]
    np.testing.assert_array_equal(run(g.to_model(y=y), **feeds)[0], expected, strict=True)
    assert all(
        not isinstance(a, int) or a == b for a, b in zip(y.shape, expected.shape, strict=True)
    )
    assert dynamic_shape or dynamic_index or y.shape == expected.shape
    at_once = tensor(array)[replaced(index, tensor)].numpy()
    np.testing.assert_array_equal(at_once, expected, strict=True)


@pytest.fixture
def g():
    with Graph() as graph:
        yield graph


@pytest.fixture
def x(g):
    return g.input("x", dt.float32, ["N", 3])


def test_a_slice_keeps_what_is_known_of_the_other_axes(op, g, x):
    rows = x.sizes[0]
    assert g.initializer("table", np.ones((9, 4)))[:rows].shape[1] == 4
    assert [x[:, -1].shape, x[:, 1:].shape, x.T.shape] == [["N"], ["N", 2], [3, "N"]]
    assert op.Range(0, rows, 1)[:, None].shape == ["N", 1]


def test_an_unknown_rank_can_be_indexed_from_either_end(op, g, x):
    free = op.Unsqueeze(x, g.input("axes", dt.int64, [None]))
    y = op.Reshape(free[0, ..., None, ::-1], [2, 3])
    assert run(g.to_model(y=y), axes=np.array([0]))[0].tolist() == X[:, ::-1].tolist()
    with pytest.raises(CallError, match=r"rank of .* is unknown"):
        free.sizes  # noqa: B018


def test_old_opsets_index_as_far_as_they_can(family, g, x):
    y = family.opset9.Relu(x)
    assert run(g.to_model(y=y[None, -1, 1:]))[0].tolist() == [[0, 5]]
    with pytest.raises(IndexError, match="before opset 10"):
        y[::2]


@pytest.mark.parametrize("at_once", [False, True])
@pytest.mark.parametrize(
    ("index", "message"),
    [
        ((0, 3), "index 3"),
        ((0, 0, 0), "too many"),
        ((..., ...), "only one `...`"),
        (([0], [0]), "only one index can be a tensor"),
        (1.0, "must be an int"),
        (True, "must be an int"),
        (X > 0, "must be an int"),
        (tensor(X > 0), "use Compress or Where"),
        (slice(None, None, 0), "cannot be 0"),
        (slice([1], None), "ints or scalar tensors"),
    ],
)
def test_a_bad_index_is_an_index_error_and_a_call_error(index, message, at_once):
    with pytest.raises(IndexError, match=message) as raised:
        if at_once:
            tensor(X)[index]
        with Graph() as g:
            g.input("x", dt.float32, [2, 3])[index]
    assert isinstance(raised.value, CallError)


def test_eager_results_are_numbers_and_have_lengths(op):
    y = op.Relu(X)
    assert (len(y), y.ndim, y.sizes, y.T.sizes) == (2, 2, (2, 3), (3, 2))
    assert (float(y[1, 2]), int(op.Size(y))) == (5.0, 6)
    with pytest.raises(CallError, match="this has 6"):
        float(y)


def test_tiling_and_padding_by_sizes_keep_what_is_known(op, g):
    x = g.input("x", dt.float32, ["batch", "time", 4])
    batch, time, _ = x.sizes
    assert op.Tile(np.ones((1, 3, 4)), [batch, 2, 1]).shape == ["batch", 6, 4]
    assert op.Tile(x, [time, 1, 2]).shape == ["batch*time", "time", 8]
    padded = op.Pad(x, [0, time, 0, 0, 0, 0])
    assert padded.shape == ["batch", "2*time", 4]


def test_sizes_go_into_lists_and_their_values_are_carried(op, g):
    x = g.input("x", dt.float32, ["batch", "time", 768])
    batch, time, width = x.sizes
    heads = op.Reshape(x, [batch, time, 12, width // 12])
    assert (width, batch.shape, heads.shape) == (768, [], ["batch", "time", 12, 64])
    with pytest.raises(CallError, match="do not fill the shape"):
        op.Reshape(x, [batch, time, 12, 60])
    with pytest.raises(CallError, match="incompatible dimensions"):
        heads @ np.ones((12, 12))
    model = g.to_model(y=op.Reshape(heads, [batch * time, -1]), z=op.Expand(1.0, x.sizes))
    assert [node.op_type for node in model.graph.node].count("Shape") == 1
    assert shape_of(model, 1) == ["batch", "time", 768]
    assert [y.shape for y in run(model, x=np.ones((2, 5, 768), "f"))] == [(10, 768), (2, 5, 768)]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda op, x: op.Reshape(x, [op.Shape(x), 1]), r"`shape` is a list that holds int64\[2\]"),
        (lambda op, x: op.Reshape(x, [x.sizes[0], 1.5]), "holds 1.5"),
        (lambda op, x: op.Reshape(x, [op.Size(x), x[0, 0]]), "several dtypes"),
        (lambda op, x: len(x), "use `sizes`"),
        (lambda op, x: int(x.sizes[0]), "has no data"),
        (lambda op, x: 1 if x.sizes[0] else 2, "no truth"),
        (lambda op, x: 1 if x.sizes[0] == x.sizes[0] else 2, "no truth"),
        (lambda op, x: 1 if x == -x else 2, "no truth"),
        (lambda op, x: 1 if x != -x else 2, "no truth"),
        (lambda op, x: 1 if x.__eq__(x) else 2, "no truth"),
    ],
)
def test_what_only_a_run_can_tell_raises(op, x, mistake, message):
    with pytest.raises(CallError, match=message):
        mistake(op, x)


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda op, x: op.ReduceMean(x, -1), X.mean(-1, keepdims=True)),
        (lambda op, x: op.Slice(x, 0, 1), X[:1]),
        (lambda op, x: op.Slice(x, x.sizes[0] - 1, 9), X[1:]),
        (lambda op, x: op.TopK(x, 1)[0], X.max(-1, keepdims=True)),
        (lambda op, x: op.Reshape(x, -1), X.ravel()),
        (lambda op, x: op.ConstantOfShape([2], value=0.5), np.float32([0.5, 0.5])),
        (lambda op, x: op.ConstantOfShape(x.sizes[0], value=np.int8(3)), np.int8([3, 3])),
        (lambda op, x: op.Concat([x, X], axis=0), np.concatenate([X, X])),
        (lambda op, x: op.Concat([X, X], axis=1), np.concatenate([X, X], axis=1)),
        (lambda op, x: op.Concat([x.sizes[0], 7], axis=0), np.array([2, 7])),
        (lambda op, x: op.Max((x, -x)), abs(X)),
    ],
)
def test_calls_as_numpy_users_write_them(op, call, expected):
    with Graph() as g:
        y = call(op, g.input("x", dt.float32, ["N", 3]))
    model = g.to_model(y=y)
    onnx.checker.check_model(model, full_check=True)
    for found in (run(model)[0], call(op, tensor(X)).numpy()):
        np.testing.assert_array_equal(found, expected, strict=True)
