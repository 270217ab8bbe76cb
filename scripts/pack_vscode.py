"""Packs editors/vscode into a .vsix, with its client bundled and the schemas of our YAML.

python scripts/pack_vscode.py dist/opforge.vsix
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from opforge import __version__
from opforge._readers.own import layout
from opforge._readers.runtimes import layout as runtime_layout

ROOT = Path(__file__).resolve().parent.parent
MODULES = ROOT / "requirements/node/node_modules"


def pack(output: Path) -> None:
    source = ROOT / "editors/vscode"
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(shutil.copytree(source, Path(scratch, "extension")))
        shutil.copy(ROOT / "LICENSE", draft)
        (draft / "operators.schema.json").write_text(layout.json_schema(), "utf-8")
        (draft / "runtime.schema.json").write_text(runtime_layout.json_schema(), "utf-8")

        def run(tool: str, *arguments: object) -> None:
            command = [MODULES / ".bin" / tool, *map(str, arguments)]
            subprocess.run(command, cwd=draft, env=os.environ | {"NODE_PATH": MODULES}, check=True)

        bundling = ["--bundle", "--platform=node", "--external:vscode", "--log-level=warning"]
        run("esbuild", source / "extension.js", "--outfile=extension.js", *bundling)
        packing = ["--no-git-tag-version", "--no-dependencies", "--allow-missing-repository"]
        run("vsce", "package", __version__, "--out", output.resolve(), *packing)


if __name__ == "__main__":
    pack(Path(sys.argv[1]))
