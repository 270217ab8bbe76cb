"""How long a lowered model takes on ONNX Runtime with one thread, against its source."""

import numpy as np
import onnx

import opforge
from benchmarks.measure import Figure, cpu_seconds, in_turns
from tests import exports
from tests.contrib.generating import feeds_of, step
from tests.contrib.lowering import lowered, small, standard_only
from tests.contrib.sample import session

CACHE = """float[1,8,P,64] pk, float[1,8,P,64] pv"""
PRESENT = """float[1,8,T,64] ok, float[1,8,T,64] ov"""
STANDARD = f"""<ir_version: 10, opset_import: ["": 23]>
g (float[1,32,S,64] q, float[1,8,S,64] k, float[1,8,S,64] v, {CACHE})
  => (float[1,32,S,64] y, {PRESENT}) {{
  y, ok, ov = Attention <is_causal = 1> (q, k, v, "", pk, pv)
}}"""
GROUPED = f"""<ir_version: 10, opset_import: ["": 21, "com.microsoft": 1]>
g (float[1,S,2048] q, float[1,S,512] k, float[1,S,512] v, {CACHE}, int32[1] last, int32 total)
  => (float[1,S,2048] y, {PRESENT}) {{
  y, ok, ov = com.microsoft.GroupQueryAttention <num_heads = 32, kv_num_heads = 8>
    (q, k, v, pk, pv, last, total)
}}"""


def slowdown(name, sessions, feeds, at_most=None, rounds=15):
    before, after = in_turns(
        *(lambda each=each: cpu_seconds(lambda: each.run(None, feeds)) for each in sessions),
        rounds=rounds,
    )
    detail = f"{1000 * after:.3g} ms against {1000 * before:.3g} ms"
    return Figure(name, after / before, "×", at_most=at_most, detail=detail)


def decode_steps(catalog):
    for name, text, opset in (
        ("`Attention` at opset 17", STANDARD, 17),
        ("`GroupQueryAttention` at opset 21", GROUPED, 21),
        ("`GroupQueryAttention` at opset 23", GROUPED, 23),
    ):
        source = opforge.text.parse_model(text)
        result = lowered(source, standard_only(catalog, opset), catalog)
        sessions = [session(model, optimized=True) for model in (source, result)]
        random, feeds = np.random.default_rng(0), {}
        for value in sessions[0].get_inputs():
            shape = [{"S": 1, "P": 2047}.get(size, size) for size in value.shape]
            feeds[value.name] = random.standard_normal(shape, np.float32)
        if "last" in feeds:
            feeds |= {"last": np.array([2047], np.int32), "total": np.array(2048, np.int32)}
        yield slowdown(f"A decode step with a cache of 2,047: {name}", sessions, feeds, 1.5, 50)


def language_model(name, source, target, catalog, at_most=None):
    result = lowered(source, target, catalog)
    sessions = [session(model, optimized=True) for model in (source, result)]
    prompt = feeds_of(sessions[0], 64, list(range(100, 228)))
    token = feeds_of(sessions[0], 64, [100], step(sessions[0], prompt))
    yield slowdown(f"{name}: a prompt of 128 tokens", sessions, prompt, at_most, 3)
    yield slowdown(f"{name}: the next token", sessions, token, at_most)
    if at_most is None:
        sizes = [model.ByteSize() / 1e6 for model in (result, source)]
        detail = "{:.0f} MB against {:.0f} MB".format(*sizes)
        yield Figure(f"{name}: its size", sizes[0] / sizes[1], "×", detail=detail)


def run():
    catalog = opforge.load("onnx", "onnxruntime")
    yield from decode_steps(catalog)

    source = onnx.load(exports.fused_minilm())
    result = lowered(source, standard_only(catalog, 11), catalog)
    sessions = [session(model, optimized=True) for model in (source, result)]
    feeds = {value.name: np.ones((1, 128), np.int64) for value in sessions[0].get_inputs()}
    yield slowdown("Fused MiniLM, 128 tokens", sessions, feeds, 1.15)

    own = standard_only(catalog, 22)
    source = onnx.load(exports.smollm("fp32"))
    yield from language_model("SmolLM2-135M in float32", source, own, catalog, 1.15)

    source = onnx.load(exports.smollm("int4"))
    yield from language_model("SmolLM2-135M in int4", source, own, catalog)
    yield from language_model("The same, for a small device", source, small(catalog), catalog)
    for attribute in (attribute for node in source.graph.node for attribute in node.attribute):
        if attribute.name == "accuracy_level":
            attribute.i = 0
    yield from language_model("The same, with `accuracy_level = 0`", source, own, catalog)
