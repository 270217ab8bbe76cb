"""Says whether torchgen takes each file of definitions, and lists its dispatch keys and tags."""

import json
import sys
from pathlib import Path

import torchgen
import yaml
from torchgen import gen, model

tags = gen.parse_tags_yaml(str(Path(torchgen.__file__).parent / "packaged/ATen/native/tags.yaml"))


def takes(text):
    try:
        entries = yaml.load(text, Loader=gen.LineLoader)
        parsed = gen.parse_native_yaml_struct(entries, tags, skip_native_fns_gen=True)
        gen.get_grouped_native_functions(parsed.native_functions)
    except (AssertionError, ValueError):
        return False
    return True


answer = {"keys": list(map(str, model.dispatch_keys)), "tags": list(tags)}
print(json.dumps(answer | {"takes": list(map(takes, json.load(sys.stdin)))}))
