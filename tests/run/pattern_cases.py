"""A model for each pattern, gathered from the patterns' own tests."""

from tests.changes import running
from tests.contrib.lowering import standard_only
from tests.contrib.sample import Sample
from tests.contrib.test_decompositions import OPERATORS
from tests.migrate.test_patterns import CASES, ML_CASES, with_outputs
from tests.standard.sample import MAKERS, Standard
from tests.standard.test_decompositions import target_for
from tests.standard.test_legacy import CASES as LEGACY_CASES
from tests.standard.test_legacy import old_model

# What only a target without the operator sets off: the operator, its inputs and the node.
TAKEN_AWAY = [
    ("Elu", "float[N,3] x", "y = Elu <alpha = 0.7> (x)"),
    ("Softplus", "float[N,3] x", "y = Softplus(x)"),
    ("Softmax", "float[N,3] x", "y = Softmax <axis = 0> (x)"),
    ("Gemm", "float[N,3] x, float[3] c", "y = Gemm <transA = 1, beta = 0.5> (x, x, c)"),
    ("MeanVarianceNormalization", "float[N,4] x", "y = MeanVarianceNormalization <axes = [1]> (x)"),
]


def pattern_cases(catalog):
    """Each has a name, the model, the target, and inputs that the model takes."""
    for rule, start, target, *graph in CASES:
        source = with_outputs(start, *graph)
        yield f"{rule} {graph[-1]}", source, {"ai.onnx": target}, running.random_feeds(source)
    for rule, start, target, inputs, constants, call in ML_CASES:
        nodes = f"{'y, z' if 'Classifier' in call else 'y'} = ai.onnx.ml.{call} (x)"
        source = with_outputs(17, inputs, constants, nodes, f', "ai.onnx.ml" : {start}')
        yield rule, source, {"ai.onnx.ml": target}, running.random_feeds(source)
    for operator, inputs, node in TAKEN_AWAY:
        source = with_outputs(18, inputs, "", node)
        yield operator, source, standard_only(catalog, 18, operator), running.random_feeds(source)
    for operator in OPERATORS:
        taken_away = [operator.removeprefix("onnx:")] * operator.startswith("onnx:")
        for seed, opset in enumerate((23, 21)):
            sample = Sample(operator, seed)
            # Without a kernel for the node there is nothing to verify against.
            if sample.expected is None:
                source = sample.model(opset, sample.results())
                target = standard_only(catalog, opset, *taken_away)
                yield f"{operator} {seed}", source, target, sample.feeds()
    for operator in MAKERS:
        seed = next(seed for seed in range(99) if Standard(operator, seed).is_verifiable)
        sample = Standard(operator, seed)
        if (results := sample.results()) is not None:
            source = sample.model(results=results, has_ranks=True)
            yield f"{operator} {seed}", source, target_for(sample, catalog, seed), sample.feeds()
    for rule, *text, _ in LEGACY_CASES:
        source = old_model(*text)
        yield f"{rule} {text[-1]}", source, {"ai.onnx": 21}, running.random_feeds(source)
