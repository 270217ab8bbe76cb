from tests.contrib.conftest import catalog
from tests.run.conftest import one_child

__all__ = ["catalog", "one_child"]
