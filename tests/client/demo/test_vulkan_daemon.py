"""A game whose frames stay in GPU memory, on their way to a daemon that runs on Vulkan too."""

import signal

import numpy as np

from tests.client.demo.player import Game, on
from tests.client.demo.reels import OUTPUT, RENDER, Reel, scaled_plainly
from tests.support.lavapipe import LAVAPIPE, disguised
from tests.support.ngx_game.player import eventually
from tests.support.ngx_game.sequence import draw, upscale

SHARED = "d4r: Vulkan frames stay in GPU memory"


def start_daemon(machine, disguise=""):
    """The test's own d4rctl prints JSON, so the validation layer watches only the game."""
    usual = machine.environment
    machine.environment = usual | LAVAPIPE | disguised(disguise) | {"VK_INSTANCE_LAYERS": ""}
    daemon = machine.start_daemon("bin/d4rd", "--backend", "vulkan")
    machine.environment = usual
    return daemon


def expected(machine, frames, **options):
    usual = machine.environment
    machine.environment = usual | {"VK_INSTANCE_LAYERS": ""}
    pictures = upscale(machine, frames, OUTPUT, "Q", **options)
    machine.environment = usual
    return pictures


@on("d3d12", "linux")
def test_frames_go_by_a_shared_descriptor(machine, api):
    start_daemon(machine)
    frames = [draw(RENDER, number) for number in range(6)]
    game = Game(machine, api, "--headless", Reel(frames)).finish()
    for number, picture in enumerate(expected(machine, frames)):
        game.check_frame(number, frames[number].images["Color"], picture)
    assert game.lines_with("d4r: Vulkan frames") == [SHARED]
    assert game.lines_with("d4r: frames are") == ["d4r: frames are upscaled by engine Q"]


@on("linux")
def test_the_game_outlives_the_daemon_and_finds_another_driver_in_the_next(machine, api):
    daemon = start_daemon(machine)
    frames = [draw(RENDER, number) for number in range(3)]
    neural = expected(machine, frames, reset=True)
    game = Game(
        machine, api, "--headless", "--step", Reel(frames, cuts=True), variables=["D4R_FRAME_TIMEOUT_MS=1000"]
    )

    def kinds(numbers):
        found = set()
        for number in numbers:
            picture, index = game.output(number, OUTPUT[0]), number % len(frames)
            is_plain = np.allclose(picture, scaled_plainly(frames[index]), rtol=2e-3, atol=1e-4)
            assert is_plain or np.array_equal(picture, neural[index]), f"frame {number}"
            found.add("plain" if is_plain else "neural")
        return found

    eventually(lambda: kinds(game.step(3)) == {"neural"})
    daemon.send_signal(signal.SIGSTOP)
    assert kinds(game.step(3)) == {"plain"}
    daemon.send_signal(signal.SIGCONT)
    eventually(lambda: kinds(game.step(3)) == {"neural"})

    in_flight = game.ask(12)
    eventually((game.folder / f"{in_flight[0]:04}.screen").exists)
    daemon.kill()
    game.wait()
    assert kinds(in_flight)
    assert kinds(game.step(3)) == {"plain"}

    start_daemon(machine, "other_driver")
    eventually(lambda: kinds(game.step(3)) == {"neural"})
    shared, copied = game.finish().lines_with("d4r: Vulkan frames")
    assert shared == SHARED
    assert "copied through the host" in copied
    assert "UUIDs" in copied
