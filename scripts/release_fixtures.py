"""Makes the generated files of this version's folder in tests/compatibility/released.

Write the others by hand first. Once the version is released, none of them may change, so files that
exist are replaced only with `--again`.
"""

import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from msgspec.structs import replace

import opforge
from opforge._build import pipeline
from opforge._targets.output import TargetOptions

ROOT = Path(__file__).resolve().parent.parent
GENERATED = (
    "catalog.json",
    "python",
    "rendered",
    "runtimes/measured.yaml",
    "runtimes/measured-cases",
)
SOURCES = "tf.pbtxt", "ops.yaml", "native_functions.yaml", "functions.yaml"
MEASURE = "conformance backend.py --name measured -o runtimes/measured.yaml --jobs 1"
CASES = "--operator Abs --operator CumSum --opset 13-14"


def run(words):
    subprocess.run([sys.executable, "-B", "-m", "opforge", *words.split()], check=True)


def small_catalog():
    """Every kind of source, with one of the standard's operators."""
    sources = (Path("sources", name) for name in SOURCES)
    whole = opforge.load("operators.yaml", *sources, *sorted(Path("runtimes").glob("*.yaml")))
    own = [domain for domain in whole.domains if not domain.name.startswith("ai.onnx")]
    standard = replace(
        whole.domain("ai.onnx"), operators=(without_prose(whole.operator("Resize")),)
    )
    return replace(whole, domains=(*own, standard))


def without_prose(operator):
    """The docs and examples are ONNX's, and are not ours to commit."""

    def bare(records):
        return tuple(replace(record, doc="") for record in records)

    revisions = (
        replace(
            revision,
            doc="",
            examples=(),
            parameters=bare(revision.parameters),
            results=bare(revision.results),
            type_variables=bare(revision.type_variables),
        )
        for revision in operator.revisions
    )
    return replace(operator, revisions=tuple(revisions))


def generate():
    run(f"{MEASURE} {CASES}")
    run("build operators.yaml onnx -t ./templates -o out")
    Path("out/templates").rename("rendered")
    catalog, options = small_catalog(), TargetOptions(package="released_ops")
    pipeline.build(catalog, Path("out"), ["json"], options)
    pipeline.build(replace(catalog, domains=catalog.domains[:-1]), Path("out"), ["python"], options)
    for name in ("catalog.json", "python"):
        Path("out", name).rename(name)


def main():
    release = ROOT / "tests/compatibility/released" / opforge.__version__
    if (release / "catalog.json").exists() and sys.argv[1:] != ["--again"]:
        sys.exit(f"{release} has its generated files. Until it is released, --again replaces them.")
    names = [Path(name).name for name in GENERATED]
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        shutil.copytree(release, "copy", ignore=shutil.ignore_patterns(*names))
        with chdir("copy"):
            generate()
        shutil.rmtree(release)
        shutil.copytree("copy", release, ignore=shutil.ignore_patterns("out", "__pycache__"))


if __name__ == "__main__":
    main()
