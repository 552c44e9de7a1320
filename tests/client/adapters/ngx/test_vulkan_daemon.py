"""NGX with a daemon on Vulkan, which has engine Q alone."""

import pytest

from tests.support.lavapipe import LAVAPIPE, needs_lavapipe
from tests.support.ngx_game.player import RAY_RECONSTRUCTION, SUCCESS, Game
from tests.support.ngx_game.sequence import draw

RENDER, OUTPUT = (37, 21), (70, 40)
NOT_SUPPORTED = 0xBAD00001


@pytest.mark.parametrize(("backend", "denoises", "engine"), [("vulkan", 0, "Q"), ("cpu", 1, "K")])
def test_a_preset_is_a_wish_and_ray_reconstruction_needs_its_engine(
    machine, start, backend, denoises, engine
):
    machine.environment |= LAVAPIPE | {"D4R_SELFTEST": "off"}
    machine.start_daemon("bin/d4rd", "--backend", backend)
    game = start()
    assert game.do("get", "i", "SuperSampling.Available") == 1
    assert machine.ctl("status")["clients"] == []  # only a question about Ray Reconstruction reaches it
    assert game.do("get", "i", "SuperSamplingDenoising.Available") == denoises
    assert len(machine.ctl("status")["clients"]) == 1
    game.set({"DLSS.Hint.Render.Preset.Quality": 11, "PerfQualityValue": 2})
    game.create(RENDER, OUTPUT)
    game.play(draw(RENDER, 0))
    assert f"frames are upscaled by engine {engine}" in game.text
    if not denoises:
        assert game.ask("create", RAY_RECONSTRUCTION).result == NOT_SUPPORTED
        assert "withholds engine RR on its vulkan back end" in game.text


@needs_lavapipe
@pytest.mark.parametrize(("backend", "result"), [("vulkan", NOT_SUPPORTED), ("cpu", SUCCESS)])
def test_a_cuda_game_is_told_whether_there_is_ray_reconstruction(machine, backend, result):
    machine.environment |= LAVAPIPE | {"D4R_SELFTEST": "off"}
    driver = f"D4R_CUDA_DRIVER={machine.build}/lib/fake_nvidia.so"
    game = Game(machine, driver, machine.build / "test-bin/ngx-game", "CUDA")
    assert game.do("get", "i", "SuperSamplingDenoising.Available") == 1  # a daemon may yet come
    machine.start_daemon("bin/d4rd", "--backend", backend)
    assert game.do("get", "i", "SuperSampling.Available") == 1
    assert game.do("get", "i", "SuperSamplingDenoising.Available") == (result == SUCCESS)
    assert game.do("get", "u", "SuperSamplingDenoising.FeatureInitResult") == result
    assert game.quit() == 0, game.text
