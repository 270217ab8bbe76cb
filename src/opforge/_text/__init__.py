"""The parser, the printer and the formatter of ONNX text. `opforge.text` is their public face."""

from opforge._text import compiled

compiled.prefer(__path__)
