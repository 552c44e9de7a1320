"""The game and `unpack` as programs: their files and their errors."""

import json
import os
import struct
import subprocess

import numpy as np
import pytest

from tests.client.demo.player import COMMANDS, DEMO, Game
from tests.client.demo.reels import RENDER, Reel
from tests.support.ngx_game.sequence import draw, upscale
from tests.support.user import ROOT


def error_of(machine, *command: object) -> str:
    process = machine.start(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, encoding="utf-8")
    text = process.communicate()[1]
    assert process.returncode == 1, text
    return text


@pytest.mark.parametrize(("api", "dtype"), [("d3d12", "float16"), ("linux", "float32")], indirect=["api"])
def test_a_clip_is_unpacked_played_and_written_as_exr(machine, daemon, api, dtype):
    machine.environment |= {"LC_ALL": "C.UTF-8"}
    frames = [draw(size, number) for number, size in enumerate([RENDER, (30, 17), RENDER])]
    for frame in frames:
        frame.images["Color"] = frame.images["Color"].astype(dtype) * np.dtype(dtype).type(1.01)
    upscale(machine, frames, (70, 40), "Q", exposure=2, pre_exposure=0.5)
    clip = machine.folder / "clip.json"
    subprocess.run([DEMO / "unpack", clip, machine.folder / "my clip ж.reel"], check=True)
    Game(machine, api, "--headless", "-o", "my frames ж", "my clip ж.reel").finish()

    description = json.loads(clip.read_text())
    for number, frame in enumerate(description["frames"]):
        frame["reference"] = f"my frames ж/{number:04}.exr"
    clip.write_text(json.dumps(description))
    scores = machine.ctl("upscale", clip, "-o", machine.folder / "again")["scores"]
    assert [score["ours"]["psnr"] for score in scores] == [100] * len(frames)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: b"{}", "cannot be read as a reel; `unpack CLIP REEL`"),
        (lambda data: data[:-1], "is cut short"),
        (lambda data: data.replace(b"rg16f", b"rg17f"), "image 2 has an unknown format"),
        (lambda data: data[:8] + bytes(4) + data[12:], "has no frames"),
        (lambda data: data[:16] + struct.pack("<I", 38) + data[20:], "its frames do not fit their images"),
        (lambda data: data[:472] + struct.pack("<I", 38) + data[476:], "frame 0 is empty or too large"),
    ],
)
def test_a_damaged_reel_is_named(machine, damage, cause):
    path = Reel([draw(RENDER, 0)]).write(machine.folder / "bad.reel")
    path.write_bytes(damage(path.read_bytes()))
    assert f"game: bad.reel: {cause}" in error_of(machine, DEMO / "game", "--headless", "bad.reel")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--frames=0"], '--frames: "0" is not a number from 1'),
        (["--fullscreen"], "--help lists the options"),
        (["--sdk=2"], "SDK 2 is for Direct3D 12 only"),
        (["none.reel"], "none.reel: there is no such file"),
        (["--headless", "-o", "/dev/null/frames"], "/dev/null/frames/0000.exr: cannot be written"),
        ([], "set DISPLAY, or give --headless"),
    ],
)
def test_a_mistake_is_named(machine, options, cause):
    machine.environment |= {"DISPLAY": ""}
    assert cause in error_of(machine, *COMMANDS["linux"], *options)


def test_unpack_names_its_mistakes(machine):
    sample = ROOT / "deploy/sample"
    assert "none.json" in error_of(machine, DEMO / "unpack", "none.json", "a.reel")
    os.mkfifo(machine.folder / "pipe")
    assert "it is not a regular file" in error_of(machine, DEMO / "unpack", sample, "pipe")
    description = json.loads((sample / "clip.json").read_text())
    description["frames"] = [{"file": str(sample / "frames/0000.exr"), "jitter": [0, 0]}]
    (machine.folder / "clip.json").write_text(json.dumps(description))
    assert "is an input" in error_of(machine, DEMO / "unpack", ".", "clip.json")
