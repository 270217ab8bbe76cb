# No part of QONNX. Its operators' bodies call these, so that each formula is written once.
domain: example.helpers
operators:
  - name: Round
    doc: |
      Rounds to whole numbers.

      | `mode` | Goes to |
      | --- | --- |
      | `ROUND`, `HALF_EVEN` | The nearest; from halfway, the even one |
      | `CEIL`, `FLOOR` | The one above, and the one below |
      | `UP`, `DOWN` | The one away from 0, and the one towards 0 |
      | `HALF_UP`, `HALF_DOWN` | The nearest; from halfway, as `UP` and as `DOWN` |
    inputs: [{name: X, type: float, shape: [...]}]
    attributes:
      - name: mode
        type: string
        choices: [ROUND, HALF_EVEN, CEIL, FLOOR, UP, DOWN, HALF_UP, HALF_DOWN]
        any_case: true
    outputs: [{name: Y, type: float, shape: [...]}]
    body:
      mode:
        ROUND: &even |
          <domain: "example.helpers", opset_import: ["" : 13]>
          Round (X) => (Y) {
            Y = Round(X)
          }
        HALF_EVEN: *even
        CEIL: |
          <domain: "example.helpers", opset_import: ["" : 13]>
          Round (X) => (Y) {
            Y = Ceil(X)
          }
        FLOOR: |
          <domain: "example.helpers", opset_import: ["" : 13]>
          Round (X) => (Y) {
            Y = Floor(X)
          }
        UP: |
          <domain: "example.helpers", opset_import: ["" : 13]>
          Round (X) => (Y) {
            size = Abs(X)
            whole = Ceil(size)
            sign = Sign(X)
            Y = Mul(sign, whole)
          }
        DOWN: |
          <domain: "example.helpers", opset_import: ["" : 13]>
          Round (X) => (Y) {
            size = Abs(X)
            whole = Floor(size)
            sign = Sign(X)
            Y = Mul(sign, whole)
          }
        HALF_UP: |
          <domain: "example.helpers", opset_import: ["" : 13]>
          Round (X) => (Y) {
            size = Abs(X)
            below = Floor(size)
            rest = Sub(size, below)
            half = Constant <value_float = 0.5> ()
            goes_up = GreaterOrEqual(rest, half)
            step = Cast <to = 1> (goes_up)
            whole = Add(below, step)
            sign = Sign(X)
            Y = Mul(sign, whole)
          }
        HALF_DOWN: |
          <domain: "example.helpers", opset_import: ["" : 13]>
          Round (X) => (Y) {
            size = Abs(X)
            below = Floor(size)
            rest = Sub(size, below)
            half = Constant <value_float = 0.5> ()
            goes_up = Greater(rest, half)
            step = Cast <to = 1> (goes_up)
            whole = Add(below, step)
            sign = Sign(X)
            Y = Mul(sign, whole)
          }

  - name: ShiftedSumPool
    doc: What `QuantAvgPool2d` computes, with the channels first.
    inputs: [{name: X, type: float, shape: [N, C, H, W]}]
    attributes:
      - {name: kernel, type: int}
      - {name: stride, type: int}
      - {name: ibits, type: int}
      - {name: obits, type: int}
    outputs:
      - {name: Y, type: float, shape: [N, C, (H-kernel)//stride + 1, (W-kernel)//stride + 1]}
    body: bodies/sum_pool.onnxtxt
