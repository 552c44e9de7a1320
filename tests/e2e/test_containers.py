"""What a program in a container may ask of the daemon outside it."""

import json
import subprocess

import pytest

from tests.support.user import BUILD, wait_until

UNSHARE = ["unshare", "--user", "--map-root-user", "--mount"]
SHARE_FOR_READING = 'mount --bind -o ro "$D4R_SOCKET_DIR" "$D4R_SOCKET_DIR" && exec "$@"'
REMEDY = "TrustContainers = on"


@pytest.fixture(autouse=True)
def daemon(user):
    if subprocess.run([*UNSHARE, "true"], capture_output=True, check=False).returncode != 0:
        pytest.skip("this system forbids user namespaces")
    (user.folder / "config/d4r").mkdir(parents=True)
    user.start_daemon()


def contained(user, *words):
    command = [*UNSHARE, "sh", "-c", SHARE_FOR_READING, "sh", BUILD / "bin/d4rctl", *words, "--json"]
    return subprocess.run(command, env=user.env, cwd=user.folder, capture_output=True, text=True, timeout=300)


def test_frames_and_status_need_only_a_folder_that_is_shared_for_reading(user):
    assert json.loads(contained(user, "status").stdout)["pid"] == user.daemon.pid
    bench = contained(user, "bench", "--render=16x9", "--output=32x18", "--frames=2")
    assert bench.returncode == 0, bench.stderr
    assert not json.loads(bench.stdout)["private_daemon"]


def test_it_runs_no_code_and_writes_no_file_outside(user):
    module = user.write_test_module()
    game = user.game().start()
    for words in (["module", "check", module], ["module", "load", module], ["capture", "-o", "shots"]):
        refused = contained(user, *words)
        assert refused.returncode == 1 and REMEDY in refused.stderr, refused.stderr
    assert not (user.folder / "cache/d4r/modules").exists()
    assert not list(user.folder.glob("shots/*"))
    assert not game.failures


def test_the_user_may_trust_containers_and_take_that_back(user):
    settings = user.folder / "config/d4r/d4r.ini"
    settings.write_text(f"[Daemon]\n{REMEDY}\n")
    wait_until(lambda: "no such view" in contained(user, "capture", "-o", "shots").stderr)
    settings.unlink()
    wait_until(lambda: REMEDY in contained(user, "capture", "-o", "shots").stderr)
