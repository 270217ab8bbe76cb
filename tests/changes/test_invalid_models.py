"""`impact` does not pass a model that no runtime would load."""

import pytest

import opforge


def write(folder, nodes):
    (folder / "m.onnxtxt").write_text(
        '<ir_version: 8, opset_import: ["" : 13]>\n'
        f"g (float[2, 3] x, float[4, 5] z) => (float[2, 3] y) {{\n{nodes}\n}}"
    )
    return folder / "m.onnxtxt"


@pytest.mark.parametrize(
    "node", ["y = Add(x, z)", "y = Relu(q)", "y = Relu <foo = 1> (x)", "y = Relu(x, x)"]
)
def test_an_invalid_node_needs_action(tmp_path, node):
    model = write(tmp_path, node)
    moved, judged = opforge.impact(model, to=17), opforge.impact(model, runtime="onnx@17")
    assert moved.action_needed
    assert [place.line for mistake in moved.mistakes for place in mistake.nodes] == [3]
    assert not judged.runtime.supported


@pytest.mark.parametrize("form", ["text", "markdown", "github"])
def test_each_format_names_the_mistake(opforge_cli, tmp_path, form):
    done = opforge_cli("impact", write(tmp_path, "w = Relu(x)"), "--to", "17", "--format", form)
    assert done.returncode == 1
    assert "Not valid as it is" in done.stdout
    assert "`y` is undefined" in done.stdout


def test_nodes_out_of_order_and_stale_shapes_are_no_obstacle(tmp_path):
    assert not opforge.impact(write(tmp_path, "y = Relu(z)"), to=17).action_needed
    assert not opforge.impact(write(tmp_path, "y = Relu(a)\na = Relu(x)"), to=17).action_needed
