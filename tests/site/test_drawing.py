from itertools import pairwise
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opforge._pages.drawing import body_drawing
from opforge._pages.drawing.layout import lay_out
from opforge._pages.drawing.parts import Box


def drawn(nodes, signature="(x) => (y)"):
    body = f'<domain: "d", opset_import: ["" : 18]> F {signature} {{ {nodes} }}'
    return ElementTree.fromstring(body_drawing(body, lambda name: f"{name}.html"))


def words(element):
    return [text.text for text in element.iter("text")]


def test_operators_are_links_and_constants_stand_in_their_users():
    picture = drawn(
        'c = Constant <value_float = 0.5> () h = CastLike (c, x) y = Div <s = "<&"> (h, x)'
    )
    assert [(a.get("href"), words(a)) for a in picture.iter("a")] == [
        ("Div.html", ["Div", "(0.5, •)", 's = "<&"'])
    ]


def test_a_subgraph_has_a_panel_and_its_node_takes_what_it_reads():
    branches = (
        "then_branch = a () => (t) { t = Neg (x) }, else_branch = b () => (e) { e = Abs (x) }"
    )
    picture = drawn(f"y = If <{branches}> (c)", "(c, x) => (y)")
    main, then, _ = picture.iter("figure")
    assert (then.findtext("figcaption"), words(then)) == ("If #1: then_branch", ["x", "Neg", "t"])
    assert [path.get("class") for path in main.iter("path")].count("line captured") == 1


def test_text_that_does_not_parse_is_not_drawn():
    assert body_drawing("F (", str) == ""


@given(
    st.lists(st.tuples(st.lists(st.integers(0, 99), max_size=3), st.integers(40, 200)), max_size=20)
)
def test_boxes_never_overlap_and_every_use_is_wired_from_above(nodes):
    boxes = [Box("input", "0", gives=["0"])]
    for at, (taken, _) in enumerate(nodes, 1):
        boxes.append(Box("node", str(at), takes=[str(n % at) for n in taken], gives=[str(at)]))
    layout = lay_out(boxes, [(50, 24), *((width, 24) for _, width in nodes)])
    for row in layout.rows:
        assert all(a.x + a.width / 2 < b.x - b.width / 2 for a, b in pairwise(row))
        for place in row:
            assert 0 <= place.x - place.width / 2 <= layout.width - place.width
            assert all(wire.start.y < place.y for wire in place.above)
            assert not place.box or [wire.value for wire in place.above] == list(place.box.takes)


@pytest.mark.slow
def test_every_standard_body_is_drawn(onnx_catalog):
    bodies = [b for _, op in onnx_catalog.operators() for r in op.revisions for b in r.bodies]
    assert bodies
    for body in bodies:
        picture = ElementTree.fromstring(body_drawing(body.text, str))
        assert max(int(svg.get("width")) for svg in picture.iter("svg")) < 1200, body.text
