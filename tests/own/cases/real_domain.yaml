domain: com.real
aliases: [com.former]
operators:
  - &snap
    name: Snap
    inputs: [{name: X, type: float, shape: [...]}, {name: B, type: float, optional: true}]
    attributes:
      - {name: mode, type: string, choices: [Down, Up, Ceil, add bias], default: DOWN, any_case: true}
      - {name: gain, type: float, default: 0.1, minimum: 0.1, maximum: 2}
      - {name: taps, type: ints, default: [1], minimum: 1, maximum: 2, item_minimum: 0, item_maximum: 9}
    outputs: [{name: Y, type: float, shape: [...]}]
    body:
      mode:
        Down: |
          <domain: "com.real", opset_import: ["" : 13]>
          Snap (X, B) => (Y) { Y = Floor(X) }
        up: &up |
          <domain: "com.real", opset_import: ["" : 13]>
          Snap (X, B) => (Y) { Y = Ceil(X) }
        Ceil: *up
        # It cannot even be loaded for a node without `B`.
        add bias: |
          <domain: "com.real", opset_import: ["" : 13]>
          Snap (X, B) => (Y) { Y = Add(X, B) }
  - <<: *snap
    since: 2
    attributes:
      - {name: mode, type: string, choices: [Down, Up, Ceil, add bias], default: DOWN, any_case: true}
      - {name: gain, type: float, default: 0.1, minimum: 0.1, maximum: 1}
  - name: Flip
    inputs: [{name: X, type: float}]
    attributes: [{name: on, type: bool}]
    outputs: [{name: Y, type: float}]
    body:
      on:
        true: |
          <domain: "com.real", opset_import: ["" : 13]>
          Flip (X) => (Y) { Y = Neg(X) }
        false: |
          <domain: "com.real", opset_import: ["" : 13]>
          Flip (X) => (Y) { Y = Identity(X) }
  - name: Both
    inputs: [{name: X, type: float}]
    attributes: [{name: way, type: string, choices: [Down, Up], default: Up}]
    outputs: [{name: Y, type: float}]
    body: |
      <domain: "com.real", opset_import: ["com.real" : 1]>
      Both <way> (X) => (Y) {
        snapped = com.real.Snap <mode: string = @way> (X)
        Y = com.real.Flip <on = 1> (snapped)
      }
