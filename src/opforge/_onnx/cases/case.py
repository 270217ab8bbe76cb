"""One test of one operator."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import onnx

from opforge._onnx.calls import Call
from opforge._onnx.cases.choices import Plan
from opforge._onnx.interfaces import Findings
from opforge._onnx.run.differences import Tolerance
from opforge._onnx.run.values import Feeds, Kind


@dataclass(frozen=True, kw_only=True)
class Case:
    """A model of one node, with its inputs: arrays, or lists and dicts for sequences and maps.

    `id` is fit for a file's name, and follows from the model and its inputs. `call` has the dtypes,
    shapes, attributes and constants, as a runtime's limits read them. `varied` says how the case
    differs from the base of its revision, which has nothing there. `sizes` gives each named size.
    `plan` makes the case again, and `base` the base.
    """

    id: str
    model: onnx.ModelProto
    feeds: Feeds
    call: Call
    findings: Findings
    varied: Mapping[str, Any]
    values: Kind
    sizes: Mapping[str, int]
    tolerance: Tolerance
    plan: Plan
    base: Plan

    @property
    def changes(self) -> frozenset[tuple[str, int]]:
        """`varied`, with the index of each option."""
        return frozenset((key, self.plan.get(key, 0)) for key in self.varied)
