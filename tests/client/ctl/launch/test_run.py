"""d4rctl run."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest


def run(machine, *words, program=None):
    command = [program or machine.build / "bin/d4rctl", "run", *words]
    return subprocess.run(
        command, env=machine.environment, cwd=machine.folder, capture_output=True, text=True
    )


def variables(machine, *command, program=None):
    return json.loads(run(machine, "--json", "--dry-run", *command, program=program).stdout)["variables"]


def test_the_command_gets_its_words_and_gives_its_exit_code(machine):
    words = ["--help", "--json", "two words", "", "$HOME", "A=b", "--"]
    done = run(machine, "sh", "-c", 'printf "%s\\n" "$@"; exit 42', "sh", *words)
    assert (done.returncode, done.stdout.splitlines()) == (42, words)
    assert "no d4rd runs" in done.stderr


def test_lists_keep_what_the_user_put_in_them(machine):
    machine.environment |= {"LD_LIBRARY_PATH": "/a:/b", "PRESSURE_VESSEL_FILESYSTEMS_RW": "/games"}
    ctl = machine.build / "bin/d4rctl"
    done = run(machine, "WINEDLLOVERRIDES=dxgi=n,b", ctl, "run", "env")
    seen = dict(line.split("=", 1) for line in done.stdout.splitlines() if "=" in line)
    assert seen["LD_LIBRARY_PATH"] == f"{machine.build}/lib/d4r/upscalers:/a:/b"
    shared = seen["PRESSURE_VESSEL_FILESYSTEMS_RW"].split(":")
    assert shared[0] == seen["D4R_LAUNCH_LOG"] and shared[-1] == "/games"
    assert f"{machine.folder}/sockets" not in shared
    assert seen["PRESSURE_VESSEL_FILESYSTEMS_RO"] == f"{machine.build}/lib:{machine.folder}/sockets"
    assert seen["WINEDLLOVERRIDES"].endswith("dxgi=n,b")
    assert seen["D4R_LAYER"] == "1"
    assert seen["XDG_DATA_DIRS"] == f"{machine.build}/share:/usr/local/share:/usr/share"


def test_a_data_folder_is_added_only_if_it_is_not_searched(machine, install):
    assert variables(machine, "XDG_DATA_DIRS=/a", "game")["XDG_DATA_DIRS"] == f"{machine.build}/share:/a"
    assert "XDG_DATA_DIRS" not in variables(machine, "game", program=install("home/.local") / "bin/d4rctl")
    machine.environment["XDG_DATA_DIRS"] = f"/a:{machine.build}/share/"
    assert "XDG_DATA_DIRS" not in variables(machine, "game")


def test_only_dlls_that_exist_are_overridden_and_the_games_own_stay_behind_them(machine, install):
    prefix = install("d4r")
    wine = prefix / "lib/d4r/wine"
    shutil.rmtree(wine, ignore_errors=True)
    found = variables(machine, "game", program=prefix / "bin/d4rctl")
    assert not [name for name in found if name.startswith("WINE")]
    (wine / "x86_64-windows").mkdir(parents=True)
    (wine / "nvcuda.dll").write_bytes(b"\x7fELF")
    (wine / "x86_64-windows/amd_fidelityfx_vk.dll").write_bytes(b"MZ..")
    found = variables(machine, "--cuda-bridge=on", "game", program=prefix / "bin/d4rctl")
    assert (found["WINEDLLOVERRIDES"], found["WINEDLLPATH"]) == ("nvcuda,amd_fidelityfx_vk=b,n", str(wine))
    found = variables(machine, "game", program=prefix / "bin/d4rctl")
    assert found["WINEDLLOVERRIDES"] == "amd_fidelityfx_vk=b,n;nvcuda=n,b"


@pytest.mark.parametrize(
    ("command", "is_proton"),
    [
        (["reaper", "--", "/Proton 9.0/proton", "waitforexitandrun", "game.exe"], True),
        (["gamescope", "--", "umu-run", "game.exe"], True),
        (["/heroic/umu_run.py", "game.exe"], True),
        (["my-wrapper", "Game.EXE"], False),
        (["./game", "--particle", "proton"], False),
        (["wine", "game.exe", "proton", "run"], False),
    ],
)
def test_a_windows_game_gets_no_library_path_even_with_the_bridge(machine, command, is_proton):
    found = variables(machine, "--cuda-bridge=on", *command)
    assert ("LD_LIBRARY_PATH" in found) == (command[0] == "./game")
    assert ("PYTHONPATH" in found) == (is_proton and (machine.build / "lib/d4r/wine/nvcuda.dll").exists())


@pytest.mark.parametrize(
    ("settings", "words", "has_bridge"),
    [
        ("", [], False),
        ("", ["--cuda-bridge", "on"], True),
        ("", ["D4R_CUDA_KERNEL_PROFILE=1"], True),
        ("[Launch]\nCudaBridge = yes", [], True),
        ("[Paths]\nZludaDir = /zluda", [], True),
        ("[Paths]\nZludaDir = /zluda", ["--cuda-bridge", "off"], False),
    ],
)
def test_a_linux_game_finds_the_bridge_only_if_it_is_wanted(machine, settings, words, has_bridge):
    (machine.folder / "d4r.ini").write_text(settings)
    folder = Path(variables(machine, *words, "./game")["LD_LIBRARY_PATH"])
    assert (folder / "libcuda.so.1").exists() == has_bridge
    assert (folder / "libnvidia-ngx.so.1").exists() and (folder / "libamd_fidelityfx_vk.so").exists()


def test_protons_own_replacements_are_warned_of(machine):
    machine.environment |= {
        "PROTON_FSR3_UPGRADE": "0",
        "PROTON_USE_OPTISCALER": "1",
        "PROTON_XESS_UPGRADE": "1",
    }
    said = run(machine, "--dry-run", "PROTON_FSR4_UPGRADE=4.0.2", "umu-run", "game.exe").stderr
    assert [word for word in said.split() if word.startswith("PROTON_")] == [
        "PROTON_FSR4_UPGRADE",
        "PROTON_XESS_UPGRADE",
        "PROTON_USE_OPTISCALER",
    ]
    assert "warning" not in run(machine, "--dry-run", "./game").stderr
    assert "own nvcuda.dll" not in said
    assert "own nvcuda.dll" in run(machine, "--dry-run", "--cuda-bridge=on", "umu-run", "game.exe").stderr


def test_only_the_socket_folder_and_a_private_log_are_made(machine):
    machine.environment["D4R_SOCKET_DIR"] = "near/"
    assert run(machine, "printenv", "D4R_SOCKET_DIR").stdout == f"{machine.folder}/near\n"
    assert {path.name for path in machine.folder.iterdir()} == {"near", "state"}
    (log,) = (machine.folder / "state/d4r/launches").iterdir()
    modes = [path.stat().st_mode & 0o777 for path in (machine.folder / "near", log.parent, log)]
    assert modes == [0o700, 0o700, 0o600]


def test_a_running_daemon_means_no_warning(machine):
    machine.start_daemon("test-bin/fake_d4rd")
    assert run(machine, "true").stderr == ""


def test_a_dry_run_runs_nothing(machine):
    report = machine.ctl("run", "--dry-run", "touch", machine.folder / "ran")
    assert report["command"] == ["touch", f"{machine.folder}/ran"]
    assert report["variables"]["D4R_SOCKET_DIR"] == f"{machine.folder}/sockets"
    assert not (machine.folder / "ran").exists() and not (machine.folder / "state").exists()


def test_mistakes_are_named(machine):
    for words, code, cause in [
        ([], 2, "COMMAND... is missing"),
        (["--fast", "true"], 2, "unknown option --fast"),
        (["A=b"], 1, "COMMAND is missing"),
        (["A=b", "--split", "on", "true"], 1, "--split must come before the variables"),
        (["./absent"], 1, "cannot run ./absent: No such file"),
        (["D4R_SOCKET_DIR=a:b", "true"], 1, "cannot hold a name with : or ;"),
    ]:
        done = run(machine, *words)
        assert done.returncode == code and cause in done.stderr, done.stderr


@pytest.mark.parametrize(
    ("file", "code"),
    [
        ("lib/d4r/libnvidia-ngx.so.1", "game_libraries_missing"),
        ("lib/d4r/libVkLayer_d4r.so", "layer_missing"),
        ("share/vulkan/implicit_layer.d/d4r_layer.json", "layer_missing"),
        ("lib/d4r/wine/x86_64-windows/amd_fidelityfx_dx12.dll", "wine_libraries_missing"),
        ("lib/d4r/wine/proton/sitecustomize.py", "wine_libraries_missing"),
    ],
)
def test_a_missing_file_is_named_and_the_game_starts(machine, install, file, code):
    prefix = install("d4r")
    ctl, lost = prefix / "bin/d4rctl", prefix / file
    lost.unlink(missing_ok=True)
    done = run(machine, "echo", "wine", program=ctl)
    assert (done.returncode, done.stdout) == (0, "wine\n") and lost.name in done.stderr

    report = subprocess.run([ctl, "doctor", "--json"], env=machine.environment, capture_output=True).stdout
    findings = {finding["code"]: finding["summary"] for finding in json.loads(report)["findings"]}
    assert lost.name in findings[code] and "game_libraries" not in findings
