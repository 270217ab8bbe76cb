"""The opset classes, and the code that they share. It needs onnxscript, not opforge."""
