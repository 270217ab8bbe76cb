"""Awkward names, defaults and docs go through every target, and the results are run."""

import ast
import json
import random
import re
import subprocess
import sys
import tempfile
import warnings
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings

import opforge
from opforge import model as m
from opforge._build import pipeline
from opforge._build.targets import TARGETS
from opforge._codegen.names import module_names
from opforge._targets.output import TargetOptions
from tests.browsers import Watched
from tests.guards import some
from tests.hostile import NAMES, TEXTS, catalogs
from tests.site.pages import broken_links, read
from tests.templates.programs import ONNX_OPTIONS, Program, run
from tests.templates.samples import sampled_nodes
from tests.typescript.packages import compile_package

FEW = settings(max_examples=4, phases=[Phase.generate])
SPOKEN = [text for text in TEXTS if text.isprintable() and text.strip()]


def build(catalog, folder, targets=tuple(TARGETS)):
    out = Path(folder, "a", "b", "out")
    pipeline.build(catalog, out, targets, TargetOptions())
    files = some(path for path in Path(folder).rglob("*") if path.is_file())
    assert all(path.is_relative_to(out) for path in files)
    assert len({str(path).casefold() for path in files}) == len(files)
    return out


def everything_awkward(backend):
    """Each awkward name as an operator, an input and an attribute, and each text as their docs."""

    def operator(position, name):
        text = SPOKEN[position % len(SPOKEN)]
        tensor = m.TensorType("float32")
        string = {"type": m.ScalarType("string"), "presence": "optional", "default": text}
        revision = m.Revision(
            since=1,
            parameters=(
                m.Parameter(name=name, role="operand", type=tensor, doc=text),
                m.Parameter(name=NAMES[position - 1], role="attribute", **string),
            ),
            results=(m.Parameter(name=name, role="result", type=tensor),),
            doc=f"Start {text} end.",
        )
        return m.Operator(name=name, revisions=(revision,))

    operators = sorted((operator(*pair) for pair in enumerate(NAMES)), key=lambda op: op.name)
    opsets = (1,) if backend == "onnx" else ()
    return m.Domain(
        name=f"../{backend}", backend=backend, opsets=opsets, operators=tuple(operators)
    )


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    catalog = m.Catalog(
        domains=tuple(map(everything_awkward, ["onnx", "tensorflow", "paddle", "torch"]))
    )
    return build(catalog, tmp_path_factory.mktemp("awkward"))


def python_trees(folder):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for file in (*folder.rglob("*.py"), *folder.rglob("*.pyi")):
            compile(file.read_bytes(), file, "exec")
            yield ast.parse(file.read_bytes())


@settings(max_examples=40)
@given(catalogs())
def test_every_target_takes_any_catalog(catalog):
    with tempfile.TemporaryDirectory() as folder:
        out = build(catalog, folder)
        assert opforge.load(out / "catalog.json") == catalog
        dumped = {op["type"] for op in json.loads((out / "operators.json").read_bytes())}
        names = [operator.name for _, operator in catalog.operators()]
        # A name that two domains have is written once bare, and once with its domain.
        assert dumped >= set(names)
        assert len(dumped) == len(names)
        assert list(python_trees(out))
        assert broken_links(out / "site") == []
        for page in some((out / "site").rglob("*.html")):
            for tag, attributes in read(page).tags:
                assert not [name for name in attributes if name.startswith("on")]
                assert not attributes.get("href", "").lower().startswith("javascript:")
                assert tag != "script" or "src" in attributes or attributes["id"] == "passages"


@pytest.mark.parametrize("target", ["python", "onnxscript"])
def test_python_keeps_the_text(awkward, target):
    constants = [
        node.value
        for tree in python_trees(awkward / target)
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    ]
    docs = " ".join(" ".join(constants).split())
    assert [text for text in SPOKEN if text not in constants] == []
    assert [text for text in SPOKEN if f"Start {text} end." not in docs] == []


def import_everything(catalog, out):
    modules = module_names(catalog)
    for target in ("python", "onnxscript"):
        wanted = [name for (_, opset), name in modules.items() if opset]
        if wanted:
            script = f"from ops import {', '.join(wanted)}"
            done = subprocess.run(
                [sys.executable, "-c", script], cwd=out / target, capture_output=True
            )
            assert done.returncode == 0, done.stderr.decode()


@pytest.mark.slow
def test_the_awkward_packages_import_and_compile(awkward):
    import_everything(opforge.load(awkward / "catalog.json"), awkward)
    compile_package(awkward / "typescript")
    sources = " ".join(f.read_text("utf-8") for f in (awkward / "typescript/src").rglob("*.ts"))
    assert [
        t
        for t in SPOKEN
        if not set(t) & set("*@`") and f"Start {t} end." not in " ".join(sources.split())
    ] == []


@pytest.mark.slow
@FEW
@given(catalogs(operators=8))
def test_any_packages_import_and_compile(catalog):
    with tempfile.TemporaryDirectory() as folder:
        out = build(catalog, folder, ["python", "onnxscript", "typescript"])
        import_everything(catalog, out)
        compile_package(out / "typescript")


@pytest.mark.slow
@FEW
@given(catalogs(operators=4))
def test_pages_run_nothing_from_a_registry(started, catalog):
    with tempfile.TemporaryDirectory() as folder, closing(Watched(started("chromium"))) as browser:
        page = browser.new_page()
        for file in some((build(catalog, folder, ["site"]) / "site").rglob("*.html")):
            page.goto(file.as_uri() + "#compare-1-2")
            page.fill("#search", "start")
            page.wait_for_selector("#results a")
            assert page.evaluate("window.ran") is None


@pytest.mark.slow
@pytest.mark.parametrize("language", ["cpp", "rust"])
def test_compiled_languages_keep_the_text(awkward, tmp_path, language):
    drawn = []
    settings(FEW, max_examples=12)(given(catalogs(operators=3))(lambda c: drawn.append(c)))()
    domains = [
        *(d for c in drawn for d in c.domains),
        *opforge.load(awkward / "catalog.json").domains,
    ]
    every_text = [m.Revision(since=1, doc=f"Start {text}\n{text} end {text}") for text in TEXTS]
    operators = tuple(
        m.Operator(name=f"T{at:02}", revisions=(r,)) for at, r in enumerate(every_text)
    )
    domains.append(m.Domain(name="texts", backend="onnx", opsets=(1,), operators=operators))
    catalog = m.Catalog(domains=tuple({domain.name: domain for domain in domains}.values()))
    program = Program(language, catalog, tmp_path)
    assert program.disagreements(catalog, list(sampled_nodes(catalog, random.Random(0), 3))) == []
    sources = " ".join(f.read_text("utf-8") for f in (awkward / language).rglob("*") if f.is_file())
    assert [text for text in SPOKEN if f"Start {text} end." not in sources] == []
    if language == "cpp":
        (tmp_path / "a.cc").write_text('#include "ops/onnx_registry.h"\n')
        run("g++", *ONNX_OPTIONS, "-fsyntax-only", "a.cc", cwd=tmp_path)
    else:
        run(
            "cargo",
            "doc",
            "--offline",
            "--config=build.rustdocflags=['-Dwarnings']",
            cwd=tmp_path / "rust",
        )
        pages = some((tmp_path / "rust/target/doc/ops").rglob("index.html"))
        assert [
            p
            for p in pages
            if re.search("<script>window.ran|<img src=x|=.javascript:", p.read_text())
        ] == []
