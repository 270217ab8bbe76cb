"""Small models from real exporters, optimisers and quantisers, with inputs that they take.

make.py makes them all on first use, under torch's interpreter, so tests that use them are `slow`.
"""

import functools
import hashlib
import os
import subprocess
import tempfile
from pathlib import Path

import filelock
import numpy as np
import onnx
from huggingface_hub import snapshot_download

from tests.support import ROOT, environment_python, minilm

FAMILIES = {
    "torch's old exporter": ("llama_14", "llama_17", "llama_float16", "bert", "whisper_encoder"),
    "torch's new exporter": ("llama_23", "resnet", "warp"),
    "the transformer optimiser": ("bert_fused", "whisper_fused"),
    "the session's optimiser": (
        "resnet_session",
        "gated_session",
        "llama_17_session",
        "bert_dynamic_session",
    ),
    "the quantisers": (
        "llama_dynamic",
        "bert_fused_dynamic",
        "resnet_qdq",
        "resnet_qoperator",
        "gated_qoperator",
        "llama_nbits",
    ),
    "onnxruntime-genai": ("genai_fp32", "genai_int4"),
}
NAMES = tuple(name for names in FAMILIES.values() for name in names)
# A Gemma 2. It is no plain case: the unused rows of one layer's cache hold stale memory.
WINDOWED = "genai_windowed"

_SCRIPT = Path(__file__).with_name("make.py")
_WORDS, _HEAD_SIZE = 96, 16
# ONNX Runtime's GroupQueryAttention takes several tokens after a cache only in a batch of one.
_SIZES = (
    {"batch": 2, "sequence": 5, "past": 0, "height": 32, "width": 48},
    {"batch": 3, "sequence": 1, "past": 7, "height": 45, "width": 37},
    {"batch": 1, "sequence": 4, "past": 9, "height": 18, "width": 71},
)


def path(name):
    """The file of an export. Every test reads the same one, so write nothing beside it."""
    assert name in (*NAMES, WINDOWED), name
    return _made(_SCRIPT, ".") / f"{name}.onnx"


def feeds(name):
    """Inputs at three sizes. For a language model: a prompt, one more token, and several more."""
    inputs = onnx.load(path(name)).graph.input
    random = np.random.default_rng(0)
    return [{value.name: _input(value, sizes, random) for value in inputs} for sizes in _SIZES]


def _input(value, sizes, random):
    sizes = sizes | {"total": sizes["past"] + sizes["sequence"], "kv": _HEAD_SIZE}
    tensor = value.type.tensor_type
    # The builder of onnxruntime-genai writes `past_sequence_length` for `past`, and so on.
    shape = [dim.dim_value or sizes[dim.dim_param.split("_")[0]] for dim in tensor.shape.dim]
    match value.name:
        case "input_ids":
            array = random.integers(_WORDS, size=shape)
        case "token_type_ids":
            array = random.integers(2, size=shape)
        case "position_ids":
            array = np.broadcast_to(np.arange(sizes["past"], sizes["total"]), shape)
        case "attention_mask":
            array = np.ones(shape)
            if not sizes["past"]:
                array[-1, -2:] = 0  # The last prompt of the batch is padded.
        case _:
            array = random.standard_normal(shape)
    return array.astype(onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type), order="C")


def smollm(precision):
    """SmolLM2-135M-Instruct from onnxruntime-genai's builder, in "int4" or "fp32"."""
    files = ["*.json", "model.safetensors", "merges.txt"]
    source = snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=files)
    arguments = "-m", "onnxruntime_genai.models.builder", "-i", source, "-p", precision, "-e", "cpu"
    return _made(*arguments, "--extra_options", "hf_token=false", "-o", ".") / "model.onnx"


def fused_minilm():
    """MiniLM after the transformer optimiser."""
    arguments = "-m", "onnxruntime.transformers.optimizer", "--input", minilm(), "--opt_level", "0"
    return _made(*arguments, "--output", "./model.onnx") / "model.onnx"


@functools.cache
def _made(*arguments):
    """The folder that torch's interpreter fills when it runs there with these arguments."""
    recipe = [_SCRIPT.read_bytes() if each == _SCRIPT else str(each).encode() for each in arguments]
    recipe.append((ROOT / "requirements/torch.txt").read_bytes())
    folder = ROOT / ".envs/exports" / hashlib.sha256(b"\0".join(recipe)).hexdigest()[:16]
    folder.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            _make(folder, arguments)
    return folder


def _make(folder, arguments):
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        made = Path(scratch, "models")
        made.mkdir()
        done = subprocess.run(
            [environment_python("torch"), *arguments],
            cwd=made,
            env=os.environ | {"ORT_DISABLE_TELEMETRY": "1", "HF_HUB_OFFLINE": "1"},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        made.rename(folder)
