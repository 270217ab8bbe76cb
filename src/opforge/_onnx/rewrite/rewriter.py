"""Changes the matched node in place, or replaces it."""

from collections.abc import Callable
from typing import Any

from opforge._onnx.rewrite.builder import Builder, Legalise
from opforge._onnx.rewrite.node import Node
from opforge._onnx.value_info import ValueInfo


class Rewriter(Builder):
    """A builder that also edits one node. `rules` name what has been done to it."""

    def __init__(self, node: Node, legalise: Legalise) -> None:
        super().__init__(node.fragment, legalise)
        self.node = node
        self.rules: list[str] = []
        self.is_replaced = False

    def set(self, **attributes: Any) -> None:
        self.node.attributes |= self.protos(attributes)

    def set_input(self, name: str, *values: str) -> None:
        self.node.inputs[name] = list(values)

    def drop(self, *names: str) -> None:
        """Removes attributes or inputs."""
        for name in names:
            self.node.attributes.pop(name, None)
            self.node.inputs.pop(name, None)

    def set_output_count(self, count: int, *, named: bool = False) -> None:
        """With `named`, none is left out, though nothing may read it."""
        names = [*self.node.outputs, *[""] * count][:count]
        for position in (p for p, name in enumerate(names) if named and not name):
            names[position] = self.fragment.value("unused")
            self.fragment.unused.add(names[position])
        self.node.outputs = names

    def wrap(
        self, position: int, then: Callable[[str], str], info: ValueInfo | None = None
    ) -> None:
        """Passes an output through further nodes. `info` is what the node itself then gives."""
        outputs = self.node.outputs
        if position < len(outputs) and (outer := outputs[position]):
            info = info or ValueInfo(self.info(outer).type)
            outputs[position] = inner = self.fragment.value(self.node.name, info)
            if outer in self.fragment.unused:
                self.fragment.unused.add(inner)
            self._stand_in(outer, then(inner))

    def take_output(self, position: int, value: str) -> None:
        """The node no longer gives this output, and `value` stands for it."""
        self._stand_in(self.node.outputs[position], value)
        self.node.outputs[position] = ""

    def replace(self, *values: str) -> None:
        for name, value in zip(self.node.outputs, values, strict=False):
            self._stand_in(name, value)
        self.is_replaced = True

    def _stand_in(self, output: str, value: str) -> None:
        if output and value:
            self.fragment.learn(value, self.info(output))
            self.fragment.equate(output, value)
