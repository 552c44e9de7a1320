"""What d4rctl run makes of the files in a game's folder."""

import os
import subprocess

import pytest

from tests.client.ctl.launch.test_run import run


def lay_out(machine, *names):
    root = machine.folder / "Games/A game"
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch(0o755)
    return root


def survey(machine, *command):
    return machine.ctl("run", "--dry-run", *command)["game"]


@pytest.mark.parametrize(
    ("files", "kinds", "advice"),
    [
        (["g.exe", "libxess.dll", "x/AMD_FidelityFX_DX12.DLL"], ["FSR", "XeSS"], "choose FSR or XeSS"),
        (["bin/x64/g.exe", "libxess_dx11.dll", "libxess_fg.dll"], ["XeSS"], "choose XeSS"),
        (["G/Binaries/Win64/g.exe", "Engine/Plugins/a/b/nvngx_dlss.dll"], ["DLSS"], "choose DLSS"),
        (["game", "lib/libnvidia-ngx-dlss.so.310.1.0"], ["DLSS"], "choose DLSS"),
        (["g.exe", "ffx_fsr2_api_x64.dll"], ["FSR 2 or 3.0"], "install OptiScaler"),
        (["Binaries/Win64/g.exe", "nvngx_dlssg.dll", "../Another/libxess.dll"], [], "no upscaler"),
    ],
)
def test_a_dry_run_names_the_upscalers_and_what_to_choose(machine, files, kinds, advice):
    root = lay_out(machine, *files)
    command = ["nice", root / files[0], "--level", machine.folder]
    game = survey(machine, *command)
    assert game["folder"] == str(root) and advice in game["advice"]
    assert [upscaler["kind"] for upscaler in game["upscalers"]] == kinds
    said = run(machine, "--dry-run", *command).stderr
    assert advice in said and all(upscaler["file"] in said for upscaler in game["upscalers"])


def test_steams_folder_is_taken_and_no_link_or_pipe_holds_the_search_up(machine):
    root = lay_out(machine, "launcher/start.exe", "data/libxess.dll", "OptiScaler.ini")
    (root / "data/loop").symlink_to(root.parent)
    os.mkfifo(root / "dxgi.dll")
    assert survey(machine, root / "launcher/start.exe")["upscalers"] == []
    machine.environment["STEAM_COMPAT_INSTALL_PATH"] = str(root)
    assert survey(machine, root / "launcher/start.exe")["upscalers"] == [
        {"kind": "XeSS", "file": "data/libxess.dll"}
    ]


def test_a_program_in_the_home_folder_is_not_blamed_for_other_games(machine):
    root = lay_out(machine, "g.exe", "Other/EasyAntiCheat/settings.json")
    assert survey(machine, root / "g.exe")["anti_cheat"] == "Other/EasyAntiCheat"
    machine.environment["HOME"] = str(root)
    assert survey(machine, root / "g.exe")["anti_cheat"] == ""


def test_only_optiscalers_own_dll_is_overridden(machine):
    root = lay_out(machine, "g.exe", "dbghelp.dll", "optiscaler.ini")
    (root / "WinMM.dll").write_text("MZ OptiScaler")
    report = machine.ctl("run", "--dry-run", "WINEDLLOVERRIDES=mine=n", "wine", root / "g.exe")
    assert report["game"]["optiscaler"] == "WinMM.dll"
    *_, native_first, users = report["variables"]["WINEDLLOVERRIDES"].split(";")
    assert native_first in ("winmm=n,b", "winmm,nvcuda=n,b") and users == "mine=n"


@pytest.mark.parametrize("sign", ["EasyAntiCheat_EOS_Setup.exe", "bin/beclient_x64.dll"])
def test_a_game_with_anti_cheat_is_left_alone_unless_the_user_insists(machine, sign):
    root = lay_out(machine, "game", sign)
    (root / "game").write_text("#!/bin/sh\nexec env\n")
    untouched = subprocess.check_output(
        [root / "game"], env=machine.environment, cwd=machine.folder, text=True
    )
    done = run(machine, root / "game")
    assert done.stdout == untouched and sign in done.stderr and "--allow-anti-cheat" in done.stderr
    assert "D4R_LAYER=1" in run(machine, "--allow-anti-cheat", root / "game").stdout

    (machine.folder / "d4r.ini").write_text("[Game 440]\nAllowAntiCheat = on")
    assert machine.ctl("run", "--dry-run", "SteamAppId=440", root / "game")["enters"]
    assert not machine.ctl("run", "--dry-run", "SteamAppId=441", root / "game")["enters"]
