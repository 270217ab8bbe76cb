"""Run by Paddle's interpreter: saves its registry as protobuf's own JSON mapping gives it."""

import json
import sys
from pathlib import Path

import paddle
from google.protobuf.json_format import MessageToDict
from paddle.base import core, framework
from paddle.base.proto import framework_pb2


def checkpoint_texts(checkpoint):
    infos = [update.info() for update in checkpoint.version_desc().infos()]
    names = [info.name() for info in infos if hasattr(info, "name")]
    return [checkpoint.note(), *names, *(info.remark() for info in infos)]


protos = framework.get_all_op_protos()
facts = {
    "version": paddle.__version__,
    "kinds": list(framework_pb2.AttrType.keys()),
    "protos": [MessageToDict(proto, preserving_proto_field_name=True) for proto in protos],
    "defaults": {p.type: core.get_op_attrs_default_value(p.type.encode()) for p in protos},
    "checkpoints": {
        name: list(map(checkpoint_texts, version.checkpoints()))
        for name, version in core.get_op_version_map().items()
    },
}
Path(sys.argv[1]).write_text(json.dumps(facts))
