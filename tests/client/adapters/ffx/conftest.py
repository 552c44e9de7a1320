import json
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from tests.client.adapters.ffx.probe import BUILD, DX12, FILES, LINUX, PATIENCE_SECONDS, Probe, ship
from tests.client.conftest import WINE

Variables = dict[str, str]

D4RCTL = BUILD / "bin/d4rctl"
LAVAPIPE = f"/usr/share/vulkan/icd.d/lvp_icd.{os.uname().machine}.json"


@pytest.fixture(scope="session")
def environment(tmp_path_factory: pytest.TempPathFactory) -> Variables:
    """No daemon listens in its folder."""
    if not Path(LAVAPIPE).exists():
        pytest.skip("lavapipe is not installed")
    folder = tmp_path_factory.mktemp("ffx")
    return os.environ | {
        "D4R_SOCKET_DIR": str(folder / "nobody"),
        "XDG_STATE_HOME": str(folder / "state"),
        "D4R_CONFIG": str(folder / "d4r.ini"),
        "D4R_FRAME_TIMEOUT_MS": "120000",
        "D4R_SELFTEST": "off",
        "WINE_D3D_CONFIG": "renderer=vulkan",  # DXGI would list GPUs with OpenGL, which the display lacks
        "MESA_SHADER_CACHE_DIR": str(tmp_path_factory.getbasetemp() / "shaders"),
        "XDG_CACHE_HOME": str(folder / "cache"),
        "VK_ICD_FILENAMES": LAVAPIPE,
        "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
        "VK_LAYER_ENABLES": "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT",
    }


@pytest.fixture(scope="session")
def daemon(environment: Variables, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Variables]:
    """The variables that lead to it."""
    variables = {"D4R_SOCKET_DIR": str(tmp_path_factory.mktemp("d4rd") / "sockets")}
    with subprocess.Popen([BUILD / "bin/d4rd", "--backend", "cpu"], env=environment | variables) as process:
        try:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while "error" in status(environment | variables):
                assert process.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.05)
            yield variables
        finally:
            process.kill()


def status(environment: Variables) -> Any:
    return json.loads(
        subprocess.run([D4RCTL, "--json", "status"], env=environment, capture_output=True).stdout
    )


class Games:
    """Starts probes in a game's folder. They must end cleanly, with the validation layer silent."""

    def __init__(self, request: pytest.FixtureRequest, folder: Path) -> None:
        self.request, self.folder = request, folder
        self.probes: list[Probe] = []

    def start(self, library: str, **variables: str) -> Probe:
        """`library` is a name, or a path in the folder."""
        environment = self.request.getfixturevalue("environment") | variables
        if library.endswith(".dll"):
            if not (FILES / "ffx-probe64.exe").exists():
                pytest.skip("MinGW or winebuild is not installed")
            environment |= self.request.getfixturevalue("wine")
            command = [WINE, shutil.copy(FILES / "ffx-probe64.exe", self.folder)]
        else:
            command = [shutil.copy(FILES / "ffx-probe", self.folder)]
        probe = Probe([D4RCTL, "run", *command], environment, self.folder)
        self.probes.append(probe)
        probe.load(f"Z:{self.folder / library}".replace("/", "\\") if "/" in library else library)
        return probe

    def finish(self) -> None:
        codes = [probe.quit() for probe in self.probes]
        for probe, code in zip(self.probes, codes, strict=True):
            assert code == 0, probe.all_lines
            assert not [line for line in probe.all_lines if "Validation" in line]


@pytest.fixture
def games(request: pytest.FixtureRequest, tmp_path: Path) -> Iterator[Games]:
    made = Games(request, tmp_path)
    yield made
    made.finish()


def serve(request: pytest.FixtureRequest, library: str) -> Iterator[Probe]:
    folder = request.getfixturevalue("tmp_path_factory").mktemp("game")
    made = Games(request, folder)
    ship(folder / library)
    yield made.start(library, **request.getfixturevalue("daemon"))
    made.finish()


@pytest.fixture(scope="module", params=[DX12, LINUX])
def game(request: pytest.FixtureRequest) -> Iterator[Probe]:
    """One that has a daemon and a library of its own. Tests share it, so each must cause lines of its own."""
    yield from serve(request, request.param)


@pytest.fixture(scope="module")
def d3d12_game(request: pytest.FixtureRequest) -> Iterator[Probe]:
    yield from serve(request, DX12)
