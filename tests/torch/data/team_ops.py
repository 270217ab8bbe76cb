"""Custom operators, registered in each of the ways that teams use."""

import torch
import torch.ao.quantization.fx._decomposed  # It defines operators of torch's own.


@torch.library.custom_op("team::scale", mutates_args=())
def scale(x: torch.Tensor, factor: float = 2.0, *, shift: int | None = None) -> torch.Tensor:
    """Multiplies :attr:`x` by a factor.

    Args:
        factor (float): how many times.
    """
    return x * factor + (shift or 0)


scale.register_fake(lambda x, factor=2.0, *, shift=None: torch.empty_like(x))

library = torch.library.Library("team", "FRAGMENT")
library.define("fill.rows(Tensor! out, Tensor!? mask, Device where='cuda:0', str s='é') -> ()")
library.impl("fill.rows", lambda *arguments: None, "CUDA")
