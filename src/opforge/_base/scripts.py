"""Starts one of opforge's scripts in any interpreter."""

from pathlib import Path

# Neither the script's neighbours, such as onnx/, nor the working folder may shadow a real package.
_LAUNCHER = (
    "import sys; sys.path[:] = [p for p in sys.path if p]; import runpy; del sys.argv[0]; "
    "runpy.run_path(sys.argv[0], run_name='__main__')"
)


def script_command(python: str, script: Path, afterwards: str = "") -> list[str]:
    return [python, "-c", f"{_LAUNCHER}\n{afterwards}", str(script)]
