"""What a node must be to be legal: in an opset, or on a runtime."""
