"""A report names what made its frames, and what cannot take effect is refused."""

import shutil
import subprocess

import pytest

from tests.e2e.test_own_weights import BENCH, named, retrained
from tests.support.module import write_module
from tests.support.user import BUILD, ROOT, wait_until
from tests.support.weights import sha256, shipped

OF_RELEASE = ROOT / "tests/compatibility/0.1"


def test_only_modules_whose_kernels_ran_are_named(user):
    user.start_daemon()
    target = user.json("status")["target"]
    (user.folder / "old.json").write_text(user.run(*BENCH, "--engine=M"))
    older, newer = (write_module(user.folder / name, target) for name in ("older", "newer"))
    (newer / "build-info.json").write_text((newer / "build-info.json").read_text() + " ")
    ids = [user.json("module", "load", folder, "--timeout=600")["id"] for folder in (older, newer)]
    assert len(user.json("status")["modules"]) == 2

    report = user.json(*BENCH, "--compare=old.json")
    assert report["modules"] == [{"id": ids[1], "folder": str(newer)}]
    assert report["comparison"]["differences"] == [f"modules was none and is {ids[1]}"]
    comparison = user.json(*BENCH, "--engine=M", "--compare", OF_RELEASE / "bench.json")["comparison"]
    assert f"modules was not recorded and is {ids[1]}" in comparison["differences"]
    assert f"Module {ids[1]} from {newer}" in user.run(
        "upscale", OF_RELEASE / "clip", "-o", "out", "--engine=M"
    )
    assert user.json(*BENCH, "--engine=K")["modules"] == []
    user.env["D4R_MODULES"] = "off"
    assert user.json(*BENCH, "--engine=M", "--backend=cpu")["modules"] == []


@pytest.mark.parametrize("changed", ["weights", "modules"])
def test_a_run_whose_makers_change_fails_and_a_switch_of_engines_passes_it_by(user, changed):
    user.start_daemon()
    target = user.json("status")["target"]
    module = retrained(user, "M") if changed == "weights" else write_module(user.folder / "module", target)
    with user.start(*BENCH, "--engine=M", "--frames=1000000") as bench:
        try:
            views = lambda: [view for one in user.json("status")["clients"] for view in one["views"]]  # noqa: E731
            wait_until(lambda: views() and views()[0]["frames"] > 1)
            user.run("engine", "use", "E")
            assert views()[0]["engine"] == "M"
            user.run("module", "load", module, "--timeout=600")
            out, err = bench.communicate(timeout=120)
        finally:
            bench.kill()
    assert (bench.returncode, out) == (1, "")
    assert f"the {changed} changed" in err


def test_a_daemons_variable_that_does_not_hold_in_the_running_one_gets_a_private_one(user):
    user.start_daemon()
    shutil.copytree(BUILD / "weights", user.folder / "mine/weights")
    mine = retrained(user, name="mine/weights/q.safetensors")
    usual = dict(user.env)

    def bench(**variables):
        user.env = usual | variables
        report = user.json(*BENCH, "--backend=cpu")
        return report["private_daemon"], report["engine"], report["weights"]["sha256"]

    assert bench(D4R_DATA_DIR=f"{BUILD}/.") == (False, "Q", sha256(shipped("Q")))
    assert bench(D4R_DLSS_PRESET="E") == (True, "E", sha256(shipped("E")))
    assert bench(D4R_DATA_DIR="mine") == (True, "Q", sha256(mine))
    replayed = user.json("replay", OF_RELEASE / "clip", "--backend=cpu", "--runs=1")
    assert replayed["weights"]["sha256"] == named(mine)["sha256"]
    assert "D4R_DATA_DIR is for d4rd" in user.error("run", "true")


@pytest.mark.parametrize(
    ("variable", "words", "cause"),
    [
        ("D4R_ENGINE=M", BENCH, "D4R_ENGINE is for games"),
        ("D4R_SHARPNESS=1", ("upscale", OF_RELEASE / "clip", "-o", "out"), "D4R_SHARPNESS is for games"),
        ("D4R_GPU=0000:ff:1f.7", BENCH, "0000:ff:1f.7, which --gpu or D4R_GPU names, cannot be used"),
        ("D4R_GPU=0000:ff:1f.7", ("replay", OF_RELEASE / "launches"), "cannot be used"),
        ("", ("profile", "--backend=cpu", "--gpu=0000:ff:1f.7", "--list-instances"), "cannot be used"),
        ("", ("profile", "--list-instances", "--whole"), "takes no --whole"),
        ("", ("replay", OF_RELEASE / "launches", "--phases=a.npz", "--backend=cpu"), "takes no --backend"),
        ("", ("warm", "--no-tune"), "--no-tune needs --output"),
        ("", ("warm", "--backend=cpu"), "--backend needs --output"),
        ("", ("run", "--split=sideways", "true"), '--split must be auto or one of on, off, not "sideways"'),
        ("", ("run", "D4R_FRAME_TIMEOUT_MS=2s", "true"), "D4R_FRAME_TIMEOUT_MS must be"),
        ("D4R_NGX_FRAME=late", ("run", "true"), "D4R_NGX_FRAME must be"),
    ],
)
def test_d4rctl_refuses_what_could_not_take_effect(user, variable, words, cause):
    user.env |= dict([variable.split("=")] if variable else [])
    user.env["D4R_HIP_LIBRARY"] = "/nowhere"
    assert cause in user.error(*words)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--benchmark", "need --check-module"),
        ("--weights=mine.safetensors", "see d4rctl module load"),
        ("--selftest --check-engine=K", "exclude one another"),
        ("--selftest --metrics=off", "--metrics is for a daemon that serves"),
        ("--backend=cpu --gpu=03:00.0", "--gpu cannot go with --backend cpu"),
        ("--backend=cuda --threads=2", "--threads is for the CPU"),
        ("D4R_DLSS_PRESET=Z", "D4R_DLSS_PRESET must be"),
    ],
)
def test_d4rd_refuses_what_could_not_take_effect(user, words, cause):
    d4rd = user.prefix / "bin/d4rd"
    command = [d4rd, *words.split()] if words.startswith("--") else ["env", words, d4rd]
    ended = subprocess.run(command, env=user.env, capture_output=True, text=True, timeout=120)
    assert ended.returncode == 1 and cause in ended.stderr, ended.stderr


def test_d4rd_takes_the_empty_values_that_it_passes_to_its_checks(user):
    empty = [f"--{option}=" for option in ("captures", "gpu", "weights", "data-dir", "metrics")]
    command = [user.prefix / "bin/d4rd", *empty, "--backend=cpu", "--check-engine=absent"]
    ended = subprocess.run(command, env=user.env, capture_output=True, text=True, timeout=120)
    assert ended.returncode == 1 and "absent" in ended.stderr, ended.stderr
