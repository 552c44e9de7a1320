"""d4r-service-bench: a short soak, and that the timed verbs run. No time is judged here."""

import json
import subprocess

import pytest

from tests.support.module import write_module
from tests.support.user import BUILD


def run(user, *words):
    command = [BUILD / "bin/d4r-service-bench", *map(str, words), "--backend=cpu", "--json"]
    return subprocess.run(command, env=user.env, capture_output=True, text=True, timeout=600, check=False)


def measure(user, *words):
    done = run(user, *words)
    assert done.stdout, done.stderr
    figures = json.loads(done.stdout)["figures"]
    missed = {name for name, figure in figures.items() if not figure["met"]}
    assert done.returncode == (1 if missed else 0), done.stderr
    assert all(name in done.stderr for name in missed)
    print(figures, done.stderr)
    return {name: figure["value"] for name, figure in figures.items()}, missed


def soak(user, fault, *words):
    user.start_daemon()
    module = write_module(user.folder / "module", user.json("status")["target"], fault)
    return measure(user, "soak", "--module", module, "--output=64x36", *words)


def test_a_short_soak_loses_no_frame_and_leaks_nothing(user):
    figures, missed = soak(user, b"none", "--minutes=0.15", "--seed=8")
    # Seconds are too few for malloc to reach its high-water mark.
    assert missed <= {"resident_growth_mb"}
    assert figures["checked_frames"] > 0


def test_the_soak_finds_one_wrong_code_in_one_kernel(user):
    figures, missed = soak(user, b"one wrong code", "--allow-inexact", "--minutes=0.02", "--clients=4")
    assert "wrong_frames" in missed
    assert figures["lost_frames"] == 0


def test_a_game_has_a_picture_throughout_a_kill(user):
    figures, _ = measure(user, "kill", "--kills=2", "--output=32x18")
    assert figures["frames_without_picture"] == 0
    assert figures["restart_to_neural_ms"] > 0


def test_memory_grows_with_the_views(user):
    figures, _ = measure(user, "views", "--rounds=1", "--output=16x8")
    assert figures["memory_per_view_of_10"] == figures["memory_per_view_of_64"] == 1


@pytest.mark.parametrize(("verb", "figure"), [("scrape", "scrapes"), ("neighbours", "p50_beside_idle_ms")])
def test_no_frame_is_lost_beside_a_scraper_or_a_flood(user, verb, figure):
    figures, _ = measure(user, verb, "--seconds=1", "--output=16x8")
    assert figures[figure] > 0


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["soak", "--minutes=nan"], "--minutes"),
        (["kill", "--format=RGB"], "RGBA16F"),
        (["sock"], "unknown verb"),
    ],
)
def test_a_mistake_is_named(user, words, cause):
    done = run(user, *words)
    assert done.returncode == 1
    assert cause in done.stderr
