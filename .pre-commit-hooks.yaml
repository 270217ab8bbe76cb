- id: opforge-fmt
  name: opforge fmt
  description: Formats ONNX text.
  entry: opforge fmt
  language: python
  files: \.onnxtxt$
- id: opforge-check
  name: opforge check
  description: Checks ONNX text and models against their operators' schemas.
  entry: opforge check
  language: python
  files: \.onnx(txt)?$
