#!/usr/bin/env python3
"""proton VERB PROGRAM ...: treats the environment as the version in its folder's name does."""

import os
import subprocess
import sys
from pathlib import Path

folder = Path(sys.argv[0]).parent
version = int(folder.name.removeprefix("Proton "))
variables = dict(os.environ)

own = [folder / "lib64/wine", folder / "lib/wine"] if version == 9 else [folder / "vkd3d", folder / "wine"]
kept = [variables["WINEDLLPATH"]] if version >= 11 and "WINEDLLPATH" in variables else []
variables["WINEDLLPATH"] = ":".join([*map(str, own), *kept])
variables["WINEDLLOVERRIDES"] += ";nvcuda=b"

# A per-game fix, which finds its game by a word of the command.
command = [word.replace("Broken.exe", "Launcher.exe") for word in sys.argv[2:]]
sys.exit(subprocess.call([variables["STAND_IN_WINE"], *command], env=variables))
