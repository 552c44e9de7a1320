"""Q's kernels keep their values in registers on each NVIDIA target that was built."""

import os
import re
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ.get("D4R_BUILD_DIR", Path(__file__).parents[2] / "build"))
CUBINS = sorted(BUILD.glob("kernels/sm_*/one_pass*.cubin"))


@pytest.mark.skipif(not CUBINS, reason="the build has no NVIDIA target")
def test_q_has_no_stack():
    # PyTorch brings Triton, which has the tool even where nvcc came without it.
    cuobjdump = pytest.importorskip("triton").knobs.nvidia.cuobjdump.path
    for cubin in CUBINS:
        usage = subprocess.check_output([cuobjdump, "--dump-resource-usage", cubin], text=True)
        assert re.findall(r"STACK:(\d+)", usage) == ["0"], cubin
