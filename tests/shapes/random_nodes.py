"""Small graphs with random attributes, on inputs whose sizes have the names N, M and K.

Each function takes a `random.Random`, and gives the inputs and the nodes as ONNX text.
"""

FAR = [2**31 - 1, 2**63 - 1, -(2**63), -(2**31)]
# `s` is [N, M, K], and `n`, `m` and `k` are its elements as vectors.
SIZES = "s = Shape(x) n, m, k = Split <num_outputs = 3> (s)\n"
XYZ = "float[N,M,K] x"


def ints(name, values):
    return f"{name} = Constant <value = int64[{len(values)}] {{{str(values)[1:-1]}}}> ()\n"


def computed(dice, name, numbers=(-2, -1, 0, 1, 2, 3)):
    """A vector of one element, from the sizes of `x`."""
    left, right = dice.choice("nmk"), dice.choice(["n", "m", "k", f"{name}_c", f"{name}_c"])
    operator = dice.choice(["Add", "Sub", "Mul", "Div", "Min", "Max", "Mod"])
    number = ints(f"{name}_c", [dice.choice([n for n in numbers if n or operator[0] not in "DM"])])
    if operator in ("Div", "Mod"):
        right = f"{name}_c"
    plain = [f"Identity({left})", f"Identity({name}_c)"]
    choices = [*plain, *plain, f"Neg({left})", f"{operator}({left}, {right})"]
    return f"{number}{name} = {dice.choice(choices)}\n"


def window(dice, *, dilated=True):
    kernel, stride = dice.randint(1, 4), dice.randint(1, 3)
    padding = dice.choice(
        [f"pads = {[dice.randrange(kernel), dice.randrange(kernel)]}"] * 3
        + [f'auto_pad = "{mode}"' for mode in ("VALID", "SAME_UPPER", "SAME_LOWER")]
    )
    dilation = f", dilations = [{dice.choice([1, 1, 2])}]" if dilated else ""
    return kernel, f"kernel_shape = [{kernel}], strides = [{stride}], {padding}{dilation}"


def pool(dice):
    name = dice.choice(["MaxPool", "AveragePool", "LpPool"])
    return XYZ, f"y = {name} <{window(dice)[1]}, ceil_mode = {dice.randrange(2)}> (x)"


def convolution(dice):
    kernel, attributes = window(dice)
    return f"float[N,2,K] x, float[4,2,{kernel}] w", f"y = Conv <{attributes}> (x, w)"


def transposed_convolution(dice):
    kernel, attributes = window(dice)
    more = dice.choice(["", "", ", output_padding = [1]", ", output_shape = [7]"])
    return (
        f"float[N,2,K] x, float[2,3,{kernel}] w",
        f"y = ConvTranspose <{attributes}{more}> (x, w)",
    )


def constant_slice(dice):
    start, end = (dice.choice([*range(-5, 6), *FAR]) for _ in range(2))
    step = dice.choice([1, 1, 2, 3, -1, -2, FAR[1], FAR[2]])
    bounds = ints("a", [start]) + ints("b", [end]) + ints("c", [1]) + ints("d", [step])
    return XYZ, f"{bounds} y = Slice(x, a, b, c, d)"


def computed_slice(dice):
    bounds = computed(dice, "a") + computed(dice, "b") + ints("d", [dice.choice([1, 1, 2, -1])])
    return XYZ, f"{SIZES}{bounds}{ints('c', [1])} y = Slice(x, a, b, c, d)"


def reshape(dice):
    parts = dice.choice(
        ["n m k", "nm k", "n mk", "n m k one", "n m two half", "nm two half"]
    ).split()
    if dice.random() < 0.6:
        dice.shuffle(parts)
    for other in ("rest", "zero", "a"):
        if dice.random() < 0.3:
            parts[dice.randrange(len(parts))] = other
    numbers = ints("one", [1]) + ints("two", [2]) + ints("rest", [-1]) + ints("zero", [0])
    allowzero = int("rest" not in parts and dice.random() < 0.3)
    return XYZ, (
        f"{SIZES}{numbers}{computed(dice, 'a')} nm = Mul(n, m) mk = Mul(m, k) half = Div(k, two)\n"
        f"t = Concat <axis = 0> ({', '.join(parts)}) y = Reshape <allowzero = {allowzero}> (x, t)"
    )


def reshape_and_back(dice):
    merged = dice.choice(["nm, k", "n, mk", "rest, k", "m, n, k", "k, nm", "zero, rest"])
    last = dice.choice(["Neg(y)", "Add(y, x)", "Reshape(y, t)", "Mul(y, first)"])
    numbers = ints("rest", [-1]) + ints("zero", [0]) + ints("one", [1])
    return XYZ, (
        f"{SIZES}{numbers} nm = Mul(n, m) mk = Mul(m, k) t = Concat <axis = 0> ({merged})\n"
        f"first = Slice(x, zero, one, one) f = Reshape(x, t) y = Reshape(f, s) z = {last}"
    )


def broadcasting(dice):
    a, b, c = (",".join(dice.choices("NMK12", k=dice.randint(1, 2))) for _ in range(3))
    last = dice.choice(["Add(t, c)", "MatMul(t, c)", "Add(t, a)"])
    return f"float[{a}] a, float[{b}] b, float[{c}] c", f"t = Mul(a, b) y = {last}"


def concat(dice):
    a, b, c = (",".join(dice.choices("NMK12", k=2)) for _ in range(3))
    return f"float[{a}] a, float[{b}] b, float[{c}] c", "t = Mul(a, b) y = Concat <axis = 0> (t, c)"


def from_sizes(dice):
    last = dice.choice(
        [
            "Expand(x, t)",
            "Tile(x, t)",
            "ConstantOfShape(t)",
            "Pad(x, tt)",
            "CenterCropPad(x, positive)",
            'Resize(x, "", "", t)',
            "Where(less, a, b)",
            "Where(equal, a, b)",
            "Abs(t)",
            "ReduceSum(t)",
            "Range(a, b, two)",
            "Range(a, b, back)",
        ]
    )
    return XYZ, (
        f"{SIZES}{''.join(computed(dice, name) for name in 'abc')}{ints('two', [2])}"
        "t = Concat <axis = 0> (a, b, c) tt = Concat <axis = 0> (t, c, a, b) back = Neg(two)\n"
        f"less = Less(a, b) equal = Equal(a, b) positive = Abs(t) y = {last}"
    )


def resize(dice):
    scale = dice.choice([0.5, 0.7, 0.75, 1 / 3, 1.1, 1.5, 2, 2.3, 0.6, 3])
    mode = dice.choice(["half_pixel", "align_corners", "tf_crop_and_resize"])
    return XYZ, (
        f"f = Constant <value = float[3] {{1, 1, {scale}}}> ()\n"
        "r = Constant <value = float[6] {0, 0, 0.25, 1, 1, 0.75}> ()\n"
        f'y = Resize <coordinate_transformation_mode = "{mode}"> (x, r, f)'
    )


def fitted_resize(dice):
    policy, sizes = dice.choice(["not_larger", "not_smaller"]), dice.choices(range(1, 20), k=2)
    attributes = f'axes = [1, 2], keep_aspect_ratio_policy = "{policy}"'
    return XYZ, f'{ints("t", sizes)} y = Resize <{attributes}> (x, "", "", t)'


def along_an_axis(dice):
    axis = dice.randrange(-3, 3)
    return XYZ, ints("a", [axis]) + ints("two", [2]) + ints("none", []) + dice.choice(
        [
            f"y = Flatten <axis = {axis}> (x)",
            f"y, z, w = Split <axis = {axis}, num_outputs = 3> (x)",
            f"y, z = TopK <axis = {axis}> (x, two)",
            "y, z, v, w = Unique(x)",
            f"y = ArgMax <axis = {axis}, keepdims = 0> (x)",
            f"y, z, w = LayerNormalization <axis = {axis}> (x, x)",
            f"y = Concat <axis = {axis}> (x, x)",
            "y = ReduceSum <keepdims = 0> (x, a)",
            "y = ReduceMax(x, a)",
            "y = ReduceMean(x, none)",
            "y = Squeeze(x, a)",
            "y = Squeeze(x, none)",
            "y = Squeeze(x)",
            "y = Unsqueeze(x, a)",
            "y = GlobalMaxPool(x)",
            "y = NonZero(x)",
        ]
    )


def einsum(dice):
    equation = dice.choice(
        ["ij,jk", "...j,...j->...", "ij,ij->j", "ii,ij->ji", "i...,j...", "Ab,ab"]
    )
    a, b = (",".join(dice.choices("NMK1", k=2)) for _ in range(2))
    return f"float[{a}] a, float[{b}] b", f'y = Einsum <equation = "{equation}"> (a, b)'


def unique(dice):
    return XYZ, f"y, z, v, w = Unique <axis = {dice.randrange(-3, 3)}> (x)"


# With a size of 0, ONNX Runtime aborts on the first two, and lets an invalid Concat pass.
NEVER_EMPTY = [einsum, unique, concat]
KINDS = [
    *(along_an_axis, broadcasting, computed_slice, constant_slice, convolution, einsum),
    *(fitted_resize, from_sizes, pool, reshape, resize, transposed_convolution, unique, concat),
    reshape_and_back,
]
