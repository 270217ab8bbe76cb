"""A model for each pattern, gathered from the patterns' own tests."""

from tests.changes import running
from tests.contrib.lowering import standard_only
from tests.contrib.sample import Sample
from tests.contrib.test_decompositions import OPERATORS
from tests.migrate.test_patterns import CASES, ML_CASES, with_outputs


def pattern_cases(catalog):
    """Each has a name, the model, the target, and inputs that the model takes."""
    for rule, start, target, *graph in CASES:
        source = with_outputs(start, *graph)
        yield f"{rule} {graph[-1]}", source, {"ai.onnx": target}, running.random_feeds(source)
    for rule, start, target, inputs, constants, call in ML_CASES:
        nodes = f"{'y, z' if 'Classifier' in call else 'y'} = ai.onnx.ml.{call} (x)"
        source = with_outputs(17, inputs, constants, nodes, f', "ai.onnx.ml" : {start}')
        yield rule, source, {"ai.onnx.ml": target}, running.random_feeds(source)
    for operator in OPERATORS:
        taken_away = [operator.removeprefix("onnx:")] * operator.startswith("onnx:")
        for seed, opset in enumerate((23, 21)):
            sample = Sample(operator, seed)
            # Without a kernel for the node there is nothing to verify against.
            if sample.expected is None:
                source = sample.model(opset, sample.results())
                target = standard_only(catalog, opset, *taken_away)
                yield f"{operator} {seed}", source, target, sample.feeds()
