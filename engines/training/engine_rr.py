"""Engine RR in PyTorch."""

import torch
from torch import Tensor, nn

from . import guides, pixel_features, pyramid, temporal
from .block import BlockShape
from .engine import Back, Mosaic, StagedEngine, State, low_precision
from .fp8 import Rounding
from .fp8_block import Fp8Block
from .temporal import Frame, History

EMBED_HIDDEN = 32

BLOCKS = {
    "enc0": BlockShape(32, 2, shift=4),
    "enc1": BlockShape(64, 2, shift=4, merge_from=32),
    "enc2": BlockShape(96, 4, shift=4, merge_from=64),
    "enc3": BlockShape(128, 4, shift=4, merge_from=96),
    "enc4": BlockShape(160, 8, shift=4, merge_from=128),
    "enc5": BlockShape(160, 8, shift=0, merge_from=160, expand_to=160),
    "dec4": BlockShape(160, 8, shift=0, expand_to=128),
    "dec3": BlockShape(128, 4, shift=0, expand_to=96),
    "dec2": BlockShape(96, 4, shift=0, expand_to=64),
    "dec1": BlockShape(64, 2, shift=0, expand_to=32),
    "dec0": BlockShape(32, 2, shift=0),
}
PREDICTING = ("enc5", "dec4", "dec3", "dec2", "dec1", "dec0")


class Embed(nn.Module):
    def __init__(self, token_channels: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(pixel_features.COUNT, EMBED_HIDDEN)
        self.embed = nn.Linear(EMBED_HIDDEN, token_channels)
        nn.init.constant_(self.hidden.bias, 0.5)  # most units pass their input at first

    def forward(self, features: Tensor) -> Tensor:
        tokens: Tensor = self.embed(self.hidden(features).relu())
        return tokens


class EngineRr(StagedEngine):
    """Its state has a third plane, at render size: the filtered light, then the surface."""

    NAME = "RR"
    TOKEN_CHANNELS = 32
    DENOISES = True

    def __init__(self) -> None:
        rounding = Rounding()
        blocks = {
            name: Fp8Block(shape, rounding, window=8, bordered=True, predicts=name in PREDICTING)
            for name, shape in BLOCKS.items()
        }
        # The result is filtered again with every frame, so a sharp start is far better than controls of 0.
        for name in PREDICTING:
            bias = blocks[name].controls.bias.data
            bias[pyramid.CENTER_LOGIT], bias[pyramid.COARSER_LOGIT] = (
                (1.25, -1.25) if name == "dec0" else (0.5, -0.75)
            )
        channels = self.TOKEN_CHANNELS
        super().__init__(Embed(channels), blocks, Back(channels, token_side=1), rounding)

    def empty_state(self, frame: Frame, width: int, height: int) -> State:
        planes = frame.samples.new_zeros(*frame.samples.shape[:3], 8)
        return [*super().empty_state(frame, width, height), planes]

    def forward(self, frame: Frame, state: State, keep: Tensor, mosaic: Mosaic) -> State:
        history = History(*state[:2])
        previous = pyramid.Level(state[2][..., :4], state[2][..., 4:].detach())
        frame, pixels = guides.read(frame, previous, keep)
        warped = temporal.warp(
            history, temporal.gather_neighborhood(frame, history.memory), frame.output, keep
        )

        tiled = guides.Pixels(*(mosaic.join(plane) for plane in pixels))
        of_picture = mosaic.join(pixel_features.describe_picture(frame, pixels, warped))
        features = torch.cat([pixel_features.describe_light(tiled), of_picture], -1)
        with low_precision(keep):
            tokens, controls = self.body(self.rounding(self.front(features)))
        light = mosaic.split(pyramid.denoise(tiled.light[..., :3], tiled.past, tiled.surface, controls))

        color = (pyramid.root(light[..., :3]) * pixels.material[..., :3]).clamp(max=temporal.LARGEST_ENCODED)
        clean = frame._replace(samples=torch.cat([color, frame.samples[..., 3:]], -1))
        near = temporal.gather_neighborhood(clean, history.memory)
        _, back_features = temporal.quad_features(near, warped, keep)
        quad_tokens = temporal.fetch(mosaic.split(tokens).float(), *near.center)
        with low_precision(keep):
            quad_controls = self.back(quad_tokens, back_features)
        return [*temporal.resolve(near, warped, quad_controls), torch.cat([light, pixels.surface], -1)]
