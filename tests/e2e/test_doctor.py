"""d4rctl doctor on machines with one fault each."""

import contextlib
import ctypes
import grp
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.marks import needs_radeon_code
from tests.support.user import BUILD, ROOT, wait_until

RADEON = """mkdir /sys/bus/pci/devices/card
echo 0x030000 > /sys/bus/pci/devices/card/class
echo 0x1002 > /sys/bus/pci/devices/card/vendor
"""
GEFORCE = RADEON.replace("0x1002", "0x10de")
KFD = RADEON + "touch /dev/kfd\n"
NO_HIP = KFD + "unset D4R_HIP_LIBRARY ROCM_PATH; mount -t tmpfs none /opt; mount -t tmpfs none /run\n"
CARD_WITHOUT_VULKAN = {"daemon_absent", "vulkan_lists_no_gpu"}
GROUP = next(group for group in grp.getgrall() if group.gr_gid != 0).gr_name


def findings(user, command=(BUILD / "bin/d4rctl",)):
    """By their code."""
    env = user.env | {"CUDA_VISIBLE_DEVICES": ""}
    result = subprocess.run(
        [*command, "doctor", "--json"], env=env, capture_output=True, text=True, timeout=300, check=False
    )
    assert result.stdout, result.stderr
    report = json.loads(result.stdout)
    faulty = any(finding["level"] == "fault" for finding in report["findings"])
    assert (report["format"], report["healthy"], result.returncode) == (1, not faulty, int(faulty))
    assert all(bool(finding["remedy"]) == (finding["level"] != "ok") for finding in report["findings"])
    return {finding["code"]: finding for finding in report["findings"]}


def findings_on_machine(user, setup):
    """Runs without privileges, where /dev and the PCI bus hold only what the script `setup` puts there."""
    unshare = ["unshare", "--map-user=0", f"--map-group={GROUP}", "--mount", "sh", "-ec"]
    bare = """touch "$0/urandom"; mount --bind /dev/urandom "$0/urandom"; mount -t tmpfs none /dev
    touch /dev/urandom; mount --bind "$0/urandom" /dev/urandom; mount -t tmpfs none /sys/bus/pci/devices
    """
    if subprocess.run([*unshare, bare, user.folder], check=False).returncode != 0:
        pytest.skip("no user namespaces")
    script = f'{bare}{setup}\nexec setpriv --bounding-set=-all "$@"'
    return findings(user, [*unshare, script, user.folder, BUILD / "bin/d4rctl"])


def faults(found):
    return {code for code, finding in found.items() if finding["level"] == "fault"}


def has_real_driver():
    for name in ("libcuda.so.1", "libamdhip64.so.5", "libamdhip64.so.6", "libamdhip64.so.7"):
        with contextlib.suppress(OSError):
            return bool(ctypes.CDLL(name))
    return Path("/opt/rocm").exists()


needs_no_driver = pytest.mark.skipif(has_real_driver(), reason="a real driver is installed")


@needs_no_driver
@pytest.mark.parametrize(
    ("setup", "code", "remedy"),
    [
        ("unset D4R_HIP_LIBRARY", "no_gpu", "RDNA3"),
        (RADEON + "unset D4R_HIP_LIBRARY", "kfd_missing", "modprobe amdgpu"),
        (KFD + "chmod 060 /dev/kfd; unset D4R_HIP_LIBRARY", "kfd_not_permitted", f"usermod -aG {GROUP} "),
        (KFD + "chmod 0 /dev/kfd; unset D4R_HIP_LIBRARY", "kfd_not_permitted", "udev"),
        (NO_HIP, "rocm_missing", "RocmDir"),
        (NO_HIP + "mkdir -p /opt/rocm/lib; touch /opt/rocm/lib/libamdhip64.so.7", "rocm_incomplete", "named"),
        (KFD + "export D4R_FAKE_HIP_GPUS=", "hip_lists_no_gpu", "HIP_VISIBLE_DEVICES"),
        (KFD + "D4R_HIP_LIBRARY=/nowhere", "hip_library", "unset"),
        (KFD + "export D4R_FAKE_HIP_VERSION=60100000", "rocm_version", "RocmDir"),
        (KFD + "export D4R_FAKE_HIP_GPUS=gfx1030", "chip_unsupported", "RDNA3"),
        (GEFORCE + "unset D4R_HIP_LIBRARY", "nvidia_driver_missing", "NVIDIA"),
    ],
    ids=lambda value: value if value.isidentifier() else "",
)
def test_tells_a_machines_faults_apart_with_no_daemon(user, setup, code, remedy):
    found = findings_on_machine(user, setup)
    assert faults(found) == {code} | ({"daemon_absent"} if code == "no_gpu" else CARD_WITHOUT_VULKAN)
    assert remedy in found[code]["remedy"]


def distribution(*lines):
    return f"""cat >"$0/os-release" <<'END'\n{chr(10).join(lines)}\nEND
    mount --bind "$0/os-release" /etc/os-release\n"""


def hip_in(folder, version, library="libd4r.so"):
    """One of our libraries, under the name and the link that packages give HIP."""
    file = f"libamdhip64.so.{version}"
    link = f"ln -s {file} {folder}/libamdhip64.so.{version[0]}"
    return f"mkdir -p {folder}; cp '{BUILD}/lib/{library}' {folder}/{file}; {link}\n"


@needs_no_driver
@pytest.mark.parametrize(
    ("release", "package"),
    [
        (["ID=cachyos", "ID_LIKE=arch"], "pacman -S hip-runtime-amd"),
        (['ID_LIKE="rhel centos fedora"', "ID=nobara"], "dnf install rocm-hip"),
        (["ID=linuxmint", 'ID_LIKE="ubuntu debian"'], "apt install libamdhip64-7"),
        (["ID=steamos", "ID_LIKE=arch"], "in a container"),
        (["# ID=arch", "ID=mine"], "your distribution's package"),
    ],
)
def test_an_old_hip_is_not_missing_and_the_package_is_named(user, release, package):
    found = findings_on_machine(user, NO_HIP + distribution(*release) + hip_in("/opt/rocm/lib", "5.7.31921"))
    assert faults(found) == {"rocm_version"} | CARD_WITHOUT_VULKAN
    summary = found["rocm_version"]["summary"]
    assert "too old: version 5.7.31921, in /opt/rocm/lib; d4r needs HIP 6.2" in summary
    assert package in found["rocm_version"]["remedy"]


@needs_no_driver
@pytest.mark.parametrize(
    "folder", ["/opt/rocm/core-10.0/lib", "/opt/rocm-7.2.4/lib", "/run/opengl-driver/lib", "/opt/loaders"]
)
def test_hip_is_found_where_distributions_put_it_past_one_that_is_too_old(user, folder):
    user.env["LD_LIBRARY_PATH"] = f"/opt/old:/opt/loaders:{BUILD}/lib"
    user.env["D4R_FAKE_HIP_GPUS"] = "gfx1030"
    setup = NO_HIP + hip_in("/opt/old", "6.1.60102") + hip_in(folder, "7.2.70204", "fake_hip.so")
    assert "gfx1030" in findings_on_machine(user, setup)["chip_unsupported"]["summary"]


@needs_no_driver
@pytest.mark.parametrize(
    ("bodies", "code"),
    [
        ({"Init": None}, "nvidia_driver_old"),
        ({"Init": "return 803;"}, "nvidia_driver_failed"),
        ({}, "nvidia_lists_no_gpu"),
        ({"DeviceGetCount": "return 999;"}, "gpu_failed"),
        ({"DeviceGetCount": "*out = 1;", "DeviceGetAttribute": "*out = 7;"}, "chip_unsupported"),
    ],
)
def test_tells_the_faults_of_nvidias_driver_apart(user, bodies, code):
    calls = re.findall(r'X\((\w+), "(\w*)"', (ROOT / "kernels/backends/cuda/driver.h").read_text())
    source = "".join(
        f"int cu{name}{suffix}(int* out) {{ {bodies.get(name, '')} return 0; }}\n"
        for name, suffix in calls
        if bodies.get(name, "") is not None
    )
    command = ["cc", "-shared", "-xc", "-", "-o", user.folder / "libcuda.so.1"]
    subprocess.run(command, input=source, text=True, check=True)
    user.env["LD_LIBRARY_PATH"] = str(user.folder)
    assert (
        faults(findings_on_machine(user, GEFORCE + "unset D4R_HIP_LIBRARY")) == {code} | CARD_WITHOUT_VULKAN
    )


def test_an_absent_daemon_is_named_with_its_folder_and_the_launch_option(user):
    user.env["D4R_FAKE_HIP_GPUS"] = "gfx1030"
    process = user.start("doctor")
    out, err = process.communicate(timeout=300)
    assert process.returncode == 1
    assert f"fault    no daemon listens in {user.folder / 's'}\n         Remedy: start d4rd" in out
    assert "d4rctl run %command%" in out
    assert "found 2 faults" in err


def test_a_running_daemon_and_its_games_are_examined(user):
    user.start_daemon()
    game = user.game(name=b"evil\x1b[2J", gpu=b"0000:03:00.0")
    found = findings(user)
    assert not faults(found)
    assert {"daemon", "cpu_chosen", "client"} <= found.keys()
    assert "--gpu 0000:03:00.0" in found["client_on_other_gpu"]["remedy"]
    assert "cache_unwritable" not in found
    assert "\x1b" not in user.run("doctor")

    game.run_frame()
    user.daemon.kill()
    user.daemon.wait()
    assert "daemon_absent" in findings(user)  # its sockets are still there
    with pytest.raises(RuntimeError):
        game.run_frame()
    user.start_daemon()

    def reconnected():
        with contextlib.suppress(RuntimeError):
            return game.run_frame()

    wait_until(reconnected)
    assert "D4R_FRAME_TIMEOUT_MS" in findings(user)["frames_fell_back"]["remedy"]


@needs_radeon_code
def test_a_gpu_that_works_has_only_warnings(user):
    user.env |= {"D4R_FAKE_HIP_GPUS": "gfx1030,gfx1201", "D4R_FAKE_HIP_NO_PINNING": "1"}
    user.env |= {"HSA_OVERRIDE_GFX_VERSION": "12.0.1"}
    user.start_daemon("hip")
    found = findings(user)
    assert not faults(found)
    assert {"gpu", "chip_unsupported", "no_pinning", "chip_overridden", "self_test_off"} <= found.keys()


def test_folders_that_cannot_be_used_are_named(user):
    (user.folder / "file").touch()
    user.env |= {"D4R_SOCKET_DIR": f"{user.folder}/file/s", "XDG_CACHE_HOME": f"{user.folder}/file"}
    user.env["D4R_DATA_DIR"] = str(user.folder)
    found = findings(user)
    assert "file is not a folder" in found["socket_dir_unusable"]["summary"]
    assert "file is not a folder" in found["cache_unwritable"]["summary"]
    assert str(user.folder / "weights") in found["daemon_cannot_start"]["summary"]


def test_a_broken_installation_is_named(user):
    (user.folder / "bin").mkdir()
    user.env["LD_LIBRARY_PATH"] = str(BUILD / "lib")
    found = findings(user, [shutil.copy(BUILD / "bin/d4rctl", user.folder / "bin")])
    assert faults(found) == {
        "daemon_absent",
        "daemon_cannot_start",
        "game_libraries_missing",
        "layer_missing",
    }


@pytest.mark.parametrize(
    ("line", "code"), [("Bakend = cpu", "settings_doubtful"), ("Backend = abacus", "settings_invalid")]
)
def test_a_bad_line_of_the_settings_is_named(user, line, code):
    user.start_daemon()
    (user.folder / "d4r.ini").write_text(f"[Daemon]\n{line}\n")
    user.env["D4R_CONFIG"] = str(user.folder / "d4r.ini")
    summary = findings(user)[code]["summary"]
    assert summary.startswith(user.env["D4R_CONFIG"])
    assert "2" in summary.removeprefix(user.env["D4R_CONFIG"])
