"""The example in examples/tablegen."""

import json

import pytest

import opforge
from opforge import model as m
from opforge._build import pipeline
from opforge._targets.output import TargetOptions
from tests.support import ROOT
from tests.templates.programs import run
from tests.test_text_stays_text import everything_awkward

EXAMPLE = ROOT / "examples/tablegen"


def test_it_is_short():
    assert sum(len(file.read_text().splitlines()) for file in EXAMPLE.iterdir()) < 100


@pytest.mark.slow
def test_llvm_reads_a_record_for_each_operator(tmp_path):
    domains = (*opforge.load("onnx", "onnxruntime").domains, everything_awkward("onnx"))
    pipeline.build(m.Catalog(domains=domains), tmp_path, [str(EXAMPLE)], TargetOptions())
    dumps = {
        file.stem: json.loads(run("llvm-tblgen", "--dump-json", file, cwd=file.parent))
        for file in (tmp_path / "tablegen").glob("*.td")
    }
    operators = [name for dump in dumps.values() for name in dump["!instanceof"]["Op"]]
    records = dumps["ai.onnx"]
    assert len(operators) == sum(len(list(domain.valid_in())) for domain in domains)
    arguments = {
        name: records[kind["def"]] for kind, name in records["AI_ONNX_ConvOp"]["arguments"]["args"]
    }
    assert list(arguments)[:4] == ["X", "W", "B", "auto_pad"]
    assert "float16" in arguments["X"]["types"]
    assert "Optional" in arguments["B"]["!superclasses"]
    assert arguments["auto_pad"]["defaultValue"] == '"NOTSET"'
