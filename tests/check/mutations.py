"""The mistakes that an edit brings into a model: a size, an axis, a dtype or an attribute."""

import numpy as np
import onnx

_DTYPES = [onnx.TensorProto.DataType.Value(name) for name in ("FLOAT", "DOUBLE", "INT64", "BOOL")]
_AXES = ("axis", "axes", "perm")


def _tensor_types(model):
    values = (*model.graph.input, *model.graph.output)
    return [value.type.tensor_type for value in values if value.type.HasField("tensor_type")]


def _attributes(model):
    return [(node, attribute) for node in model.graph.node for attribute in node.attribute]


def size(model, random):
    shapes = [type_.shape for type_ in _tensor_types(model) if type_.shape.dim]
    if not shapes:
        return False
    sizes = random.choice(shapes).dim
    if random.random() < 0.2:
        del sizes[random.randrange(len(sizes))]
    else:
        random.choice(sizes).dim_value += random.choice([1, 2, 5])
    return True


def dtype(model, random):
    if not (types := _tensor_types(model)):
        return False
    type_ = random.choice(types)
    type_.elem_type = random.choice([code for code in _DTYPES if code != type_.elem_type])
    return True


def axis(model, random):
    axes = [a for _, a in _attributes(model) if a.name in _AXES and (a.ints or a.type == a.INT)]
    return bool(axes) and _shift(random.choice(axes), random.choice([-7, -1, 1, 2, 7]), random)


def attribute(model, random):
    if not (pairs := _attributes(model)):
        return False
    node, chosen = random.choice(pairs)
    edit = random.choice(["drop", "rename", "value", "value"])
    if edit == "drop":
        node.attribute.remove(chosen)
    elif edit == "rename":
        chosen.name += "s"
    elif chosen.type == chosen.INT or chosen.ints:
        if len(chosen.ints) > 1 and random.random() < 0.3:
            del chosen.ints[-1]
        else:
            _shift(chosen, random.choice([1, 2, 3]), random)
    elif chosen.type == chosen.STRING:
        chosen.s += b"x"
    else:
        chosen.CopyFrom(onnx.helper.make_attribute(chosen.name, 1))
    return True


def _shift(attribute, by, random):
    if attribute.ints:
        attribute.ints[random.randrange(len(attribute.ints))] += by
    else:
        attribute.i += by
    return True


def mutants(model, random):
    """One copy for each kind of mistake that the model has room for."""
    for mutate in (size, axis, dtype, attribute):
        mutant = onnx.ModelProto()
        mutant.CopyFrom(model)
        if mutate(mutant, random):
            yield mutate.__name__, mutant


def onnx_rejects(model):
    """Why its full check does, or ""."""
    try:
        onnx.checker.check_model(model, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError, ValueError) as error:
        return str(error)
    return ""


def with_constant_inputs(model, arrays):
    """A copy whose small inputs are initializers, so that their values take part in inference."""
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    copy.ir_version = max(copy.ir_version, 4)
    del copy.graph.input[:]
    for entry, array in zip(model.graph.input, arrays, strict=False):
        if (
            isinstance(array, np.ndarray | np.generic)
            and array.size <= 16
            and array.dtype.kind in "biuf"
        ):
            copy.graph.initializer.append(
                onnx.numpy_helper.from_array(np.asarray(array), entry.name)
            )
        else:
            copy.graph.input.append(entry)
    return copy


def vaguer(model, random):
    """A copy that says less of its inputs' shapes, and so is as valid as the model."""
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    for entry in copy.graph.input:
        if not entry.type.HasField("tensor_type"):
            continue
        if random.random() < 0.2:
            entry.type.tensor_type.ClearField("shape")
        for size in entry.type.tensor_type.shape.dim:
            if (dice := random.random()) < 0.3:
                size.dim_param = f"size_{size.dim_value}"
            elif dice < 0.4:
                size.Clear()
    return copy
