domain: com.acme
doc: Activations and normalisations for Acme's models.
aliases: [acme.legacy]

operators:
  - name: ScaledRelu
    since: 1
    doc: |
      Rectifies `X` and multiplies it by `alpha`:

      $$Y = \alpha \cdot \max(X, 0)$$
    types: {T: [float, double]}
    inputs:
      - {name: X, type: T, doc: The input.}
    attributes:
      - {name: alpha, type: float, default: 1.0, doc: The slope for positive values.}
      - name: mode
        type: string
        default: fast
        choices: [fast, exact]
        doc: Whether a kernel may trade the last bit of accuracy for speed.
    outputs:
      - {name: Y, type: T, doc: "The result, in the shape of `X`."}
    body: |
      <domain: "com.acme", opset_import: ["" : 21]>
      ScaledRelu <alpha, mode> (X) => (Y) {
        a = Constant <value_float: float = @alpha> ()
        scale = CastLike(a, X)
        r = Relu(X)
        Y = Mul(r, scale)
      }
    examples:
      - title: Doubling the positive values
        code: |
          import numpy as np
          from ops import opset_com_acme1 as acme

          x = np.array([-1, 0, 3], np.float32)
          assert acme.ScaledRelu(x, alpha=2.0).numpy().tolist() == [0, 0, 6]

  # Two versions with a gap: opset 2 has no entry, so it keeps version 1.
  - name: RmsNorm
    since: 1
    doc: |
      Divides `X` by its root mean square along the last axis:

      $$Y = \frac{X}{\sqrt{\mathrm{mean}(X^2) + \epsilon}}$$
    types: {T: [float, double]}
    inputs:
      - {name: X, type: T, doc: The input.}
    attributes:
      - &epsilon {name: epsilon, type: float, default: 1e-6, doc: Keeps the divisor above zero.}
    outputs:
      - {name: Y, type: T, doc: The normalised input.}
    body: |
      <domain: "com.acme", opset_import: ["" : 21]>
      RmsNorm <epsilon> (X) => (Y) {
        e = Constant <value_float: float = @epsilon> ()
        floor = CastLike(e, X)
        last_axis = Constant <value_ints = [-1]> ()
        squares = Mul(X, X)
        mean = ReduceMean(squares, last_axis)
        padded = Add(mean, floor)
        root = Sqrt(padded)
        Y = Div(X, root)
      }

  - name: RmsNorm
    since: 3
    doc: |
      Divides `X` by its root mean square along the last axis, and multiplies it by `gain`:

      $$Y = g \cdot \frac{X}{\sqrt{\mathrm{mean}(X^2) + \epsilon}}$$
    types: {T: [float16, float, double]}
    inputs:
      - {name: X, type: T, doc: The input.}
      - {name: gain, type: T, doc: "$g$, one factor for each position along the last axis."}
    attributes:
      - *epsilon
    outputs:
      - {name: Y, type: T, doc: The normalised input.}
    body: |
      <domain: "com.acme", opset_import: ["" : 21]>
      RmsNorm <epsilon> (X, gain) => (Y) {
        e = Constant <value_float: float = @epsilon> ()
        floor = CastLike(e, X)
        last_axis = Constant <value_ints = [-1]> ()
        squares = Mul(X, X)
        mean = ReduceMean(squares, last_axis)
        padded = Add(mean, floor)
        root = Sqrt(padded)
        unit = Div(X, root)
        Y = Mul(unit, gain)
      }

  # An attribute that sets the type of the result.
  - name: Threshold
    since: 1
    doc: Gives 1 where `X` is above `level`, and 0 elsewhere.
    types:
      T: [float, double]
      U: {allowed: [bool, uint8, int64, float], doc: The type that `to` names.}
    inputs:
      - {name: X, type: T, doc: The input.}
    attributes:
      - {name: level, type: float, doc: The largest value that gives 0.}
      - {name: to, type: dtype, default: uint8, binds: U, doc: The dtype of `mask`.}
    outputs:
      - {name: mask, type: U, doc: Ones and zeros in the shape of `X`.}
    body: |
      <domain: "com.acme", opset_import: ["" : 21]>
      Threshold <level, to> (X) => (mask) {
        l = Constant <value_float: float = @level> ()
        bound = CastLike(l, X)
        above = Greater(X, bound)
        mask = Cast <to: int = @to> (above)
      }

  # An operator that opsets 1 and 2 have, and opset 3 does not.
  - name: Square
    since: 1
    doc: Multiplies `X` by itself.
    types: {T: [float, double, int32, int64]}
    inputs:
      - {name: X, type: T, doc: The input.}
    outputs:
      - {name: Y, type: T, doc: The squares.}
    body: |
      <domain: "com.acme", opset_import: ["" : 21]>
      Square (X) => (Y) {
        Y = Mul(X, X)
      }

  - name: Square
    since: 3
    removed: Use the standard `Mul(X, X)`.

  - name: Project
    inputs:
      - {name: X, type: float, shape: [..., K]}
      - {name: W, type: float, shape: [K, width]}
    attributes: [{name: width, type: int}]
    outputs: [{name: Y, type: float, shape: [..., width]}]

  - name: Unfold
    inputs:
      - {name: X, type: float, shape: [N, 2*C, H]}
    attributes:
      - {name: k, type: int, minimum: 1, maximum: 7}
      - {name: strides, type: ints, default: [1], maximum: 1, item_minimum: 1, item_maximum: 4}
      - {name: keep, type: float, default: 0.5, minimum: 0.25, maximum: 1.0}
    outputs:
      - {name: Y, type: float, shape: [N, C*k, "(H-k) // strides[0] + 1", "max(C, H % 3)"]}

  - name: Snap
    inputs: [{name: X, type: float}]
    attributes: [{name: way, type: string, choices: [up, down], default: up, any_case: true}]
    outputs: [{name: Y, type: float}]
    body:
      way:
        up: bodies/up.onnxtxt
        down: |
          <domain: "com.acme", opset_import: ["" : 21]>
          Snap (X) => (Y) { Y = Floor(X) }
