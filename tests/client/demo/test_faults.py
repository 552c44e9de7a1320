"""What the game gets when d4rd or the layer is missing, or goes away."""

import signal

import numpy as np
import pytest

from tests.client.demo.player import Game, on
from tests.client.demo.reels import RENDER, Reel, nearest, scaled_plainly
from tests.support.ngx_game.player import eventually
from tests.support.ngx_game.sequence import draw, upscale

# No centre of an output pixel is near the edge of a rendered one.
OUTPUT = (2 * RENDER[0], 2 * RENDER[1])


@on("d3d12", "linux")
def test_the_daemon_is_halted_killed_and_restarted(machine, daemon, api):
    # Each frame is a camera cut, so its picture does not depend on which frames were missed.
    frames = [draw(RENDER, number) for number in range(7)]
    neural = upscale(machine, frames, OUTPUT, "Q", reset=True)
    reel = Reel(frames, output=OUTPUT, cuts=True)
    game = Game(machine, api, "--headless", "--step", reel, variables=["D4R_FRAME_TIMEOUT_MS=1000"])

    def kind(number: int) -> str:
        picture, frame = game.output(number, OUTPUT[0]), frames[number % len(frames)]
        game.check_screen(number, frame.images["Color"], picture)
        if np.array_equal(picture, neural[number % len(frames)]):
            return "neural"
        assert np.allclose(picture, scaled_plainly(frame, OUTPUT), rtol=2e-3, atol=1e-4), f"frame {number}"
        return "plain"

    def play_until_neural() -> None:
        eventually(lambda: set(map(kind, game.step(4))) == {"neural"})

    play_until_neural()
    daemon.send_signal(signal.SIGSTOP)
    assert set(map(kind, game.step(5))) == {"plain"}
    daemon.send_signal(signal.SIGCONT)
    play_until_neural()

    for ending in (signal.SIGKILL, signal.SIGTERM):
        in_flight = game.ask(12)
        eventually((game.folder / f"{in_flight[0]:04}.screen").exists)
        daemon.send_signal(ending)
        daemon.wait()
        game.wait()
        assert set(map(kind, in_flight)) <= {"neural", "plain"}
        assert set(map(kind, game.step(4))) == {"plain"}
        daemon = machine.start_daemon("bin/d4rd", "--backend", "cpu")
        play_until_neural()

    game.finish()
    assert len(game.lines_with("d4r: frames are upscaled by engine Q")) >= 4
    assert 3 <= len(game.lines_with("d4r: frames are scaled plainly: ")) < 15


@pytest.mark.parametrize(
    ("api", "options", "lack", "cause"),
    [
        ("d3d12", [], "layer", "layer is not loaded"),
        ("d3d12", ["--sdk=2"], "daemon", "d4rd"),
        ("d3d12", [], "gpu", "CPU"),
        ("windows-vulkan", [], "daemon", "d4rd"),
        ("linux", [], "layer", "layer is not loaded"),
        ("linux", [], "daemon", "d4rd"),
        ("linux", [], "gpu", "CPU"),
    ],
    indirect=["api"],
)
def test_the_games_own_library_upscales_if_d4r_would_be_worse(machine, api, options, lack, cause):
    if lack != "daemon":
        machine.environment |= {"D4R_HIP_LIBRARY": "/dev/null", "CUDA_VISIBLE_DEVICES": ""}
        machine.start_daemon("bin/d4rd", "--backend", "auto" if lack == "gpu" else "cpu")
    frames = [draw(RENDER, number) for number in range(4)]
    variables = ["D4R_NO_LAYER=1"] if lack == "layer" else []
    game = Game(
        machine, api, "--headless", *options, Reel(frames, output=OUTPUT), variables=variables
    ).finish()
    for number, frame in enumerate(frames):
        game.check_frame(number, frame.images["Color"], nearest(frame.images["Color"], OUTPUT))
    (line,) = game.lines_with("upscaling goes to the game's own FSR")
    assert cause in line
    assert game.lines_with("d4r: frames are") == []
