"""d4rd on Vulkan, with lavapipe as itself and in disguise. The validation layer watches every program."""

import json
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest

from tests.bench.clip import read_channels
from tests.support.game import ROUND
from tests.support.lavapipe import LAVAPIPE, disguised, needs_lavapipe
from tests.support.user import BUILD, ROOT, wait_until
from tests.support.weights import sha256, shipped, write_weights

pytestmark = needs_lavapipe

SAMPLE = ROOT / "deploy/sample/clip.json"
BENCH = ("bench", "--render=24x16", "--output=48x32", "--frames=2")


@pytest.fixture(autouse=True)
def watched(user):
    """A complaint of the validation layer ends the process that has caused it."""
    settings = user.folder / "vk_layer_settings.txt"
    settings.write_text(
        "khronos_validation.enables = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT\n"
        "khronos_validation.report_flags = error,warn\n"
        "khronos_validation.debug_action = VK_DBG_LAYER_ACTION_BREAK,VK_DBG_LAYER_ACTION_LOG_MSG\n"
    )
    user.env |= LAVAPIPE | {"D4R_HIP_LIBRARY": "/dev/null", "CUDA_VISIBLE_DEVICES": ""}
    user.env |= {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation", "VK_LAYER_SETTINGS_PATH": str(settings)}


def findings(user):
    report = json.loads(user.start("doctor", "--json").communicate()[0])
    return {finding["code"]: finding for finding in report["findings"]}


def play_round(game):
    return [game.run_frame() for _ in range(ROUND)]


def decibels(picture, reference):
    ours, theirs = (
        np.asarray(light, float) / (1 + np.asarray(light, float)) for light in (picture, reference)
    )
    return -10 * np.log10(np.mean((ours - theirs) ** 2) + 1e-20)


def test_the_validation_layer_is_watching(user):
    command = [BUILD / "bin/d4rd", "--backend=vulkan"]
    daemon = subprocess.run(
        command, env=user.env | disguised("misuse"), capture_output=True, timeout=120, check=False
    )
    assert daemon.returncode == -signal.SIGTRAP


def upscale(user, frames, *options):
    """The sample's first frames."""
    folder = Path(tempfile.mkdtemp(dir=user.folder))
    clip = json.loads(SAMPLE.read_text())
    clip["frames"] = clip["frames"][:frames]
    (folder / "clip.json").write_text(json.dumps(clip))
    (folder / "frames").symlink_to(SAMPLE.parent / "frames")
    report = user.json("upscale", folder / "clip.json", "-o", folder / "out", "--engine=Q", *options)
    pictures = [
        read_channels(folder / f"out/{number:04}.exr", ["R", "G", "B"]).numpy() for number in range(frames)
    ]
    return (report["backend"], report["memory"]), pictures


def test_a_moving_clip_is_within_55_db_of_the_cpus_in_either_memory(user):
    _, expected = upscale(user, 12, "--backend=cpu")
    user.start_daemon("vulkan")
    setup, shared = upscale(user, 12)
    assert setup == ("vulkan", "gpu")
    scores = list(map(decibels, shared, expected))
    assert min(scores) >= 55, scores
    setup, copied = upscale(user, 2, "--memory=host")
    assert setup == ("vulkan", "host")
    assert np.array_equal(copied, shared[:2])


def test_auto_takes_a_gpu_but_no_software_driver(user):
    user.start_daemon("auto")
    status = user.json("status")
    assert status["backend"] == "cpu"
    assert "vulkan: Vulkan lists no GPU, only a software driver" in status["backend_reason"]
    user.close()
    user.env |= disguised("discrete")
    user.start_daemon("auto")
    status = user.json("status")
    assert (status["backend"], status["target"]) == ("vulkan", "halves")
    assert status["backend_reason"].startswith("the best that works; a discrete GPU; hip: ")
    found = findings(user)
    assert "runs on vulkan" in found["gpu"]["summary"]
    assert not {"kfd_missing", "hip_library", "nvidia_driver_missing", "vulkan_software"} & found.keys()


@pytest.mark.parametrize(
    ("flaw", "code", "words"),
    [
        ("no_f16", "vulkan_no_f16", "lacks shaderFloat16"),
        ("small_shared", "vulkan_shared_memory", "16384 bytes of shared memory"),
        ("old", "vulkan_old", "Vulkan 1.1"),
    ],
)
def test_doctor_names_what_a_driver_lacks(user, flaw, code, words):
    user.env |= disguised(f"discrete {flaw}")
    finding = findings(user)[code]
    assert finding["level"] == "fault"
    assert words in finding["summary"]
    assert words in user.error(*BENCH, "--backend=vulkan")


@pytest.mark.parametrize(("flaw", "words"), [("no_export", "cannot import"), ("other_driver", "UUIDs")])
def test_memory_that_cannot_be_shared_goes_through_the_host(user, flaw, words):
    user.env |= disguised(flaw)
    user.start_daemon("vulkan")
    del user.env["LD_LIBRARY_PATH"]
    assert ("vulkan_no_export" in findings(user)) == (flaw == "no_export")
    assert words in user.error(*BENCH, "--memory=gpu")
    assert user.json(*BENCH)["memory"] == "host"


def test_it_serves_q_alone(user):
    user.start_daemon("vulkan")
    engines = user.json("engine", "list")
    assert [engine["name"] for engine in engines["engines"]] == ["Q"]
    assert {engine["name"] for engine in engines["withheld"]} == {"K", "M", "RR", "E"}
    assert "the vulkan back end serves engine Q alone" in user.error("engine", "use", "K")
    assert "serves engine Q alone" in user.error("module", "load", shipped("K"))
    assert "takes no kernel modules" in user.error("module", "check", user.folder)
    assert "takes no kernel modules" in user.error("module", "new", "module")
    found = findings(user)
    assert (found["vulkan_software"]["level"], found["engine_q_alone"]["level"]) == ("warning", "ok")
    assert "engine_withheld" not in found


def test_the_tools(user):
    user.start_daemon("vulkan")
    warmed = user.json("warm", "--output=48x32", "--render=24x16")
    assert [plan["engine"] for plan in warmed["plans"]] == ["Q"]
    report = user.json(*BENCH)
    assert (report["engine"], report["memory"]) == ("Q", "gpu")
    assert 0 < report["device_ms"]["p50"] < report["round_trip_ms"]["p50"]
    assert 'backend="vulkan"' in user.run("metrics")

    game = user.game("Q").start()
    assert user.json("capture", "-o", "clip", "--frames", ROUND, "--wait=120")["frames"] == ROUND
    user.run("capture", "-o", "dumps", "--launches", "--wait=120")
    game.pause()
    assert not game.failures
    assert len(set(game.pictures)) == ROUND
    launches = user.json("replay", "dumps", "--backend=vulkan", "--exact", "--runs=1")["launches"]
    assert [launch["layer"] for launch in launches] == ["exposure", "one_pass"]
    assert user.json("replay", "clip/clip.json", "--backend=vulkan", "--runs=1")["against"] == "cpu"


def test_weights_are_swapped_between_frames(user):
    user.start_daemon("vulkan")
    game = user.game("Q")
    usual = play_round(game)
    user.run(
        "module", "load", write_weights(user.folder / "mine.safetensors", "Q", lambda values: values * 0.97)
    )
    assert play_round(game) != usual
    user.run("module", "rollback")
    assert play_round(game) == usual


def test_a_lost_device_costs_a_restart_and_some_plain_frames(user):
    loss = user.folder / "loss"
    user.env |= disguised("") | {"D4R_FAKE_VULKAN_LOSS": str(loss)}
    user.start_daemon("vulkan")
    game = user.game("Q")
    usual = play_round(game)
    loss.touch()
    with pytest.raises(RuntimeError):
        game.run_frame()
    assert not loss.exists()

    def plays_as_before():
        game.pictures.clear()
        try:
            return play_round(game) == usual
        except RuntimeError:
            return False

    wait_until(plays_as_before)
    assert user.daemon.poll() is None


def test_the_self_test_passes_and_is_remembered_with_the_pipelines(user):
    user.env |= {"D4R_SELFTEST": "on", "D4R_SELFTEST_LINES": "72", "D4R_SELFTEST_SECONDS": "600"}
    report = user.json("selftest", "--backend=vulkan", "--render=24x16", "--frames=1")
    assert [(engine["engine"], engine["result"]) for engine in report["engines"]] == [("Q", "passed")]

    (cache,) = (user.folder / "cache/d4r").glob("pipelines-*-halves")
    whole = cache.read_bytes()
    cache.write_bytes(whole[:-1] + bytes([whole[-1] ^ 1]))
    user.start_daemon("vulkan")
    assert user.json("status")["self_test"] == "1 of 1 engines agree with the CPU"
    user.game("Q").run_frame()
    assert cache.read_bytes() == whole
    written = cache.stat().st_mtime_ns
    user.close()
    user.start_daemon("vulkan")
    user.game("Q").run_frame()
    assert cache.stat().st_mtime_ns == written


def test_a_slow_gpu_gets_the_slim_weights(user):
    weights = user.folder / "data/weights"
    weights.mkdir(parents=True)
    shutil.copy(BUILD / "weights/q.safetensors", weights)
    slim = write_weights(weights / "q-slim.safetensors", "Q", lambda values: values * 0.97)
    user.env |= disguised("integrated")
    user.start_daemon("auto", f"--data-dir={weights.parent}")
    assert user.json("status")["weights"]["Q"] == {"sha256": sha256(slim), "path": str(slim)}
    user.close()
    del user.env["LD_LIBRARY_PATH"]
    user.start_daemon("vulkan", f"--data-dir={weights.parent}")
    assert user.json("status")["weights"]["Q"]["sha256"] == sha256(shipped("Q"))
