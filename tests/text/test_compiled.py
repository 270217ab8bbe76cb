"""The two forms of the parser and the printer, and what they take to start."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import onnx
import pytest

import opforge
from opforge import text
from opforge._text import compiled, fields, printer, protos
from opforge._text.syntax import DTYPES, KINDS
from tests.text.helpers import in_graph

MESSAGES = {
    fields.Model: onnx.ModelProto,
    fields.Function: onnx.FunctionProto,
    fields.Graph: onnx.GraphProto,
    fields.Node: onnx.NodeProto,
    fields.Attribute: onnx.AttributeProto,
    fields.ValueInfo: onnx.ValueInfoProto,
    fields.Tensor: onnx.TensorProto,
    fields.Type: onnx.TypeProto,
    fields.TensorType: onnx.TypeProto.Tensor,
    fields.SequenceType: onnx.TypeProto.Sequence,
    fields.MapType: onnx.TypeProto.Map,
    fields.OpaqueType: onnx.TypeProto.Opaque,
    fields.Shape: onnx.TensorShapeProto,
    fields.Dimension: onnx.TensorShapeProto.Dimension,
    fields.Opset: onnx.OperatorSetIdProto,
    fields.Entry: onnx.StringStringEntryProto,
}


def test_the_tags_and_codes_are_those_of_the_installed_onnx():
    for tags, message in MESSAGES.items():
        ours = {name.lower(): tag >> 3 for name, tag in vars(tags).items() if name.isupper()}
        assert (
            ours and ours.items() <= {f.name: f.number for f in message.DESCRIPTOR.fields}.items()
        )
    kinds = {name.upper(): kind.code for name, kind in KINDS.items()}
    assert kinds | {"UNDEFINED": 0} == dict(onnx.AttributeProto.AttributeType.items())
    assert {name.upper(): code for name, code in DTYPES.items()} == dict(
        onnx.TensorProto.DataType.items()
    )


def test_an_edit_to_a_source_puts_the_compiled_form_out_of_use(tmp_path, opforge_cli):
    if not compiled.is_in_use():
        pytest.skip("only the uncompiled form is here; `make run` compiles")
    copy = shutil.copytree(Path(opforge.__file__).parent, tmp_path / "opforge")
    assert opforge_cli("--version", cwd=tmp_path).stdout.endswith("ONNX text: compiled\n")
    source = copy / "_text/parse_calls.py"
    source.write_text(source.read_text().replace("before the inputs", "as edited"))
    assert opforge_cli("--version", cwd=tmp_path).stdout.endswith("ONNX text: uncompiled\n")
    assert "as edited" in opforge_cli("fmt", "-", input=in_graph("y = F"), cwd=tmp_path).stderr


def test_a_variable_turns_the_compiled_form_off(opforge_cli):
    done = opforge_cli("--version", env=os.environ | {"OPFORGE_UNCOMPILED": "1"})
    assert done.stdout.endswith("ONNX text: uncompiled\n")


@pytest.mark.parametrize(
    "command", ["fmt m.onnxtxt", "convert m.onnxtxt out.onnx", "convert m.onnx out.onnxtxt"]
)
def test_a_small_file_needs_neither_onnx_nor_numpy(tmp_path, command):
    source = in_graph('#@proto doc_string: "d"\ny = F <a = 0.1, t = float16[1] {15360}> (x)')
    (tmp_path / "m.onnxtxt").write_text(source)
    onnx.save(text.parse_model(source), tmp_path / "m.onnx")
    arguments = [sys.executable, "-X", "importtime", "-m", "opforge", *command.split()]
    done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported and not imported & {"onnx", "numpy", "ml_dtypes"}


def test_the_classes_found_without_onnx_are_those_of_onnx():
    check = "import opforge._text.protos as p, onnx; assert p.ModelProto is onnx.ModelProto"
    subprocess.run([sys.executable, "-c", check], check=True)
    assert protos.named("NodeProto") is onnx.NodeProto


def test_a_model_too_large_to_serialize_is_printed_in_parts():
    model = text.parse_model(in_graph('y = F <t = float[2] {1, 2}, s = ["a"]> (x)'))

    class ModelProto:
        """Stands in for a model of more than 2 GiB."""

        ListFields = model.ListFields

        def __new__(cls, **given):
            return onnx.ModelProto(**given) if given else super().__new__(cls)

        def SerializePartialToString(self):
            raise ValueError("exceeds maximum protobuf size of 2GB")

    assert "".join(printer.print_pieces(ModelProto())) == text.to_text(model)


def test_fields_that_protobuf_does_not_know_are_passed_over():
    node = text.parse_node("y = F <k = -1> (x)")
    group, wrong_encoding, far = b"\xa3\x06\x0a\x01z\xa4\x06", b"\x08\x05", b"\xf9\x7f" + bytes(8)
    node.MergeFromString(group + wrong_encoding + far)
    node.attribute[0].MergeFromString(b"\xa0\x01\x63")
    assert text.to_text(node) == "y = F <k = -1> (x)"
