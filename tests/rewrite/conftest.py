from tests.changes.conftest import run, standard

__all__ = ["run", "standard"]
