"""A Swin block with its change of level, as kernels/ops/swin_op.h defines it."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from .temporal import fold, unfold

WINDOW = 8
HEAD_CHANNELS = 32


class BlockShape(NamedTuple):
    channels: int
    heads: int
    query_key: bool  # False: the table is the attention matrix
    shift: int
    merge_from: int = 0
    expand_to: int = 0


def gelu(x: Tensor) -> Tensor:
    c = x.clamp(-2, 2)
    return x * (0.5 + c * (0.41216 - 0.08108 * c.abs()))


def pad_to_multiple(x: Tensor, multiple: int, before: int = 0) -> Tensor:
    """Repeats a plane's edges: `before` places ahead of it, and after it up to a multiple."""
    for axis in (1, 2):
        after = -(x.shape[axis] + before) % multiple
        if before or after:
            first, last = x.narrow(axis, 0, 1), x.narrow(axis, x.shape[axis] - 1, 1)
            x = torch.cat(
                [first.repeat_interleave(before, axis), x, last.repeat_interleave(after, axis)], axis
            )
    return x


class RelativeTable(nn.Module):
    """A head's 64x64 table, learned by offset between the two tokens: far fewer values to learn."""

    offset_index: Tensor
    locality: Tensor

    def __init__(self, heads: int, *, normalized: bool) -> None:
        super().__init__()
        span = 2 * WINDOW - 1
        place = torch.cartesian_prod(torch.arange(WINDOW), torch.arange(WINDOW))
        offset = place[:, None] - place[None]
        index = (offset[..., 0] + WINDOW - 1) * span + offset[..., 1] + WINDOW - 1
        locality = -offset.square().sum(-1) * torch.logspace(0, -1, heads)[:, None, None]
        self.register_buffer("offset_index", index, persistent=False)
        self.register_buffer("locality", locality, persistent=False)
        self.by_offset = nn.Parameter(0.3 * torch.randn(heads, span, span))
        self.normalized = normalized

    def forward(self) -> Tensor:
        table = 3 * self.by_offset.flatten(1)[:, self.offset_index] + self.locality
        return table.softmax(-1) if self.normalized else table


class StoredTable(nn.Module):
    """A table as a weight file holds it."""

    def __init__(self, table: Tensor) -> None:
        super().__init__()
        self.values = nn.Parameter(table)

    def forward(self) -> Tensor:
        return self.values


class SwinBlock(nn.Module):
    def __init__(self, shape: BlockShape) -> None:
        super().__init__()
        self.shape = shape
        channels, width = shape.channels, shape.heads * HEAD_CHANNELS
        if shape.merge_from:
            self.merge = nn.Linear(4 * shape.merge_from, channels)
        if shape.query_key:
            self.query = nn.Linear(channels, width, bias=False)
            self.key = nn.Linear(channels, width, bias=False)
        self.value = nn.Linear(channels, width, bias=False)
        self.table: nn.Module = RelativeTable(shape.heads, normalized=not shape.query_key)
        self.out = nn.Linear(width, channels)
        self.up = nn.Linear(channels, 4 * channels)
        self.down = nn.Linear(4 * channels, channels)
        if shape.expand_to:
            self.expand = nn.Linear(channels, 4 * shape.expand_to)
        for layer in (self.out, self.down):
            nn.init.zeros_(layer.weight)
            nn.init.zeros_(layer.bias)

    def attend(self, x: Tensor) -> Tensor:
        _, rows, columns, channels = x.shape
        shift = self.shape.shift
        windows = fold(pad_to_multiple(functional.rms_norm(x, (channels,), eps=1e-4), WINDOW, shift), WINDOW)
        layers = [self.query, self.key, self.value] if self.shape.query_key else [self.value]
        tokens = windows.reshape(-1, WINDOW**2, channels)
        projected = functional.linear(tokens, torch.cat([layer.weight for layer in layers]))
        parts = projected.view(-1, WINDOW**2, len(layers), self.shape.heads, HEAD_CHANNELS).permute(
            2, 0, 3, 1, 4
        )
        shares = self.table()
        if self.shape.query_key:
            shares = (parts[0] @ parts[1].mT * HEAD_CHANNELS**-0.5 + shares).softmax(-1)
        mixed = self.out((shares.to(parts.dtype) @ parts[-1]).transpose(1, 2).flatten(2))
        return unfold(mixed.view(*windows.shape), WINDOW)[:, shift : shift + rows, shift : shift + columns]

    def forward(self, x: Tensor, skip: Tensor | None = None) -> Tensor:
        """`x` is of the finer level if the block merges. If it expands, the result is added to `skip`."""
        if self.shape.merge_from:
            x = self.merge(fold(pad_to_multiple(x, 2), 2))
        x = x + self.attend(x)
        x = torch.add(x, self.down(gelu(self.up(x))))
        if skip is None:
            return x
        children: Tensor = unfold(self.expand(x), 2)
        return skip + children[:, : skip.shape[1], : skip.shape[2]]
