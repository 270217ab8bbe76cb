"""What an ONNX node means: its types, its shapes, and what moving it to another opset takes."""
