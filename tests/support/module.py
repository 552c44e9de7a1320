"""A module for the CPU back end that needs no compiler: tests/support/test_module.cc."""

import hashlib
import json
from pathlib import Path

from tests.support.user import BUILD

FAULT_BYTES = 32


def write_module(folder: Path, target: str, fault: bytes = b"none") -> Path:
    """A copy of one of M's own kernels, with one of that file's faults."""
    code = (BUILD / "lib/libtest_module.so").read_bytes()
    code = code.replace(b"none".ljust(FAULT_BYTES, b"\0"), fault.ljust(FAULT_BYTES, b"\0"))
    file = {
        "Algorithm": "SHA256",
        "Hash": hashlib.sha256(code).hexdigest(),
        "Path": "fp8_c64_h2_k16_m0_e0_p0.so",
    }
    folder.mkdir(exist_ok=True)
    (folder / file["Path"]).write_bytes(code)
    description = {"architecture": target, "family": "M", "modules": [file]}
    (folder / "build-info.json").write_text(json.dumps(description))
    return folder
