domain: com.team
operators:
  - name: Project
    since: 1
    types: {T: [float, double]}
    inputs:
      - {name: X, type: T, shape: [..., K]}
      - {name: W, type: T, shape: [K, 2*M]}
    attributes:
      - {name: slope, type: float, default: 0.1}
    outputs:
      - {name: Y, type: T, shape: [..., 2*M]}
    body: |
      <domain: "com.team", opset_import: ["" : 18]>
      Project <slope> (X, W) => (Y) {
        p = MatMul(X, W)
        Y = LeakyRelu <alpha: float = @slope> (p)
      }

  # Only its body says which shapes and axes are valid.
  - name: Mix
    since: 1
    types: {T: [float]}
    inputs:
      - {name: X, type: T}
      - {name: W, type: T}
    attributes:
      - {name: axis, type: int, default: -1}
    outputs:
      - {name: Y, type: T}
    body: |
      <domain: "com.team", opset_import: ["" : 18]>
      Mix <axis> (X, W) => (Y) {
        p = Gemm(X, W)
        Y = Softmax <axis: int = @axis> (p)
      }

  - name: Opaque
    since: 1
    inputs:
      - {name: X, type: float}
    outputs:
      - {name: Y, type: float}
