"""Which real exports run rightly on which runtime, as exported and after `migrate --runtime`.

`python -m tests.conformance.exports_table` prints the table of docs/conformance.md, and each fault.
"""

import functools

import numpy as np
import onnx

import opforge
from opforge._onnx.io.weights import Weights
from opforge._onnx.run import sessions
from opforge._onnx.run.backends import Spec, opened
from opforge._onnx.run.child import Died, Failed
from opforge._onnx.run.engines import cause
from opforge._onnx.run.subjects import subject_of
from opforge._readers.standard import catalog_for
from tests import exports
from tests.support import environment_python

RUNTIMES = ("openvino", "opencv", "tract", "onnxruntime-1.15")
QUANTISED = ("dynamic", "qdq", "qoperator")
SECONDS = 120


def backend_of(runtime):
    name, _, release = runtime.partition("-")
    return opened(Spec(name, str(environment_python(runtime if release else "runtimes"))))


def tolerance(name):
    """As a share of the largest output. A value between two quantised steps may go either way."""
    return 5e-2 if any(word in name for word in QUANTISED) else 1e-2 if "16" in name else 1e-3


@functools.cache
def runs_of(name):
    """Inputs at three sizes, with what the export means: ONNX Runtime's result at full accuracy."""
    model = onnx.load(exports.path(name))
    subject = subject_of(model, Weights(name, None), catalog_for(model))
    session = sessions.load(subject.at_full_accuracy())
    return [(feeds, session.run(None, feeds)) for feeds in exports.feeds(name)]


def fault(backend, name, runtime=None):
    """Empty if every output is right. With `runtime`, the export is migrated for that first."""
    model = onnx.load(exports.path(name))
    try:
        model = opforge.migrate(model, runtime=runtime) if runtime else model
        for feeds, expected in runs_of(name):
            for a, b in zip(expected, backend.run(model, feeds, SECONDS), strict=True):
                largest = np.abs(a).max(initial=0)
                if a.shape != b.shape:
                    return f"the shape {b.shape} for {a.shape}"
                if not np.allclose(b, a, rtol=0, atol=tolerance(name) * largest):
                    return f"off by {np.abs(a - b).max():.2g} of {largest:.2g}"
    except (opforge.OpforgeError, Failed, Died) as error:
        return cause(error)
    return ""


def main():
    faults = {}
    for runtime in RUNTIMES:
        with backend_of(runtime) as backend:
            for name in exports.NAMES:
                faults[runtime, name] = fault(backend, name), fault(backend, name, runtime)

    def right(runtimes, names):
        pairs = [faults[runtime, name] for runtime in runtimes for name in names]
        return " → ".join(str(each.count("")) for each in zip(*pairs, strict=True))

    print("| Made by | Exports |", " | ".join(f"`{runtime}`" for runtime in RUNTIMES), "|")
    print("| --- " * (2 + len(RUNTIMES)) + "|")
    for family, names in (*exports.FAMILIES.items(), ("any of these", exports.NAMES)):
        cells = (right([runtime], names) for runtime in RUNTIMES)
        print(f"| {family} | {len(names)} |", " | ".join(cells), "|")
    print(f"\nOf {len(faults)} pairs: {right(RUNTIMES, exports.NAMES)}")
    for (runtime, name), (_, after) in faults.items():
        if after:
            print(f"{runtime}, {name}: {after}")


if __name__ == "__main__":
    main()
