import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from tests.support.ngx_game.player import BUILD, Machine

CHANGED_BY_RUN = (
    "LD_LIBRARY_PATH",
    "PYTHONPATH",
    "XDG_DATA_DIRS",
    "WINE",
    "PRESSURE_VESSEL",
    "PROTON",
    "STEAM",
    "Steam",
)


@pytest.fixture
def machine() -> Iterator[Machine]:
    environment = {name: value for name, value in os.environ.items() if not name.startswith(CHANGED_BY_RUN)}
    # Not pytest's tmp_path, which may be too long for a socket.
    with tempfile.TemporaryDirectory(prefix="d4r-") as folder:
        environment["XDG_DATA_HOME"] = f"{folder}/home/.local/share"
        with Machine(BUILD, Path(folder), environment) as made:
            yield made


@pytest.fixture
def install(machine: Machine) -> Callable[[str], Path]:
    """Copies d4rctl and what enters games to a prefix in the machine's folder."""

    def copy(name: str) -> Path:
        prefix = machine.folder / name
        for folder in ("lib/d4r", "share/vulkan"):
            shutil.copytree(BUILD / folder, prefix / folder, symlinks=True)
        (prefix / "bin").mkdir()
        shutil.copy(BUILD / "bin/d4rctl", prefix / "bin")
        shutil.copy(BUILD / "lib/libd4r.so.0", prefix / "lib")
        return prefix

    return copy
