"""Real exports run rightly on real runtimes, once they are migrated for the shipped files."""

import pytest

from tests import exports
from tests.conformance.exports_table import RUNTIMES, backend_of, fault

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("torch_python")]
# Each runs rightly node by node. The runtime fuses some of them, and the fusion has the fault.
FUSED_WRONGLY = {
    "opencv": ["resnet_qdq"],
    "tract": ["gated_qoperator"],
    "onnxruntime-1.15": ["resnet_qdq"],
}


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_the_exports_run_after_migrate(runtime):
    names = [name for name in exports.NAMES if name not in FUSED_WRONGLY.get(runtime, ())]
    with backend_of(runtime) as backend:
        faults = {name: fault(backend, name, runtime) for name in names}
    assert {name: why for name, why in faults.items() if why} == {}
