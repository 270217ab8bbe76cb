"""Real inputs and programs that the tests and the benchmarks share."""

import functools
import io
import subprocess
import tarfile
import warnings
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
RELEASE = "3f54812"


def unpack_release(folder):
    """The sources of release 0.1.0, from git's history."""
    archive = subprocess.run(
        ["git", "archive", RELEASE, "src"], cwd=ROOT, capture_output=True, check=True
    )
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
        tar.extractall(folder)
    return Path(folder, "src")


def environment_python(name):
    return ROOT / ".envs" / name / "bin" / "python"


@functools.cache
def node_cases():
    """ONNX's own node test cases, each with a model and data sets."""
    import numpy as np
    from onnx.backend.test.case.node import collect_testcases

    np.random.seed(0)
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        return collect_testcases(None)


def minilm():
    """The path of a real 90 MB model, fetched once into the Hugging Face cache."""
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))


def piper():
    """The path of a voice of opset 15, which draws noise as it speaks."""
    from huggingface_hub import hf_hub_download

    voice = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    return Path(hf_hub_download("rhasspy/piper-voices", voice))


def kokoro():
    """The path of a speech model of opset 20, with loops, sequences and an STFT."""
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx"))
