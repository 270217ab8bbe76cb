"""ONNX's textual syntax: the scanner, parser, printer and formatter behind `opforge.text`."""
