"""The language server on MiniLM's text, driven through the protocol as an editor drives it."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import onnx

from benchmarks.measure import Figure, cpu_seconds
from tests import support
from tests.lsp.editor import CURSOR, Editor

EDITS = 1000
# By then every cache is warm.
SETTLED = 100


class Server:
    """What Linux says of the server's process."""

    def __init__(self, editor):
        self._folder = Path("/proc", str(editor.client._server.pid))

    def cpu(self):
        threads = self._folder.glob("task/*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9

    def megabytes(self):
        pages = int((self._folder / "statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 2**20

    def median_cost(self, work, repeat=30):
        """Its CPU time and the wall time, in milliseconds."""
        costs = []
        for _ in range(repeat):
            cpu, wall = self.cpu(), time.perf_counter()
            work()
            costs.append((1e3 * (self.cpu() - cpu), 1e3 * (time.perf_counter() - wall)))
        return [statistics.median(column) for column in zip(*costs, strict=True)]


def with_a_new_line(text, line):
    middle = text.index("\n  [", len(text) // 2)
    return f"{text[:middle]}\n  {line}{text[middle:]}"


def speed(editor, path, text):
    server = Server(editor)
    file = editor.open(with_a_new_line(text, f"extra{CURSOR} = Identity(input_ids)"), path)
    assert file.diagnostics() == []

    def edit():
        file.type("a")
        assert file.diagnostics() == []

    cpu, wall = server.median_cost(edit)
    onnx_ms = 1e3 * cpu_seconds(
        lambda: onnx.shape_inference.infer_shapes(onnx.parser.parse_model(text)), repeat=30
    )
    yield Figure(
        "From an edit to its diagnostics, against onnx parsing and inferring shapes",
        cpu / onnx_ms,
        "×",
        at_most=25,
        detail=f"{cpu:.0f} ms ({wall:.0f} ms of wall time) against {onnx_ms:.1f} ms",
    )
    file.close()
    for what, line in [("operators", "extra = R"), ("values", "extra = Relu(i")]:
        file = editor.open(with_a_new_line(text, line + CURSOR), path)

        def complete(file=file):
            file.replace(file.cursor - 1, file.cursor, file.text[file.cursor - 1])
            return file.offers()

        cpu, wall = server.median_cost(complete)
        detail = f"{len(complete())} offers; {wall:.0f} ms of wall time"
        yield Figure(
            f"From an edit to its diagnostics and a completion of {what}", cpu, "ms", detail=detail
        )
        file.close()


def memory(editor, path, text):
    server, sizes = Server(editor), []
    file = editor.open(with_a_new_line(text, CURSOR), path)
    line = "v{} = Cast <to = 1> (input_ids)"
    keys = "".join(f"{line.format(number)}\n  " for number in range(EDITS))
    for count, key in enumerate(keys[:EDITS]):
        file.type(key)
        file.diagnostics()
        if count % 10 == 0:
            file.offers()
            file.hover()
        sizes.append(server.megabytes())
    early, late = max(sizes[SETTLED : 2 * SETTLED]), max(sizes[-SETTLED:])
    detail = f"{late:.0f} MB against {early:.0f} MB"
    name = f"Memory after {EDITS:,} edits, against that after {2 * SETTLED}"
    yield Figure(name, late / early, "×", at_most=1.05, detail=detail)


def run():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "minilm.onnxtxt")
        convert = ["convert", support.minilm(), path, "--external-data"]
        subprocess.run([sys.executable, "-m", "opforge", *convert], check=True, capture_output=True)
        with Editor(path.parent) as editor:
            yield from speed(editor, path, path.read_text("utf-8"))
            yield from memory(editor, path, path.read_text("utf-8"))
