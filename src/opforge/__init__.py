"""A compiler for machine-learning operator schemas.

The public modules are this one, `model`, `text`, `runtime` and `sphinx`. Anything whose name
starts with an underscore is private.
"""

from typing import TYPE_CHECKING

from opforge._base.diagnostics import OpforgeError

__all__ = ["OpforgeError", "__version__", "load", "migrate"]
__version__ = "0.2.0"

if TYPE_CHECKING:
    from opforge._models.migrate.moving import migrate
    from opforge._readers.sources import load
else:

    def __getattr__(name: str) -> object:
        # Importing the readers here would slow `--help` and every generated package.
        if name == "load":
            from opforge._readers.sources import load

            return load
        if name == "migrate":
            from opforge._models.migrate.moving import migrate

            return migrate
        raise AttributeError(f"module 'opforge' has no attribute {name!r}")
