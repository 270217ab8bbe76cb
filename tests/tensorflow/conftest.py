import subprocess
from pathlib import Path

import pytest

FLAGS = r"""
from tensorflow import sysconfig
print(*sysconfig.get_compile_flags(), *sysconfig.get_link_flags(), sep="\n")
print(f"-Wl,-rpath,{sysconfig.get_lib()}")
"""


@pytest.fixture(scope="session")
def compile_against_tensorflow(tensorflow_python):
    asked = subprocess.run([tensorflow_python, "-c", FLAGS], capture_output=True, text=True)

    def run(source, output, *flags):
        command = ["g++", "-w", *flags, Path(__file__).parent / "data" / source, "-o", output]
        subprocess.run([*command, *asked.stdout.splitlines()], check=True, timeout=900)
        return output

    return run
