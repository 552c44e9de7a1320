"""Runs the demonstration game under `d4rctl run`, watched by the validation layer."""

import shutil
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.client.conftest import WINE
from tests.client.demo.reels import Reel, side_by_side
from tests.client.demo.textures import decode
from tests.support.ngx_game.player import BUILD, PATIENCE_SECONDS, Machine, Pixels, Size

DEMO = BUILD / "share/d4r/demo"
COMMANDS: dict[str, list[object]] = {
    "d3d12": [WINE, DEMO / "game.exe"],
    "d3d11": [WINE, DEMO / "game.exe", "--d3d11"],
    "windows-vulkan": [WINE, DEMO / "game.exe", "--vulkan"],
    "linux": [DEMO / "game"],
}
DXVK = [BUILD / "dxvk/d3d11.dll", BUILD / "dxvk/dxgi.dll"]
VALIDATION_SETTINGS = """
khronos_validation.enables = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT
khronos_validation.report_flags = error,warn,info
khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG
"""
WATCHING = "Current Enables: VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION"


class Game:
    """A Reel among the `options` is written to a file. `variables` are set for the game alone.

    With files to put `beside` it, a copy of game.exe runs.
    """

    def __init__(
        self,
        machine: Machine,
        api: str,
        *options: object,
        variables: Sequence[str] = (),
        beside: Sequence[Path] = (),
    ) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=machine.folder))
        words = [
            option.write(self.folder / f"{index}.reel") if isinstance(option, Reel) else option
            for index, option in enumerate(options)
        ]
        program = COMMANDS[api].copy()
        if beside:
            for file in (DEMO / "game.exe", *beside):
                shutil.copy(file, self.folder)
            program[1] = self.folder / "game.exe"
        command = [BUILD / "bin/d4rctl", "run", *variables, *program, "--raw", self.folder, *words]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        self.process = machine.start(command, errors="replace", **pipes)
        self.text = ""
        self.frames = 0  # asked for with --step

    def _read_until(self, ending: str) -> None:
        assert self.process.stdout
        watchdog = threading.Timer(PATIENCE_SECONDS, self.process.kill)
        watchdog.start()
        try:
            for line in self.process.stdout:
                self.text += line
                if line.rstrip().endswith(ending):
                    return
            raise AssertionError(f"the game ended with {self.process.wait()}:\n{self.text}")
        finally:
            watchdog.cancel()

    def ask(self, frames: int) -> range:
        """Returns their numbers. `wait` must follow."""
        print(frames, file=self.process.stdin, flush=True)
        self.frames += frames
        return range(self.frames - frames, self.frames)

    def wait(self) -> None:
        self._read_until("step done")

    def step(self, frames: int = 1) -> range:
        numbers = self.ask(frames)
        self.wait()
        return numbers

    def end(self) -> "Game":
        assert self.process.stdin
        self.process.stdin.close()
        self._read_until("frames played")
        assert self.process.wait(PATIENCE_SECONDS) == 0, self.text
        assert WATCHING in self.text, self.text
        return self

    def finish(self, excused: str = "") -> "Game":
        """As `end`, and nobody may have complained, but by the name `excused`."""
        assert [name for name in self.end().complaints if name != excused] == [], self.text
        assert "game: " not in self.text, self.text
        return self

    @property
    def complaints(self) -> list[str]:
        """The validation layer's, by their names."""
        lines = self.text.splitlines()
        return [
            line.split("(")[0] for line in lines if "Validation Error" in line or "Validation Warning" in line
        ]

    def lines_with(self, words: str) -> list[str]:
        return [line for line in self.text.splitlines() if words in line]

    def output(self, number: int, width: int, name: str = "rgba16f", view: int = 0) -> Pixels:
        """R, G and B of the whole texture."""
        return decode(name, (self.folder / f"{number:04}.output{view}").read_bytes(), width)[..., :3]

    def check_frame(self, number: int, rendered: Pixels, expected: Pixels, view: int = 0) -> None:
        """The picture is right to the bit, and the draws before and after it have reached the screen."""
        size: Size = expected.shape[1::-1]
        picture = self.output(number, size[0], view=view)
        assert_array_equal(picture.view("<u2"), expected.astype("<f2").view("<u2"), f"frame {number}")
        self.check_screen(number, rendered, picture, view)

    def check_screen(self, number: int, rendered: Pixels, upscaled: Pixels, view: int = 0) -> None:
        width, height = upscaled.shape[1::-1]
        screen = np.fromfile(self.folder / f"{number:04}.screen", "u1").reshape(-1, height, 2 * width, 4)
        shown = side_by_side(rendered, upscaled, (width, height))
        assert_allclose(screen[view, ..., 2::-1], shown, atol=1, err_msg=f"screen {number}")


def on(*apis: str) -> pytest.MarkDecorator:
    """Runs a test with each as its `api`."""
    return pytest.mark.parametrize("api", apis, indirect=True)
