"""Makes small real exports in the folder that is its argument. Runs under torch's interpreter.

Each architecture is built from a transformers config with tiny sizes and seeded weights, and goes
through the tools that users run.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import tokenizers
import torch
import transformers
from onnxruntime import quantization
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.transformers.optimizer import optimize_model
from onnxruntime_genai.models import builder
from torch import nn
from torch.nn import functional

WORDS, LAYERS = 96, 2
CACHE = [f"{layer}.{part}" for layer in range(LAYERS) for part in ("key", "value")]


def seeded(kind, *arguments):
    """Fresh models have biases of 0 and scales of 1, which would hide a mistake in either."""
    torch.manual_seed(0)
    model = kind(*arguments).eval()
    with torch.no_grad():
        for parameter in model.parameters():
            if parameter.ndim == 1:
                parameter += 0.1 * torch.randn_like(parameter)
    return model


def llama(kind=transformers.LlamaForCausalLM, **changes):
    """Or one of its relatives."""
    config = kind.config_class(
        vocab_size=WORDS,
        hidden_size=64,
        intermediate_size=96,
        num_hidden_layers=LAYERS,
        num_attention_heads=4,
        num_key_value_heads=2,
        max_position_embeddings=128,
        initializer_range=0.1,
        **changes,
    )
    return seeded(kind, config)


class Adapter(nn.Module):
    """Gives a model the flat inputs and outputs that the exporters want."""

    def __init__(self, model, call):
        super().__init__()
        self.model, self.call = model, call

    def forward(self, *inputs):
        return self.call(self.model, *inputs)


def export(file, module, inputs, outputs, opset, *, dynamo):
    """`inputs` has an example and the named axes of each input, and `outputs` the named axes."""
    axes = {name: named for name, (_, named) in inputs.items()}
    sizes = (
        {"dynamic_shapes": (tuple(axes.values()),), "external_data": False, "verbose": False}
        if dynamo
        else {"dynamic_axes": axes | outputs}
    )
    torch.onnx.export(
        module.eval(),
        tuple(example for example, _ in inputs.values()),
        file,
        opset_version=opset,
        input_names=list(inputs),
        output_names=list(outputs),
        dynamo=dynamo,
        **sizes,
    )


def export_llama(file, opset, *, dynamo=False, dtype=torch.float32):
    def step(model, ids, mask, positions, *past):
        cache = transformers.DynamicCache(zip(past[::2], past[1::2], strict=True))
        result = model(ids, mask, positions, past_key_values=cache, use_cache=True)
        layers = result.past_key_values.layers
        return result.logits, *(part for layer in layers for part in (layer.keys, layer.values))

    tokens = {0: "batch", 1: "sequence"}
    inputs = {
        "input_ids": (torch.randint(WORDS, (2, 3)), tokens),
        "attention_mask": (torch.ones(2, 8, dtype=torch.int64), {0: "batch", 1: "total"}),
        "position_ids": (torch.arange(5, 8).repeat(2, 1), tokens),
    }
    for name in CACHE:
        past = torch.randn(2, 2, 5, 16, dtype=dtype)
        inputs[f"past_key_values.{name}"] = (past, {0: "batch", 2: "past"})
    outputs = {"logits": tokens} | {f"present.{name}": {0: "batch", 2: "total"} for name in CACHE}
    export(file, Adapter(llama().to(dtype), step), inputs, outputs, opset, dynamo=dynamo)


def export_bert(file, opset, attention):
    config = transformers.BertConfig(
        vocab_size=WORDS,
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=LAYERS,
        num_attention_heads=4,
        max_position_embeddings=64,
        initializer_range=0.1,
        attn_implementation=attention,
    )
    tokens = {0: "batch", 1: "sequence"}
    names = ("input_ids", "attention_mask", "token_type_ids")
    inputs = {name: (torch.ones(2, 5, dtype=torch.int64), tokens) for name in names}
    inputs["attention_mask"][0][0, -1] = 0
    model = Adapter(seeded(transformers.BertModel, config), lambda bert, *given: bert(*given)[:2])
    outputs = {"last_hidden_state": tokens, "pooler_output": {0: "batch"}}
    export(file, model, inputs, outputs, opset, dynamo=False)


def export_whisper(file):
    config = transformers.WhisperConfig(
        num_mel_bins=8,
        d_model=32,
        encoder_layers=LAYERS,
        encoder_attention_heads=4,
        encoder_ffn_dim=64,
        max_source_positions=12,
        init_std=0.1,
    )
    encoder = seeded(transformers.models.whisper.modeling_whisper.WhisperEncoder, config)
    inputs = {"input_features": (torch.randn(2, 8, 24), {0: "batch"})}
    model = Adapter(encoder, lambda encode, features: encode(features)[0])
    export(file, model, inputs, {"last_hidden_state": {0: "batch"}}, 17, dynamo=False)


def export_pictures(file, model, output, opset):
    inputs = {"pixel_values": (torch.randn(2, 3, 64, 96), {0: "batch", 2: "height", 3: "width"})}
    export(file, model, inputs, {output: {}}, opset, dynamo=True)


def export_resnet(file):
    config = transformers.ResNetConfig(
        embedding_size=8, hidden_sizes=[8, 16], depths=[1, 1], layer_type="basic", num_labels=10
    )
    resnet = seeded(transformers.ResNetForImageClassification, config)
    export_pictures(file, Adapter(resnet, lambda classify, x: classify(x).logits), "logits", 18)


class Warp(nn.Module):
    """Predicts a flow, and warps its features by it."""

    def __init__(self):
        super().__init__()
        self.features = nn.Sequential(nn.Conv2d(3, 8, 3, 2, 1), nn.GroupNorm(2, 8), nn.SiLU())
        self.flow, self.mixing = nn.Conv2d(8, 2, 3, padding=1), nn.Parameter(torch.randn(8, 4))

    def forward(self, x):
        features = self.features(x)
        grid = self.flow(features).tanh().permute(0, 2, 3, 1)
        warped = functional.grid_sample(features, grid, align_corners=False)
        larger = functional.interpolate(warped, scale_factor=2, mode="bilinear")
        return torch.einsum("bchw,cd->bdhw", larger, self.mixing)


class Gated(nn.Module):
    """Has a layer for most of the QLinear operators."""

    def __init__(self):
        super().__init__()
        self.left, self.right = nn.Conv2d(3, 4, 3, padding=1), nn.Conv2d(3, 4, 1)
        self.hidden, self.head = nn.Linear(8, 16), nn.Linear(16, 5)

    def forward(self, x):
        left, right = functional.leaky_relu(self.left(x), 0.1), self.right(x)
        joined = torch.cat([left * right.sigmoid(), left + right], 1)
        pooled = functional.adaptive_avg_pool2d(functional.avg_pool2d(joined, 2), 1).flatten(1)
        return self.head(self.hidden(pooled).relu()).softmax(-1)


def export_gated(file):
    inputs = {"pixel_values": (torch.randn(2, 3, 8, 8), {0: "batch", 2: "height", 3: "width"})}
    export(file, seeded(Gated), inputs, {"scores": {0: "batch"}}, 17, dynamo=False)


def fuse_transformer(source, file, kind):
    fused = optimize_model(str(source), kind, num_heads=4, hidden_size=32, opt_level=0)
    fused.save_model_to_file(str(file))


def fuse_in_session(source, file):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(file)
    onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])


class Pictures(quantization.CalibrationDataReader):
    def __init__(self):
        self.left = list(np.random.default_rng(0).standard_normal((4, 2, 3, 32, 32), np.float32))

    def get_next(self):
        return {"pixel_values": self.left.pop()} if self.left else None


def quantize_static(source, file, form):
    quantization.quantize_static(
        source,
        file,
        Pictures(),
        quant_format=quantization.QuantFormat[form],
        per_channel=form == "QDQ",
        activation_type=quantization.QuantType["QInt8" if form == "QDQ" else "QUInt8"],
    )


def quantize_dynamic(source, file):
    float32 = {"DefaultTensorType": onnx.TensorProto.FLOAT}
    quantization.quantize_dynamic(source, file, extra_options=float32)


def quantize_blocks(source, file):
    quantizer = MatMulNBitsQuantizer(onnx.load(source), block_size=32, is_symmetric=False)
    quantizer.process()
    quantizer.model.save_model_to_file(str(file))


def build_for_genai(file, model, precision, *options):
    with tempfile.TemporaryDirectory() as folder:
        source, built, cache = (f"{folder}/{name}" for name in ("source", "built", "cache"))
        model.save_pretrained(source)
        words = tokenizers.models.WordLevel({f"w{n}": n for n in range(WORDS)}, "w0")
        tokenizer = tokenizers.Tokenizer(words)
        transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(source)
        arguments = (None, source, built, precision, "cpu", cache)
        options = builder.parse_extra_options(*arguments, ["hf_token=false", *options])
        builder.create_model(*arguments, **options)
        onnx.save(onnx.load(f"{built}/model.onnx"), file)


def make_all(folder):
    def file(name):
        return folder / f"{name}.onnx"

    export_llama(file("llama_14"), 14)
    export_llama(file("llama_17"), 17)
    export_llama(file("llama_23"), 23, dynamo=True)
    export_llama(file("llama_float16"), 17, dtype=torch.float16)
    export_bert(file("bert"), 14, "eager")
    export_whisper(file("whisper_encoder"))
    export_resnet(file("resnet"))
    export_pictures(file("warp"), Adapter(seeded(Warp), Warp.__call__), "warped", 21)
    export_gated(file("gated"))

    fuse_transformer(file("bert"), file("bert_fused"), "bert")
    fuse_transformer(file("whisper_encoder"), file("whisper_fused"), "bart")
    quantize_dynamic(file("bert"), file("bert_dynamic"))
    quantize_dynamic(file("bert_fused"), file("bert_fused_dynamic"))
    quantize_dynamic(file("llama_17"), file("llama_dynamic"))
    quantize_blocks(file("llama_17"), file("llama_nbits"))
    quantize_static(file("resnet"), file("resnet_qdq"), "QDQ")
    quantize_static(file("resnet"), file("resnet_qoperator"), "QOperator")
    quantize_static(file("gated"), file("gated_qoperator"), "QOperator")
    for name in ("resnet", "gated", "bert_dynamic", "llama_17"):
        fuse_in_session(file(name), file(f"{name}_session"))

    build_for_genai(file("genai_fp32"), llama(), "fp32")
    build_for_genai(file("genai_int4"), llama(), "int4", "op_types_to_quantize=MatMul/Gather")
    gemma = llama(transformers.Gemma2ForCausalLM, head_dim=16, sliding_window=6)
    build_for_genai(file("genai_windowed"), gemma, "int4")


if __name__ == "__main__":
    make_all(Path(sys.argv[1]))
