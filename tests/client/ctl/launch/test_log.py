"""The logs of launches, what d4rctl doctor reads in them, and d4rctl report."""

import json
import os
import sys
import zipfile

import pytest

from tests.client.ctl.launch.test_run import run

LIMIT, LINE = 65536, 540
# The adapter logs a line for each type of call that it does not know.
NOISY_GAME = """
import ctypes, os
adapter = ctypes.CDLL("libamd_fidelityfx_vk.so")
for _ in range(2):
    os.fork()
for number in range(3000):
    adapter.ffxConfigure(None, (ctypes.c_uint64 * 8)(1000 + number))
"""


@pytest.fixture
def daemon(machine):
    machine.start_daemon("test-bin/fake_d4rd")


def logs(machine):
    return sorted((machine.folder / "state/d4r/launches").iterdir())


def findings(machine):
    return {one["code"]: one for one in machine.ctl("doctor")["findings"] if one["code"].startswith("launch")}


def test_processes_share_a_log_of_bounded_size(machine, daemon):
    assert run(machine, sys.executable, "-c", NOISY_GAME).stderr.count("\n") > 10_000
    (log,) = logs(machine)
    assert LIMIT <= log.stat().st_size < LIMIT + 4 * LINE
    assert {line.split()[1] for line in log.read_text().splitlines()} == {"launch", "advice", "note"}
    assert "launch_log_full" in findings(machine)


def test_only_a_plain_file_of_its_own_is_appended_to(machine):
    game = NOISY_GAME.replace("range(2)", "range(0)").replace("3000", "1")
    folder = machine.folder
    for name in ("plain", "linked", "named twice"):
        (folder / name).write_text("mine\n")
    (folder / "link").symlink_to("linked")
    os.link(folder / "named twice", folder / "second name")
    os.mkfifo(folder / "unread pipe")
    for name in ("plain", "link", "second name", "unread pipe", "absent"):
        variable = f"D4R_LAUNCH_LOG={folder / name}"
        assert run(machine, "env", variable, sys.executable, "-c", game).returncode == 0
    assert " note " in (folder / "plain").read_text()
    assert (folder / "linked").read_text() == (folder / "named twice").read_text() == "mine\n"
    assert not (folder / "absent").exists()


def test_ten_logs_are_kept_and_hold_no_argument(machine):
    for number in range(12):
        run(machine, "true", "--password=secret", f"C:\\Games\\{number}.exe")
    assert [log.read_text().split()[2] for log in logs(machine)] == [
        f"{number}.exe" for number in range(2, 12)
    ]
    assert not any("secret" in log.read_text() for log in logs(machine))


def test_doctor_reads_the_launches_of_flatpaks_steam_and_follows_no_link(machine):
    machine.environment["HOME"] = str(machine.folder)
    run(machine, "true", "Outside.exe")
    state = machine.folder / ".var/app/com.valvesoftware.Steam/.local/state"
    run(machine, f"XDG_STATE_HOME={state}", "true", "Inside.exe")
    (state / "d4r/launches/99999999.log").symlink_to(logs(machine)[0])
    assert "Inside.exe" in findings(machine)["launch"]["summary"]


def test_the_game_starts_without_a_log(machine):
    (machine.folder / "state").touch()
    done = run(machine, "echo", "played")
    assert done.stdout == "played\n" and "this launch has no log" in done.stderr


def test_doctor_repeats_what_steam_would_hide(machine, daemon):
    assert findings(machine) == {}
    game = machine.folder / "game/libxess.dll"
    game.parent.mkdir()
    game.touch()
    (game.parent / "g.exe").touch()
    assert run(machine, "--sharpness", "50\n1 upscaled K", "true", game.parent / "g.exe").returncode == 1
    found = findings(machine)
    assert "the game was not started: --sharpness must be" in found["launch_warning"]["summary"]
    assert "launch_upscaled" not in found

    assert run(machine, "true", game.parent / "g.exe").returncode == 0
    found = findings(machine)
    assert found.keys() == {"launch", "launch_no_layer", "launch_no_adapter"}
    assert found["launch_no_adapter"]["remedy"] == "choose XeSS in the game's menu"

    (game.parent / "BattlEye").mkdir()
    run(machine, "true", game.parent / "g.exe")
    assert findings(machine).keys() == {"launch", "launch_anti_cheat"}


def test_doctor_goes_by_events_and_passes_over_damage(machine, daemon):
    run(machine, "true")
    logs(machine)[0].write_bytes(
        b"\xff\0\n1 layer_loaded a\n2 adapter_called b\n3 of_a_later_release c\nupscaled\n"
        b"4 note frames are upscaled by engine K\x1b\xff"
    )
    assert findings(machine).keys() == {"launch", "launch_layer", "launch_adapter", "launch_no_frames"}


def test_a_report_tells_all_but_who_made_it(machine):
    home = machine.folder / "Jürgen's home"
    machine.environment |= {"HOME": str(home), "USER": "jay", "D4R_CONFIG": f"{home}/d4r.ini"}
    machine.environment |= {"XDG_STATE_HOME": f"{home}/state", "D4R_DATA_DIR": f"{home}/no-weights"}
    home.mkdir()
    settings = (
        f"; by Ms Secret\n[Paths]\nZludaDir = {home}/zluda\n[Env]\nTOKEN = secret\nD4R_GPU_ARCH = gfx1201"
    )
    (home / "d4r.ini").write_text(settings, encoding="utf-16")
    run(machine, "true")
    (log,) = (home / "state/d4r/launches").iterdir()
    windows_home = str(home).replace("/", "\\")
    log.write_text(f"1 note Z:{windows_home}\\a, C:\\users\\Jay\\b, /media/jay/c, a jaywalker\n")

    report = machine.ctl("report", "-o", machine.folder / "bug.zip")
    with zipfile.ZipFile(machine.folder / "bug.zip") as archive:
        files = {name: archive.read(name).decode() for name in archive.namelist()}
    assert list(files) == report["files"]
    assert files.keys() == {"versions.txt", "d4r.ini", "d4rd.log", f"launches/{log.name}"} | {
        f"{verb}.json" for verb in ("doctor", "status", "selftest")
    }
    assert files[f"launches/{log.name}"] == "1 note Z:~\\a, C:\\users\\USER\\b, /media/USER/c, a jaywalker\n"
    assert "ZludaDir = ~/zluda" in files["d4r.ini"] and "gfx1201" in files["d4r.ini"]
    assert "~/state/d4r/launches" in files["doctor.json"]
    assert "~/no-weights" in json.loads(files["selftest.json"])["error"]
    assert not [name for name, text in files.items() if "rgen" in text or "secret" in text.lower()]
    assert "cannot write" in machine.ctl("report", "-o", home / "absent/bug.zip")["error"]
