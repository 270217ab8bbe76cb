domain: com.test
aliases: [test.old]
operators:
  - name: Project
    types: {T: [float, double, float6_e2m3fn]}
    inputs:
      - {name: X, type: T, shape: [..., M, K]}
      - {name: W, type: T, shape: [K, width]}
    attributes: [{name: width, type: int, default: 8, maximum: 64}]
    outputs: [{name: Y, type: T, shape: [..., M, width]}]
  - name: Unfold
    types: {T: [float16, float], U: {allowed: [float16, float, double], like: T}}
    inputs: [{name: X, type: T, shape: [N, C, H]}]
    attributes:
      - {name: k, type: int}
      - {name: strides, type: ints, default: [1, 2]}
      - {name: to, type: dtype, optional: true, binds: U}
    outputs:
      - {name: X, type: U, shape: [N, "(H-k)//strides[-1]+1", "C*min(k, 2)"]}
      - {name: count, type: int64, shape: [], optional: true}
  - name: Join
    types: {T: [tensor]}
    inputs: [{name: parts, type: T, variadic: true, min_count: 2}]
    outputs: [{name: whole, type: T}]
  - name: Round
    inputs: [{name: X, type: float}]
    attributes:
      - {name: mode, type: string, default: down, choices: [down, up], any_case: true}
      - {name: offset, type: tensor, default: {dtype: float, shape: [1], values: [0.25]}}
    outputs: [{name: Y, type: float}]
    body:
      mode:
        # Its names are not the schema's, and the schema's name for the input is one of its own.
        down: |
          <domain: "com.test", opset_import: ["" : 21]>
          Round <offset> (a) => (b) {
            c = Constant <value: tensor = @offset> ()
            X = Add(a, c)
            b = Floor(X)
          }
        up: |
          <domain: "com.test", opset_import: ["" : 21]>
          Round (Y) => (X) { X = Ceil(Y) }
  - name: Find
    inputs: [{name: X, type: float}]
    outputs: [{name: Y, type: int64}]
    body: |
      <domain: "com.test", opset_import: ["" : 21, "com.acme" : 1]>
      Find (X) => (Y) {
        s = com.acme.Square(X)
        Y = NonZero(s)
      }
