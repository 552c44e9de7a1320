"""The pictures of NGX from Vulkan, on lavapipe."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.support.ngx_game import player
from tests.support.ngx_game.sequence import draw, upscale

RENDER, OUTPUT = (37, 21), (70, 40)
FRAMES = [draw(RENDER, number) for number in range(5)]
INVALID, BAD_INPUT_FORMAT, NOT_WRITABLE, BAD_FORMAT = (0xBAD00000 + n for n in (5, 8, 9, 14))


@pytest.fixture(autouse=True)
def daemon(machine):
    machine.start_daemon("bin/d4rd", "--backend", "cpu")


def play(game, frames):
    return [game.play(frame)[..., :3] for frame in frames]


@pytest.mark.parametrize("options", [[], ["NGX_GAME_BARE=1"], ["NGX_GAME_VIEWS_ONLY=1"]])
def test_a_game_gets_what_upscale_gets(machine, start, options):
    game = start(*options)
    game.create(RENDER, OUTPUT)
    assert_array_equal(play(game, FRAMES), upscale(machine, FRAMES, OUTPUT, "Q"))
    assert "copied through the host: d4rd runs on the CPU" in game.text


def test_the_validation_layer_is_watching_ours(start):
    game = start("NGX_GAME_VIEWS_ONLY=1")  # so that ours cannot know the usage
    game.create(RENDER, OUTPUT)
    game.load(FRAMES[0])
    game.do("bind", game.images["Output"].number, "Color")
    game.do("evaluate", game.feature)
    assert "VK_IMAGE_USAGE_SAMPLED_BIT" in game.text
    game.do("forget")
    game.log.clear()


@pytest.mark.parametrize("variant", ["plain", "roughness in normals", "specular motion", "linear depth"])
def test_ray_reconstruction_gets_what_upscale_gets(machine, start, variant):
    frames = [draw(RENDER, number, guides=True) for number in range(3)]
    game = start()
    camera = {}
    for frame in frames:
        if variant == "specular motion":
            frame.images["GBuffer.SpecularMvec"] = 2 * frame.images["MotionVectors"]
        if variant == "linear depth":
            frame.images["DLSSD.SpecularHitDistance"] = 100 * frame.images["Depth"]
    if variant == "linear depth":
        view = np.eye(4).ravel().tolist()
        camera = {
            "world_to_view": view,
            "view_to_clip": [1, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 1, 0, 0, 1 / 16, 0],
        }
        game.do("matrix", "WorldToViewMatrix", *view)
        game.do("matrix", "ViewToClipMatrix", 1, 0, 0, 0, 0, 2, 0, 0, 0, 0, 1.01, 1, 0, 0, -0.5, 0)
    expected = upscale(machine, frames, OUTPUT, "RR", **camera)
    for frame in frames:
        if variant == "roughness in normals":
            del frame.images["GBuffer.Roughness"]
        if variant == "linear depth":
            frame.images["Depth"] = 1 / 16 / frame.images["Depth"]
    game.set(
        {"DLSS.Use.HW.Depth": +(not camera), "DLSS.Roughness.Mode": +(variant == "roughness in normals")}
    )
    game.create(RENDER, OUTPUT, kind=player.RAY_RECONSTRUCTION)
    assert_array_equal(play(game, frames), expected)


def test_exposure_and_its_factors_arrive(machine, start):
    game = start()
    game.create(RENDER, OUTPUT)
    game.give("ExposureTexture", np.full((1, 1, 1), 8, np.float16))
    game.set({"DLSS.Exposure.Scale": 4.0, "DLSS.Pre.Exposure": 2.0})
    assert_array_equal(play(game, FRAMES), upscale(machine, FRAMES, OUTPUT, "Q", exposure=32, pre_exposure=2))
    game.create(RENDER, OUTPUT, player.USUAL_FLAGS | player.AUTO_EXPOSURE)
    assert_array_equal(play(game, FRAMES), upscale(machine, FRAMES, OUTPUT, "Q", pre_exposure=2))


def test_declared_conventions_give_the_same_picture(machine, start):
    game = start()
    game.create(RENDER, OUTPUT, player.HDR | player.MOTION_AT_RENDER_SIZE)
    game.set({"MV.Scale.X": -4.0})
    pictures = []
    for frame in FRAMES:
        game.load(frame)
        game.give("MotionVectors", frame.images["MotionVectors"].astype(np.float32) / -4)
        game.give("Depth", 1 - frame.images["Depth"], vulkan_format=130)  # D32 with stencil
        pictures.append(game.run()[..., :3])
    assert_array_equal(pictures, upscale(machine, FRAMES, OUTPUT, "Q"))


def test_ldr_jittered_motion_and_alpha_are_declared(machine, start):
    game = start()
    game.create(RENDER, OUTPUT, player.USUAL_FLAGS & ~player.HDR | player.MOTION_JITTERED)
    assert_array_equal(
        play(game, FRAMES), upscale(machine, FRAMES, OUTPUT, "Q", hdr=False, motion_jittered=True)
    )
    game.create(RENDER, OUTPUT, player.USUAL_FLAGS | player.ALPHA)
    game.give("Color", FRAMES[0].images["Color"] / 2)
    assert_allclose(game.run()[..., 3], 0.5, atol=1e-3)


def test_motion_may_have_the_outputs_size(machine, start):
    frames = [draw(RENDER, number) for number in range(3)]
    for frame in frames:
        frame.images["MotionVectors"][..., 0] = -0.75
    game = start()
    game.create(RENDER, (74, 42), player.HDR | player.DEPTH_INVERTED)
    for frame, expected in zip(frames, upscale(machine, frames, (74, 42), "Q"), strict=True):
        frame.images["MotionVectors"] = 2 * frame.images["MotionVectors"].repeat(2, 0).repeat(2, 1)
        assert_array_equal(game.play(frame)[..., :3], expected)


def test_rectangles_are_honoured_and_all_else_is_left_alone(machine, start):
    game = start()
    game.create(RENDER, OUTPUT)
    game.give("Output", np.full((50, 90, 4), 7, np.float16), writable=True)
    game.set({"DLSS.Output.Subrect.Base.X": 20, "DLSS.Output.Subrect.Base.Y": 3})
    for frame, expected in zip(FRAMES, upscale(machine, FRAMES, OUTPUT, "Q"), strict=True):
        game.set(frame.values)
        for x, (name, stem) in enumerate([("Color", "Color"), ("Depth", "Depth"), ("MotionVectors", "MV")]):
            game.give(name, np.pad(frame.images[name], [(x + 4, 2), (x, 3), (0, 0)], constant_values=np.nan))
            game.set({f"DLSS.Input.{stem}.Subrect.Base.X": x, f"DLSS.Input.{stem}.Subrect.Base.Y": x + 4})
        picture = game.run()
        assert_array_equal(picture[3:43, 20:, :3], expected)
        picture[3:43, 20:] = 7
        assert (picture == 7).all()


def test_the_render_size_may_change_and_even_exceed_the_first(machine, start):
    frames = [draw(size, number) for number, size in enumerate([RENDER, (50, 30), (35, 20), OUTPUT])]
    for frame in frames:
        height, width, _ = frame.images["Color"].shape
        frame.values |= {"DLSS.Render.Subrect.Dimensions.Width": width}
        frame.values |= {"DLSS.Render.Subrect.Dimensions.Height": height}
    game = start()
    game.create(RENDER, OUTPUT)
    assert_array_equal(play(game, frames)[1:], upscale(machine, frames[1:], OUTPUT, "Q"))


def bits(*fields):
    """One word from (value, width) pairs, lowest first."""
    word = 0
    for value, width in reversed(fields):
        word = word << width | value
    return np.array([word], np.uint32)


@pytest.mark.parametrize(
    ("vulkan_format", "pixel"),
    [
        (109, np.array([0.3, 0.5, 1e3, 1], np.float32)),
        (37, np.array([10, 128, 250, 255], np.uint8)),
        (44, np.array([10, 128, 250, 255], np.uint8)),
        (91, np.array([1000, 30000, 60000, 65535], np.uint16)),
        (64, bits((40, 10), (500, 10), (1000, 10), (3, 2))),
        (122, bits((0x340, 11), (0x380, 11), (0x1E0, 10))),
    ],
)
def test_a_flat_colour_survives_each_format(start, vulkan_format, pixel):
    game = start()
    game.create(RENDER, OUTPUT)
    game.load(FRAMES[0])
    game.give("Color", np.tile(pixel, (*RENDER[::-1], 1)), vulkan_format)
    flat = np.tile(pixel, (*OUTPUT[::-1], 1))
    game.give("Output", np.zeros_like(flat), vulkan_format, writable=True)
    picture = game.run()
    assert "upscaled by engine Q" in game.text
    if vulkan_format == 64:
        picture, flat = (words >> np.array([0, 10, 20]) & 1023 for words in (picture, flat))
    if vulkan_format == 122:
        picture, flat = (words >> np.array([0, 11, 22]) & 2047 for words in (picture, flat))
    assert_allclose(picture, flat, rtol=2e-3, atol=0 if pixel.dtype.kind == "f" else 1)


def test_images_that_cannot_work_are_refused_and_nothing_is_recorded(start):
    game = start()
    game.create(RENDER, OUTPUT)
    color = FRAMES[0].images["Color"]
    blank = np.zeros((*OUTPUT[::-1], 4), np.float16)
    for arguments, result, cause in [
        (("Color", color[:-1].copy()), INVALID, "Color: 37x21 pixels at (0, 0) lie outside its 37x20"),
        (("Color", color, 95), BAD_INPUT_FORMAT, "Color: it cannot have VkFormat 95"),
        (("MotionVectors", color[..., :1].copy()), BAD_INPUT_FORMAT, "needs 2 channels"),
        (("Output", blank[..., :2].copy(), 83, True), BAD_FORMAT, "Output: it cannot have VkFormat 83"),
        (("Output", blank, 97, False), NOT_WRITABLE, "ReadWrite"),
        (("Color", color, 97, True), INVALID, "Color: it lacks VK_IMAGE_USAGE_SAMPLED_BIT"),
    ]:
        game.images.clear()
        game.load(FRAMES[0])
        game.give("Output", blank, writable=True)
        output = game.images["Output"]
        game.give(*arguments)
        assert game.ask("evaluate", game.feature).result == result
        assert cause in game.log[-1]
        game.do("submit")
        game.do("forget")
        game.images["Output"] = output
        assert not game.output().any()
