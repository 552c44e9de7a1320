"""Engine M in PyTorch."""

from .block import BlockShape
from .engine import Back, Front, StagedEngine
from .fp8 import Rounding
from .fp8_block import Fp8Block

BLOCKS = {
    "enc1": BlockShape(64, 2, shift=2),
    "enc2": BlockShape(96, 4, shift=2, merge_from=64),
    "mid0": BlockShape(128, 4, shift=2, merge_from=96),
    "mid1": BlockShape(128, 4, shift=0),
    "mid2": BlockShape(128, 4, shift=2),
    "mid3": BlockShape(128, 4, shift=0),
    "mid4": BlockShape(128, 4, shift=2),
    "mid5": BlockShape(128, 4, shift=0, expand_to=96),
    "dec2": BlockShape(96, 4, shift=0, expand_to=64),
    "dec1": BlockShape(64, 2, shift=0),
}


class EngineM(StagedEngine):
    NAME = "M"
    TOKEN_CHANNELS = 64

    def __init__(self) -> None:
        rounding = Rounding()
        blocks = {name: Fp8Block(shape, rounding, window=4, bordered=False) for name, shape in BLOCKS.items()}
        channels = self.TOKEN_CHANNELS
        super().__init__(Front(channels), blocks, Back(channels, token_side=2), rounding)
