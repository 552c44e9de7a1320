"""The manual's walk with one's own weights, and what becomes of bad ones."""

import json
import shutil

import numpy as np
import pytest

from tests.support.game import ROUND
from tests.support.user import BUILD, ROOT, wait_until
from tests.support.weights import sha256, shipped, write_weights

BENCH = ("bench", "--render=16x12", "--output=32x24", "--frames=2")


def retrained(user, engine="Q", name="mine.safetensors", factor=0.97):
    return write_weights(user.folder / name, engine, lambda values: values * factor)


def named(file):
    return {"sha256": sha256(file), "path": str(file)}


def play_round(game):
    return [game.run_frame() for _ in range(ROUND)]


def in_metrics(user, engine="Q"):
    samples = [one["labels"] for one in user.json("metrics")["metrics"] if one["name"] == "d4r_weights_info"]
    (labels,) = (labels for labels in samples if labels.pop("engine") == engine)
    return labels


def in_service(user, engine="Q"):
    """Status, the list of engines and the metrics must agree."""
    (listed,) = (one["weights"] for one in user.json("engine", "list")["engines"] if one["name"] == engine)
    assert user.json("status")["weights"][engine] == listed == in_metrics(user, engine)
    return listed


def test_the_walk(user):
    mine = retrained(user)
    short_id = sha256(mine)[:16]
    user.start_daemon()
    game = user.game()
    usual = play_round(game)
    assert in_service(user) == named(shipped("Q"))

    sample = shutil.copytree(ROOT / "deploy/sample", user.folder / "sample") / "clip.json"
    clip = json.loads(sample.read_text())
    sample.write_text(json.dumps(clip | {"frames": clip["frames"][-2:]}))
    before = user.json("upscale", sample, "-o", "before")
    after = user.json("upscale", sample, "-o", "after", "--weights", mine.name)
    assert (before["weights"], before["private_daemon"]) == (named(shipped("Q")), False)
    assert (after["weights"], after["modules"], after["backend"]) == (named(mine), [], "cpu")
    assert after["scores"][-1]["ours"] != before["scores"][-1]["ours"]

    (user.folder / "old.json").write_text(user.run(*BENCH))
    timed = user.json(*BENCH, "--compare=old.json", "--weights", mine, "--report=page.html")
    assert timed["comparison"]["differences"] == [
        f"weights was {sha256(shipped('Q'))[:16]} and is {short_id}"
    ]
    assert f"Weights {short_id} from {mine}" in (user.folder / "page.html").read_text()
    assert play_round(game) == usual

    assert "In service" in user.run("module", "load", mine)
    assert in_service(user) == named(mine)
    assert f"{short_id} from {mine}, your own" in user.run("status")
    assert f"{short_id} (your own)" in user.run("engine", "list")
    assert "your own weights" in user.start("doctor").communicate()[0]
    assert all(ours != theirs for ours, theirs in zip(play_round(game), usual, strict=True))
    assert user.json("module", "list")["in_service"][0]["frames"] == ROUND
    assert f"Weights {short_id} from {mine}" in user.run("upscale", sample, "-o", "loaded")
    assert (user.folder / "loaded/0001.exr").read_bytes() == (user.folder / "after/0001.exr").read_bytes()

    assert user.json("module", "rollback")["removed"][0]["weights"] == sha256(mine)
    assert in_service(user) == named(shipped("Q"))
    assert play_round(game) == usual


@pytest.mark.parametrize("engine", ["K", "M", "RR", "E", "Q"])
def test_a_swap_keeps_the_history_and_serves_what_a_daemon_would_that_started_on_them(user, engine):
    mine = retrained(user, engine)
    user.start_daemon()
    game, cut = user.game(engine), user.game(engine)
    game.run_frame()
    assert user.json("module", "load", mine)["engine"] == engine
    cut.pictures.append(b"")  # its first frame is the round's second
    assert game.run_frame() != cut.run_frame()
    game.run_frame()
    swapped = play_round(game)

    user.daemon.terminate()
    user.daemon.wait()
    shutil.copytree(BUILD / "weights", user.folder / "data/weights")
    shutil.copy(mine, user.folder / "data/weights" / shipped(engine).name)
    user.start_daemon("cpu", f"--data-dir={user.folder / 'data'}")
    assert play_round(user.game(engine)) == swapped


def test_no_frame_is_lost_and_each_file_is_rolled_back_in_turn(user):
    first, second = retrained(user), retrained(user, name="second", factor=0.95)
    user.start_daemon()
    game = user.game().start()

    def after(*words):
        user.run("module", *words)
        played = len(game.pictures)
        wait_until(lambda: len(game.pictures) > played + 1 or game.failures)
        return in_service(user)["path"]

    assert [after("load", first), after("load", second)] == [str(first), str(second)]
    first_hash = sha256(first)
    first.unlink()
    assert (after("rollback"), in_service(user)["sha256"]) == (str(first), first_hash)
    assert after("rollback") == str(shipped("Q"))
    (view,) = user.json("status")["clients"][0]["views"]
    assert (game.failures, view["failed_frames"], view["fallback_frames"]) == ([], 0, 0)


@pytest.mark.parametrize("source", ["data folder", "module"])
def test_captures_and_the_gate_take_the_weights_in_service_not_the_file(user, source):
    file = shutil.copytree(BUILD / "weights", user.folder / "data/weights") / "m.safetensors"
    user.start_daemon("cpu", f"--data-dir={user.folder / 'data'}")
    if source == "module":
        user.run("module", "load", file := retrained(user, "M"))
    served = named(file)
    file.write_bytes(b"replaced")

    (user.folder / "data/module-template").symlink_to(BUILD / "module-template")
    checked = user.json("module", "load", user.write_test_module(), "--timeout=600")
    assert checked["weights"] == served["sha256"]
    user.game("M").start()
    captured = user.json("capture", "-o", "launches", "--launches", "--wait=120")
    assert (captured["weights"], captured["modules"]) == (served, [checked["id"]])
    assert user.json("replay", "launches", "--backend=cpu", "--runs=1", "--exact")["differing_launches"] == 0


def noise(values, deviation):
    return np.random.default_rng(0).normal(0, deviation, values.shape)


def test_bad_weights_are_refused_with_the_cause_and_change_nothing(user):
    def write(name, *arguments, **notes):
        return write_weights(user.folder / name, "Q", *arguments, **notes)

    cut, huge, text = write("cut"), write("huge"), user.folder / "text"
    cut.write_bytes(cut.read_bytes()[:-2])
    with huge.open("r+b") as file:
        file.truncate(1 << 40)
    text.write_text("version https://git-lfs.github.com/spec/v1\n")
    causes = {
        cut: "cut short inside tensor",
        huge: "the limit is",
        text: "not a safetensors file",
        user.folder / "absent.safetensors": "No such file",
        write("nan", lambda values: np.append(values[:-1], np.nan)): "not finite",
        write("unknown", engine="Z"): 'holds engine "Z"',
        write("mislabelled", engine="E"): "tensor ",
        write("checkpoint", d4r_checkpoint="1"): "a checkpoint of training",
        write("random", lambda values: noise(values, 1)): "ruin the picture",
        write("enormous", lambda values: noise(values, 1e4)): "ruin the picture",
    }
    user.start_daemon()
    game = user.game()
    usual = play_round(game)
    for file, cause in causes.items():
        message = user.error("module", "load", file)
        assert f"{file}: " in message and cause in message, message
    assert "--benchmark is for kernels" in user.error("module", "load", write("good"), "--benchmark")
    assert user.json("module", "list")["in_service"] == []
    assert play_round(game) == usual

    assert "cut: cut short" in user.error(*BENCH, "--weights=cut")
    assert "ruin the picture" in user.error(*BENCH, "--weights=random")
    assert "good: " in user.error(*BENCH, "--weights=good", "--report=good")
    assert "absent: there is no such file" in user.error(*BENCH, "--weights=absent")
    assert 'holds engine "Q", and --engine names M' in user.error(*BENCH, "--weights=good", "--engine=M")


def test_the_file_chooses_the_engine_and_may_be_untrained(user):
    report = user.json(*BENCH, "--backend=cpu", "--weights", mine := retrained(user, "RR", factor=0))
    assert (report["engine"], report["weights"]) == ("RR", named(mine))
