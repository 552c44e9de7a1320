"""A game with its own FidelityFX library gets each frame from d4rd, as `d4rctl upscale` makes it."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from tests.bench.clip import read_channels
from tests.client.demo.player import DEMO, Game, on
from tests.client.demo.reels import OUTPUT, RENDER, Reel, State, scaled_plainly
from tests.support.ngx_game.sequence import draw, upscale
from tests.support.user import ROOT

RANCH_WALK = ROOT.parent / "shared/clips/ranch-walk"
RGB = ["R", "G", "B"]


def check_clip(machine, game: Game, clip: Path) -> None:
    report = machine.ctl("upscale", clip, "-o", machine.folder / "upscaled")
    assert "error" not in report
    game.finish()
    frames = json.loads(clip.read_text())["frames"]
    for number, frame in enumerate(frames):
        expected = read_channels(machine.folder / f"upscaled/{number:04}.exr", RGB).numpy()
        game.check_frame(number, read_channels(clip.parent / frame["file"], RGB).numpy(), expected)
    assert f"{len(frames)} frames played" in game.text
    assert game.lines_with("d4r: frames are") == ["d4r: frames are upscaled by engine Q"]


@on("d3d12", "windows-vulkan")
def test_the_sample(machine, daemon, api):
    check_clip(machine, Game(machine, api, "--headless"), ROOT / "deploy/sample/clip.json")


@on("d3d12")
@pytest.mark.skipif(not RANCH_WALK.exists(), reason="the clip ranch-walk is not beside the repository")
def test_ranch_walk(machine, daemon, api):
    reel = machine.folder / "ranch.reel"
    subprocess.run([DEMO / "unpack", RANCH_WALK, reel], check=True)
    check_clip(machine, Game(machine, api, "--headless", reel), RANCH_WALK / "clip.json")


@on("d3d12", "linux")
def test_two_views_and_the_games_own_frame_generation(machine, daemon, api):
    views = [
        [draw(render, first + number) for number in range(6)]
        for render, first in ((RENDER, 0), ((29, 17), 7))
    ]
    sdk = ["--sdk=2"] if api == "d3d12" else []
    game = Game(
        machine, api, "--headless", "--views=2", "--frame-generation", *sdk, *map(Reel, views)
    ).finish()
    for view, frames in enumerate(views):
        for number, expected in enumerate(upscale(machine, frames, OUTPUT, "Q")):
            game.check_frame(number, frames[number].images["Color"], expected, view)
    assert "The game's own frame generator saw 6 frames" in game.text


@on("d3d12")
def test_a_compute_list(machine, daemon, api):
    frames = [draw(RENDER, number) for number in range(6)]
    game = Game(machine, api, "--headless", "--inside=compute", Reel(frames)).finish()
    for number, expected in enumerate(upscale(machine, frames, OUTPUT, "Q")):
        game.check_frame(number, frames[number].images["Color"], expected)


@pytest.mark.parametrize(
    ("api", "scope"),
    [("d3d12", "query"), ("d3d12", "predication"), ("linux", "query")],
    indirect=["api"],
)
def test_where_no_cut_is_possible_this_frame_is_scaled_plainly(machine, daemon, api, scope):
    frames = [draw(RENDER, number) for number in range(5)]
    game = Game(machine, api, "--headless", f"--inside={scope}", Reel(frames)).finish()
    for number, frame in enumerate(frames):
        picture = game.output(number, OUTPUT[0])
        assert_allclose(picture, scaled_plainly(frame), rtol=2e-3, atol=1e-4)
        game.check_screen(number, frame.images["Color"], picture)
    (line,) = game.lines_with("d4r: frames are")
    assert re.match(f"d4r: frames are scaled plainly: .*{scope}", line)


@on("d3d12")
def test_the_validation_layer_is_below_ours_and_sees_a_race(machine, api):
    # The game's own library writes the output right after the game did, in the same state: with no barrier.
    reel = Reel([draw(RENDER, 0)], states={"output": State.COPY_DEST})
    game = Game(machine, api, "--headless", reel, variables=["VK_LOADER_DEBUG=layer"]).end()
    assert set(game.complaints) == {"SYNC-HAZARD-WRITE-AFTER-WRITE"}
    downwards = game.text.rsplit("vkCreateDevice layer callstack", 1)[1].lower()
    assert downwards.index("vk_layer_d4r") < downwards.index("vk_layer_khronos_validation")
