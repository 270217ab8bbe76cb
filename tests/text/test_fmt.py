import onnx
import pytest

from opforge import text
from tests.text.helpers import format_text, in_graph

TYPED = """\


# Licence.

# The model.
<
  ir_version: 10, # the oldest that works
  opset_import: ["": 21,]
>
g (float[2] x, # batch
   float[2] bias = {.5, +1}) => (float[2] y)
<float16[1] h = {1.5}, bool[2] m = {true, # first
   false}>
{   # body

    t=Add(x,bias)   # shift\t


    # Scale it.
    y = my.Op (t) <k: int = 3, ks = [1, 2.5,],
       # rarely needed
       fast = true>
    # nothing after this

}

# end"""

FORMATTED = """\
# Licence.

# The model.
<
  ir_version: 10,  # the oldest that works
  opset_import: ["" : 21]
>
g (
  float[2] x,  # batch
  float[2] bias
) => (float[2] y) <
  float[2] bias = {0.5, 1.0},
  float16[1] h = {15872},
  # first
  bool[2] m = {1, 0}
> {
  # body

  t = Add(x, bias)  # shift

  # Scale it.
  y = my.Op(t) <
    k = 3,
    ks = [1.0, 2.5],
    # rarely needed
    fast = 1
  >
  # nothing after this
}

# end
"""


def test_layout_comments_and_spellings():
    assert format_text(TYPED) == FORMATTED
    assert format_text(FORMATTED) == FORMATTED
    assert onnx.parser.parse_model(FORMATTED) == text.parse_model(TYPED)


@pytest.mark.parametrize(
    "source",
    [
        "# a graph\ng (x) => (y) {\n  y = Relu(x)\n}\n",
        '# above\n<domain: "d">\n# below\nF <a> (x) => (y) {\n  y = Relu(x)\n}  # after\n',
        'g () => () {\n  y = F <s = "# text\n\n"> ()\n}\n',
    ],
)
def test_already_formatted(source):
    assert format_text(source) == source


def test_a_comment_outlives_an_item_that_is_not_printed():
    assert "# why" in format_text("<ir_version: 9,\n# why\nmetadata_props: []> g () => () {}")


def test_check_reports_and_fmt_rewrites(opforge_cli, tmp_path):
    folder = tmp_path / "my models"
    folder.mkdir()
    messy, clean = folder / "重み.onnxtxt", folder / "clean.onnxtxt"
    original = TYPED.replace("\n", "\r\n").encode("utf-16")
    messy.write_bytes(original)
    clean.write_text(FORMATTED)
    written = clean.stat().st_mtime_ns

    done = opforge_cli("fmt", "--check", messy, clean)
    assert (done.returncode, done.stdout) == (1, f"{messy}: not formatted\n")
    assert messy.read_bytes() == original

    assert opforge_cli("fmt", folder).returncode == 0
    assert messy.read_bytes() == FORMATTED.encode()
    assert clean.stat().st_mtime_ns == written
    assert opforge_cli("fmt", "--check", folder).returncode == 0


def test_unusable_files_are_untouched_and_do_not_stop_the_rest(opforge_cli, tmp_path):
    contents = {
        "broken.onnxtxt": in_graph("y = Add(x x)").encode(),
        "binary.onnx": text.parse_model(FORMATTED).SerializeToString(),
    }
    for name, content in (contents | {"good.onnxtxt": TYPED.encode()}).items():
        (tmp_path / name).write_bytes(content)
    done = opforge_cli("fmt", *contents, "absent.onnxtxt", "good.onnxtxt", cwd=tmp_path)
    assert done.returncode == 2
    assert done.stderr.startswith("broken.onnxtxt:3:11: error:")
    assert "binary.onnx: error: this is not ONNX text" in done.stderr
    assert "absent.onnxtxt: error: cannot read it" in done.stderr
    assert {name: (tmp_path / name).read_bytes() for name in contents} == contents
    assert (tmp_path / "good.onnxtxt").read_text() == FORMATTED


def test_standard_input_with_a_warning(opforge_cli):
    done = opforge_cli("fmt", "-", input='g()=>(){y=F<s="a\\nb">()}')
    assert (done.returncode, done.stdout) == (0, 'g () => () {\n  y = F <s = "anb"> ()\n}\n')
    assert done.stderr.startswith("<stdin>:1:17: warning: this backslash is dropped")


@pytest.mark.parametrize(
    ("note", "lines"),
    [
        ('doc_string: "a # b"  # why', ["# why", '#@proto doc_string: "a # b"']),
        ("doc_string: '\"#' # it's so", ["# it's so", '#@proto doc_string: "\\"#"']),
        ("# only this", ["# only this"]),
        ('doc_string: "a" #@proto x', ["# #@proto x", '#@proto doc_string: "a"']),
    ],
)
def test_a_comment_at_the_end_of_a_structured_one_stays(note, lines):
    formatted = format_text(in_graph(f"#@proto {note}\ny = Relu(x)"))
    assert [line.strip() for line in formatted.splitlines()[2:-2]] == lines
    assert format_text(formatted) == formatted
