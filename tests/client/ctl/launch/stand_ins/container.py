#!/usr/bin/env python3
"""_v2-entry-point --verb=VERB -- COMMAND ...: shows a command the files that Steam's container would.

It needs the right to mount. Of the folders in STAND_IN_HIDDEN, only what is asked for is shared.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

LAYERS = "vulkan/implicit_layer.d"
OVERRIDES = Path("/run/overrides")
OUTSIDE = Path("/run/outside")


def listed(name: str) -> list[Path]:
    return [Path(entry) for entry in os.environ.get(name, "").split(":") if entry]


def mount(target: Path, *how: object) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(how[-1], Path) and how[-1].is_file():
        target.touch()
    else:
        target.mkdir(exist_ok=True)
    subprocess.run(["mount", "--no-mtab", *map(str, how), target], check=True)


def hide(folder: Path) -> None:
    mount(folder, "-t", "tmpfs", "none")


def inside(library: Path) -> str:
    real = library.resolve()
    return f"/run/host{real}" if real.is_relative_to("/usr") else str(real)


def import_drivers() -> None:
    """The outer path is searched for these names, and then replaced."""
    (OVERRIDES / "lib").mkdir()
    for name in ("libcuda.so.1", "libnvidia-ngx.so.1"):
        found = [folder / name for folder in listed("LD_LIBRARY_PATH") if (folder / name).exists()]
        if found:
            (OVERRIDES / "lib" / name).symlink_to(inside(found[0]))
    os.environ["LD_LIBRARY_PATH"] = str(OVERRIDES / "lib")


def import_layers() -> None:
    (OVERRIDES / LAYERS).mkdir(parents=True)
    folders = listed("XDG_DATA_DIRS") or [Path("/usr/share")]
    for folder in reversed(listed("XDG_DATA_HOME") + folders):
        for path in (folder / LAYERS).glob("d4r*.json"):
            manifest = json.loads(path.read_text())
            manifest["layer"]["library_path"] = inside(path.parent / manifest["layer"]["library_path"])
            (OVERRIDES / LAYERS / path.name).write_text(json.dumps(manifest))
    os.environ["XDG_DATA_DIRS"] = ":".join(map(str, [OVERRIDES, *folders]))


def share_only_what_is_asked(folder: Path) -> None:
    mount(OUTSIDE, "--rbind", folder)
    hide(folder)
    for name, mode in (("PRESSURE_VESSEL_FILESYSTEMS_RO", "ro"), ("PRESSURE_VESSEL_FILESYSTEMS_RW", "rw")):
        for path in listed(name):
            if path.is_relative_to(folder) and not path.is_relative_to("/usr"):
                mount(path, "--bind", "-o", mode, OUTSIDE / path.relative_to(folder))
    hide(OUTSIDE)


hide(Path("/run"))
mount(Path("/run/host/usr"), "--rbind", "/usr")
subprocess.run(["mount", "--no-mtab", "--make-rprivate", "/run/host/usr"], check=True)
import_layers()
import_drivers()
for hidden in listed("STAND_IN_HIDDEN"):
    share_only_what_is_asked(hidden)
command = sys.argv[sys.argv.index("--") + 1 :]
os.execvp(command[0], command)
