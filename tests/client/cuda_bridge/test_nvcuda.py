"""nvcuda.dll, in a Windows program under Wine."""

import subprocess

import pytest

from tests.client.conftest import WINE
from tests.client.cuda_bridge.support import BUILD, code_object, fnv, ptx

PROGRAM = BUILD / "test-bin/cuda-game64.exe"


@pytest.mark.skipif(not PROGRAM.exists(), reason="winegcc or MinGW is not installed")
def test_a_windows_program_gets_the_driver_native_kernels_and_the_shim(user, wine):
    user.write("module.ptx", ptx("k"))
    user.write("native/k.hsaco", code_object("k"))
    user.write("native/d4r-kernels.txt", f"k {fnv(ptx('k'))}".encode())
    log = user.write("launches", b"")
    user.variables |= wine | {
        "D4R_CUDA_DRIVER": str(BUILD / "lib/fake_zluda.so"),
        "D4R_FAKE_CUDA_LOG": str(log),
    }
    user.variables["D4R_NATIVE_DIR"] = "native"
    user.variables["WINEDLLOVERRIDES"] += ";winedbg.exe="  # or a crash would wait in a dialog
    user.start_daemon()
    for kind, words in (("elf", []), ("ptx", ["upscale"])):
        if words:
            user.daemon.kill()
            user.daemon.wait()
        log.write_text("")
        command = [BUILD / "bin/d4rctl", "run", WINE, PROGRAM, *words]
        # With no pipe: Wine's services would hold it open.
        subprocess.run(command, env=user.variables, cwd=user.folder, check=True, timeout=300)
        arguments = f"1,2,{2**40}"
        assert log.read_text().splitlines() == [
            f"{kind} k 5,6,7 8,4,1 64 {arguments}",
            f"{kind} k 1,2,3 4,5,6 7 {arguments}",
        ]
