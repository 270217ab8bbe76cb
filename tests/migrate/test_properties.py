"""Generated graphs keep their results on the way to any opset, and back."""

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.migrate.moving import assert_equivalent, model, moved

AXES = st.integers(0, 2)


def with_axes(opset, since, name, value, axis, attributes=""):
    """A node whose `axes` are an attribute before the opset `since`, and then an input."""
    if opset < since:
        return f"$ = {name} <axes = [{axis}]{attributes}> ({value})"
    return f"$a = Constant <value = int64[1] {{{axis}}}> ()  $ = {name} ({value}, $a)"


@st.composite
def steps(draw, opset):
    """Nodes from `@` to `$`, both of rank 3. Names that start with `$` are their own."""
    axis = draw(st.integers(-3, 2) if opset >= 11 else AXES)
    reduction = draw(st.sampled_from(["ReduceMax", "ReduceMean", "ReduceL2", "ReduceSum"]))
    reduced = with_axes(opset, 13 if reduction == "ReduceSum" else 18, reduction, "@", axis)
    raised = with_axes(opset, 13, "Unsqueeze", "@", abs(axis)).replace("$", "$u")
    choices = [
        f"$ = {draw(st.sampled_from(['Softmax', 'LogSoftmax']))} <axis = {axis}> (@)",
        "$ = Softmax(@)",
        "$ = Dropout(@)",
        f"$ = Concat <axis = {axis}> (@, @)",
        f"$ = Transpose <perm = {draw(st.permutations([0, 1, 2]))}> (@)",
        reduced.replace("$", "$r") + "  $ = Sub(@, $r)",
        f"{raised}  {with_axes(opset, 13, 'Squeeze', '$u', abs(axis))}",
    ]
    if opset < 11:
        choices += ["$ = Clip <min = -0.5> (@)", "$ = Pad <pads = [0,1,0,0,0,2], value = 1.0> (@)"]
    else:
        choices.append('$c = Constant <value = float {0.5}> ()  $ = Clip(@, "", $c)')
    if opset >= 14:
        choices.append("$ = HardSwish(@)")
    if opset >= 18:
        split = f"$, $b = Split <axis = {axis}, num_outputs = 2> ($c)"
        choices.append(f"$c = Concat <axis = {axis}> (@, @, @)  {split}")
    if opset >= 20:
        choices.append("$ = Gelu(@)")
    nodes = draw(st.sampled_from(choices))
    if draw(st.integers(0, 4)):
        return nodes
    branch = f"b () => (float[?,?,?] $t) {{ {nodes.replace('$', '$t')} }}"
    condition = "$s = Constant <value = float {1}> ()  $k = Greater($s, $s)"
    return f"{condition}  $ = If($k) <then_branch = {branch}, else_branch = {branch}>"


@st.composite
def graphs(draw):
    opset = draw(st.integers(9, 23))
    chain = draw(st.lists(steps(opset), min_size=1, max_size=5))
    nodes = [step.replace("@", f"v{i}").replace("$", f"v{i + 1}") for i, step in enumerate(chain)]
    sizes = ",".join(draw(st.lists(st.sampled_from(["2", "4", "N"]), min_size=3, max_size=3)))
    body = "\n".join(nodes)
    return opset, f"(float[{sizes}] v0) => (float[?,?,?] v{len(chain)}) {{ {body} }}"


@settings(max_examples=80)
@given(graphs(), st.integers(10, 23))
def test_a_graph_computes_the_same_there_and_back(standard, graph, target):
    source = model(*graph)
    there = moved(source, standard, target)
    assert_equivalent(source, there)
    assert_equivalent(source, moved(there, standard, max(graph[0], 10)))
