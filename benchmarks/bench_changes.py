"""`impact` against loading a model, and how `diff` grows with its input."""

import sys

import opforge
from benchmarks.measure import Figure, cpu_seconds, in_turns, opforge_cost, process_cost
from opforge import model as m
from opforge._diff.catalogs import compare_catalogs
from tests import support


def run():
    yield from impact_on_a_real_model()
    yield diff_at_scale()


def impact_on_a_real_model():
    model = support.minilm()
    load = (sys.executable, "-c", "import onnx, sys; onnx.load(sys.argv[1])", model)
    ours, theirs = in_turns(
        lambda: opforge_cost("impact", model, "--to", 21, ok=(1,)), lambda: process_cost(*load)
    )
    yield Figure(
        "`impact` on MiniLM, against a process that loads it with onnx",
        ours.cpu / theirs.cpu,
        "×",
        at_most=2,
        detail=f"{ours.cpu:.2f} s against {theirs.cpu:.2f} s",
    )
    yield Figure(
        "Its peak memory, against the same",
        ours.megabytes / theirs.megabytes,
        "×",
        detail=f"{ours.megabytes:.0f} MB against {theirs.megabytes:.0f} MB",
    )


def diff_at_scale():
    """Every operator goes from the first revision of one of ONNX's to its last."""
    histories = [op.revisions for _, op in opforge.load("onnx").operators() if op.revisions[1:]]

    def catalog(count, which):
        operators = (
            m.Operator(name=f"Op{n}", revisions=(histories[n % len(histories)][which],))
            for n in range(count)
        )
        domain = m.Domain(name="big", backend="onnx", opsets=(1,), operators=tuple(operators))
        return m.Catalog(domains=(domain,))

    def seconds(count):
        old, new = catalog(count, 0), catalog(count, -1)
        return cpu_seconds(lambda: compare_catalogs(old, new, history=False), repeat=2)

    small, large = seconds(1_500), seconds(15_000)
    return Figure(
        "Comparing 15,000 changed operators, against a tenth of them",
        large / small,
        "×",
        at_most=13,
        detail=f"{large:.1f} s and {small:.2f} s",
    )
