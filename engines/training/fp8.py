"""FP8 rounding in the training loop, as kernels/base/fp8.h defines it. Gradients pass straight through."""

import torch
from torch import Tensor, nn
from torch.nn import functional

LARGEST = 448.0
SMALLEST_NORMAL = 2.0**-6
EXPONENT_BITS = 0x7F800000


def _round(x: Tensor) -> Tensor:
    """Not an autograd.Function: compiled by PyTorch 2.11, one gave its float32 inputs no gradient."""
    bounded = x.detach().float().clamp(-LARGEST, LARGEST)
    binade = (bounded.view(torch.int32) & EXPONENT_BITS).view(torch.float32).clamp(min=SMALLEST_NORMAL)
    # The sum's last bit is worth an eighth of the binade, so the addition does the rounding.
    large = binade * (1.5 * 2**20)
    return (bounded + large - large).to(x.dtype) + (x - x.detach())


class Rounding(nn.Module):
    """The model's one switch between FP8 and its f16 version: all its layers share an instance."""

    def __init__(self, *, enabled: bool = True) -> None:
        super().__init__()
        self.enabled = enabled

    def forward(self, x: Tensor) -> Tensor:
        return _round(x) if self.enabled else x


class Fp8Linear(nn.Linear):
    """Rounds its matrix. `gain` scales the first weights and the optimiser's steps."""

    def __init__(
        self, rounding: Rounding, inputs: int, outputs: int, *, bias: bool = True, gain: float = 1
    ) -> None:
        super().__init__(inputs, outputs, bias)
        self.round, self.gain = rounding, gain
        self.weight.data *= gain

    def forward(self, x: Tensor) -> Tensor:
        return functional.linear(x, self.round(self.weight), self.bias)
