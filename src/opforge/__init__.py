"""A compiler for machine-learning operator schemas.

The public modules are this one, `model`, `reports`, `text`, `runtime` and `sphinx`. Anything whose
name starts with an underscore is private.
"""

import importlib
from typing import TYPE_CHECKING

from opforge._base.diagnostics import OpforgeError

__version__ = "0.3.0"

# Each name and its module. Importing them here would slow `--help` and generated packages.
_FUNCTIONS = {
    "check": "_models.check",
    "compare": "_models.compare.comparing",
    "impact": "_models.impact.api",
    "load": "_readers.sources",
    "migrate": "_models.migrate.moving",
    "register": "_models.register",
    "unregister": "_models.register",
    "Registration": "_models.register",
}
__all__ = ["OpforgeError", "__version__"]

if TYPE_CHECKING:
    from opforge._models.check import check as check
    from opforge._models.compare.comparing import compare as compare
    from opforge._models.impact.api import impact as impact
    from opforge._models.migrate.moving import migrate as migrate
    from opforge._models.register import Registration as Registration
    from opforge._models.register import register as register
    from opforge._models.register import unregister as unregister
    from opforge._readers.sources import load as load
else:
    __all__ += _FUNCTIONS

    def __getattr__(name: str) -> object:
        if name not in _FUNCTIONS:
            raise AttributeError(f"module 'opforge' has no attribute {name!r}")
        return getattr(importlib.import_module(f"opforge.{_FUNCTIONS[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_FUNCTIONS})
