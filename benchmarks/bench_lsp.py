"""The language server on MiniLM's text, driven through the protocol as an editor drives it."""

import statistics
from pathlib import Path

import onnx

from benchmarks.measure import Figure, against, cpu_seconds, opforge_cost
from tests import support
from tests.lsp.editor import CURSOR, Editor


def median_milliseconds(editor, work):
    """Of the CPU time that the server's process takes for it, as Linux counts that."""

    def used():
        threads = Path("/proc", str(editor.client._server.pid)).glob("task/*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e6

    times = []
    for _ in range(30):
        start = used()
        work()
        times.append(used() - start)
    return statistics.median(times)


def with_a_new_line(text, line):
    middle = text.index("\n  [", len(text) // 2)
    return f"{text[:middle]}\n  {line}{text[middle:]}"


def speed(editor, path, text):
    file = editor.open(with_a_new_line(text, f"extra{CURSOR} = Identity(input_ids)"), path)
    assert file.diagnostics() == []

    def edit():
        file.type("a")
        assert file.diagnostics() == []

    ours = median_milliseconds(editor, edit)
    onnx_ms = 1e3 * cpu_seconds(
        lambda: onnx.shape_inference.infer_shapes(onnx.parser.parse_model(text)), repeat=30
    )
    name = "From an edit to its diagnostics ÷ onnx parsing and inferring shapes"
    yield against(name, ours, onnx_ms, "ms", 25)
    file.close()
    file = editor.open(with_a_new_line(text, f"extra = Relu(i{CURSOR}"), path)

    def complete():
        file.replace(file.cursor - 1, file.cursor, file.text[file.cursor - 1])
        assert file.offers()

    yield Figure("From an edit to a completion", median_milliseconds(editor, complete), "ms")


def run():
    path = Path("minilm.onnxtxt").resolve()
    opforge_cost("convert", support.minilm(), path, "--external-data")
    with Editor(path.parent) as editor:
        yield from speed(editor, path, path.read_text("utf-8"))
