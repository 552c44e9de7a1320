"""Engine E in PyTorch."""

from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional

from .engine import Back, Front, StagedEngine
from .fp8 import Rounding

# Each stage's filter side, and its channels from input to output. From fine to coarse and back.
DOWN = {
    "down0": (3, (16, 32)),
    "down1": (1, (32, 64)),
    "down2": (3, (64, 128)),
    "down3": (3, (128, 128)),
    "down4": (3, (128, 256)),
}
MIDDLE = (1, (256, 512, 256))
UP = {
    "up4": (1, (256, 256, 128)),
    "up3": (1, (128, 128, 128)),
    "up2": (1, (128, 128, 64)),
    "up1": (1, (64, 64, 32)),
    "up0": (1, (32, 32)),
}


class Convolutions(nn.Module):
    """One or two, each with zero padding, a bias and ReLU. A weight's inputs are (y, x, channel)."""

    def __init__(self, side: int, channels: tuple[int, ...]) -> None:
        super().__init__()
        self.side = side
        for name, (inputs, outputs) in zip(("first", "second"), pairwise(channels), strict=False):
            layer = nn.Linear(side * side * inputs, outputs)
            nn.init.kaiming_normal_(layer.weight, nonlinearity="linear")
            nn.init.constant_(layer.bias, 0.1)
            self.add_module(name, layer)

    def forward(self, x: Tensor) -> Tensor:
        """`x` is [batch, channels, rows, columns]."""
        for layer in self.children():
            assert isinstance(layer, nn.Linear)
            weight = layer.weight.view(layer.out_features, self.side, self.side, -1).permute(0, 3, 1, 2)
            x = functional.conv2d(x, weight, layer.bias, padding=self.side // 2).relu()
        return x


class EngineE(StagedEngine):
    NAME = "E"
    TOKEN_CHANNELS = 16

    def __init__(self) -> None:
        super().__init__(Front(self.TOKEN_CHANNELS), {}, Back(32, token_side=2), Rounding(enabled=False))
        for name, shape in {**DOWN, "mid": MIDDLE, **UP}.items():
            self.add_module(name, Convolutions(*shape))

    def body(self, x: Tensor) -> tuple[Tensor, list[Tensor]]:
        x, skips = x.permute(0, 3, 1, 2), []
        for name in DOWN:
            skips.append(getattr(self, name)(x))
            x = functional.max_pool2d(skips[-1], 2, ceil_mode=True)
        x = self.get_submodule("mid")(x)
        for name in UP:
            skip = skips.pop()
            doubled = functional.interpolate(x, scale_factor=2.0, mode="bilinear")
            x = getattr(self, name)(skip + doubled[..., : skip.shape[2], : skip.shape[3]])
        return x.permute(0, 2, 3, 1), []
