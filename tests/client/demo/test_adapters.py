"""Each pair of adapter and graphics interface gives `d4rctl upscale`'s picture, bit for bit."""

import subprocess
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.client.demo.player import DEMO, DXVK, Game, on
from tests.client.demo.reels import MOTION_AT_OUTPUT_SIZE, PARAMETERS, Reel, State
from tests.support.ngx_game.player import BUILD, Frame, Machine, Pixels
from tests.support.ngx_game.sequence import draw, upscale

PAIRS = {
    "fsr": ["d3d12", "windows-vulkan", "linux"],
    "xess": ["d3d12", "d3d11", "windows-vulkan"],
    "dlss": ["d3d12", "d3d11", "windows-vulkan", "linux"],
    "d4r": ["linux"],
}
ALL = tuple(PAIRS)
# Powers of two, so that XeSS's motion in device coordinates is exact.
RENDER, OUTPUT = (32, 16), (56, 30)
OWN_XESS = [BUILD / "test-bin/xess/libxess.dll", BUILD / "test-bin/xess/libxess_dx11.dll"]
# DXVK 2.6 asks about a format that is newer than the validation layer, without d4r too.
OF_DXVK = "VUID-vkGetPhysicalDeviceFormatProperties2-format-parameter"


class Case(NamedTuple):
    upscalers: tuple[str, ...]
    reel: Reel
    clip: list[Frame] | None = None  # for `d4rctl upscale`, if they are not the reel's frames


def changed(frames: list[Frame], role: str, make=None) -> list[Frame]:
    """With another image in that role, made of the frame's others, or with none."""
    name = PARAMETERS[role]
    others = [{key: image for key, image in frame.images.items() if key != name} for frame in frames]
    return [
        replace(frame, images=images | ({name: make(frame.images)} if make else {}))
        for frame, images in zip(frames, others, strict=True)
    ]


def masked(frames: list[Frame], value: float) -> list[Frame]:
    return changed(frames, "reactive", lambda images: np.float32(value) * (images["Color"][..., 2:3] > 1))


def make_cases() -> dict[str, Case]:
    frames = [draw(RENDER, number) for number in range(3)]
    dim = changed(frames, "color", lambda images: np.minimum(images["Color"] / 4, 1))
    flat = changed(frames, "depth")
    guided = [draw(RENDER, number, guides=True) for number in range(3)]
    guides = dict.fromkeys(("diffuse", "specular", "normals"), "rgba16f")

    def reel(shown: list[Frame] = frames, formats: dict[str, str] | None = None, **more) -> Reel:
        return Reel(shown, formats or {}, **{"output": OUTPUT} | more)

    return {
        "plain": Case(ALL, reel(motion_scale=(-32, 16))),
        "smaller frames": Case(ALL, reel([frames[0], draw((24, 16), 1), frames[2]], margin=3)),
        "exposure": Case(ALL, reel(formats={"exposure": "r16f"}, exposure=0.25, pre_exposure=2)),
        "ldr": Case(ALL, reel(dim, hdr=False)),
        "mask": Case(
            ("fsr", "dlss", "d4r"), reel(masked(frames, 1), {"reactive": "r8", "transparency": "r8"})
        ),
        "limited mask": Case(("xess",), reel(masked(frames, 1), {"reactive": "r8"}), masked(frames, 0.8)),
        "placeholder": Case(
            ("fsr", "xess", "dlss"), reel(formats={"reactive": "r8"}, placeholders=("reactive",))
        ),
        # A clip's motion has the render size, so here that is the output's too.
        "no depth": Case(
            ("xess", "d4r"), reel(flat, {"depth": ""}, output=RENDER, flags=MOTION_AT_OUTPUT_SIZE)
        ),
        "sharp": Case(("fsr", "dlss", "d4r"), reel(sharpness=0.5)),
        "srgb": Case(("fsr", "d4r"), reel(dim, encoding="srgb")),
        "pq": Case(("fsr", "d4r"), reel(dim, encoding="pq")),
        "output sizes": Case(("fsr", "d4r"), reel(upscales=[OUTPUT, (48, 24), (51, 30)])),
        "rays": Case(("dlss", "d4r"), reel(guided, guides)),
    }


CASES = make_cases()


@pytest.fixture(scope="module")
def known() -> dict[str, list[Pixels]]:
    """`d4rctl upscale`'s pictures, by case."""
    return {}


def expected_of(machine: Machine, name: str, known: dict[str, list[Pixels]]) -> list[Pixels]:
    if name not in known:
        _, reel, clip = CASES[name]
        keys = {
            "hdr": reel.hdr,
            "pre_exposure": reel.pre_exposure,
            "sharpness": reel.sharpness,
            "encoding": reel.encoding,
        }
        keys |= {"exposure": reel.exposure} if reel.exposure else {}
        engine = "RR" if "normals" in reel.formats else "Q"
        known[name] = upscale(machine, clip or reel.frames, reel.output, engine, reel.upscales, **keys)
    return known[name]


def play(machine: Machine, api: str, upscaler: str, *options: object) -> Game:
    beside = (DXVK if api == "d3d11" else []) + (OWN_XESS if upscaler == "xess" else [])
    game = Game(machine, api, "--headless", f"--upscaler={upscaler}", *options, beside=beside)
    return game.finish(excused=OF_DXVK if api == "d3d11" else "")


def check_pictures(game: Game, first: int, reel: Reel, pictures: list[Pixels], name: str) -> None:
    for number, expected in enumerate(pictures, first):
        height, width, _ = expected.shape
        picture = game.output(number, reel.texture_size("output")[0])[:height, :width]
        assert_array_equal(picture.view("<u2"), expected.astype("<f2").view("<u2"), f"{name}, frame {number}")


@pytest.mark.parametrize(
    ("upscaler", "api"),
    [(upscaler, api) for upscaler, apis in PAIRS.items() for api in apis],
    indirect=["api"],
)
def test_the_picture_is_that_of_d4rctl_upscale(machine, daemon, known, upscaler, api):
    names = [name for name, case in CASES.items() if upscaler in case.upscalers]
    game = play(machine, api, upscaler, *(CASES[name].reel for name in names))
    assert game.lines_with("plainly") == []
    assert bool(game.lines_with("lie outside its 1x1, so it is left out")) == ("placeholder" in names)
    expected = {name: expected_of(machine, name, known) for name in names}
    for index, name in enumerate(names):
        check_pictures(game, 3 * index, CASES[name].reel, expected[name], name)
    # Or a field could be lost on the way, unseen.
    distinct = {np.concatenate(pictures, None).tobytes() for pictures in expected.values()}
    assert len(distinct) == len(set(names) - {"placeholder"})


@on("d3d12")
def test_unreals_states(machine, daemon, known, api):
    states = {"color": State.RENDER_TARGET, "motion": State.UNORDERED_ACCESS}
    # Textures that cannot be in those states are taken to be in the usual ones.
    reels = [replace(CASES["plain"].reel, states=states), CASES["plain"].reel]
    game = play(machine, api, "dlss", "--unreal", *reels)
    for index, reel in enumerate(reels):
        check_pictures(game, 3 * index, reel, expected_of(machine, "plain", known), "Unreal")


@on("d3d12")
def test_wines_own_direct3d_11_is_refused(machine, api):
    game = Game(machine, "d3d11", "--headless", "--upscaler=dlss", CASES["plain"].reel)
    said = game.process.communicate()[0]
    assert "d4r: Direct3D 11 is served only on DXVK" in said
    assert "game: NGX cannot make a feature: error 0xbad00001" in said


def test_an_engine_needs_no_launcher_and_is_told_of_mistakes(machine, daemon):
    plain = CASES["plain"].reel
    reels = [
        CASES["output sizes"].reel,
        replace(plain, sharpness=2),
        replace(plain, formats={"motion": "r8"}),
    ]
    reels[2].frames = changed(plain.frames, "motion")
    command = [DEMO / "game", "--headless", "--upscaler=d4r"]
    command += [reel.write(machine.folder / f"{index}.reel") for index, reel in enumerate(reels)]

    del machine.environment[
        "VK_INSTANCE_LAYERS"
    ]  # it would come above the game's choice, and hide its images

    def run(**variables: str) -> str:
        return subprocess.run(
            command, env=machine.environment | variables, capture_output=True, text=True
        ).stderr

    said = run(XDG_DATA_DIRS=f"{BUILD / 'share'}:/usr/share")
    assert "d4r: frames are upscaled by engine Q" in said
    assert said.count("d4r: Vulkan frames") == len(reels)  # one line for each allocation
    assert "d4r refuses a frame: sharpness is 2, and must be from 0 to 1" in said
    assert "d4r refuses a frame: motion: it cannot have VkFormat 9" in said
    assert "d4r makes no upscaler: d4r's Vulkan layer is not loaded" in run(XDG_DATA_DIRS="/usr/share")
