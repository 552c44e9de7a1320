"""Recordings that come in any order or never, and daemons that come and go.

The daemon's stand-in engine gives (red, depth, motion x, frames in its history) of the nearest input pixel.
Posing as a GPU, it imports lavapipe's memory.
"""

import signal
import time
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.support.ngx_game import player
from tests.support.ngx_game.player import Frame, eventually
from tests.support.ngx_game.sequence import draw

RENDER, OUTPUT = (16, 9), (32, 18)
FAKE = "test-bin/fake_d4rd"
ROUTES = pytest.mark.parametrize("route", ["--gpu", "--nogpu"])


def wide(number):
    frame = draw(RENDER, number)
    return Frame({name: pixels.astype(np.float32) for name, pixels in frame.images.items()}, frame.values)


def nearest(number, history):
    images = wide(number).images
    channels = [images[name][..., 0] for name in ("Color", "Depth", "MotionVectors")]
    return np.stack([*channels, np.full_like(channels[0], history)], -1).repeat(2, 0).repeat(2, 1)


def bilinear(frame):
    pixels = frame.images["Color"]
    for axis, name in enumerate("YX"):
        size = pixels.shape[axis]
        at = (np.arange(2 * size) + 0.5) / 2 + frame.values[f"Jitter.Offset.{name}"] - 0.5
        pixels = np.apply_along_axis(lambda line, at=at: np.interp(at, range(len(line)), line), axis, pixels)
    return pixels


def is_neural(picture):
    return np.isin(picture[..., 1], [1 / 32, 1 / 128]).all()


def assert_scaled(game, number):
    assert_allclose(game.play(wide(number)), bilinear(wide(number)), atol=1e-4)


def open_game(start, *options):
    game = start(*options)
    game.create(RENDER, OUTPUT, dtype="float32")
    return game


@ROUTES
def test_both_routes_carry_every_frame(machine, start, route):
    machine.start_daemon(FAKE, route)
    game = open_game(start)
    for number in range(40):
        assert_array_equal(game.play(wide(number)), nearest(number, number + 1))
    assert ("stay in GPU memory" in game.text) == (route == "--gpu")
    metrics = machine.ctl("metrics")["metrics"]
    pauses = [each for each in metrics if each["name"] == "d4r_game_pause_seconds_count"]
    # A pause is read once the next frame has been sent, and goes with the one after that.
    assert [(each["labels"], each["value"]) for each in pauses] == [({"game": "ngx-game"}, 38)]


def test_recordings_that_are_never_submitted_are_harmless(machine, start):
    machine.start_daemon(FAKE, "--gpu")
    game = open_game(start)
    game.play(wide(0))
    for _ in range(40):
        game.do("evaluate", game.feature)
        game.do("forget")
    assert_array_equal(game.play(wide(1)), nearest(1, 2))
    game.do("evaluate", game.feature)
    game.do("release", game.feature)


def test_a_reset_counts_even_if_its_recording_is_dropped(machine, start):
    machine.start_daemon(FAKE, "--gpu")
    game = open_game(start)
    game.play(wide(0))
    game.set({"Reset": 1})
    game.do("evaluate", game.feature)
    game.do("forget")
    game.set({"Reset": 0})
    assert_array_equal(game.play(wide(1)), nearest(1, 1))


def test_frames_recorded_ahead_run_in_turn(machine, start):
    machine.start_daemon(FAKE, "--gpu")
    game = open_game(start)
    game.load(wide(3))
    for _ in range(12):
        game.do("evaluate", game.feature)
    game.do("submit")
    assert_array_equal(game.output(), nearest(3, 12))


def test_a_recording_may_be_submitted_again_and_again(machine, start):
    machine.start_daemon(FAKE, "--gpu")
    game = open_game(start)
    game.load(wide(0))
    game.do("evaluate", game.feature)
    for _ in range(70):
        game.do("submit")
    game.do("forget")
    assert_array_equal(game.play(wide(1)), nearest(1, 71))


def test_a_recording_that_outlives_its_feature_scales_plainly(machine, start):
    machine.start_daemon(FAKE, "--gpu")
    game = open_game(start)
    game.load(wide(0))
    game.do("evaluate", game.feature)
    game.do("release", game.feature)
    game.do("submit")
    assert_allclose(game.output(), bilinear(wide(0)), atol=1e-4)


def test_two_features_keep_their_own_histories(machine, start):
    machine.start_daemon(FAKE, "--gpu")
    game = open_game(start)
    first = game.feature
    game.play(wide(0))
    game.create(RENDER, OUTPUT, dtype="float32")
    assert_array_equal(game.play(wide(1)), nearest(1, 1))
    game.feature = first
    assert_array_equal(game.play(wide(2)), nearest(2, 2))
    assert [client["name"] for client in machine.ctl("status")["clients"]] == ["ngx-game"]


@ROUTES
def test_the_game_outlives_the_daemon(machine, start, route):
    game = open_game(start)
    assert_scaled(game, 0)
    for end in (signal.SIGKILL, signal.SIGTERM):
        daemon = machine.start_daemon(FAKE, route)
        eventually(lambda: is_neural(game.play(wide(1))))
        daemon.send_signal(end)
        daemon.wait()
        assert_scaled(game, 3)
    assert "scaled plainly: cannot reach d4rd at" in game.text
    assert ("copied through the host" in game.text) == (route == "--nogpu")


def test_the_deadline_ends_the_wait_for_a_halted_daemon(machine, start):
    daemon = machine.start_daemon(FAKE, "--gpu")
    game = open_game(start, "D4R_FRAME_TIMEOUT_MS=300")
    eventually(lambda: is_neural(game.play(wide(0))))
    daemon.send_signal(signal.SIGSTOP)
    eventually(lambda: not is_neural(game.play(wide(1))))
    assert_scaled(game, 2)
    daemon.send_signal(signal.SIGCONT)
    eventually(lambda: is_neural(game.play(wide(3))))
    assert "did not finish frame" in game.text


def test_a_recording_may_wait_longer_than_the_timeout_for_its_submit(machine, start):
    machine.start_daemon(FAKE, "--gpu")
    game = open_game(start, "D4R_FRAME_TIMEOUT_MS=300")
    game.load(wide(0))

    def run_late():
        game.do("evaluate", game.feature)
        time.sleep(0.4)
        game.do("submit")
        game.do("forget")
        return game.output()

    eventually(lambda: is_neural(run_late()))


def test_a_daemon_that_dies_under_a_waiting_gpu_lets_it_go(machine, start):
    daemon = machine.start_daemon(FAKE, "--gpu")
    game = open_game(start)
    game.play(wide(0))
    daemon.send_signal(signal.SIGSTOP)
    eventually(lambda: "(stopped)" in Path(f"/proc/{daemon.pid}/status").read_text())
    machine.start(["sh", "-c", f"sleep 0.5; kill -KILL {daemon.pid}"])
    assert_scaled(game, 1)
    assert "has gone" in game.text


def test_plain_scaling_cleans_the_colour_and_keeps_alpha_if_asked(start):
    game = start()
    frame = wide(0)
    frame.images["Color"][2, 3:6] = [[np.nan], [-1], [np.inf]]
    frame.images["Color"][..., 3] = 0.5
    for flags, alpha in [(0, 1), (player.ALPHA, 0.5)]:
        game.create(RENDER, OUTPUT, player.USUAL_FLAGS | flags)
        picture = game.play(frame)
        assert np.isfinite(picture).all() and picture.min() >= -1
        assert (picture[..., 3] == alpha).all()


def test_settings_that_make_no_sense_are_named_and_ignored(machine, start):
    machine.start_daemon(FAKE, "--gpu")
    game = open_game(start, "D4R_NGX_MEMORY=HOST", "env", "D4R_FRAME_TIMEOUT_MS=2s")  # past d4rctl
    eventually(lambda: is_neural(game.play(wide(0))))
    assert 'D4R_FRAME_TIMEOUT_MS must be from 1 to 600000, not "2s"' in game.text
    assert "copied through the host: D4R_NGX_MEMORY says so" in game.text


def test_cycles_of_create_and_release_leave_nothing_behind(machine, start):
    daemon = machine.start_daemon(FAKE, "--gpu")
    game = start()

    def cycle():
        game.create(RENDER, OUTPUT, dtype="float32")
        game.play(wide(0))
        game.do("release", game.feature)

    def holdings(process):
        folder = Path(f"/proc/{process.pid}")
        return [len(list((folder / name).iterdir())) for name in ("fd", "task")], (
            folder / "maps"
        ).read_text().count("memfd:")

    _, own_mappings = holdings(daemon)
    cycle()
    before = holdings(game.process)
    for _ in range(20):
        cycle()
    eventually(lambda: holdings(game.process) == before)
    eventually(lambda: holdings(daemon)[1] == own_mappings)
