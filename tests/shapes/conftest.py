from tests.changes.conftest import run, standard
from tests.python.conftest import family, family_catalog, op

__all__ = ["family", "family_catalog", "op", "run", "standard"]
