"""What a drawing of a function shows: a box for each node, with constants written into it."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count

import onnx

from opforge import model as m
from opforge._catalog.dtypes import DTYPE_BY_CODE
from opforge._catalog.wording import value_text
from opforge._onnx.attributes import attribute_value
from opforge._pages.drawing.parts import WIRE, Box, Panel

_LONGEST_LINE = 24
_MOST_LINES = 4


def panels(function: onnx.FunctionProto) -> list[Panel]:
    """Subgraphs get panels of their own, because drawn in place they make a body too wide."""
    return _panels("", function.input, function.node, function.output, {}, count(1))


def _panels(
    title: str,
    inputs: Sequence[str],
    nodes: Sequence[onnx.NodeProto],
    outputs: Sequence[str],
    outer_constants: Mapping[str, str],
    numbers: Iterator[int],
) -> list[Panel]:
    constants = {name: text for name, text in outer_constants.items() if name not in inputs}
    boxes: list[Box] = []
    inner: list[Panel] = []
    for node in nodes:
        if (constant := _constant(node, constants)) is not None:
            constants[node.output[0]] = constant
            continue
        box = _node_box(node, constants)
        if graphs := [(a.name, g) for a in node.attribute for g in _graphs(a)]:
            box = box._replace(title=f"{box.title} #{next(numbers)}")
            captured: list[str] = []
            for name, graph in graphs:
                own, results = [i.name for i in graph.input], [o.name for o in graph.output]
                known = constants | {t.name: _short(t.name) for t in graph.initializer}
                drawn = _panels(f"{box.title}: {name}", own, graph.node, results, known, numbers)
                read = (v for b in drawn[0].boxes if b.kind == "input" for v in b.gives)
                captured += [value for value in read if value not in (*own, *box.takes)]
                inner += drawn
            box = box._replace(captures=list(dict.fromkeys(captured)))
        boxes.append(box)
    given = {value for box in boxes for value in box.gives}
    for name in outputs:
        if name in constants:
            boxes.append(Box("output", _short(name), [_short(f"= {constants[name]}")]))
        # A function lists all its operator's inputs and outputs, though it may be for fewer.
        elif title or name in given or name in inputs:
            boxes.append(Box("output", _short(name), takes=[name], tooltip=name))
    read = (value for box in boxes for value in (*box.takes, *box.captures))
    sources = dict.fromkeys(v for v in read if v not in given)
    starts = [Box("input", _short(name), gives=[name], tooltip=name) for name in sources]
    return [Panel(title, _with_unused_marked(starts + boxes)), *inner]


def _with_unused_marked(boxes: list[Box]) -> list[Box]:
    needed: set[str] = set()
    marked = []
    for box in reversed(boxes):
        used = box.kind == "output" or not needed.isdisjoint(box.gives)
        if used:
            needed.update(box.takes, box.captures)
        marked.append(box._replace(unused=not used))
    return marked[::-1]


def _graphs(attribute: onnx.AttributeProto) -> Sequence[onnx.GraphProto]:
    return [attribute.g] if attribute.HasField("g") else attribute.graphs


def _constant(node: onnx.NodeProto, constants: Mapping[str, str]) -> str | None:
    """The value of a Constant, or of a constant that is only given another dtype."""
    if node.domain not in ("", m.DEFAULT_DOMAIN) or len(node.output) != 1:
        return None
    if node.op_type == "Constant" and node.attribute:
        return _value(node.attribute[0])
    return constants.get(node.input[0]) if node.op_type == "CastLike" and node.input else None


def _node_box(node: onnx.NodeProto, constants: Mapping[str, str]) -> Box:
    takes = [name for name in node.input if name and name not in constants]
    lines = [f"{a.name} = {_value(a)}" for a in node.attribute if not _graphs(a)]
    if len(takes) < len(node.input):
        arguments = (constants.get(name, WIRE if name else "–") for name in node.input)
        lines.insert(0, f"({', '.join(arguments)})")
    called = f"{node.domain}.{node.op_type}" if node.domain else node.op_type
    call = f"{', '.join(node.output)} = {called}({', '.join(node.input)})"
    shown = lines if len(lines) <= _MOST_LINES else [*lines[: _MOST_LINES - 1], "…"]
    return Box(
        "node",
        _short(node.op_type, 32),
        [_short(line) for line in shown],
        takes,
        [name for name in node.output if name],
        called=called,
        tooltip="\n".join([call, *(_short(line, 200) for line in lines)]),
    )


def _value(attribute: onnx.AttributeProto) -> str:
    if attribute.ref_attr_name:
        return f"@{attribute.ref_attr_name}"
    if attribute.name == "to" and attribute.i in DTYPE_BY_CODE:
        return DTYPE_BY_CODE[attribute.i]
    try:
        value = attribute_value(attribute)
    except (ValueError, TypeError):  # A tensor whose elements do not fill its shape.
        value = None
    if isinstance(value, m.TensorValue):
        value = value.elements if value.shape or not value.elements else value.elements[0]
    if isinstance(value, float):
        value = float(f"{value:.5g}")
    return "…" if value is None else value_text(value)


def _short(text: str, longest: int = _LONGEST_LINE) -> str:
    return text if len(text) <= longest else f"{text[: longest - 1]}…"
