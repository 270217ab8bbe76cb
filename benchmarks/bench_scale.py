"""A registry of 15,000 operators against a tenth of it. Linear growth is 10 or less."""

import tempfile
from pathlib import Path

from benchmarks.measure import Figure, opforge_cost

OPERATOR = """\
  - name: Operator{n}
    since: {since}
    doc: Scales `X` by {n} and adds `bias`, as in $y = {n} x + b$.
    types: {{T: [float, double, int32]}}
    inputs:
      - {{name: X, type: T, doc: Input number {n}.}}
      - {{name: bias, type: T, optional: true}}
    attributes:
      - {{name: alpha, type: float, default: {n}.5}}
      - {{name: mode, type: string, default: fast, choices: [fast, exact]}}
    outputs:
      - {{name: Y, type: T}}
"""


def build_cost(count):
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "operators.yaml")
        operators = (OPERATOR.format(n=n, since=1 + n % 3) for n in range(count))
        source.write_text("domain: com.large\noperators:\n" + "".join(operators))
        targets = "site,json,paddle-json,python,onnxscript,typescript"
        return opforge_cost("build", source, "-t", targets, "-o", Path(folder, "out"))


def run():
    small, large = build_cost(1_500), build_cost(15_000)
    name = "Every target, 15,000 operators ÷ 1,500"
    detail = f"{large.cpu:.1f} s against {small.cpu:.1f} s"
    yield Figure(f"{name}, time", large.cpu / small.cpu, "×", 12, detail=detail)
    detail = f"{large.megabytes:.0f} MB against {small.megabytes:.0f} MB"
    yield Figure(f"{name}, peak memory", large.megabytes / small.megabytes, "×", 12, detail=detail)
