"""The table of samplers."""

from collections.abc import Callable

from opforge import model as m
from opforge._onnx.cases.sample import Sample

Sampler = Callable[[Sample], None]
SAMPLERS: dict[tuple[str, str], Sampler] = {}


def samples(operators: str, domain: str = m.DEFAULT_DOMAIN) -> Callable[[Sampler], Sampler]:
    """Registers a function that fills in a sample of any of these operators."""

    def register(sampler: Sampler) -> Sampler:
        for operator in operators.split():
            assert (domain, operator) not in SAMPLERS, operator
            SAMPLERS[domain, operator] = sampler
        return sampler

    return register
