"""The game in a window, where each frame is presented."""

import numpy as np
from numpy.testing import assert_array_equal

from tests.client.demo.display import Window
from tests.client.demo.player import Game, on
from tests.client.demo.reels import OUTPUT, RENDER, Reel, side_by_side
from tests.support.ngx_game.player import eventually
from tests.support.ngx_game.sequence import draw, upscale

BORDER = 8
# Wine's swap chain submits its blit with no fence, and resets it once that image is acquired again. The
# validation layer does not take an acquire as proof, so it complains unless it has seen a later fence.
OF_WINES_DXGI = "VUID-vkResetCommandBuffer-commandBuffer-00045"


@on("d3d12", "windows-vulkan", "linux")
def test_the_window_shows_this_frame_and_can_be_resized_and_closed(machine, daemon, api, wine):
    machine.environment |= {"DISPLAY": wine["DISPLAY"]}
    frames = [draw(RENDER, number) for number in range(5)]
    expected = upscale(machine, frames, OUTPUT, "Q")
    game = Game(machine, api, "--step", Reel(frames))
    game.step(1)

    def shows_the_last_frame(window: Window, side: tuple[int, int]) -> bool:
        last = (game.frames - 1) % len(frames)
        picture = side_by_side(frames[last].images["Color"], expected[last], side)
        picture = np.pad(picture, ((BORDER, BORDER), (BORDER, BORDER), (0, 0)))
        return np.allclose(window.screenshot(picture.shape[1::-1]), picture, atol=1)

    with Window(wine["DISPLAY"], "upscaled to 70x40") as window:
        for zoom in (3, 1):
            side = (zoom * OUTPUT[0], zoom * OUTPUT[1])
            window.resize((2 * side[0] + 2 * BORDER, side[1] + 2 * BORDER))
            game.step(7)
            eventually(lambda side=side: shows_the_last_frame(window, side))
        played = game.frames
        window.close()
        game.step(10**9)
    game.finish(excused=OF_WINES_DXGI if api == "d3d12" else "")
    for number in range(played):
        assert_array_equal(game.output(number, OUTPUT[0]), expected[number % len(frames)])
