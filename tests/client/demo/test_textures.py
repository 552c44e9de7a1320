"""Textures of every format, state and size. Each test plays many short reels in one game."""

from itertools import cycle, islice

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from tests.client.demo.player import Game, on
from tests.client.demo.reels import LAYOUT_UNDEFINED, OUTPUT, RENDER, RUBBISH, Reel, State
from tests.support.ngx_game.player import Frame
from tests.support.ngx_game.sequence import draw, upscale

pytestmark = on("d3d12", "linux")

# Colour and output. The first ones hold the test's values exactly.
EXACT_PAIRS = [("rgba16_typeless", "rgba16_typeless"), ("r11g11b10f", "rgba16f"), ("rgb9e5", "rgba16f")]
OTHER_PAIRS = [
    ("rgba32_typeless", "rgba32_typeless"),
    ("rgba16f", "r11g11b10f"),
    ("rgba32f", "rgba16f"),
    ("rgba8", "rgba8"),
    ("rgba8_typeless", "rgba8_typeless"),
    ("rgba8_snorm", "rgba8_snorm"),
    ("rgba8_srgb", "rgba16f"),
    ("bgra8", "rgba8"),
    ("bgra8_typeless", "rgba8"),
    ("bgra8_srgb", "rgba32f"),
    ("rgb10a2", "rgb10a2"),
    ("rgb10a2_typeless", "rgb10a2_typeless"),
]
EXACT_DEPTHS = ["d32_typeless", "d32s8", "r32f", "r32_typeless", "r16f", "r16_typeless"]
OTHER_DEPTHS = ["d16", "d16_typeless", "d24s8", "r16", "r16_snorm", "r8", "r8_typeless"]
EXACT_MOTIONS = ["rg16_typeless", "rg32f", "rg32_typeless"]
OTHER_MOTIONS = ["rg8", "rg8_typeless"]


def play(machine, api: str, reels: list[Reel]) -> list[list[np.ndarray]]:
    """The output textures of each reel."""
    game = Game(machine, api, "--headless", *reels).finish()
    assert game.lines_with("plainly") == []
    numbers = iter(range(sum(len(reel.frames) for reel in reels)))
    return [
        [
            game.output(next(numbers), reel.texture_size("output")[0], reel.formats["output"])
            for _ in reel.frames
        ]
        for reel in reels
    ]


def in_range(frame: Frame) -> Frame:
    """With values that every format can hold, if not exactly."""
    color = (frame.images["Color"] * 12).round().clip(1, 28) / 32
    return Frame(
        frame.images | {"Color": color, "MotionVectors": abs(frame.images["MotionVectors"]) / 2}, frame.values
    )


def mix(
    frames: list[Frame], pairs: list[tuple[str, str]], depths: list[str], motions: list[str]
) -> list[Reel]:
    """As few reels as have each format once."""
    mixes = islice(zip(cycle(pairs), cycle(depths), cycle(motions)), max(len(pairs), len(depths)))
    return [
        Reel(frames, {"color": color, "output": output, "depth": depth, "motion": motion})
        for (color, output), depth, motion in mixes
    ]


def test_formats(machine, daemon, api):
    frames = [in_range(draw(RENDER, number)) for number in range(2)]
    # Wine 8's Direct3D 12 has no shared exponents.
    exact_pairs = [pair for pair in EXACT_PAIRS if api != "d3d12" or pair[0] != "rgb9e5"]
    exact = mix(frames, exact_pairs, EXACT_DEPTHS, EXACT_MOTIONS)
    reels = exact + mix(frames, OTHER_PAIRS, OTHER_DEPTHS, OTHER_MOTIONS)
    expected = upscale(machine, frames, OUTPUT, "Q")
    for index, pictures in enumerate(play(machine, api, reels)):
        allowed = 0 if index < len(exact) else 0.02
        assert_allclose(pictures, expected, rtol=0, atol=allowed, err_msg=str(reels[index].formats))


def test_floats(machine, daemon, api):
    frames = [draw(RENDER, number) for number in range(3)]
    for frame in frames:
        frame.images = {name: pixels.astype("float32") * 1.0001 for name, pixels in frame.images.items()}
    (pictures,) = play(
        machine, api, [Reel(frames, {"color": "rgba32f", "motion": "rg32f", "output": "rgba32f"})]
    )
    assert_array_equal(pictures, upscale(machine, frames, OUTPUT, "Q"))


def test_states(machine, daemon, api):
    frames = [draw(RENDER, number) for number in range(2)]
    reels = []
    for state in State:
        states = dict.fromkeys(("color", "motion", "output"), state) if state != State.DEPTH_WRITE else {}
        depth = "r32f" if state in (State.UNORDERED_ACCESS, State.RENDER_TARGET) else "d32"
        reels.append(Reel(frames, {"depth": depth}, states | {"depth": state}))
    reels.append(Reel(frames, output_flags=LAYOUT_UNDEFINED))
    expected = upscale(machine, frames, OUTPUT, "Q")
    for reel, pictures in zip(reels, play(machine, api, reels), strict=True):
        assert_array_equal(pictures, expected, str(reel.states))


def test_sizes_that_change_in_larger_textures(machine, daemon, api):
    renders = [
        draw(size, number) for number, size in enumerate([RENDER, (30, 17), (35, 20), (24, 14), RENDER])
    ]
    upscales = [(64, 36), (64, 36), OUTPUT, (51, 33), (51, 33)]
    reels = [Reel(renders, margin=5), Reel(renders, upscales=upscales, margin=3)]
    expected = [
        upscale(machine, renders, OUTPUT, "Q"),
        upscale(machine, renders, OUTPUT, "Q", upscales),
    ]
    for pictures, wanted in zip(play(machine, api, reels), expected, strict=True):
        for picture, inside in zip(pictures, wanted, strict=True):
            whole = np.full(picture.shape, RUBBISH)
            whole[: inside.shape[0], : inside.shape[1]] = inside
            assert_array_equal(picture, whole)
