"""Builds a template folder that a test writes out."""

from opforge import model as m
from opforge._build import pipeline
from opforge._targets.output import TargetOptions


def small_catalog(**domains):
    """Each domain has the opsets 1 to 3, and its operators have the revisions 1 and 3."""
    revisions = (m.Revision(since=1, extras={"note": ["kept"]}), m.Revision(since=3))
    return m.Catalog(
        domains=tuple(
            m.Domain(
                name=name,
                backend="onnx",
                opsets=(1, 2, 3),
                operators=tuple(m.Operator(name=op, revisions=revisions) for op in sorted(names)),
            )
            for name, names in domains.items()
        )
    )


CATALOG = small_catalog(first=["LeakyRelu", "Add"], second=["Add"])


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def contents(folder):
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {p.relative_to(folder).as_posix(): p.read_bytes().decode("latin-1") for p in files}


def build(tmp_path, files, catalog=CATALOG):
    """Gives the text of each output by its path."""
    folder = write(tmp_path / "mine", files)
    pipeline.build(catalog, tmp_path / "out", [str(folder)], TargetOptions())
    return contents(tmp_path / "out/mine")


def render(tmp_path, text, catalog=CATALOG):
    return build(tmp_path, {"a.jinja": text}, catalog)["a"].encode("latin-1").decode()
