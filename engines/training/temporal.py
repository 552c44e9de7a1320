"""The stages around a network body, as kernels/ops/math/ states them, but batched and differentiable.

Planes are [batch, rows, columns, channels]. Colour history is by quad: [batch, rows, columns, 4 pixels, 4].
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor

LARGEST_ENCODED = 4096.0
EXPOSED_LIGHT = 4096.0  # an exposure above SAFE_GAIN yields, so that no light is brighter
SAFE_GAIN = 16.0
LARGEST_CONTROL = 4.0
LARGEST_HISTORY_WEIGHT = 4.0
HANDICAP = 100.0  # of a sample's claim to lend its motion, by its distance squared
QUAD_FEATURES = 32
QUAD_CONTROLS = 16
COLOR_CONTROLS = 24  # those, then detail for red and for blue
TRUST_CONTROL = 3  # doubles the weight of a frame's samples with each unit
WEIGHT_FEATURES = slice(17, 21)  # of a quad's features, those of its pixels' weights
WEIGHT_FEATURE_SLOPE = 0.25
SAMPLE_CHANNELS = 6
GUIDE_CHANNELS = 12


class Frame(NamedTuple):
    """Planes may be larger than the sizes, so that one batch holds several ratios."""

    # Linear colour, motion in output pixels, inverted depth. Then guides, if any: diffuse and specular
    # albedo, normal, roughness, specular motion.
    samples: Tensor
    render: Tensor  # [batch, 2]: width, height
    output: Tensor  # [batch, 2]
    jitter: Tensor  # [batch, 2]
    previous_jitter: Tensor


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
    center: tuple[Tensor, Tensor]  # [batch, rows, columns]: the middle sample's x and y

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


def signed_square(x: Tensor) -> Tensor:
    """From encoded colour to linear. Either is negative outside the gamut of its primaries."""
    return x * x.abs()


def measure_exposure(color: Tensor) -> Tensor:
    """The exposure that the engine would settle on for each picture of a batch."""
    _, height, width, _ = color.shape
    grid = 2 * torch.arange(32, device=color.device) + 1
    roots = luma(color[:, grid * height // 64][:, :, grid * width // 64].float()).flatten(1).relu() ** 0.25
    mean = roots.sum(1, keepdim=True) / (roots > 0).sum(1, keepdim=True).clamp(min=1)
    capped = torch.minimum(roots, 3 * mean)
    wanted = torch.where(mean[:, 0] > 0, 0.25 / (capped.square().sum(1) / capped.sum(1)) ** 4, 1)
    peak = torch.maximum(color.amax((1, 2, 3)), -color.amin((1, 2, 3))).float()
    return torch.minimum(wanted, (EXPOSED_LIGHT / peak.abs()).clamp(min=SAFE_GAIN))


def ingest(frame: Frame, gain: Tensor) -> Frame:
    """Encodes colour and depth and rounds them to halves. `gain` broadcasts over the colour."""
    color, motion, depth, guides = frame.samples.tensor_split([3, 5, SAMPLE_CHANNELS], -1)
    linear = torch.cat([color * gain, depth], -1)
    encoded = linear.abs().sqrt().clamp(max=LARGEST_ENCODED).copysign(linear).half().float()
    return frame._replace(samples=torch.cat([encoded, motion, guides], -1))


def positions(like: Tensor) -> Tensor:
    """[rows, columns, 2]: the x and y of each place of a plane."""
    rows, columns = (torch.arange(size, device=like.device) for size in like.shape[1:3])
    return torch.stack(torch.meshgrid(columns, rows, indexing="xy"), -1)


def fetch(plane: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """`x` and `y` broadcast to [batch, ...]. A place outside repeats the nearest one inside."""
    batch, rows, columns, _ = plane.shape
    which = torch.arange(batch, device=plane.device).view(-1, *[1] * (x.ndim - 1))
    return plane[which, y.clamp(0, rows - 1), x.clamp(0, columns - 1)]


def gather_neighborhood(frame: Frame, like: Tensor) -> Neighborhood:
    """`frame` has been through `ingest`; `like` is any plane of quads."""
    render = frame.render[:, None, None]
    scale = render / frame.output[:, None, None]
    position = (2 * positions(like) + 1) * scale + frame.jitter[:, None, None]
    center = position.floor()
    tap = torch.arange(9, device=like.device)
    x = torch.minimum(center[..., :1].long() + tap % 3 - 1, render[..., :1] - 1)
    y = torch.minimum(center[..., 1:].long() + tap // 3 - 1, render[..., 1:] - 1)
    taps = fetch(frame.samples[..., :4], x, y)
    phase = center + 0.5 - position
    across, down = (
        (HANDICAP * (phase[..., axis, None] + step - 1).square()).int()
        for axis, step in enumerate((tap % 3, tap // 3))
    )
    claims = taps[..., 3].abs().view(torch.int32) - (across + down) * 2**13 + tap
    chosen = claims == claims.amax(3, keepdim=True)
    motion = (fetch(frame.samples[..., 4:SAMPLE_CHANNELS], x, y) * chosen[..., None]).sum(3)
    return Neighborhood(taps, taps.amin(3), taps.amax(3), motion, phase, scale, (x[..., 4], y[..., 4]))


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
    first = 2 * positions(color) + whole.long() - 2
    span = torch.arange(7, device=color.device)
    x = first[..., :1] + span
    x = 2 * (x >> 1).clamp(0, color.shape[2] - 1) + (x & 1)  # beyond the sides, the outermost pair repeats
    y = first[..., 1:] + span
    patch = fetch(pixels, x[..., None, :], y[..., None])
    across, down = (_history_filter((motion - whole)[..., axis]) for axis in range(2))
    rows = (patch[..., None, :, :] * across[..., None, :, :, None]).sum(-2)
    warped = (rows[..., None, :, :, :] * down[..., None, None]).sum(-3).flatten(3, 4)

    inner = fetch(pixels.detach(), x[..., None, 2:5], y[..., 2:5, None])
    low, high = inner.amin(4).amin(3, keepdim=True), inner.amax(4).amax(3, keepdim=True)
    slack = 0.5 * (high - low)
    bounded = warped.clamp(low - torch.minimum(slack, 0.5 * low.abs()), high + slack)
    bounded = bounded.clamp(-LARGEST_ENCODED, LARGEST_ENCODED)
    # The bounds move with the history, so the gradient passes as if they were not there.
    return warped + (bounded - warped).detach()


def _warp_memory(memory: Tensor, near: Neighborhood) -> Tensor:
    whole = (0.5 * near.motion).floor()
    fraction = 0.5 * near.motion - whole
    first = positions(memory) + whole.long()
    corner = torch.arange(4, device=memory.device)
    corners = fetch(memory, first[..., :1] + corner % 2, first[..., 1:] + corner // 2)
    weight = (1 - corner % 2 - fraction[..., :1]).abs() * (1 - corner // 2 - fraction[..., 1:]).abs()
    warped = (corners * weight[..., None]).sum(3)
    was, now = warped[..., 3:].detach(), near.high[..., 3:]
    return torch.cat([warped[..., :3], (8 * (was - now) / (was + now + 1e-4)).clamp(-1, 1)], -1)


def warp(history: History, near: Neighborhood, output: Tensor, keep: Tensor) -> History:
    """`keep` is [batch], 0 on a reset. The warped memory's last channel is the change of depth."""
    was = 2 * positions(history.memory) + 1 + near.motion
    inside = ((was >= 0) & (was <= (output[:, None, None] + 3) // 4 * 4)).all(-1)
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
    contrast = 4 / (0.5 + luma(torch.maximum(high, -low)) + luma(mean.abs()))
    outside = (mean - mean.clamp(low, high)).abs().sum(-1)
    shared = [
        torch.where(torch.arange(9, device=tones.device) == 4, 2 * center - 1, 4 * (tones - center)),
        4 * (old - center),
        4 * (old - bilinear),
        WEIGHT_FEATURE_SLOPE * (warped.color[..., 3] + 0.0625).log2(),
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


class _Bound(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, limit: float) -> Tensor:
        ctx.save_for_backward(x)
        ctx.limit = limit
        return x.clamp(-limit, limit)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        (x,) = ctx.saved_tensors
        return torch.where((x.abs() > ctx.limit) & (x * gradient < 0), 0, gradient), None


def bound_controls(controls: Tensor) -> Tensor:
    """A clamp whose gradient can still lead back inside, so that no control gets stuck at its limit."""
    bounded: Tensor = _Bound.apply(controls.float(), LARGEST_CONTROL)  # type: ignore[no-untyped-call]
    return bounded


def sigmoid2(x: Tensor) -> Tensor:
    return (x * 0.6931471805599453).sigmoid()


def resolve(near: Neighborhood, warped: History, controls: Tensor) -> History:
    """The new history, whose colour is also the picture."""
    controls = bound_controls(controls)
    narrow = (controls[..., :2, None] + 1).clamp(-1.5, 3).exp2()
    dx, dy = near.offsets()
    u = narrow[..., :1, :] * dx + 2 * controls[..., 2:3, None] * dy
    exponent = -u.square() - (narrow[..., 1:, :] * dy).square()
    # Taken out and put back, so that the gradient does not divide by a tiny mass.
    top = exponent.detach().amax(-1, keepdim=True)
    weight = (exponent - top).exp2()
    mass = weight.sum(-1, keepdim=True)
    current = (weight[..., None] * near.taps[..., None, :, :3]).sum(-2) / mass

    fresh = mass * (top + controls[..., TRUST_CONTROL, None, None]).exp2() + 2**-10
    kept = warped.color[..., 3:] * sigmoid2(4 * controls[..., 5:9, None] + 2)
    low, high = near.low[..., None, :3], near.high[..., None, :3]
    old = torch.minimum(warped.color[..., :3], 2 * high.abs() + 2)
    old = torch.lerp(old, old.clamp(low, high), sigmoid2(4 * controls[..., 4:5, None] - 2))
    blend = torch.lerp(current, old, kept / (fresh + kept))
    detail = controls[..., 9:13, None]
    if controls.shape[-1] == COLOR_CONTROLS:
        detail = torch.cat([controls[..., 16:20, None], detail, controls[..., 20:, None]], -1)
    detail = 0.25 * detail * torch.minimum(high - low, blend.abs() + 0.125)
    picture = (blend + detail).clamp(min=low.detach().clamp(max=0)).clamp(max=LARGEST_ENCODED)
    color = [picture, (fresh + kept).clamp(max=LARGEST_HISTORY_WEIGHT)]
    return History(
        torch.cat(color, -1), torch.cat([squash(controls[..., 13:QUAD_CONTROLS]), near.high[..., 3:]], -1)
    )


def encoded_picture(color: Tensor) -> Tensor:
    """Of a history's colour: [batch, height, width, 3], padded to whole tokens."""
    return unfold(color[..., :3].flatten(3), 2)
