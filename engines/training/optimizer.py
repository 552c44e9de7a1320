"""Muon for hidden matrices and Adam for the rest, over one flat vector.

A step is a few dozen kernels for any number of layers, and reads nothing back, so a CUDA graph can hold it.
"""

import math

import torch
from torch import Tensor, nn

from .fp8 import Fp8Linear

MUON_RATE = 0.008
ADAM_RATE = 0.002
WEIGHT_DECAY = 0.04
LARGEST_GRADIENT_NORM = 0.1


def orthogonalize(x: Tensor) -> Tensor:
    """Newton-Schulz steps on a batch of wide matrices. Zero padding stays zero and changes nothing."""
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-12)
    x = x.bfloat16() if x.is_cuda else x
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.float()


class FlatOptimizer:
    """Turns the model's parameters into views of `values`: the matrices first.

    A layer's `gain`, if it has one, scales its steps.
    """

    def __init__(self, model: nn.Module) -> None:
        last = ("back.controls", "controls")
        hidden = [m for name, m in model.named_modules() if isinstance(m, nn.Linear) and name not in last]
        matrices = [layer.weight for layer in hidden]
        others = [p for p in model.parameters() if not any(p is matrix for matrix in matrices)]
        self.parameters: list[Tensor] = [*matrices, *others]
        self.values = nn.utils.parameters_to_vector(self.parameters).detach()
        nn.utils.vector_to_parameters(self.values, self.parameters)
        self.gradient = torch.zeros_like(self.values)
        self.momentum = torch.zeros_like(self.values)
        self._split = sum(p.numel() for p in matrices)
        self.variance = torch.zeros_like(self.values[self._split :])
        self.steps = self.values.new_zeros(())

        # Where each matrix element lies in one padded batch of wide matrices.
        self._batch_shape = (
            len(matrices),
            max(min(p.shape) for p in matrices),
            max(max(p.shape) for p in matrices),
        )
        slots = torch.arange(torch.Size(self._batch_shape).numel()).view(self._batch_shape)
        places, scales = [], []
        for slot, layer in zip(slots, hidden, strict=True):
            rows, columns = layer.weight.shape
            places.append((slot.T if rows > columns else slot)[:rows, :columns].flatten())
            scales.append(
                torch.full((rows * columns,), getattr(layer, "gain", 1) * max(1, rows / columns) ** 0.5)
            )
        self._places = torch.cat(places).to(self.values.device)
        self._scales = torch.cat(scales).to(self.values.device)
        self._layers = hidden
        self._moving = torch.ones_like(self._scales)

    @torch.no_grad()
    def settle_fp8(self) -> None:
        """Rounds the FP8 matrices for good.

        While they move, some weights flip between two values with every step, and no other layer can make up
        for their rounding.
        """
        flags = self._moving.split([layer.weight.numel() for layer in self._layers])  # type: ignore[no-untyped-call]
        for layer, moving in zip(self._layers, flags, strict=True):
            if isinstance(layer, Fp8Linear):
                layer.weight.copy_(layer.round(layer.weight))
                moving.zero_()

    def set_gradient(self, loss: Tensor) -> None:
        torch.cat([g.flatten() for g in torch.autograd.grad(loss, self.parameters)], out=self.gradient)

    @torch.no_grad()
    def step(self, rate: Tensor) -> None:
        """`rate` scales MUON_RATE and ADAM_RATE. A gradient that is not finite counts as zero."""
        gradient = (self.gradient * (LARGEST_GRADIENT_NORM / self.gradient.norm()).clamp(max=1)).nan_to_num(0)
        self.steps += 1
        head, tail = slice(self._split), slice(self._split, None)

        nesterov = gradient[head].lerp(self.momentum[head].lerp_(gradient[head], 0.05), 0.95)
        padded = nesterov.new_zeros(self._batch_shape)
        padded.view(-1).scatter_(0, self._places, nesterov)
        update = orthogonalize(padded).view(-1)[self._places] * self._scales
        self.values[head] -= (update + WEIGHT_DECAY * self.values[head]) * (rate * MUON_RATE) * self._moving

        mean = self.momentum[tail].lerp_(gradient[tail], 0.1) / (1 - (self.steps * math.log(0.9)).exp())
        variance = self.variance.lerp_(gradient[tail].square(), 0.01) / (
            1 - (self.steps * math.log(0.99)).exp()
        )
        self.values[tail] -= mean / (variance.sqrt() + 1e-10) * (rate * ADAM_RATE)

    def unmoved(self, model: nn.Module) -> list[str]:
        """The names of the parameters that no recent gradient has reached."""
        names = {id(parameter): name for name, parameter in model.named_parameters()}
        momenta = self.momentum.split([parameter.numel() for parameter in self.parameters])  # type: ignore[no-untyped-call]
        return [
            names[id(p)] for p, momentum in zip(self.parameters, momenta, strict=True) if not momentum.any()
        ]

    def state(self) -> dict[str, Tensor]:
        """The live tensors: copy into them to restore."""
        return {
            "values": self.values,
            "momentum": self.momentum,
            "variance": self.variance,
            "steps": self.steps,
        }
