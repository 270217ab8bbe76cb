"""Models in which `^` marks where the one report must point."""

from opforge._models.check import check_model
from opforge._onnx.io.reading import ModelFile
from opforge._onnx.io.weights import Weights
from opforge._text.document import parse_document


def check(source, catalog, folder=None):
    document = parse_document(source, "m")
    found = check_model(ModelFile("m", document.proto, document), catalog, Weights("m", folder))
    # Many tests have an input of unknown rank, on purpose.
    return [problem for problem in found if problem.rule != "missing-shape"]


def assert_one_problem(marked, catalog, rule, said, folder=None):
    found = check(marked.replace("^", ""), catalog, folder)
    assert len(found) == 1, "\n".join(map(str, found))
    (problem,) = found
    before = marked[: marked.index("^")].split("\n")
    assert (problem.rule, *problem.location[1:]) == (rule, len(before), len(before[-1]) + 1)
    assert said in f"{problem.message} {problem.hint}"
    return problem
