"""NGX from CUDA, through the bridge, on stand-ins for NVIDIA's driver and for ZLUDA."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.support.ngx_game.player import RAY_RECONSTRUCTION, Frame, Game, eventually
from tests.support.ngx_game.sequence import draw, upscale

RENDER, OUTPUT = (37, 21), (70, 40)


@pytest.fixture(params=["nvidia", "zluda"])
def game(request, machine):
    driver = f"D4R_CUDA_DRIVER={machine.build}/lib/fake_{request.param}.so"
    game = Game(machine, driver, machine.build / "test-bin/ngx-game", "CUDA")
    yield game
    assert game.quit() == 0, game.text


def test_both_features_get_what_upscale_gets(machine, game):
    machine.start_daemon("bin/d4rd", "--backend", "cpu")
    game.create(RENDER, OUTPUT)
    frames = [draw(RENDER, number) for number in range(4)]
    assert_array_equal([game.play(frame)[..., :3] for frame in frames], upscale(machine, frames, OUTPUT, "Q"))

    game.set({"DLSS.Use.HW.Depth": 1})
    game.create(RENDER, OUTPUT, kind=RAY_RECONSTRUCTION)
    frames = [draw(RENDER, number, guides=True) for number in range(2)]
    assert_array_equal(
        [game.play(frame)[..., :3] for frame in frames], upscale(machine, frames, OUTPUT, "RR")
    )


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_linear_depth_is_converted_with_its_projection(machine, game, dtype):
    machine.start_daemon("bin/d4rd", "--backend", "cpu")
    frames = [draw(RENDER, number, guides=True) for number in range(3)]
    distances = [(1 / 16 / frame.images["Depth"]).astype(dtype) for frame in frames]
    for frame, distance in zip(frames, distances, strict=True):
        frame.images["Depth"] = 1 / 16 / distance.astype("float32")
        frame.images["DLSSD.SpecularHitDistance"] = 100 * frame.images["Depth"]
    view, projection = np.eye(4).ravel().tolist(), [1, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 1, 0, 0, 1 / 16, 0]
    expected = upscale(machine, frames, OUTPUT, "RR", world_to_view=view, view_to_clip=projection)
    for frame, distance in zip(frames, distances, strict=True):
        frame.images["Depth"] = -distance
    game.do("matrix", "WorldToViewMatrix", *view)
    game.do("matrix", "ViewToClipMatrix", 1, 0, 0, 0, 0, 2, 0, 0, 0, 0, 1.01, 1, 0, 0, -0.5, 0)
    game.create(RENDER, OUTPUT, kind=RAY_RECONSTRUCTION)
    assert_array_equal([game.play(frame)[..., :3] for frame in frames], expected)


def test_a_larger_frame_at_an_origin_gets_what_upscale_gets(machine, game):
    machine.start_daemon("bin/d4rd", "--backend", "cpu")
    game.create(RENDER, OUTPUT)
    frame = draw((50, 30), 0)
    game.load(frame)
    game.give("Color", np.pad(frame.images["Color"], [(3, 0), (5, 0), (0, 0)]))
    game.set({"DLSS.Input.Color.Subrect.Base.X": 5, "DLSS.Input.Color.Subrect.Base.Y": 3})
    game.set({"DLSS.Render.Subrect.Dimensions.Width": 50, "DLSS.Render.Subrect.Dimensions.Height": 30})
    assert_array_equal(game.run()[..., :3], upscale(machine, [frame], OUTPUT, "Q")[0])

    game.set({"DLSS.Input.Color.Subrect.Base.X": 6})
    assert game.ask("evaluate", game.feature).result == 0xBAD00005
    assert "color" in game.log[-1]


def test_the_game_outlives_the_daemon(machine, game):
    """The stand-in engine puts the depth into green."""
    values = {"Color": (0.5, 4), "Depth": (0.25, 1), "MotionVectors": (0, 2)}
    flat = Frame(
        {name: np.full((21, 37, channels), value, np.float32) for name, (value, channels) in values.items()}
    )
    game.create(RENDER, OUTPUT, dtype="float32")
    assert_allclose(game.play(flat)[..., :3], 0.5)
    daemon = machine.start_daemon("test-bin/fake_d4rd", "--gpu")
    eventually(lambda: (game.run()[..., 1] == 0.25).all() and "upscaled by engine Nearest" in game.text)
    assert "CUDA frames stay in GPU memory" in game.text
    daemon.kill()
    daemon.wait()
    assert_allclose(game.run()[..., :3], 0.5)
