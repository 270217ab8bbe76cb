# The operators of QONNX 1.0 (github.com/fastmachinelearning/qonnx), which Brevitas exports.
domain: qonnx.custom_op.general
aliases: [onnx.brevitas, finn.custom_op.general]
doc: |
  Quantisation to any number of bits. Values stay float32 throughout: a quantiser moves each one
  onto a grid, and a compiler for the device chooses how to store them.

x-parts:
  - &x {name: X, type: float, doc: The values.}
  - &y {name: Y, type: float, doc: "The values on the grid, in the units of `X`."}
  - &scale {name: scale, type: float, doc: "The grid's step. It broadcasts against `X`."}
  - &zeropt {name: zeropt, type: float, doc: "The integer that stands for 0. It broadcasts too."}
  - &signed {name: signed, type: bool, default: true, doc: Whether the integers go below 0.}
  - &narrow
    name: narrow
    type: bool
    default: false
    doc: Gives up one integer, the lowest of a signed range or the highest of an unsigned one.
  - &rounding
    name: rounding_mode
    type: string
    default: ROUND
    choices: [ROUND, HALF_EVEN, CEIL, FLOOR, UP, DOWN, HALF_UP, HALF_DOWN]
    any_case: true
    doc: How a value between two points of the grid is settled. See `example.helpers.Round`.
  - &floor {<<: *rounding, default: FLOOR}
  - &pair {type: ints, minimum: 2, maximum: 2, item_minimum: 1}
  - &pads {type: ints, minimum: 4, maximum: 4, item_minimum: 0, doc: "Top, left, bottom, right."}

operators:
  - &int_quant
    name: IntQuant
    doc: |
      Snaps `X` to integers of `bitwidth` bits, and scales those back. With $q$ as
      $X / scale + zeropt$, limited to the integers' range and rounded, $Y = (q - zeropt) \cdot scale$.

      One signed bit means the two integers -1 and 1, chosen by sign.
    inputs:
      - *x
      - *scale
      - *zeropt
      - {name: bitwidth, type: [float, int32], doc: "A whole number, from 1."}
    attributes: [*signed, *narrow, *rounding]
    outputs: [*y]
    body: bodies/int_quant.onnxtxt

  - <<: *int_quant
    name: Quant
    doc: The earlier name of `IntQuant`, and the one that Brevitas writes.
    body: |
      <domain: "qonnx.custom_op.general", opset_import: ["qonnx.custom_op.general" : 1]>
      Quant <signed, narrow, rounding_mode> (X, scale, zeropt, bitwidth) => (Y) {
        Y = qonnx.custom_op.general.IntQuant
          <signed: int = @signed, narrow: int = @narrow, rounding_mode: string = @rounding_mode>
          (X, scale, zeropt, bitwidth)
      }

  - name: BipolarQuant
    doc: Gives `scale` where `X` is 0 or more, and `-scale` elsewhere.
    inputs: [*x, *scale]
    outputs: [*y]
    body: |
      <domain: "qonnx.custom_op.general", opset_import: ["" : 13]>
      BipolarQuant (X, scale) => (Y) {
        zero = Constant <value_float = 0.0> ()
        is_up = GreaterOrEqual(X, zero)
        opposite = Neg(scale)
        Y = Where(is_up, scale, opposite)
      }

  - name: FloatQuant
    doc: Snaps `X / scale` to the numbers of a small signed float format, and scales those back.
    inputs:
      - *x
      - {<<: *scale, doc: "What 1 stands for. This and the other inputs broadcast against `X`."}
      - {name: exponent_bitwidth, type: float}
      - {name: mantissa_bitwidth, type: float, doc: The bits after the leading one.}
      - {name: exponent_bias, type: float}
      - {name: max_val, type: float, doc: "The largest finite number, where codes are set aside."}
    attributes:
      - *rounding
      - name: saturation
        type: bool
        default: true
        doc: |
          Whether a value past the largest number becomes that number. If not, it becomes infinite
          in a format with infinities, and otherwise NaN in a format that has that.
      - {name: has_inf, type: bool, default: false, doc: Whether the format has infinities.}
      - {name: has_nan, type: bool, default: false, doc: Whether the format has NaN.}
      - {name: has_subnormal, type: bool, default: true, doc: For compilers. It changes no result.}
    outputs: [*y]
    body: bodies/float_quant.onnxtxt

  - name: Trunc
    doc: |
      Drops the low bits of values that are already quantised. The integers are divided by
      $2^{in - out}$ and rounded, and then take the same `scale` and `zeropt` again.
    inputs:
      - *x
      - *scale
      - *zeropt
      - &in_bits {name: in_bitwidth, type: [float, int32], doc: The bits that the integers have.}
      - &out_bits {name: out_bitwidth, type: [float, int32], doc: The bits that they keep.}
    attributes: [*floor]
    outputs: [*y]
    body: bodies/trunc_1.onnxtxt

  - name: Trunc
    since: 2
    doc: |
      Moves quantised values to a coarser grid. The integers are divided by the power of two that
      is nearest to `out_scale / scale`, limited to `out_bitwidth` bits, and rounded.
    meaning_change: The result is limited to its range, and takes `out_scale` in place of `scale`.
    inputs:
      - *x
      - *scale
      - *zeropt
      - *in_bits
      - {name: out_scale, type: float, doc: The step of the coarser grid.}
      - *out_bits
    attributes: [*floor, *signed, *narrow]
    outputs: [*y]
    body: bodies/trunc_2.onnxtxt

  - name: MultiThreshold
    doc: Counts the thresholds of its channel that each value reaches, then scales and shifts that.
    inputs:
      - {<<: *x, shape: [N, D, ...]}
      - {name: thresholds, type: float, shape: [C, T], doc: "A row for each channel, or one for all."}
    attributes:
      - {name: out_dtype, type: string, doc: "What the result fits, such as `UINT4`."}
      - {name: out_scale, type: float, default: 1}
      - {name: out_bias, type: float, default: 0}
      - {name: data_layout, type: string, default: NCHW, choices: [NCHW, NCW, NC, NWC, NHWC]}
    outputs: [{name: Y, type: float, shape: [N, D, ...]}]
    body:
      data_layout:
        NCHW: bodies/thresholds_channels_first.onnxtxt
        NCW: bodies/thresholds_channels_first.onnxtxt
        NC: bodies/thresholds_channels_last.onnxtxt
        NWC: bodies/thresholds_channels_last.onnxtxt
        NHWC: bodies/thresholds_channels_last.onnxtxt

  - name: XnorPopcountMatMul
    doc: For matrices of 0 and 1, the number of places in which each row and column agree.
    inputs:
      - {name: A, type: float, shape: [..., K]}
      - {name: B, type: float, shape: [K, N]}
    outputs: [{name: Y, type: float, shape: [..., N]}]
    body: |
      <domain: "qonnx.custom_op.general", opset_import: ["" : 13]>
      XnorPopcountMatMul (A, B) => (Y) {
        one = Constant <value_float = 1.0> ()
        not_a = Sub(one, A)
        not_b = Sub(one, B)
        both = MatMul(A, B)
        neither = MatMul(not_a, not_b)
        Y = Add(both, neither)
      }

  - name: QuantAvgPool2d
    doc: |
      Sums the integers in each square window. Where the largest possible sum needs more than
      `obits` bits, the low ones are shifted out.
    inputs: [*x]
    attributes:
      - {name: kernel, type: int, minimum: 1, doc: The side of a window.}
      - {name: stride, type: int, minimum: 1}
      - {name: ibits, type: int, minimum: 1, doc: The bits of the input's integers.}
      - {name: obits, type: int, minimum: 2, maximum: 32, doc: The bits of the result's.}
      - {name: signed, type: bool, doc: For compilers. It changes no result.}
      - {name: data_layout, type: string, default: NCHW, choices: [NCHW, NHWC]}
    outputs: [{name: Y, type: float}]
    body:
      data_layout:
        NCHW: |
          <domain: "qonnx.custom_op.general", opset_import: ["example.helpers" : 1]>
          QuantAvgPool2d <kernel, stride, ibits, obits> (X) => (Y) {
            Y = example.helpers.ShiftedSumPool
              <kernel: int = @kernel, stride: int = @stride, ibits: int = @ibits, obits: int = @obits>
              (X)
          }
        NHWC: |
          <domain: "qonnx.custom_op.general", opset_import: ["" : 13, "example.helpers" : 1]>
          QuantAvgPool2d <kernel, stride, ibits, obits> (X) => (Y) {
            planes = Transpose <perm = [0, 3, 1, 2]> (X)
            pooled = example.helpers.ShiftedSumPool
              <kernel: int = @kernel, stride: int = @stride, ibits: int = @ibits, obits: int = @obits>
              (planes)
            Y = Transpose <perm = [0, 2, 3, 1]> (pooled)
          }

  - name: MaxPoolNHWC
    doc: MaxPool over pictures whose last axis holds the channels.
    inputs: [{<<: *x, shape: [N, H, W, C]}]
    attributes:
      - {<<: *pair, name: kernel_shape}
      - {<<: *pair, name: strides}
      - {<<: *pads, name: pads}
      - {name: ceil_mode, type: bool, default: false}
    outputs: [{name: Y, type: float, shape: [N, OH, OW, C]}]
    body: |
      <domain: "qonnx.custom_op.general", opset_import: ["" : 13]>
      MaxPoolNHWC <kernel_shape, strides, pads, ceil_mode> (X) => (Y) {
        planes = Transpose <perm = [0, 3, 1, 2]> (X)
        pooled = MaxPool <
          kernel_shape: ints = @kernel_shape, strides: ints = @strides,
          pads: ints = @pads, ceil_mode: int = @ceil_mode
        > (planes)
        Y = Transpose <perm = [0, 2, 3, 1]> (pooled)
      }

  - name: Im2Col
    doc: |
      Lays each window of a convolution out along the last axis, row by row and with the channels
      innermost, so that a MatMul can finish the convolution.
    inputs: [{<<: *x, shape: [N, H, W, C]}]
    attributes:
      - {<<: *pair, name: kernel_size}
      - {<<: *pair, name: stride}
      - {<<: *pair, name: dilations, default: [1, 1]}
      - {<<: *pads, name: pad_amount, default: [0, 0, 0, 0]}
      - {name: pad_value, type: int, default: 0}
      - {name: input_shape, type: string, doc: "The shape of `X` as text, such as `(1, 8, 8, 3)`."}
      - {name: depthwise, type: bool, default: false, doc: For compilers. It changes no result.}
    outputs:
      - name: Y
        type: float
        shape:
          - N
          - (H + pad_amount[0] + pad_amount[2] - dilations[0]*(kernel_size[0] - 1) - 1)//stride[0] + 1
          - (W + pad_amount[1] + pad_amount[3] - dilations[1]*(kernel_size[1] - 1) - 1)//stride[1] + 1
          - kernel_size[0]*kernel_size[1]*C

  - name: DebugMarker
    doc: Passes a value on, and names it for those who compare runs.
    types: {T: [float, int32, int64]}
    inputs: [{name: X, type: T}]
    attributes: [{name: export_debug_name, type: string}]
    outputs: [{name: Y, type: T}]
    body: |
      <domain: "qonnx.custom_op.general", opset_import: ["" : 13]>
      DebugMarker (X) => (Y) { Y = Identity(X) }

  - name: GenericPartition
    doc: Stands for nodes that were cut out into a model of their own.
    inputs: [{name: inputs, type: tensor, variadic: true, homogeneous: false}]
    attributes:
      - {name: model, type: string, doc: The path of that model.}
      - name: return_full_exec_context
        type: bool
        default: false
        doc: Whether a run keeps that model's inner values.
    outputs: [{name: outputs, type: tensor, variadic: true, homogeneous: false}]
