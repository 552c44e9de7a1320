"""d4r.ini, as the daemon, d4rctl run and d4rctl settings read it."""

import json
import os
import random
import re
import socket
import subprocess
import urllib.request

import pytest

from tests.support.game import Game
from tests.support.marks import needs_radeon_code
from tests.support.user import BUILD, ROOT, wait_until

SAMPLE = """; Caf\xe9
[d4r]
Format = 1
[DLSS]
Model = DLSS4.5  ; heavy
[Daemon]
SelfTest = no
Gpu = 0A:00.0
[Paths]
ZludaDir = "/z #1"  # quoted
[Game My Game.exe]
Model = 11
[Env]
WINEDLLOVERRIDES = dxgi=n;d3d12=n
"""


def save(user, content, name="config/d4r/d4r.ini"):
    """By a rename, as most editors do."""
    path = user.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = user.folder / "draft"
    draft.write_bytes(content.encode() if isinstance(content, str) else content)
    return draft.replace(path)


def serve(user, *options):
    """Starts the daemon, and returns a reader of its log."""
    log = user.folder / "log"
    with log.open("w") as file:
        user.daemon = subprocess.Popen([BUILD / "bin/d4rd", *options], env=user.env, stderr=file)
    wait_until(lambda: "listening" in log.read_text() or user.daemon.poll() is not None)
    assert user.daemon.poll() is None, log.read_text()
    return log.read_text


def play(user, name, engine=""):
    user.games.append(Game(BUILD / "lib/libd4r.so", user.folder / "s", engine, name=name.encode()))
    return user.games[-1]


def engines(user):
    return {client["name"]: client["views"][0]["engine"] for client in user.json("status")["clients"]}


def scrape(address):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
        f"http://{address}/metrics"
    ) as page:
        return page.read().decode()


def launched(user, *command):
    return json.loads(user.run("run", "--json", "--dry-run", *command))["variables"]


@pytest.mark.parametrize(
    "content",
    [
        SAMPLE,
        SAMPLE.replace("\n", "\r\n").encode("utf-8-sig"),
        SAMPLE.replace("\n", "\r").strip().encode("cp1252"),
        SAMPLE.replace("\n", "\r\n").encode("utf-16"),
        SAMPLE.encode("utf-16-be"),
        SAMPLE.replace("\n", " \t\n\n  ").replace(" = ", "\xa0=\t").replace("[", "[ ").replace("]", " ]"),
        SAMPLE.replace("DLSS", "dlss").replace("Model = ", "MODEL: ").replace("SelfTest", "self_test"),
        SAMPLE.replace("Game My Game.exe", 'game: "MY GAME"').replace('"/z #1"', "\u201c/z #1\u201d"),
    ],
    ids=["plain", "bom-crlf", "cr-1252", "utf-16", "utf-16-unmarked", "spaces", "case", "quotes"],
)
def test_a_file_reads_the_same_however_it_is_saved(user, content):
    save(user, content)
    report = user.json("settings")
    assert report["keys"] == {"Model": "M", "SelfTest": "off", "Gpu": "0a:00.0", "ZludaDir": "/z #1"}
    assert report["variables"] == {"WINEDLLOVERRIDES": "dxgi=n;d3d12=n"}
    assert report["warnings"] == []
    assert user.json("settings", "--game", "C:\\Games\\my game.EXE")["keys"]["Model"] == "K"


def test_a_model_may_be_q_which_is_no_preset(user):
    save(user, "[DLSS]\nModel = q")
    assert user.json("settings")["keys"] == {"Model": "Q"}
    user.start_daemon()
    assert user.json("status")["default_engine"] == "Q"


@pytest.mark.parametrize("model", ["E", "cnn", "DLSS 3", "a", "7"])
def test_the_convolutional_presets_are_engine_e(user, model):
    save(user, f"[DLSS]\nModel = {model}")
    assert user.json("settings")["keys"] == {"Model": "E"}


def test_what_has_no_effect_is_warned_of_with_its_line(user):
    lines = ["[DLSS]", "Mo\x1bdel = M", "Threads = 2", "Model = M", "Model = K", "[Overlay]", "A = 1"]
    path = save(user, "\r\n".join([*lines, "[Game a]", "Backend = cpu", "[Env]", "A B = 1"]))
    report = user.json("settings")
    assert report["keys"] == {"Model": "K"}
    assert [warning.removeprefix(f"{path}:") for warning in report["warnings"]] == [
        '2: unknown key "Mo\\033del" is ignored; it may mean Model',
        "3: Threads is ignored here; it belongs in [Daemon]",
        "5: Model is given again; this line wins",
        '6: unknown section "Overlay"; its keys are ignored',
        "9: Backend is ignored here; it belongs in [Daemon]",
        '11: "A B" is not a variable\'s name, and is ignored',
    ]


def test_a_bad_file_is_named_with_its_line(user):
    for content, cause in [
        ("\n[DLSS\n", ':2: "[DLSS" is not a header'),
        ("[DLSS]\nModel M", ':2: "Model M" is not Key = value'),
        ("[DLSS]\nModel = RR", ":2: Model must be auto or K, M"),
        ("[Latency]\nFrameAge = 4", ":2: FrameAge must be auto or a whole number from 0 to 3"),
        ("[Daemon]\nGpu = 3", ":2: Gpu must be auto or a PCI address"),
        ("[Daemon]\nMetrics = yes", ":2: Metrics must be auto or HOST:PORT"),
        ("[Daemon]\nModules = maybe", ":2: Modules must be auto or one of on, off"),
        ("[DLSS]\nModel = Z\n[d4r]\nFormat = 2", ':4: the format is "2", but d4r'),
        (SAMPLE.encode("utf-16")[:-1], ": is not text, or is cut short"),
        (";" * (2**20 + 1), ": has 1048577 bytes; the limit is 1048576"),
    ]:
        assert f"{save(user, content)}{cause}" in user.error("settings")
    os.mkfifo(user.folder / "pipe")
    assert "pipe: is not a regular file" in user.error("settings", "--file", "pipe")


def test_damaged_files_are_read_or_refused_but_never_crash(user):
    chance = random.Random(8)
    outcomes = set()
    for _ in range(30):
        damaged = bytearray(SAMPLE.encode())
        for _ in range(chance.randrange(1, 4)):
            at = chance.randrange(len(damaged))
            damaged[at : at + chance.randrange(6)] = chance.choices(b"[]=:;#\"' \n\0\xff", k=2)
        save(user, bytes(damaged))
        process = user.start("settings", "--json")
        assert json.loads(process.communicate()[0])
        outcomes.add(process.returncode)
    assert outcomes == {0, 1}


def test_where_the_file_is(user):
    save(user, "[Paths]\nZludaDir = ~/z\nDataDir = data", "home/.config/d4r/d4r.ini")
    user.env |= {"HOME": str(user.folder / "home"), "XDG_CONFIG_HOME": ""}
    home = user.env["HOME"]
    assert user.json("settings")["keys"] == {"ZludaDir": f"{home}/z", "DataDir": f"{home}/.config/d4r/data"}
    user.env["D4R_CONFIG"] = str(save(user, "[DLSS]\nModel = L", "other.ini"))
    assert user.json("settings")["keys"] == {"Model": "M"}
    user.env["D4R_NO_CONFIG"] = "1"
    assert user.json("settings")["keys"] == {}


def test_the_manual_has_every_key_and_a_sound_example(user):
    manual = (ROOT / "docs/settings.md").read_text()
    save(user, re.search(r"```ini\n(.*?)```", manual, re.DOTALL)[1])
    assert user.json("settings")["warnings"] == []
    keys = re.findall(r"^  (\[(?!Env)\w+\]) +(\w+)", user.run("settings"), re.MULTILINE)
    parts = {"at_once": ": at once", "at_launch": "at the next launch", "after_restart": "after a restart"}
    parts["never"] = "no longer act"
    for name, effect in user.json("settings")["effects"].items():
        (part,) = (part for part in manual.split("\n## ") if re.search(rf"^\| [^|]*\] {name}`", part, re.M))
        assert part.splitlines()[0].endswith(parts[effect]), name
    assert keys and [key for key in keys if "`{} {}`".format(*key) not in manual] == []


def test_running_games_follow_the_file_and_lose_no_frame(user):
    log = serve(user, "--backend=cpu", "--threads=1")
    games = [play(user, "One.exe").start(), play(user, "two").start()]
    play(user, "fixed", "K")
    play(user, "denoised", "RR")

    def expect(one, two):
        wait_until(lambda: engines(user) == {"One.exe": one, "two": two, "fixed": "K", "denoised": "RR"})
        wanted = len(games[0].pictures) + 2
        wait_until(lambda: len(games[0].pictures) >= wanted or games[0].failures)

    path = save(user, "[Game one]\nModel = M")  # in a folder that did not exist
    expect("M", "Q")
    path.write_text("[DLSS]\nModel = M\nColour = 1\n[Game one]\nModel = auto\n[Daemon]\nThreads = 2")
    expect("Q", "M")
    assert f'{path}:3: unknown key "Colour"' in log()
    assert "the change of Threads needs a restart of d4rd" in log()

    save(user, "[DLSS]\nModel = K\nbroken")
    wait_until(lambda: re.search(r"d4r.ini:3: .*; the old settings stay", log()))
    expect("Q", "M")
    assert user.json("status")["default_engine"] == "M"

    target = save(user, "[DLSS]\nModel = M", "dotfiles/d4r.ini")
    (user.folder / "link").symlink_to(target)
    (user.folder / "link").replace(path)
    expect("M", "M")
    user.run("engine", "use", "K", "--client", user.json("status")["clients"][0]["id"])
    save(user, "[Game one]\nModel = M", "dotfiles/d4r.ini")
    expect("M", "Q")
    path.unlink()
    expect("Q", "Q")
    assert [game.failures for game in games] == [[], []]


def test_the_daemon_starts_as_the_file_says(user):
    save(user, "[Daemon]\nBackend=CPU\nThreads=1\nMetrics=127.0.0.1:0\nModules=off\n[Game a]\nModel=M")
    serve(user)
    status = user.json("status")
    assert status["backend"] == "cpu" and "ROCm" not in status["backend_reason"]
    assert "d4r_clients" in scrape(status["metrics_address"])
    assert "takes no modules" in user.error("module", "check", user.folder)
    play(user, "a")
    play(user, "b")
    assert engines(user) == {"a": "M", "b": "Q"}


def test_the_metrics_port_follows_the_file(user):
    def address():
        return user.json("status")["metrics_address"]

    with socket.create_server(("127.0.0.1", 0)) as other:
        taken = f"[Daemon]\nMetrics = 127.0.0.1:{other.getsockname()[1]}"
        save(user, taken)
        log = serve(user, "--backend=cpu", "--threads=1")
        assert "the port is taken" in log() and not address()
        game = play(user, "game").start()
        save(user, "[Daemon]\nMetrics = 127.0.0.1:0")
        wait_until(address)
        first = address()
        assert 'game="game"' in scrape(first)
        save(user, taken)
        wait_until(lambda: log().count(f"metrics are at http://{first}/") == 2)
        assert address() == first and 'game="game"' in scrape(first)
    save(user, "[Daemon]\nMetrics = off")
    wait_until(lambda: not address())
    assert "no longer served" in log() and "restart" not in log()
    assert game.failures == []


def test_modules_follow_the_file(user):
    serve(user, "--backend=cpu", "--threads=1")
    folder = user.write_test_module()
    user.run("module", "load", folder)
    game = play(user, "game", "M").start()
    save(user, "[Daemon]\nModules = off\n[Game game]\nModules = on")
    wait_until(lambda: not user.json("module", "list")["in_service"])
    assert "takes no modules" in user.error("module", "load", folder)
    save(user, "")
    wait_until(lambda: "takes no modules" not in user.error("module", "check", "absent"))
    user.run("module", "load", folder)
    assert user.json("module", "list")["in_service"] and game.failures == []


def test_flags_and_variables_win_over_the_file(user):
    save(
        user,
        "[Daemon]\nBackend=cuda\nMetrics=127.0.0.1:0\nModules=on\n[Paths]\nDataDir=absent\n[DLSS]\nModel=K",
    )
    command = [BUILD / "bin/d4rd", "--backend=cpu"]
    failed = subprocess.run(command, env=user.env, capture_output=True, text=True, timeout=120)
    assert failed.returncode == 1 and "config/d4r/absent" in failed.stderr
    user.env |= {"D4R_DATA_DIR": str(BUILD), "D4R_DLSS_PRESET": "13", "D4R_MODULES": "off"}
    serve(user, "--backend=cpu", "--metrics=off")
    status = user.json("status")
    assert status["default_engine"] == "M" and not status["metrics_address"]
    assert "takes no modules" in user.error("module", "check", user.folder)


def test_a_bad_file_stops_neither_the_daemon_nor_a_game(user):
    path = save(user, "[DLSS]\nModel = M\n[Latency]\nFrameAge = soon")
    log = serve(user, "--backend=cpu")
    assert f"{path}:4: FrameAge must be" in log()
    assert user.json("status")["default_engine"] == "M"
    assert user.run("run", "echo", "played") == "played\n"


@pytest.mark.parametrize(
    "content",
    [
        "[Daemon]\nModule = off",
        "[Daemon]\nModlues = 0\nModules = on",
        "[Daemon]\nDisableModules = yes",
        "[Daemon]\nPlugins = off",
        "[Deamon]\nModules = off",
        "[Deamon]\nMods = off",
        "Modules = off",
        "[DLSS]\nModul = no",
        "[Game a]\nModules = disabled",
        "[Env]\nHUD = 1\nModules = off",
        "[Env]\nD4R_MODULES = off",
    ],
)
def test_a_slip_leaves_modules_off_and_says_so(user, content):
    save(user, content)
    report = user.json("settings")
    assert report["keys"] == {"Modules": "off"}
    assert "Modules is off" in "".join(report["warnings"])


def test_what_is_no_slip_turns_nothing_off(user):
    upstream = (
        "[Kernels]\nFp8Wmma = 0\nNativeSwinEncoders = 0\n[Interop]\nInputSync = 0\n[Engine]\nEnabled = 0"
    )
    save(
        user, f"{upstream}\nModelDir = /m\n[DLSS]\nModle = M\n[Daemon]\nBakend = cpu\n[Env]\nGTK_MODULES = 0"
    )
    assert user.json("settings")["keys"] == {}
    save(user, "[Daemon]\nColour = 1\nModules = on")
    assert user.json("settings")["keys"] == {"Modules": "on"}


@pytest.mark.parametrize(
    "content",
    [
        "[Daemon]\nModules = off\nThreads = many",
        "[Daemon]\nModules = of",
        "[DLSS]\nModules off",
        "[Daemon\nModules = off",
        "[d4r]\nFormat = 2",
        "[Daemon]\nModules = off".encode("utf-16")[:-1],
        None,
    ],
    ids=["elsewhere", "value", "line", "header", "format", "cut", "dead link"],
)
def test_a_daemon_that_starts_on_a_bad_file_takes_no_modules(user, content):
    path = save(user, content or "")
    if content is None:
        path.unlink()
        path.symlink_to("unmounted/d4r.ini")
    log = serve(user, "--backend=cpu", "--threads=1")
    assert f"warning: {path}:" in log()
    assert "takes no modules" in user.error("module", "check", user.folder)


def test_a_running_daemon_turns_modules_off_despite_an_error(user):
    log = serve(user, "--backend=cpu", "--threads=1")
    save(user, "[Daemon]\nModules = off\nThreads = many")
    wait_until(lambda: "takes no modules" in user.error("module", "check", "absent"))
    save(user, "[Daemon]\nModules = on\nThreads = plenty")
    wait_until(lambda: "plenty" in log())
    assert "takes no modules" in user.error("module", "check", "absent")
    save(user, "")
    wait_until(lambda: "no such folder" in user.error("module", "check", "absent"))


@pytest.mark.parametrize(
    "lines",
    ["[Game a]\nAllowAntiCheat = of", "[Game a]\nAntiCheat = off", "[Gmae a]\nAllowAntiCheat = off"],
)
def test_a_mistake_turns_nothing_on_for_a_game(user, lines):
    save(user, f"[Interop]\nVramInterop = off\n[Launch]\nAllowAntiCheat = on\n{lines}")
    variables = launched(user, "a")
    assert (variables["D4R_ALLOW_ANTI_CHEAT"], variables["D4R_NGX_MEMORY"]) == ("off", "host")


def test_a_launch_gets_the_variables_that_the_keys_stand_for(user):
    before = launched(user, "game")
    save(
        user,
        """[Latency]
        FrameAge = 0
        FrameTimeoutMs = 900
        [Kernels]
        NativeKernels = fast
        NativeFp8 = false
        [Paths]
        NativeKernelDirFast = /fast
        NativeKernelDirExact = /exact
        ZludaDir = /zluda
        [Env]
        MINE = all
        [Game two.exe]
        FrameAge = 2
        NativeKernels = exact
        PreferAccuracy = yes
        VramInterop = 0
        [Env two.exe]
        MINE = two
        LD_LIBRARY_PATH = /two
        """,
    )
    user.env.pop("LD_LIBRARY_PATH", None)
    before["LD_LIBRARY_PATH"] = f"{BUILD}/lib/d4r"  # ZLUDA needs the bridge
    before["WINEDLLOVERRIDES"] = launched(user, "--cuda-bridge=on", "game").get("WINEDLLOVERRIDES")
    before = {name: value for name, value in before.items() if value}
    for_all = before | {"D4R_FRAME_TIMEOUT_MS": "900", "MINE": "all"}
    for_all |= {
        "D4R_ZLUDA_NATIVE_DIR": "/fast",
        "D4R_ZLUDA_WMMA_FP8_NATIVE": "off",
        "D4R_ZLUDA_DIR": "/zluda",
    }
    assert launched(user, "one") == for_all
    assert launched(user, "wine", "/games/Two.exe", "-dx12") == for_all | {
        "D4R_ZLUDA_NATIVE_DIR": "/exact",
        "D4R_PREFER_ACCURACY": "on",
        "D4R_NGX_MEMORY": "host",
        "D4R_CUDA_HOST_COPY": "1",
        "MINE": "two",
        "LD_LIBRARY_PATH": "/two",
    }
    user.env |= {"D4R_FRAME_TIMEOUT_MS": "7"}
    shown = user.run("run", "MINE=typed", "printenv", "MINE", "D4R_FRAME_TIMEOUT_MS")
    assert shown.split() == ["typed", "7"]


def test_keys_of_earlier_releases_are_read_and_said_to_act_no_longer(user):
    assert "no longer" not in user.run("settings")
    before = launched(user, "game")
    save(user, "[DLSS]\nModel = M\n[Game game]\nFrameAge = 2\n[Env]\nD4R_SHIM_SPLIT_FRAME = 1")
    report = user.json("settings", "--game", "game")
    assert (report["keys"], report["warnings"]) == ({"Model": "M", "FrameAge": "2"}, [])
    assert report["effects"]["FrameAge"] == "never"
    retired = [row.split()[1] for row in user.run("settings").splitlines() if "no longer acts" in row]
    assert retired == ["FrameAge", "D4R_SHIM_SPLIT_FRAME"]
    assert launched(user, "game") == before | {"D4R_SHIM_SPLIT_FRAME": "1"}

    path = save(user, "[Daemon]\nTrustContainers = on")
    note = f"{path}:2: TrustContainers no longer acts"
    assert user.json("settings")["notes"] == [note]
    assert note in serve(user, "--backend=cpu", "--threads=1")()
    assert note in user.start("run", "--dry-run", "game").communicate()[1]


@needs_radeon_code
def test_the_file_chooses_the_gpu_and_turns_the_self_test_off(user):
    del user.env["D4R_SELFTEST"]
    user.env["D4R_FAKE_HIP_GPUS"] = "gfx1201,gfx1201:integrated"
    save(user, "[Daemon]\nBackend = hip\nGpu = A1:00.0\nSelfTest = off")
    serve(user)
    status = user.json("status")
    assert (status["backend"], status["pci_address"]) == ("hip", "0000:a1:00.0")
    assert "turned off" in status["self_test"]
