"""Run by TensorFlow's interpreter: saves what TensorFlow itself makes of each registry.

Arguments: a folder for the results, and triples of a name, an OpList (or `live`) and a folder of
ApiDefs (or nothing).
"""

import json
import sys
from pathlib import Path

import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.framework import api_def_pb2, op_def_pb2, types_pb2
from tensorflow.python.client import pywrap_tf_session as native

out = Path(sys.argv[1])
for name, source, folder in zip(sys.argv[2::3], sys.argv[3::3], sys.argv[4::3], strict=True):
    if source == "live":
        ops = op_def_pb2.OpList.FromString(native.TF_GetBuffer(native.TF_GetAllOpList()))
    else:
        ops = text_format.Parse(Path(source).read_text("utf-8"), op_def_pb2.OpList())
    layered = native.TF_NewApiDefMap(native.TF_NewBufferFromString(ops.SerializeToString()))
    for file in sorted(Path(folder).glob("*.pbtxt")) if folder else []:
        text = file.read_bytes()
        native.TF_ApiDefMapPut(layered, text, len(text))
    apis = api_def_pb2.ApiDefs()
    for op in ops.op:
        buffer = native.TF_ApiDefMapGet(layered, op.name, len(op.name))
        apis.op.add().ParseFromString(native.TF_GetBuffer(buffer))
    (out / f"{name}.ops").write_bytes(ops.SerializeToString())
    (out / f"{name}.apis").write_bytes(apis.SerializeToString())

facts = {
    "version": tf.__version__,
    "graph_version": tf.version.GRAPH_DEF_VERSION,
    "dtypes": {code: tf.as_dtype(code).name for code in types_pb2.DataType.values() if code},
    "docstrings": {n: getattr(tf.raw_ops, n).__doc__ for n in dir(tf.raw_ops) if n[0].isupper()},
}
(out / "facts.json").write_text(json.dumps(facts))
