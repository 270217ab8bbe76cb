"""The review of each step between versions, held against what runtimes do on both sides of it."""

import itertools
from collections import defaultdict
from pathlib import Path

import onnx
import pytest
from msgspec.structs import replace

from opforge._onnx.rewrite.moves import stays_as_it_is
from opforge._onnx.walk import find_calls
from opforge._readers.onnx import steps
from tests.changes import running
from tests.guards import some

CASES = Path(__file__).with_name("cases")
DOMAINS = ("ai.onnx", "ai.onnx.ml")
MOST_CASES = 24
# Bernoulli is random. ONNX Runtime has a kernel for Attention 24 and expands 25, which write masked
# scores differently.
NOISE = {("Bernoulli", 22), ("Attention", 25)}
# Neither ONNX Runtime nor the reference evaluator has these. Only their dtypes changed.
NO_KERNEL = {("MaxRoiPool", 22), ("Multinomial", 22)}


def all_steps(catalog, since=1):
    for domain in map(catalog.domain, DOMAINS):
        for operator in domain.operators:
            for earlier, later in itertools.pairwise(operator.revisions):
                if later.since > since or domain.name != "ai.onnx":
                    yield domain.name, operator.name, earlier, later


def test_every_step_is_reviewed(standard):
    missing = [(op, b.since) for _, op, a, b in all_steps(standard) if b.reviewed_from != a.since]
    assert missing == []


def test_every_finding_is_at_a_reviewed_step_and_names_its_parameters(standard):
    findings, _ = steps._read()
    by_key = {(domain, name, b.since): (a, b) for domain, name, a, b in all_steps(standard)}
    for key in some(findings):
        earlier, later = by_key[key]
        names = {p.name for r in (earlier, later) for p in (*r.parameters, *r.results)}
        records = (*later.meaning_changes, *later.extensions)
        named = {c.parameter for record in records for entry in record.when for c in entry}
        assert named <= names, key


def test_applying_the_review_again_changes_nothing(standard):
    for domain, name, _, later in some(all_steps(standard)):
        assert steps.apply(domain, name, later) == later


def test_a_step_that_a_later_onnx_adds_is_not_reviewed(standard):
    future = replace(standard.operator("Relu").revisions[0], since=99)
    assert steps.apply("ai.onnx", "Relu", future).reviewed_from is None


def samples(node_cases):
    """By operator: models that end in it, each with its inputs."""
    found = defaultdict(list)
    for case in node_cases:
        if len(case.model.graph.node) == 1 and "_expanded" not in case.name:
            values = [
                onnx.numpy_helper.to_array(v) if isinstance(v, onnx.TensorProto) else v
                for v in case.data_sets[0][0]
            ]
            feeds = dict(zip((entry.name for entry in case.model.graph.input), values, strict=True))
            found[case.model.graph.node[0].op_type].append((case.name, case.model, feeds))
    for name, cases in found.items():
        found[name] = cases[:: -(-len(cases) // MOST_CASES)]
    header = '<ir_version: 10, opset_import: ["" : 18, "ai.onnx.ml" : 1]> g '
    for line in (CASES / "probes.txt").read_text("utf-8").splitlines()[2:]:
        model = onnx.parser.parse_model(header + line)
        found[model.graph.node[-1].op_type].append((line, model, running.random_feeds(model)))
    return found


def relabelled(model, domain, opset):
    """With the output types that onnx infers there, or None where it rejects the model."""
    copy = onnx.ModelProto.FromString(model.SerializeToString())
    copy.ir_version = 10
    for entry in copy.opset_import:
        if (entry.domain or "ai.onnx") == domain:
            entry.version = opset
    outputs = [entry.name for entry in copy.graph.output]
    del copy.graph.output[:]
    if running.rejection(copy):
        return None
    inferred = {v.name: v for v in onnx.shape_inference.infer_shapes(copy).graph.value_info}
    copy.graph.output.extend(inferred.get(name, onnx.ValueInfoProto(name=name)) for name in outputs)
    return copy


def static_shapes(model):
    shapes = (entry.type.tensor_type.shape.dim for entry in model.graph.output)
    return [
        [d.dim_value for d in dims] if all(d.dim_value for d in dims) else [] for dims in shapes
    ]


def compare(sides, feeds):
    """For each side whether it runs, and whether the two agree."""
    for engine in (running.on_runtime, running.on_reference):
        results = [side and running.attempt(engine, side, feeds) for side in sides]
        if all(result is not None for side, result in zip(sides, results, strict=True) if side):
            break
    ran = [result is not None for result in results]
    if not all(ran):
        return ran, all(sides)
    shapes = zip(*map(static_shapes, sides), strict=True)
    return ran, running.same(*results) and all(a == b for a, b in shapes if a and b)


@pytest.mark.slow
def test_what_differs_across_a_step_is_flagged_in_both_directions(standard, node_cases):
    by_operator = samples(node_cases)
    missed, unrun = [], []
    for domain, name, earlier, later in all_steps(standard, since=7):
        opsets = later.since - 1, later.since
        has_run = [revision.lifecycle == "removed" for revision in (earlier, later)]
        for label, model, feeds in by_operator[name]:
            sides = [relabelled(model, domain, opset) for opset in opsets]
            ran, agree = compare(sides, feeds)
            agree = agree or (name, later.since) in NOISE
            has_run = [a or b for a, b in zip(has_run, ran, strict=True)]
            for side, works, start, target in zip(sides, ran, opsets, opsets[::-1], strict=True):
                calls = find_calls(side, standard) if works and not agree else []
                is_sound = calls and all(call.is_sound for call in calls)
                if is_sound and all(stays_as_it_is(c, target) for c in calls if c.domain == domain):
                    missed.append((label[:150], start, target))
        if not all(has_run) and (name, later.since) not in NO_KERNEL:
            unrun.append((name, later.since, has_run))
    assert (missed, unrun) == ([], []), "\n".join(map(str, missed + unrun))
