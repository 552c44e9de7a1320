"""A user with the built programs, and sockets and folders of their own, for the Python tests."""

import hashlib
import json
import os
import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tests.support.game import Game

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("D4R_BUILD_DIR", ROOT / "build"))


def wait_until(condition: Callable[[], object]) -> None:
    """For what must happen, never for how fast."""
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.02)


class User:
    def __init__(self, folder: Path, prefix: Path = BUILD) -> None:
        self.folder = folder
        self.prefix = prefix
        self.env = os.environ | {"D4R_SOCKET_DIR": str(folder / "s"), "XDG_CACHE_HOME": str(folder / "cache")}
        self.env |= {"XDG_CONFIG_HOME": str(folder / "config"), "D4R_CONFIG": "", "D4R_SELFTEST": "off"}
        self.env |= {"XDG_STATE_HOME": str(folder / "state"), "D4R_NO_CONFIG": "", "D4R_DLSS_PRESET": ""}
        self.env |= {"D4R_HIP_LIBRARY": str(BUILD / "lib/fake_hip.so")}
        self.daemon: subprocess.Popen[bytes] | None = None
        self.games: list[Game] = []

    def start(self, *words: object) -> subprocess.Popen[str]:
        command = [str(word) for word in (self.prefix / "bin/d4rctl", *words)]
        pipe = subprocess.PIPE
        return subprocess.Popen(command, env=self.env, cwd=self.folder, stdout=pipe, stderr=pipe, text=True)

    def run(self, *words: object, exit_code: int = 0) -> str:
        """Returns the standard output, or of a failure the standard error."""
        process = self.start(*words)
        out, err = process.communicate(timeout=300)
        assert process.returncode == exit_code, out + err
        return err if exit_code else out

    def json(self, *words: object) -> Any:
        return json.loads(self.run(*words, "--json"))

    def error(self, *words: object) -> str:
        return self.run(*words, exit_code=1)

    def start_daemon(self, backend: str = "cpu", *options: str) -> None:
        threads = [] if backend in {"hip", "cuda", "vulkan"} else ["--threads=1"]
        self.daemon = subprocess.Popen(
            [self.prefix / "bin/d4rd", "--backend", backend, *threads, *options], env=self.env
        )
        wait_until(lambda: self.start("status").communicate()[1] == "")

    def game(self, engine: str = "", awkward: bool = False, **client: bytes) -> Game:
        self.games.append(Game(self.prefix / "lib/libd4r.so", self.folder / "s", engine, awkward, **client))
        return self.games[-1]

    def write_test_module(self) -> Path:
        """An exact module for engine M on the running daemon's CPU."""
        target = self.json("module", "new", "template")["target"]
        folder = self.folder / "module"
        folder.mkdir()
        code = folder / "fp8_c64_h2_k16_m0_e0_p0.so"
        shutil.copy(BUILD / "lib/libtest_module.so", code)
        entry = {
            "Algorithm": "SHA256",
            "Hash": hashlib.sha256(code.read_bytes()).hexdigest(),
            "Path": code.name,
        }
        info = {"architecture": target, "family": "M", "numerics": "e4m3", "hardwarePacking": False}
        (folder / "build-info.json").write_text(json.dumps(info | {"modules": [entry]}))
        return folder

    def close(self) -> None:
        for game in self.games:
            game.close()
        if self.daemon:
            self.daemon.terminate()
            assert self.daemon.wait(60) == 0
