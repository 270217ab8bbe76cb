"""Which real exports run rightly on which runtime: `python -m tests.conformance.exports_table`."""

import sys

import numpy as np
import onnx

import opforge
from opforge._onnx.run import sessions
from opforge._onnx.run.backends import Spec, opened
from opforge._onnx.run.child import Died, Failed
from tests import exports
from tests.support import environment_python

RUNTIMES = {
    "openvino": Spec("openvino", str(environment_python("runtimes"))),
    "opencv": Spec("opencv", str(environment_python("runtimes"))),
    "tract": Spec("tract", str(environment_python("runtimes"))),
    "onnxruntime-1.15": Spec("onnxruntime", str(environment_python("onnxruntime-1.15"))),
}
QUANTISED = ("dynamic", "qdq", "qoperator")


def tolerance(name):
    """As a share of the largest output. A value between two quantised steps may go either way."""
    return 5e-2 if any(word in name for word in QUANTISED) else 1e-2 if "16" in name else 1e-3


def runs_of(name):
    """Inputs at three sizes, with what the export gives on ONNX Runtime at full accuracy."""
    model = onnx.load(exports.path(name))
    for node in model.graph.node:
        for attribute in [a for a in node.attribute if a.name == "accuracy_level"]:
            attribute.i = 0
    session = sessions.load(model)
    return [(feeds, session.run(None, feeds)) for feeds in exports.feeds(name)]


def fault(backend, model, runs, share):
    """Empty if every output is right."""
    for feeds, expected in runs:
        try:
            found = backend.run(model, feeds, 120)
        except (Failed, Died) as error:
            return " ".join(str(error).split())[-400:]
        for a, b in zip(expected, found, strict=True):
            if a.shape != b.shape:
                return f"the shape {b.shape} for {a.shape}"
            if not np.allclose(b, a, rtol=0, atol=share * np.abs(a).max(initial=0)):
                return f"off by {np.abs(a - b).max():.2g} of {np.abs(a).max():.2g}"
    return ""


def fault_after_migrate(backend, runtime, name, runs):
    try:
        model = opforge.migrate(onnx.load(exports.path(name)), runtime=runtime)
    except opforge.OpforgeError as error:
        return f"cannot fit: {error}"
    return fault(backend, model, runs, tolerance(name))


def main(runtimes):
    runs = {name: runs_of(name) for name in exports.NAMES}
    for runtime in runtimes:
        with opened(RUNTIMES[runtime]) as backend:
            for name in exports.NAMES:
                before = fault(backend, onnx.load(exports.path(name)), runs[name], tolerance(name))
                after = fault_after_migrate(backend, runtime, name, runs[name])
                print(runtime, name, "fails" if before else "runs", after or "runs", sep=" | ")


if __name__ == "__main__":
    main(sys.argv[1:] or RUNTIMES)
