"""Keeps what `python` in this folder sets from the programs that tests start, unless they are Python too."""

import os
import sys
from pathlib import Path


def pytest_collection_finish() -> None:
    del os.environ["LD_PRELOAD"], os.environ["LSAN_OPTIONS"]
    sys.executable = str(Path(__file__).with_name("python"))
