"""Keeps what `python` in this folder sets from the programs that tests start, unless they are Python too."""

import os
import shlex
import sys
from pathlib import Path


def pytest_collection_finish() -> None:
    # In a script, since tests start Python with an environment of their own.
    names = ("LD_PRELOAD", "ASAN_OPTIONS", "LSAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS")
    command = ["env", *(f"{name}={os.environ[name]}" for name in names), sys.executable]
    worker = os.environ.get("PYTEST_XDIST_WORKER", "main")
    script = Path(os.environ["D4R_BUILD_DIR"]) / f"test-bin/python-{worker}"
    script.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    script.chmod(0o755)
    sys.executable = str(script)
    del os.environ["LD_PRELOAD"], os.environ["LSAN_OPTIONS"]
