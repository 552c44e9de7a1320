"""Engine K in PyTorch."""

from .block import BlockShape
from .engine import Back, Front, StagedEngine
from .fp8 import Rounding
from .swin import SwinBlock

BLOCKS = {
    "enc0": BlockShape(32, 2, shift=4),
    "enc1": BlockShape(64, 2, shift=4, merge_from=32),
    "enc2": BlockShape(64, 2, shift=4, merge_from=64),
    "enc3": BlockShape(96, 4, shift=4, merge_from=64),
    "enc4": BlockShape(128, 4, shift=4, merge_from=96),
    "dec5": BlockShape(160, 8, shift=0, merge_from=128, expand_to=128),
    "dec4": BlockShape(128, 4, shift=0, expand_to=96),
    "dec3": BlockShape(96, 4, shift=0, expand_to=64),
    "dec2": BlockShape(64, 2, shift=0, expand_to=64),
    "dec1": BlockShape(64, 2, shift=0, expand_to=32),
    "dec0": BlockShape(32, 2, shift=0),
}
POSITION_ATTENTION = ("enc0", "enc1", "dec0")


class EngineK(StagedEngine):
    NAME = "K"
    TOKEN_CHANNELS = 32

    def __init__(self) -> None:
        blocks = {
            name: SwinBlock(shape, query_key=name not in POSITION_ATTENTION) for name, shape in BLOCKS.items()
        }
        channels = self.TOKEN_CHANNELS
        super().__init__(Front(channels), blocks, Back(channels, token_side=2), Rounding(enabled=False))
