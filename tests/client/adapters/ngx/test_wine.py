"""nvngx.dll, in a Windows program under Wine."""

from pathlib import Path

import pytest
from numpy.testing import assert_array_equal

from tests.client.conftest import WINE
from tests.support.ngx_game.player import BUILD, Game
from tests.support.ngx_game.sequence import draw, upscale

RENDER, OUTPUT = (37, 21), (70, 40)
PROGRAM = BUILD / "test-bin/ngx-game64.exe"

pytestmark = pytest.mark.skipif(not PROGRAM.exists(), reason="winegcc or MinGW is not installed")


@pytest.fixture
def start_exe(machine, wine):
    machine.environment |= wine
    return lambda *options, dll="nvngx.dll": Game(machine, *options, WINE, PROGRAM, "VULKAN", dll)


def test_a_windows_game_gets_what_upscale_gets(machine, start_exe):
    machine.start_daemon("bin/d4rd", "--backend", "cpu")
    frames = [draw(RENDER, number) for number in range(5)]
    game = start_exe()
    game.create(RENDER, OUTPUT)
    pictures = [game.play(frame)[..., :3] for frame in frames]
    assert [client["name"] for client in machine.ctl("status")["clients"]] == ["ngx-game64.exe"]
    assert_array_equal(pictures, upscale(machine, frames, OUTPUT, "Q"))
    game.do("set", "p", "Depth", 0)
    assert game.ask("evaluate", game.feature).result == 0xBAD0000A
    assert game.quit() == 0
    assert "log 1 1 d4r: Depth is missing" in game.text
    assert "Validation" not in game.text, game.text


def test_its_frames_stay_in_gpu_memory(machine, start_exe):
    """The stand-in engine puts the depth into green."""
    machine.start_daemon("test-bin/fake_d4rd", "--gpu")
    frame = draw((16, 9), 0)
    frame.images = {name: pixels.astype("float32") for name, pixels in frame.images.items()}
    game = start_exe()
    game.create((16, 9), (32, 18), dtype="float32")
    assert_array_equal(game.play(frame)[::2, ::2, 1], frame.images["Depth"][..., 0])
    assert game.quit() == 0
    assert "Vulkan frames stay in GPU memory" in game.text
    assert "through the host" not in game.text and "Validation" not in game.text, game.text


def test_the_table_has_msvcs_order_and_callbacks_its_convention(start_exe):
    game = start_exe(dll="_nvngx.dll")
    for kind, value in {"u": 2**32 - 1, "i": -5, "l": 2**40, "f": 0.5, "d": 0.1, "p": 2**41}.items():
        game.do("set", kind, "Name", value)
        assert game.do("get", kind, "Name") == value
        assert game.do("get", "l" if kind == "p" else "d", "Name") == value
    game.set({"Width": 3840, "Height": 2160, "PerfQualityValue": 2})
    game.do("call", "DLSSOptimalSettingsCallback")
    assert game.do("get", "u", "OutWidth") == 2560
    game.do("reset")
    assert game.ask("get", "u", "OutWidth").result == 0xBAD00010


def test_ours_takes_the_place_of_a_core_in_the_prefix(start_exe, wine):
    system = Path(wine["WINEPREFIX"]) / "drive_c/windows/system32"
    other = (system / "version.dll").read_bytes().replace(b"Wine builtin DLL", bytes(16), 1)
    (system / "_nvngx.dll").write_bytes(other)
    game = start_exe(dll="C:\\windows\\system32\\_nvngx.dll")
    assert game.do("get", "u", "SuperSampling.Available") == 1


def test_a_windows_cuda_game_gets_what_upscale_gets(machine, wine):
    machine.start_daemon("bin/d4rd", "--backend", "cpu")
    machine.environment |= wine
    game = Game(machine, f"D4R_CUDA_DRIVER={BUILD}/lib/fake_zluda.so", WINE, PROGRAM, "CUDA")
    game.create(RENDER, OUTPUT)
    frames = [draw(RENDER, number) for number in range(3)]
    assert_array_equal([game.play(frame)[..., :3] for frame in frames], upscale(machine, frames, OUTPUT, "Q"))
    assert game.quit() == 0
