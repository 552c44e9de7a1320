"""What d4rctl module new writes for each engine and target, with the real make and compilers."""

import json
import os
import subprocess

import pytest

from tests.support.marks import needs_radeon_code


@pytest.fixture(autouse=True)
def daemon(user):
    user.start_daemon()


def make(user, *words):
    return subprocess.run(["make", "-C", user.folder / "mine", *words], capture_output=True, text=True)


def build(user, *words):
    made = make(user, *words)
    assert (made.returncode, made.stderr) == (0, "")


@pytest.mark.parametrize(
    ("engine", "words", "layers"),
    [
        ("K", [], ["enc0", "dec0"]),
        ("Q", [], ["one_pass"]),
        ("E", ["KERNELS=stem max_pool up_c32_l1_o32"], ["stem", "pool3", "pool4", "pool5", "up0"]),
    ],
)
def test_a_template_is_exact_once_built_and_refused_once_stale(user, engine, words, layers):
    user.run("module", "new", "mine", "--engine", engine)
    build(user, *words)
    report = user.json("module", "check", "mine")
    assert (report["engine"], report["exact"]) == (engine, True)
    assert [layer["layer"] for layer in report["layers"]] == layers

    block = user.folder / "mine/block.h"
    block.write_text('#include "unfinished.h"\n' + block.read_text())
    os.utime(block, (0, 0))  # times must not decide
    for _ in range(2):
        assert '"block.h" has changed since the module was built' in user.error("module", "load", "mine")
        assert "unfinished.h" in make(user, *words).stderr


def test_a_module_for_q_that_never_holds_a_pause_is_refused(user):
    user.run("module", "new", "mine", "--engine=Q")
    source = user.folder / "mine/kernel.cc"
    run = "cpu::HWY_NAMESPACE::OnePassStrip("
    source.write_text(
        source.read_text().replace(f"{run}*op", f"OnePassOp own = *op; own.repeats = 0; {run}own")
    )
    build(user, "KERNELS=one_pass_general")
    assert "of the paused scene" in user.error("module", "check", "mine")


def test_the_cpus_sources_say_how_to_get_a_gpus(user):
    user.run("module", "new", "mine")
    assert "--engine M --target gfx1201" in make(user, "BACKEND=hip", "TARGET=gfx1201").stderr
    assert "such as gfx1201" in user.error("module", "new", "other", "--target=radeon")


@needs_radeon_code
@pytest.mark.parametrize("engine", ["K", "E", "Q"])
def test_a_gpus_sources_build_without_a_gpu(user, engine):
    user.run("module", "new", "mine", "--engine", engine, "--target=gfx1201")
    build(user)
    description = json.loads((user.folder / "mine/build-info.json").read_text())
    assert (description["architecture"], description["family"]) == ("gfx1201", engine)
    assert b"d4r_abi" in (user.folder / "mine" / description["modules"][0]["Path"]).read_bytes()


@pytest.mark.parametrize("folder", ["empty", "empty/new/mine"])
def test_a_copy_that_cannot_be_written_whole_leaves_nothing(user, folder):
    user.run("module", "new", "whole")
    largest = max(file.stat().st_size for file in (user.folder / "whole").rglob("*") if file.is_file())
    (user.folder / "empty").mkdir()
    command = ["prlimit", f"--fsize={largest - 1}", user.prefix / "bin/d4rctl", "module", "new", folder]
    done = subprocess.run(command, env=user.env, cwd=user.folder, capture_output=True, text=True)
    assert done.returncode == 1 and "File too large" in done.stderr, done.stderr
    assert list((user.folder / "empty").iterdir()) == []
