"""ONNX graphs as `check` and `impact` see them: no weights, and a type for each value."""
