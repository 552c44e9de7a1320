"""Variables for programs that run on lavapipe."""

import os
from pathlib import Path

import pytest

from tests.support.user import BUILD

DRIVER = Path("/usr/share/vulkan/icd.d") / f"lvp_icd.{os.uname().machine}.json"
needs_lavapipe = pytest.mark.skipif(not DRIVER.exists(), reason="lavapipe is not installed")

# The C++ tests share this cache, so Q's shaders are compiled once.
LAVAPIPE = {"VK_ICD_FILENAMES": str(DRIVER), "MESA_SHADER_CACHE_DIR": str(BUILD.resolve() / "mesa-cache")}


def disguised(words: str) -> dict[str, str]:
    """tests/support/fake_vulkan/loader.cc lists the words."""
    return {"LD_LIBRARY_PATH": str(BUILD.resolve() / "lib/fake_vulkan"), "D4R_FAKE_VULKAN": words}
