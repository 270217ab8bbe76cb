"""For each pair of schemas, whether PyTorch accepts the step. None if it cannot parse one."""

import json
import sys

from torch._C import parse_schema


def verdict(old, new):
    try:
        return parse_schema(new).is_backward_compatible_with(parse_schema(old))
    except RuntimeError:
        return None
    except IndexError:
        # It ran past the last of the new arguments, in search of an old one.
        return False


print(json.dumps([verdict(*pair) for pair in json.load(sys.stdin)]))
