"""The C++ and the Rust for ONNX and ONNX Runtime are compiled, and read real and spoilt nodes."""

import collections
import random

import onnx
import pytest

import opforge
from opforge._onnx.structure import all_nodes
from tests.templates.programs import Given, Node, Oracle, Program, from_onnx, run
from tests.templates.samples import sampled_nodes

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def catalog():
    return opforge.load("onnx", "onnxruntime")


@pytest.fixture(scope="module", params=["cpp", "rust"])
def program(request, catalog, tmp_path_factory):
    return Program(request.param, catalog, tmp_path_factory.mktemp(request.param))


@pytest.fixture(scope="module")
def test_nodes(node_cases):
    nodes = []
    for case in node_cases:
        opsets = {opset.domain: opset.version for opset in case.model.opset_import}
        for node in all_nodes(case.model.graph.node):
            attributes = tuple(map(from_onnx, node.attribute))
            nodes.append(Node(node.domain, node.op_type, opsets[node.domain], attributes))
    return nodes


def test_every_node_test_is_read_as_python_reads_it(program, catalog, test_nodes):
    assert len(test_nodes) > 10_000
    assert program.disagreements(catalog, test_nodes) == []
    answers = zip(test_nodes, program.answers(test_nodes), strict=True)
    assert [(node, text) for node, (answer, text) in answers if text or answer == "none"] == []


def test_revisions_and_defaults_are_those_of_onnx_itself(program, test_nodes):
    """Stating each default that onnx's own schema has must change no field."""
    stated, versions = [], []
    for node in test_nodes:
        schema = onnx.defs.get_schema(node.name, node.opset, node.domain)
        given = {attribute.name for attribute in node.attributes}
        defaults = [a.default_value for name, a in schema.attributes.items() if name not in given]
        added = tuple(from_onnx(default) for default in defaults if default.type)
        stated.append(node._replace(attributes=node.attributes + added))
        versions.append(str(schema.since_version))
    answers = program.answers(test_nodes)
    assert stated != test_nodes
    assert program.answers(stated) == answers
    assert [answer.split()[0] for answer, _ in answers] == versions


def test_random_nodes_of_every_revision_get_the_answer_of_python(program, catalog):
    nodes = list(sampled_nodes(catalog, random.Random(0), each=20))
    assert program.disagreements(catalog, nodes) == []
    answers = map(Oracle(catalog).answer, nodes)
    outcomes = collections.Counter(answer.partition("!")[2][:1] for answer in answers)
    assert len(outcomes) == 6
    assert min(outcomes.values()) > 20


def test_a_problem_is_put_in_words(program):
    def message(name, *attributes, opset=21):
        return program.answers([Node("", name, opset, attributes)])[0][1]

    assert message("Cast") == "the attribute `to` of `Cast` is missing"
    assert message("Elu", Given("alpha", "int", 1)).endswith("must be a float, not an int")
    assert message("Conv", Given("pads", "int", 1)).endswith("must be a list of ints, not an int")
    assert message("Conv", Given("strides", "int", [1, 0])).endswith("is at least 1, not 0")
    assert message("Cast", Given("to", "int", 99)).endswith("is 99, which is the code of no dtype")
    assert "cannot be complex64; it is one of" in message("Cast", Given("to", "int", 14))
    assert (
        message("Relu", Given("\x1b[2J", "int", 1)) == "the attribute `?[2J` of `Relu` is unknown"
    )
    assert message("Gelu", Given("approximate", "string", b"erf")) == (
        "the attribute `approximate` of `Gelu` cannot be `erf`; it is one of `none`, `tanh`"
    )


def test_an_operator_is_found_only_in_the_opsets_that_have_it(program):
    asked = [("Upsample", 9), ("Upsample", 10), ("Gelu", 19), ("Relu", 1000), ("relu", 13), ("", 1)]
    answers = program.answers([Node("ai.onnx", *each) for each in asked])
    assert [answer.split()[0] for answer, _ in answers] == ["9", *["none"] * 5]


def test_it_builds_as_its_users_build_it(program):
    if (program.folder / "rust").exists():
        run("cargo", "fmt", "--check", cwd=program.folder / "rust")
        tested = run("cargo", "test", "--doc", "--offline", cwd=program.folder / "rust")
        assert "running 0 tests" in tested
        return
    (program.folder / "a.cc").write_text(
        '#include "ops/ai_onnx/conv.h"\n'
        "namespace conv = ops::ai_onnx::conv;\n"
        "static_assert(conv::v22::inputs::kB == 2 && conv::v22::kRevision.inputs[2].is_optional);\n"
        "static_assert(std::is_same_v<conv::v11::AutoPad, conv::v22::AutoPad>);\n"
        "const ops::Revision* other();\n"
        "int main() { return other() != &conv::v22::kRevision; }\n"
    )
    (program.folder / "b.cc").write_text(
        '#include "ops/ai_onnx/conv.h"\n'
        "const ops::Revision* other() { return &ops::ai_onnx::conv::v22::kRevision; }\n"
    )
    (program.folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.14)\nproject(two CXX)\nadd_subdirectory(cpp)\n"
        "add_executable(two a.cc b.cc)\ntarget_link_libraries(two ops::ops)\n"
    )
    flags = "-DCMAKE_CXX_FLAGS=-O2 -fno-exceptions -fno-rtti -Wall -Werror"
    run("cmake", "-B", "build", "-DCMAKE_CXX_STANDARD=20", flags, cwd=program.folder)
    run("cmake", "--build", "build", cwd=program.folder)
    run("build/two", cwd=program.folder)
