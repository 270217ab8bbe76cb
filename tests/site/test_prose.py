import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opforge._pages.highlight import highlight
from opforge._pages.maths import mathml
from opforge._pages.prose import to_html
from opforge._pages.summary import summary
from tests.guards import must_see, saw
from tests.hostile import texts
from tests.site.pages import Document


@pytest.mark.parametrize(
    "doc",
    [
        "Takes (Tensor<T>) and <axis>.",
        "{{ x }} and {% y %}",
        "${a} or ${b}, $5 and $6",
        "alpha*x + beta*y, f(Xt*(W) + H*(R))",
        r"C:\new\table and \\server\share",
        "x[i](y) and [go](javascript:alert(1)) and Loop[body](%a)",
        "<script>alert(1)</script> &lt; </div> x",
        "[label]: not a link definition",
        "One of 'keys_*' and 'values_*'",
        "state_ops._temporary_variable([1], types.float_)",
        "Run $(pwd) or $(date), for $ 5 or maybe even $ 6",
    ],
)
def test_what_is_not_markup_stays_text(doc):
    assert Document(to_html(doc)).text == doc


@pytest.mark.parametrize(
    ("doc", "tag"),
    [
        ("$x^2$", "msup"),
        ("$$\n\\frac{a}{b}\n\n- c\n$$", "mfrac"),
        ("so \\\\(y = x^2\\\\).", "msup"),
        (":math:`x_i`", "msub"),
        ("Where\n.. math::\n\n    \\sqrt{x}\n\nholds.", "msqrt"),
        ("$$a = b \\\\ c = d$$", "mtable"),
        ("|a|b|\n|-|-|\n|1|2|", "td"),
        ("For example\n  .. code-block:: python\n\n    x = 1\n", "pre"),
        ("* loop:\n        for (;;) {\n        }", "pre"),
        ("one<br>two", "br"),
        ("x = 1\ny = 2", "br"),
        ("a <b>bold</b> word", "b"),
        ("# Title", "h4"),
        ("an _important_ word", "em"),
        ("shape $(N, C_{in})$", "msub"),
        ("* $ e ^ x - 1 $ if", "msup"),
        ("such that\n\\\\[ x = r \\cos(y) \\\\]\nand", "math"),
        ("slices:\n\n    output[\\\\(i_0, i_{K-2}\\\\)]", "msub"),
        ("the state S_{t-1}", "sub"),
        ("mean_square = decay * mean_square + (1-decay) * gradient ** 2\nDelta = rate", "br"),
        ("See https://example.org/a_b.", "a"),
    ],
)
def test_markup_renders(doc, tag):
    assert tag in [name for name, _ in Document(to_html(doc)).tags]


def test_roles_and_a_stray_backtick_leave_code_as_code():
    assert to_html("See :func:`~a.b` for `x, `y` and `z`.") == (
        "<p>See <code>b</code> for `x, <code>y</code> and <code>z</code>.</p>"
    )


PIECES = ["ab", "c_d", "ef_gh", "7", "%", "#", "max{i, j}", r"\text{k\_l}", r"\frac{m}{n}", "p^{q}"]


@given(st.lists(st.sampled_from([*PIECES, "+", "<", "&", r"\\", "\n"]), max_size=8))
def test_a_formula_loses_no_letter(pieces):
    formula = f"x {' '.join(pieces)} z"
    letters = re.findall("[a-z0-9]", re.sub(r"\\(text|frac)", "", formula))
    assert re.findall("[a-z0-9]", Document(mathml(formula, display=True)).text) == letters


def test_a_formula_that_does_not_convert_stays_readable():
    assert Document(to_html("$x^^$ and $\\left($")).text == "x^^ and \\left("


def test_a_link_keeps_its_brackets_but_not_those_around_it():
    address = "https://example.org/Rectifier_(networks)"
    assert Document(to_html(f"See {address} (or {address}).")).addresses == [address] * 2


def test_a_picture_becomes_a_link():
    doc = '<div style="a">\n<img src="https://example.org/a.png" alt>\n</div>\n\n![b](https://example.org/b)'
    page = Document(to_html(doc))
    assert (page.text, page.addresses) == (
        "Figure b",
        [f"https://example.org/{n}" for n in ("a.png", "b")],
    )


SCHEMES = st.sampled_from(["https://example.com/", "javascript:", "JAVASCRIPT:", "data:", ""])


@must_see("p", "a")
@settings(max_examples=300)
@given(texts | st.builds("[text]({}{})".format, SCHEMES, texts))
def test_no_doc_can_run_or_load_anything(doc):
    for tag, attributes in Document(to_html(doc, "javascript:alert(1)//")).tags:
        saw(tag)
        assert tag not in ("script", "img", "iframe", "style", "svg", "object")
        assert not [name for name in attributes if name.startswith("on") or name == "style"]
        assert (attributes.get("href") or "http").lower().startswith(("http", "mailto:"))


@given(texts)
@pytest.mark.parametrize("language", ["python", "typescript", "onnxtxt", "cpp", "no such language"])
def test_highlighting_keeps_the_text(language, code):
    assert Document(highlight(code, language)).text == " ".join(code.split())


@pytest.mark.parametrize(
    ("doc", "expected"),
    [
        ("Adds, e.g. numbers.\nMore.", "Adds, e.g. numbers."),
        ("Scale Operator.\n\nApplies a scale. More.", "Applies a scale."),
        ("See [the doc](IR.md) for **all** of `x.y`", "See the doc for all of `x.y`"),
        ("", ""),
        ("$out = \\frac{\\sqrt{x}}{e^{a+b}} \\alpha$", "out = (√(x))/(e^(a+b)) α"),
        ("The zeta function \\\\(\\zeta(x, q)\\\\).", "The zeta function ζ(x, q)."),
        ("Stops when predicate` is false.", "Stops when predicate is false."),
        ("Like ``a.b``.", "Like `a.b`."),
        ("Sums :code:`x` on :attr:`axis`.", "Sums `x` on `axis`."),
        ("Is $max{a, b} % c$.", "Is max{a, b} % c."),
        ("Counts (a.k.a. sums) bits. More.", "Counts (a.k.a. sums) bits."),
        ("Psi (the log of\n\n`x`), for each. More.", "Psi (the log of `x`), for each."),
    ],
)
def test_summary(doc, expected):
    assert summary(doc) == expected
