import json
import select
import shutil
import signal
import socket
import subprocess

import pytest

from tests.support.service_manager import ServiceManager, listening
from tests.support.user import wait_until


@pytest.fixture
def manager(user):
    made = ServiceManager(user)
    yield made
    user.close()
    user.games.clear()
    made.close()


def plays(game):
    try:
        return any(game.run_frame())
    except RuntimeError:
        return False


def test_the_client_that_activates_the_daemon_is_served(user, manager):
    client = user.start("bench", "--render=32x18", "--output=64x36", "--frames=2", "--json")
    assert select.select(manager.sockets, [], [], 120)[0]
    manager.start()
    out, err = client.communicate(timeout=120)
    assert json.loads(out)["backend"] == "cpu", err
    assert 'd4r_frames_total{engine="Q"} 0\n' not in user.run("metrics")
    assert not (user.folder / "unused").exists()


def test_a_call_that_needs_trust_activates_the_daemon_too(user, manager):
    client = user.start("capture", "-o", "shots")
    assert select.select(manager.sockets, [], [], 120)[0]
    manager.start()
    assert "no such view" in client.communicate(timeout=120)[1]


def test_it_says_when_it_is_ready_alive_and_stopping(manager):
    daemon = manager.start(watchdog_usec=90_000)
    timeouts = [line for line in manager.hear_until("READY=1") if line.startswith("WATCHDOG")]
    assert timeouts == ["WATCHDOG_USEC=600000000", "WATCHDOG_USEC=90000"]
    for _ in range(3):
        manager.hear_until("WATCHDOG=1")
    daemon.terminate()
    manager.hear_until("STOPPING=1")
    assert daemon.wait(60) == 0
    assert (manager.folder / "control.sock").is_socket() and (manager.folder / "frames.sock").is_socket()


def test_a_game_rides_out_a_kill(user, manager):
    daemon = manager.start()
    game = user.game()
    assert plays(game)
    daemon.kill()
    daemon.wait()
    assert not plays(game)
    manager.start()
    wait_until(lambda: plays(game))


def test_a_restart_after_a_modules_crash_keeps_the_sockets(user, manager):
    daemon = manager.start()
    manager.hear_until("READY=1")
    folder = user.write_test_module()
    user.run("module", "load", folder)  # the gate's child inherits the variables, but not the sockets

    daemon.send_signal(signal.SIGSEGV)
    assert "STOPPING=1" not in manager.hear_until("READY=1")
    assert daemon.poll() is None
    assert "segmentation fault" in user.run("module", "list")
    assert plays(user.game())


def test_an_idle_daemon_exits_unless_a_game_is_connected(user, manager):
    settings = user.folder / "config/d4r/d4r.ini"
    settings.parent.mkdir(parents=True)
    settings.write_text("[Daemon]\nIdleSeconds = 1\n")
    for _ in range(2):
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as game:
            game.connect(str(manager.folder / "frames.sock"))
            daemon = manager.start(watchdog_usec=3_000_000)
            game.settimeout(120)
            assert game.recv(4096)  # the welcome
            for _ in range(4):  # seconds
                assert "STOPPING=1" not in manager.hear_until("WATCHDOG=1")
        manager.hear_until("STOPPING=1")
        assert daemon.wait(60) == 0


def test_the_idle_time_follows_the_file(user, manager):
    daemon = manager.start()
    manager.hear_until("READY=1")
    (user.folder / "config/d4r").mkdir(parents=True)
    (user.folder / "config/d4r/d4r.ini").write_text("[Daemon]\nIdleSeconds = 1\n")
    assert daemon.wait(120) == 0


def test_a_daemon_started_by_hand_leaves_the_sockets_alone(user, manager):
    result = subprocess.run([user.prefix / "bin/d4rd"], env=user.env, capture_output=True, timeout=60)
    assert result.returncode == 1 and b"stop d4rd.socket" in result.stderr
    assert not select.select(manager.sockets, [], [], 0)[0]  # nothing was activated
    manager.start()
    assert plays(user.game())


@pytest.mark.parametrize("fault", ["missing", "name", "kind", "folder"])
def test_wrong_sockets_are_refused(user, manager, capfd, fault):
    manager.sockets.pop().close()
    (manager.folder / "frames.sock").unlink()
    if fault != "missing":
        path = {"name": "d4r/other.sock", "folder": "frames.sock"}.get(fault, "d4r/frames.sock")
        kind = socket.SOCK_SEQPACKET if fault == "folder" else socket.SOCK_STREAM
        manager.sockets.append(listening(user.folder / path, kind))
    daemon, user.daemon = manager.start(), None
    assert daemon.wait(60) == 1
    assert "must pass two listening sockets" in capfd.readouterr().err


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_the_units_of_a_moved_prefix(user):
    units = sorted((user.prefix / "lib/systemd/user").iterdir())
    env = {"HOME": str(user.folder), "XDG_RUNTIME_DIR": str(user.folder)}
    command = [shutil.which("systemd-analyze"), "--user", "--man=no", "verify", *units]
    result = subprocess.run(command, env=env, capture_output=True, text=True)
    assert result.returncode == 0 and "d4rd." not in result.stderr, result.stderr
