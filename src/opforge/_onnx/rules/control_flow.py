"""What If, Loop and Scan need of their inputs. Their results' shapes come from the subgraphs."""

from opforge._onnx.calls import Call
from opforge._onnx.rules import helpers as h
from opforge._onnx.rules.registry import RuleSet

rules = RuleSet()


@rules.constraints("If", "Loop")
def _conditions(call: Call) -> None:
    h.require_single(call, "M", "cond")


@rules.constraints("Scan")
def _scan(call: Call) -> None:
    scanned = h.integer(call, "num_scan_inputs")
    for name in ("directions", "scan_input_axes", "scan_input_directions"):
        h.per_axis(call, name, scanned, 0)
    gathered = len(call.declared) - (len(call.inputs) - scanned)
    for name in ("scan_output_axes", "scan_output_directions"):
        h.per_axis(call, name, gathered, 0)
