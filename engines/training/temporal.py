"""The stages around a network body, as kernels/reference/ states them, but batched and differentiable.

Planes are [batch, rows, columns, channels]. Colour history is by quad: [batch, rows, columns, 4 pixels, 4].
"""

from typing import NamedTuple

import torch
from torch import Tensor

LARGEST_ENCODED = 4096.0
LARGEST_CONTROL = 4.0
LARGEST_HISTORY_WEIGHT = 4.0
QUAD_FEATURES = 32
QUAD_CONTROLS = 16


class Frame(NamedTuple):
    samples: Tensor  # linear colour, motion in output pixels, inverted depth; may be larger than `render`
    render: Tensor  # [batch, 2]: width, height
    jitter: Tensor  # [batch, 2]


class History(NamedTuple):
    color: Tensor  # encoded R, G, B and the weight of the samples gathered
    memory: Tensor  # per quad: 3 recurrent features and depth


class Neighborhood(NamedTuple):
    """The 3x3 samples around each quad."""

    taps: Tensor  # [batch, rows, columns, 9, 4]: encoded R, G, B and sqrt(inverted depth)
    low: Tensor  # [batch, rows, columns, 4], over the taps
    high: Tensor
    motion: Tensor  # [batch, rows, columns, 2], of the nearest surface
    phase: Tensor  # [batch, rows, columns, 2]
    scale: Tensor  # [batch, 1, 1, 2]

    def offsets(self) -> tuple[Tensor, Tensor]:
        """From each of a quad's 4 pixels to each of its 9 taps, in render pixels: x, y."""
        tap = torch.arange(9, device=self.taps.device)
        pixel = torch.arange(4, device=self.taps.device)[:, None]
        phase, scale = self.phase[..., None, None], self.scale[..., None, None]
        return (
            phase[..., 0, :, :] + (tap % 3 - 1) - scale[..., 0, :, :] * (pixel % 2 - 0.5),
            phase[..., 1, :, :] + (tap // 3 - 1) - scale[..., 1, :, :] * (pixel // 2 - 0.5),
        )


def fold(x: Tensor, side: int) -> Tensor:
    """Joins each side x side block of a plane into one place, in reading order."""
    batch, rows, columns, channels = x.shape
    x = x.reshape(batch, rows // side, side, columns // side, side, channels).transpose(2, 3)
    return x.flatten(3)


def unfold(x: Tensor, side: int) -> Tensor:
    batch, rows, columns, _ = x.shape
    x = x.reshape(batch, rows, columns, side, side, -1).transpose(2, 3)
    return x.reshape(batch, rows * side, columns * side, -1)


def empty_history(batch: int, width: int, height: int, device: torch.device) -> History:
    rows, columns = 2 * -(-height // 4), 2 * -(-width // 4)
    return History(
        torch.zeros(batch, rows, columns, 4, 4, device=device),
        torch.zeros(batch, rows, columns, 4, device=device),
    )


def luma(color: Tensor) -> Tensor:
    return 0.25 * (color[..., 0] + color[..., 2]) + 0.5 * color[..., 1]


def squash(x: Tensor) -> Tensor:
    return x * (1 + x * x).rsqrt()


def measure_exposure(color: Tensor) -> Tensor:
    """The exposure that the engine would choose for each picture of a batch."""
    _, height, width, _ = color.shape
    grid = 2 * torch.arange(32, device=color.device) + 1
    roots = luma(color[:, grid * height // 64][:, :, grid * width // 64].float()).flatten(1) ** 0.25
    mean = roots.sum(1, keepdim=True) / (roots > 0).sum(1, keepdim=True).clamp(min=1)
    capped = torch.minimum(roots, 3 * mean)
    return torch.where(mean[:, 0] > 0, 0.25 / (capped.square().sum(1) / capped.sum(1)) ** 4, 1)


def ingest(frame: Frame, gain: Tensor) -> Frame:
    """Encodes colour and depth and rounds them to halves. `gain` broadcasts over the colour."""
    color, motion, depth = torch.split(frame.samples, [3, 2, 1], -1)
    encoded = torch.cat([color * gain, depth], -1).sqrt().clamp(max=LARGEST_ENCODED).half().float()
    return frame._replace(samples=torch.cat([encoded, motion], -1))


def _quad_positions(like: Tensor) -> Tensor:
    """[rows, columns, 2]: each quad's x and y."""
    rows, columns = (torch.arange(size, device=like.device) for size in like.shape[1:3])
    return torch.stack(torch.meshgrid(columns, rows, indexing="xy"), -1)


def _batch_index(like: Tensor) -> Tensor:
    return torch.arange(len(like), device=like.device)[:, None, None, None]


def gather_neighborhood(frame: Frame, output: tuple[int, int], like: Tensor) -> Neighborhood:
    """`frame` has been through `ingest`; `like` is any plane of quads."""
    render = frame.render[:, None, None]
    scale = torch.stack([render[..., 0] / output[0], render[..., 1] / output[1]], -1)
    position = (2 * _quad_positions(like) + 1) * scale + frame.jitter[:, None, None]
    center = position.floor()
    tap = torch.arange(9, device=like.device)
    x = torch.minimum((center[..., :1].long() + tap % 3 - 1).clamp(min=0), render[..., :1] - 1)
    y = torch.minimum((center[..., 1:].long() + tap // 3 - 1).clamp(min=0), render[..., 1:] - 1)
    near = frame.samples[_batch_index(like), y, x]
    taps = near[..., :4]
    high = taps.amax(3)
    # The centre wins ties, then reading order.
    rank = torch.where(taps[..., 3] == high[..., 3:], torch.where(tap == 4, -1, tap), 9)
    motion = (near[..., 4:] * (rank == rank.amin(3, keepdim=True))[..., None]).sum(3)
    return Neighborhood(taps, taps.amin(3), high, motion, center + 0.5 - position, scale)


def _history_filter(fraction: Tensor) -> Tensor:
    """[...] -> [..., 2, 7]: the weights of a quad's two pixels over the 7 texels that they span."""
    f = fraction[..., None, None]
    tap = torch.arange(7, device=f.device) - torch.arange(2, device=f.device)[:, None]
    outward = (tap - 2.5).abs()
    even = torch.where(
        outward < 1, 0.42, torch.where(outward < 2, -0.524, torch.where(outward < 3, 0.104, 0))
    )
    odd = torch.where(
        outward < 1, 0.402, torch.where(outward < 2, -0.164, torch.where(outward < 3, 0.018, 0))
    )
    linear = (tap == 2) * (1 - f) + (tap == 3) * f
    return linear + f * (1 - f) * (even + odd * (tap - 2.5).sign() * (2 * f - 1))


def _warp_color(color: Tensor, motion: Tensor) -> Tensor:
    pixels = unfold(color.flatten(3), 2)
    whole = motion.floor()
    first = 2 * _quad_positions(color) + whole.long() - 2
    span = torch.arange(7, device=color.device)
    x = first[..., :1] + span
    x = 2 * (x >> 1).clamp(0, color.shape[2] - 1) + (x & 1)  # beyond the sides, the outermost pair repeats
    y = (first[..., 1:] + span).clamp(0, pixels.shape[1] - 1)
    patch = pixels[_batch_index(color)[..., None], y[..., None], x[..., None, :]]
    across, down = (_history_filter((motion - whole)[..., axis]) for axis in range(2))
    rows = (patch[..., None, :, :] * across[..., None, :, :, None]).sum(-2)
    warped = (rows[..., None, :, :, :] * down[..., None, None]).sum(-3).flatten(3, 4)

    inner = pixels.detach()[_batch_index(color)[..., None], y[..., 2:5, None], x[..., None, 2:5]]
    low, high = inner.amin(4).amin(3, keepdim=True), inner.amax(4).amax(3, keepdim=True)
    slack = 0.5 * (high - low)
    bounded = warped.clamp(torch.maximum(low - slack, 0.5 * low), (high + slack).clamp(max=LARGEST_ENCODED))
    # The bounds move with the history, so the gradient passes as if they were not there.
    return warped + (bounded - warped).detach()


def _warp_memory(memory: Tensor, near: Neighborhood) -> Tensor:
    whole = (0.5 * near.motion).floor()
    fraction = 0.5 * near.motion - whole
    first = _quad_positions(memory) + whole.long()
    corner = torch.arange(4, device=memory.device)
    x = (first[..., :1] + corner % 2).clamp(0, memory.shape[2] - 1)
    y = (first[..., 1:] + corner // 2).clamp(0, memory.shape[1] - 1)
    weight = (1 - corner % 2 - fraction[..., :1]).abs() * (1 - corner // 2 - fraction[..., 1:]).abs()
    warped = (memory[_batch_index(memory), y, x] * weight[..., None]).sum(3)
    was, now = warped[..., 3:].detach(), near.high[..., 3:]
    return torch.cat([warped[..., :3], (8 * (was - now) / (was + now + 1e-4)).clamp(-1, 1)], -1)


def warp(history: History, near: Neighborhood, keep: Tensor) -> History:
    """`keep` is [batch], 0 on a reset. The warped memory's last channel is the change of depth."""
    was = 2 * _quad_positions(history.memory) + 1 + near.motion
    rows, columns = history.memory.shape[1:3]
    inside = (was >= 0).all(-1) & (was[..., 0] <= 2 * columns) & (was[..., 1] <= 2 * rows)
    valid = (inside * keep[:, None, None])[..., None]
    return History(
        _warp_color(history.color, near.motion) * valid[..., None], _warp_memory(history.memory, near) * valid
    )


def quad_features(near: Neighborhood, warped: History, keep: Tensor) -> tuple[Tensor, Tensor]:
    """What the front stage sees of each quad, and the back stage. They differ in the last feature."""
    tones, old = squash(luma(near.taps)), squash(luma(warped.color))
    center = tones[..., 4:5]
    dx, dy = near.offsets()
    bilinear = ((1 - dx.abs()).relu() * (1 - dy.abs()).relu() * tones[..., None, :]).sum(-1)
    mean, low, high = warped.color[..., :3].mean(3), near.low[..., :3], near.high[..., :3]
    red, green, blue = (mean - near.taps[..., 4, :3]).unbind(-1)
    contrast = 4 / (0.5 + luma(high) + luma(mean))
    outside = (mean - mean.clamp(low, high)).abs().sum(-1)
    shared = [
        torch.where(torch.arange(9, device=tones.device) == 4, 2 * center - 1, 4 * (tones - center)),
        4 * (old - center),
        4 * (old - bilinear),
        0.25 * (warped.color[..., 3] + 0.0625).log2(),
        torch.stack([red - blue, green - 0.5 * (red + blue), outside], -1) * contrast[..., None],
        2 * near.phase,
        (1.5 * (near.scale.sum(-1, keepdim=True) - 1)).expand_as(center),
        warped.memory,
    ]
    fraction = near.motion - near.motion.floor()
    blur = 2 * (fraction * (1 - fraction)).sum(-1) * keep[:, None, None]
    spread = 0.25 * contrast * (high - low).sum(-1)
    common = torch.cat(shared, -1)
    return torch.cat([common, blur[..., None]], -1), torch.cat([common, spread[..., None]], -1)


def _sigmoid2(x: Tensor) -> Tensor:
    return (x * 0.6931471805599453).sigmoid()


def resolve(near: Neighborhood, warped: History, controls: Tensor) -> History:
    """The new history, whose colour is also the picture."""
    controls = controls.clamp(-LARGEST_CONTROL, LARGEST_CONTROL)
    narrow = (controls[..., :2, None] + 1).clamp(-1.5, 3).exp2()
    dx, dy = near.offsets()
    u = narrow[..., :1, :] * dx + 2 * controls[..., 2:3, None] * dy
    exponent = -u.square() - (narrow[..., 1:, :] * dy).square()
    # Taken out and put back, so that the gradient does not divide by a tiny mass.
    top = exponent.detach().amax(-1, keepdim=True)
    weight = (exponent - top).exp2()
    mass = weight.sum(-1, keepdim=True)
    current = (weight[..., None] * near.taps[..., None, :, :3]).sum(-2) / mass

    fresh = mass * (top + controls[..., 3:4, None]).exp2() + 2**-10
    kept = warped.color[..., 3:] * _sigmoid2(4 * controls[..., 5:9, None] + 2)
    low, high = near.low[..., None, :3], near.high[..., None, :3]
    old = torch.minimum(warped.color[..., :3], 2 * high + 2)
    old = torch.lerp(old, old.clamp(low, high), _sigmoid2(4 * controls[..., 4:5, None] - 2))
    blend = torch.lerp(current, old, kept / (fresh + kept))
    detail = 0.25 * controls[..., 9:13, None] * torch.minimum(high - low, blend + 0.125)
    color = [(blend + detail).clamp(0, LARGEST_ENCODED), (fresh + kept).clamp(max=LARGEST_HISTORY_WEIGHT)]
    return History(torch.cat(color, -1), torch.cat([squash(controls[..., 13:]), near.high[..., 3:]], -1))


def encoded_picture(history: History) -> Tensor:
    """[batch, height, width, 3], padded to whole tokens."""
    return unfold(history.color[..., :3].flatten(3), 2)
