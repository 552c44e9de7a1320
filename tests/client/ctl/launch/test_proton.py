"""d4rctl run with a Windows game, under real Wine and stand-ins for Proton, umu-run and Steam's container."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.client.conftest import SEARCH, WINE
from tests.support.user import BUILD

STAND_INS = Path(__file__).parent / "stand_ins"
SHIPPED = BUILD / "test-bin/launched"
WORDS = ["two words", 'a "quoted" one', "", "ends\\", "Größe-日本語", "%PATH%", "$HOME", "--"]
IN_USR = Path("/usr/src")  # any folder there, to mount a prefix on

pytestmark = pytest.mark.skipif(not SHIPPED.exists(), reason="winegcc or MinGW is not installed")


def place(stand_in, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return shutil.copy(STAND_INS / stand_in, path)


def proton(machine, version):
    return place("proton.py", machine.folder / f"Proton {version}/proton")


def steam(machine, entry_point=None):
    """The words of %command% before Proton's. Without an entry point, each only starts what follows it."""
    wrapper = machine.folder / "wrapper"
    wrapper.write_text('#!/bin/sh\nwhile [ "$1" != -- ]; do shift; done\nshift\nexec "$@"\n')
    wrapper.chmod(0o755)
    launch_wrapper, reaper = [wrapper, "--"], [wrapper, "SteamLaunch", "AppId=7", "--"]
    return [*launch_wrapper, *reaper, entry_point or wrapper, "--verb=waitforexitandrun", "--"]


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def play(machine, wine):
    """Starts the game's launcher, checks all that must survive, and says whose DLLs the game got."""
    game = shutil.copytree(SHIPPED, machine.folder / "My Gämé")
    shutil.copy(game / "game.exe", game / "Launcher.exe")
    working = machine.folder / "working földer"
    working.mkdir()
    machine.environment |= wine | {"STAND_IN_WINE": WINE, "LC_ALL": "C.UTF-8", "PYTHONPATH": "/mine"}

    def start(*starter, ctl=(BUILD / "bin/d4rctl",), program="Launcher.exe"):
        before = contents(game)
        command = [*ctl, "run", *starter, game / program, *WORDS]
        # With no pipe: Wine's services would hold it open.
        assert subprocess.run(command, env=machine.environment, cwd=working, timeout=300).returncode == 42
        launcher, child = ((working / name).read_text().splitlines() for name in ("Launcher.txt", "game.txt"))
        assert launcher[4:] == [f"argument={word}" for word in WORDS]
        assert launcher[:4] == child and contents(game) == before
        return dict(line.split("=", 1) for line in child)

    return start


OURS = {"upscaler": "d4r", "opened": "nothing", "ngx": "loaded", "python_path": "/mine"}


def test_plain_wine(play):
    assert play(WINE) == OURS


@pytest.mark.parametrize("version", [9, 10, 11])
def test_steams_command_with_a_fix_for_the_game(machine, play, version):
    command = [*steam(machine), proton(machine, version), "waitforexitandrun"]
    assert play(*command, program="Broken.exe") == OURS


def test_umu_run(machine, play):
    machine.environment["PROTONPATH"] = str(proton(machine, 10).parent)
    assert play(place("umu_run.py", machine.folder / "umu-run")) == OURS


@pytest.mark.parametrize(("version", "upscaler"), [(9, "own"), (11, "d4r")])
def test_the_game_starts_if_pythonpath_is_lost_on_the_way(machine, play, version, upscaler):
    assert play("env", "-u", "PYTHONPATH", proton(machine, version), "run")["upscaler"] == upscaler


@pytest.mark.parametrize("file", ["proton/sitecustomize.py", "x86_64-windows/amd_fidelityfx_dx12.dll"])
def test_the_game_starts_with_its_own_dll_if_a_file_of_ours_is_damaged(machine, play, install, file):
    prefix = install("d4r")
    (prefix / "lib/d4r/wine" / file).write_text("not what it was")
    assert play(proton(machine, 9), "run", ctl=[prefix / "bin/d4rctl"])["upscaler"] == "own"


@pytest.fixture
def system32(wine):
    """The prefix is shared, so the files that launches and these tests add are taken out."""
    folder = Path(wine["WINEPREFIX"]) / "drive_c/windows/system32"

    def clear():
        for name in ("_nvngx.dll", "nvcuda.dll"):
            (folder / name).unlink(missing_ok=True)

    clear()
    yield folder
    clear()


def test_the_ngx_loader_finds_our_core_by_its_full_path(machine, play, system32):
    (machine.folder / "data").mkdir()
    (machine.folder / "data/pfx").symlink_to(system32.parents[2])
    machine.environment["STEAM_COMPAT_DATA_PATH"] = str(machine.folder / "data")
    machine.environment["GAME_OPENS"] = r"C:\windows\system32\_nvngx.dll"
    assert play(proton(machine, 9), "run")["opened"] == "nothing"
    (machine.folder / "My Gämé/nvngx_dlss.dll").touch()
    assert play(proton(machine, 9), "run")["opened"] == "d4r"
    assert play("env", "-u", "WINEDLLPATH", "-u", "WINEDLLOVERRIDES", WINE)["opened"] == "nothing"

    # As NVIDIA's, which Proton copies there.
    shutil.copy(SHIPPED / "amd_fidelityfx_dx12.dll", system32 / "_nvngx.dll")
    before = (system32 / "_nvngx.dll").read_bytes()
    assert play(proton(machine, 9), "run")["opened"] == "d4r"
    assert (system32 / "_nvngx.dll").read_bytes() == before


def test_nvcuda_replaces_the_prefixs_only_if_the_bridge_is_wanted(machine, play, system32):
    assert play("GAME_OPENS=nvcuda.dll", WINE)["opened"] == "d4r"
    machine.environment["GAME_OPENS"] = r"C:\windows\system32\nvcuda.dll"
    assert play("--cuda-bridge=on", WINE)["opened"] == "d4r"
    shutil.copy(SHIPPED / "amd_fidelityfx_dx12.dll", system32 / "nvcuda.dll")
    assert play(WINE)["opened"] == "own"
    assert play("--cuda-bridge=on", WINE)["opened"] == "d4r"


def test_wine_loads_optiscaler_in_place_of_its_own_dll(machine, play):
    game = machine.folder / "My Gämé"
    (game / "winhttp.dll").write_bytes((SHIPPED / "amd_fidelityfx_dx12.dll").read_bytes() + b"OptiScaler")
    (game / "OptiScaler.ini").touch()
    assert play("GAME_OPENS=winhttp.dll", WINE) == OURS | {"opened": "own"}
    assert "winhttp" in machine.ctl("run", "--dry-run", game / "game.exe")["variables"]["WINEDLLOVERRIDES"]


@pytest.fixture
def with_own_server(machine, wine):
    """Words before a command. Wine's server opens the files, so it must run in the container too."""
    server = shutil.which("wineserver", path=SEARCH)
    for flag in ("--kill", "--wait"):
        subprocess.run([server, flag], env=machine.environment | wine)
    yield ["sh", "-c", '"$@"; code=$?; "$0" --kill; "$0" --wait; exit $code', server]
    subprocess.run([server, "--persistent=600"], env=machine.environment | wine, check=True)


@pytest.mark.parametrize("place_of_d4r", ["home/my d4r/build", "home/.local", "usr"])
def test_the_container_sees_the_dlls_the_libraries_the_sockets_and_the_log(
    machine, play, install, with_own_server, place_of_d4r
):
    prefix = install(place_of_d4r)
    unshare = ["unshare", "--map-current-user", "--keep-caps", "--mount"]
    if subprocess.run([*unshare, "mount", "--no-mtab", "--bind", prefix, IN_USR]).returncode != 0:
        pytest.skip("no user namespaces")
    ctl, seen = [*unshare, prefix / "bin/d4rctl"], prefix
    if place_of_d4r == "usr":
        script = f'mount --no-mtab --bind "$0" {IN_USR} && exec {IN_USR}/bin/d4rctl "$@"'
        ctl, seen = [*unshare, "sh", "-c", script, prefix], Path(f"/run/host{IN_USR}")
    sockets = machine.folder / "home/run/d4r"
    sockets.mkdir(parents=True)
    (sockets / "a-socket").touch()
    machine.environment["D4R_SOCKET_DIR"] = str(sockets)
    machine.environment["XDG_STATE_HOME"] = str(machine.folder / "home/state")
    machine.environment["STAND_IN_HIDDEN"] = f"{machine.folder}/home:{IN_USR}"
    container = steam(machine, place("container.py", machine.folder / "_v2-entry-point"))
    installed = contents(prefix)

    assert play(*container, *with_own_server, proton(machine, 9), "waitforexitandrun", ctl=ctl) == OURS
    assert contents(prefix) == installed
    for bridge, drivers in [("off", ["libnvidia-ngx.so.1"]), ("on", ["libcuda.so.1", "libnvidia-ngx.so.1"])]:
        game = [sys.executable, STAND_INS / "vulkan_game.py"]
        command = [*ctl, "run", "--cuda-bridge", bridge, *container, *game]
        found = subprocess.check_output(command, env=machine.environment, text=True).splitlines()
        assert found == ["a-socket", *(f"{seen}/lib/d4r/{name}" for name in ["libVkLayer_d4r.so", *drivers])]
        assert " layer_loaded " in max((machine.folder / "home/state/d4r/launches").iterdir()).read_text()


@pytest.mark.parametrize("name", ["proton", "other"])
def test_python_still_runs_the_users_own_sitecustomize(machine, name):
    (machine.folder / "sitecustomize.py").write_text("word = 'mine'")
    (machine.folder / name).write_text(
        "import sitecustomize, subprocess\nprint(sitecustomize.word, flush=True)\n"
        "subprocess.call(['/usr/bin/printenv', 'WINEDLLPATH'], env={'WINEDLLPATH': '/own'})"
    )
    folders = os.pathsep.join([f"{BUILD}/lib/d4r/wine/proton", str(machine.folder)])
    environment = machine.environment | {"PYTHONPATH": folders}
    printed = subprocess.check_output([sys.executable, machine.folder / name], env=environment, text=True)
    assert printed.splitlines() == ["mine", f"/own:{BUILD}/lib/d4r/wine" if name == "proton" else "/own"]
