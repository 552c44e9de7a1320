import os
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from tests.support.ngx_game.player import BUILD, Game, Machine

LAVAPIPE = Path("/usr/share/vulkan/icd.d") / f"lvp_icd.{os.uname().machine}.json"
VARIABLES = {
    "VK_ICD_FILENAMES": str(LAVAPIPE),
    "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
    "VK_LAYER_ENABLES": "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT",
    "D4R_FRAME_TIMEOUT_MS": "120000",
}


@pytest.fixture
def machine(tmp_path: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Machine]:
    shaders = {"MESA_SHADER_CACHE_DIR": str(tmp_path_factory.getbasetemp() / "shaders")}
    with Machine(BUILD, tmp_path, os.environ | VARIABLES | shaders) as made:
        yield made


@pytest.fixture
def start(machine: Machine) -> Iterator[Callable[..., Game]]:
    """Starts a Vulkan game on lavapipe. It must end cleanly, and without a word from the validation layer."""
    if not LAVAPIPE.exists():
        pytest.skip("lavapipe is not installed")
    games = []

    def start_game(*options: str) -> Game:
        games.append(Game(machine, *options, machine.build / "test-bin/ngx-game", "VULKAN"))
        return games[-1]

    yield start_game
    for game in games:
        assert game.quit() == 0, game.text
        assert "Validation" not in game.text, game.text
