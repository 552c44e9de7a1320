"""NGX with a daemon on Vulkan, which has engine Q alone."""

import pytest

from tests.support.lavapipe import LAVAPIPE
from tests.support.ngx_game.player import RAY_RECONSTRUCTION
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
    assert game.do("get", "i", "SuperSamplingDenoising.Available") == denoises
    game.set({"DLSS.Hint.Render.Preset.Quality": 11, "PerfQualityValue": 2})
    game.create(RENDER, OUTPUT)
    game.play(draw(RENDER, 0))
    assert f"frames are upscaled by engine {engine}" in game.text
    if not denoises:
        assert game.ask("create", RAY_RECONSTRUCTION).result == NOT_SUPPORTED
        assert "withholds engine RR on its vulkan back end" in game.text
