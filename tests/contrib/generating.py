"""Runs a language model from onnxruntime-genai's builder, as that library would."""

import numpy as np


def feeds_of(session, head_size, tokens, cache=None):
    """`cache` has the `present` results of the step before, by name."""
    past = {
        value.name: cache[value.name.replace("past_key_values", "present")]
        if cache
        else np.zeros((1, value.shape[1], 0, head_size), np.float32)
        for value in session.get_inputs()
        if value.name.startswith("past_key_values")
    }
    total = len(tokens) + next(iter(past.values())).shape[2]
    return {
        "input_ids": np.array([tokens]),
        "attention_mask": np.ones((1, total), np.int64),
        **past,
    }


def step(session, feeds):
    names = [value.name for value in session.get_outputs()]
    return dict(zip(names, session.run(None, feeds), strict=True))


def greedy_tokens(session, head_size, prompt, count):
    tokens, results = [], None
    while len(tokens) < count:
        results = step(session, feeds_of(session, head_size, tokens[-1:] or prompt, results))
        tokens.append(int(results["logits"][0, -1].argmax()))
    return tokens
