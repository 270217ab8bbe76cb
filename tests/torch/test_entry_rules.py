"""A file of definitions is refused where torchgen refuses it."""

import pytest

import opforge
from opforge._readers.torch.entry_rules import DISPATCH_KEYS, TAGS
from tests.torch.conftest import HERE

PLAIN = "- func: f(Tensor self, int k=1) -> Tensor\n  "
OUT = "- func: f.out(Tensor self, int k=1, *, Tensor(a!) out) -> Tensor(a!)\n  "
CPU = "dispatch: {CPU: f_cpu}"
DELEGATE = f"{PLAIN}structured_delegate: f.out\n"
STRUCTURED = f"{OUT}structured: True\n  {CPU}\n"
REFUSED = {
    f"{PLAIN}dispach: {{CPU: f}}": "`dispach`\n  hint: did you mean `dispatch",
    f"{PLAIN}colour: red": "the keys are autogen,",
    f"{PLAIN}{CPU}\n  dispatch: {{CUDA: f}}": "3:3: error: duplicate key `dispatch`",
    f"{PLAIN}dispatch:\n    CPU, CUAD: f": "3:5: error: torchgen takes no dispatch key `CUAD`",
    f"{PLAIN}dispatch: {{cpu: f}}": "did you mean `CPU`",
    f"{PLAIN}dispatch: {{CPU CUDA: f}}": "no dispatch key `CPU CUDA`",
    f"{PLAIN}dispatch: {{XLA: f}}": "in a file of its own",
    f"{PLAIN}dispatch:\n    CPU:": "name is missing",
    f"{PLAIN}dispatch: {{CPU: [f]}}": "must be text",
    f"{PLAIN}dispatch:\n  CPU: f": "unknown key `CPU`",
    f"{PLAIN}tags: [core, pointwize]": "did you mean `pointwise`",
    f"{PLAIN}tags: mine": "tags.yaml beside",
    f"{PLAIN}variants: function, methods": "did you mean `method`",
    f"{PLAIN}variants: [function]": "must be text",
    f"{PLAIN}device_check: Sometimes": "`ExactSame` and `NoCheck`",
    f"{PLAIN}manual_cpp_binding: maybe": "must be true or false",
    f"{PLAIN}{CPU}\n  manual_kernel_registration: True": "has no effect",
    PLAIN
    + "dispatch: {CompositeExplicitAutograd: a, CompositeImplicitAutograd: b}": "exclude each",
    f"{PLAIN}structured: True\n  {CPU}": "only an out variant",
    f"{PLAIN}python_module: nn\n  variants: method": "cannot be a method",
    f"{PLAIN}cpp_no_default_args: [self]": "no argument `self` has a default",
    f"{PLAIN}structured_inherits: Base": "needs `structured: True`",
    f"{PLAIN}ufunc_inner_loop: f (All)": "needs `structured: True`",
    f"{PLAIN}{CPU}\n{OUT}variants: method": "cannot be a method",
    f"{DELEGATE}{OUT}{CPU}": "which is not `structured`",
    f"{DELEGATE}  {CPU}\n{STRUCTURED}": "already gives the kernel for CPU",
    f"{DELEGATE}  device_guard: False\n{STRUCTURED}": "always has a device guard",
    f"{DELEGATE}{STRUCTURED}  structured_delegate: f.out": "an out variant cannot have",
}
TAKEN = [
    f"{PLAIN}dispatch:",
    f"{PLAIN}dispatch: {{}}",
    f"{PLAIN}dispatch:\n    CPU,CUDA: f\n    CompositeExplicitAutograd: g",
    f"{PLAIN}tags: core\n  variants: function, method\n  device_check: NoCheck",
    f"{PLAIN}cpp_no_default_args: [k]\n  device_guard: no",
    f"{DELEGATE}  dispatch: {{SparseCPU: g}}\n{STRUCTURED.replace('True', 'yes')}",
]


def load(folder, text):
    (folder / "ops.yaml").write_text(text)
    return opforge.load(folder / "ops.yaml")


@pytest.mark.parametrize(("text", "words"), REFUSED.items(), ids=range(len(REFUSED)))
def test_a_mistake_is_named(tmp_path, text, words):
    with pytest.raises(opforge.OpforgeError) as raised:
        load(tmp_path, text)
    assert words in str(raised.value)
    assert all(problem.location.line for problem in raised.value.diagnostics)


@pytest.mark.parametrize("text", [*TAKEN, f"{PLAIN}use_c10_dispatcher: full"])
def test_what_some_release_takes_is_read(tmp_path, text):
    assert load(tmp_path, text).operator("f")


def test_a_misspelt_key_does_not_make_an_operator_decompose(opforge_cli):
    done = opforge_cli("show", "scale", "--source", HERE / "data/misspelt_key.yaml")
    assert (done.returncode, done.stdout) == (2, "")
    assert "misspelt_key.yaml:3:3: error: unknown key `dispach`" in done.stderr


def test_a_release_brings_its_own_tags(tmp_path):
    (tmp_path / "tags.yaml").write_text("- tag: mine\n  desc: New.\n")
    assert load(tmp_path, f"{PLAIN}tags: mine").operator("f").latest.tags == ("mine",)


@pytest.mark.slow
def test_torchgen_agrees(in_torch):
    answer = in_torch("torchgen_verdicts.py", [*TAKEN, *REFUSED])
    verdicts = zip([*TAKEN, *REFUSED], answer["takes"], strict=True)
    assert [text for text, taken in verdicts if taken] == TAKEN
    assert set(answer["keys"]) == DISPATCH_KEYS - {"Math", "DefaultBackend"}
    assert set(answer["tags"]) == TAGS
