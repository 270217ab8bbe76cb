"""How long a lowered model takes on ONNX Runtime with one thread, against its source."""

import numpy as np
import onnx

import opforge
from benchmarks.measure import against, cpu_seconds, in_turns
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
    return against(name, 1e3 * after, 1e3 * before, "ms", at_most)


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
        yield slowdown(f"A decode step of {name}", sessions, feeds, 1.5, 50)


def language_model(source, target, catalog):
    """Sessions for the source and the result, inputs for a prompt, and those for the next token."""
    result = lowered(source, target, catalog)
    sessions = [session(model, optimized=True) for model in (source, result)]
    prompt = feeds_of(sessions[0], 64, list(range(100, 228)))
    return sessions, prompt, feeds_of(sessions[0], 64, [100], step(sessions[0], prompt))


def in_float32(catalog):
    source = onnx.load(exports.smollm("fp32"))
    sessions, prompt, token = language_model(source, standard_only(catalog, 22), catalog)
    yield slowdown("SmolLM2-135M in float32: a prompt of 128 tokens", sessions, prompt, 1.15, 3)
    yield slowdown("The next token", sessions, token, 1.15)


def in_int4(catalog):
    def next_token(name, target):
        sessions, _, token = language_model(source, target, catalog)
        return slowdown(name, sessions, token, rounds=7)

    source, own = onnx.load(exports.smollm("int4")), standard_only(catalog, 22)
    yield next_token("SmolLM2-135M in int4: the next token", own)
    yield next_token("The same, for the small device", small(catalog))
    for attribute in (attribute for node in source.graph.node for attribute in node.attribute):
        if attribute.name == "accuracy_level":
            attribute.i = 0
    yield next_token("The same, at its own opset with `accuracy_level = 0`", own)


def run():
    catalog = opforge.load("onnx", "onnxruntime")
    for part in (decode_steps, in_float32, in_int4):
        yield from part(catalog)
