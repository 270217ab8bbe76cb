"""Puts the compiled parser and printer of ONNX text into a wheel, where there is a C compiler."""

import os
import runpy
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CompileText(BuildHookInterface):
    def initialize(self, version, build_data):
        self.scratch = tempfile.TemporaryDirectory()
        if os.environ.get("OPFORGE_UNCOMPILED"):
            return
        script = runpy.run_path(str(Path(self.root, "scripts/compile_text.py")))
        if version == "editable":
            script["compile_in_place"]()
        elif modules := script["compiled_modules"](Path(self.scratch.name)):
            place = script["FOLDER"].relative_to(script["SOURCE"])
            build_data["force_include"][str(modules)] = place.as_posix()
            build_data.update(pure_python=False, infer_tag=True)

    def finalize(self, version, build_data, artifact_path):
        self.scratch.cleanup()
