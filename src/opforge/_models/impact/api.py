"""`opforge.impact`."""

import os
from collections.abc import Iterable, Mapping

import onnx

from opforge._models.fitting.goal import Opsets, RuntimeName, goal_of
from opforge._models.impact.assessment import assess_model
from opforge._models.impact.records import ImpactReport, report_of
from opforge._models.opening import PathLike, opened
from opforge._readers.pt2 import is_program
from opforge._readers.standard import catalog_for, source_names


def impact(
    model: onnx.ModelProto | PathLike,
    to: Opsets | None = None,
    *,
    runtime: RuntimeName | None = None,
    without: str | Iterable[str] = (),
    bodies: bool = False,
    dims: Mapping[str, int] | None = None,
    sources: PathLike | Iterable[PathLike] = (),
    base_dir: PathLike | None = None,
) -> ImpactReport:
    """What `opforge impact` says of a model, or of the file of one.

    The arguments are those of `opforge.migrate`. Raises OpforgeError for input that cannot be used.
    For a .pt2, `runtime` names a PyTorch back end, and `sources` may add ExecuTorch's kernels.
    """
    if isinstance(model, str | os.PathLike) and is_program(file := os.fspath(model)):
        from opforge._models.impact import program, program_records

        names = [os.fspath(runtime)] if isinstance(runtime, str | os.PathLike) else []
        program.require_only_runtime(file, names, to, without, bodies, dims)
        return program_records.report_of(program.assess_program(file, names, source_names(sources)))
    goal = goal_of(to, runtime, without, bodies, dims)
    whole = opened(model, base_dir, with_lines=True)
    return report_of(assess_model(whole, goal, catalog_for(whole.model, source_names(sources))))
