"""d4rctl capture, replay and warm, against a running game."""

import itertools
import json
import random
import resource
import shutil
import signal
import struct
import subprocess

import numpy as np
import pytest

from tests.bench.clip import read_channels
from tests.support.game import OUTPUT, ROUND
from tests.support.marks import needs_radeon_code
from tests.support.user import BUILD, ROOT, wait_until

SAMPLE = ROOT / "deploy/sample/clip.json"


def assert_undisturbed(game):
    game.pause()
    assert not game.failures
    assert len(set(game.pictures)) == ROUND
    assert all(picture == game.pictures[index % ROUND] for index, picture in enumerate(game.pictures))


def capture_launches(user, engine, *options, backend="cpu"):
    user.start_daemon(backend)
    game = user.game(engine).start()
    report = user.json("capture", "-o", "dumps", "--launches", "--wait=120", *options)
    game.pause()
    assert not game.failures
    dumps = sorted((user.folder / "dumps").iterdir())
    assert len(dumps) == report["launches"]
    return dumps


def output_of(dump):
    """The picture that a dump of the last layer expects."""
    (file,) = (f for f in (dump / "expected").iterdir() if f.stat().st_size == 8 * OUTPUT[0] * OUTPUT[1])
    return np.frombuffer(file.read_bytes(), np.float16)


def last_layer(engine):
    return "one_pass" if engine == "Q" else "back"


@pytest.mark.parametrize(
    ("engine", "awkward"), [("K", False), ("M", True), ("RR", False), ("E", False), ("Q", False)]
)
def test_a_captured_clip_gives_the_games_pictures(user, engine, awkward):
    user.start_daemon()
    game = user.game(engine, awkward).start()
    assert user.json("capture", "-o", "clip", "--frames", 2 * ROUND)["frames"] == 2 * ROUND
    assert_undisturbed(game)
    assert {path.name for path in (user.folder / "clip").iterdir()} == {"clip.json", "frames"}

    frames = json.loads((user.folder / "clip/clip.json").read_text())["frames"]
    played = [frame.get("reset", False) for frame in frames].index(True) + ROUND
    options = ["--backend=cpu", "--engine", engine, "--frames", played, "--against=none"]
    user.run("replay", "clip", *options, "--layer", last_layer(engine), "--save=last")
    (dump,) = (user.folder / "last").iterdir()
    expected = np.frombuffer(game.pictures[ROUND - 1], np.float16)
    if awkward:  # its vectors were rescaled, so the engine is given floats
        (file,) = (f for f in (dump / "expected").iterdir() if f.stat().st_size == 2 * expected.nbytes)
        np.testing.assert_allclose(np.frombuffer(file.read_bytes(), np.float32), expected, atol=0.01)
    else:
        assert np.array_equal(output_of(dump), expected)
    assert user.json("upscale", "clip", "-o", "out", "--engine", engine)["frames"] == 2 * ROUND


def test_a_captured_clip_has_the_mask_the_encoding_the_sharpness_and_the_output_size(user):
    user.start_daemon()
    game = user.game()
    game.with_options = True
    game.start()
    user.run("capture", "-o", "clip", "--frames", 2 * ROUND)
    assert_undisturbed(game)
    frames = json.loads((user.folder / "clip/clip.json").read_text())["frames"]
    first = [frame.get("reset", False) for frame in frames].index(True)
    assert frames[first + 1].items() >= {"output": [34, 19], "encoding": "pq", "sharpness": 0.25}.items()

    options = ["--backend=cpu", "--frames", first + ROUND, "--layer=present", "--against=none"]
    user.run("replay", "clip", *options, "--save=last")
    (dump,) = (user.folder / "last").iterdir()
    assert output_of(dump).tobytes() == game.pictures[ROUND - 1]
    user.run("replay", "last", "--backend=cpu", "--exact", "--runs=1")

    (warning,) = user.json("upscale", "clip", "-o", "out", "--peers")["warnings"]
    assert "has no depth.Z" in warning
    picture = read_channels(user.folder / f"out/{first + 1:04}.exr", ["R", "G", "B"]).numpy()
    assert np.array_equal(picture, np.frombuffer(game.pictures[1], np.float16).reshape(22, 34, 4)[:19, :, :3])


@pytest.mark.parametrize("engine", ["K", "RR", "E", "Q"])
def test_captured_launches_replay_exactly(user, engine):
    dumps = capture_launches(user, engine, "--frames=2")
    assert_undisturbed(user.games[0])
    report = user.json("replay", "dumps", "--backend=cpu", "--exact", "--runs=1", "--trace=trace.json")
    launches = report["launches"]
    assert [launch["dump"] for launch in launches] == [dump.name for dump in dumps]
    assert [launch["frame"] for launch in launches if launch["layer"] == last_layer(engine)] == [0, 1]
    assert all(launch["outputs"] and launch["device_ms"]["p50"] > 0 for launch in launches)
    slices = [
        e for e in json.loads((user.folder / "trace.json").read_text())["traceEvents"] if e["ph"] == "X"
    ]
    assert [event["name"] for event in slices] == [launch["layer"] for launch in launches]
    assert all(a["ts"] + a["dur"] == pytest.approx(b["ts"]) for a, b in itertools.pairwise(slices))


def test_replay_names_the_layer_and_element(user):
    (dump,) = capture_launches(user, "M", "--layer=enc1")
    expected = dump / "expected/alloc-0.bin"
    codes = bytearray(expected.read_bytes())
    codes[(2 * 9 + 4) * 64 + 5] = codes[(2 * 9 + 4) * 64 + 5] & 0x3F ^ 1
    expected.write_bytes(codes)
    text = user.run("replay", dump, "--backend=cpu")
    assert "The first is enc1 of frame 0: `output` at (4, 2), channel 5" in text
    assert "differs" in user.error("replay", dump / "manifest.txt", "--backend=cpu", "--exact")
    (output,) = user.json("replay", dump, "--backend=cpu", "--against=reference")["launches"][0]["outputs"]
    assert output["relative_error"] < 0.1
    assert "has none of these kernels" in user.error("replay", dump, "--backend=cpu", "--code=dumps")


def test_replay_runs_a_modules_kernel_in_place_of_ours(user):
    capture_launches(user, "M")
    user.run("module", "new", "module")
    subprocess.run(["make", "-C", user.folder / "module"], check=True)
    launches = user.json("replay", "dumps", "--backend=cpu", "--code=module", "--exact", "--runs=1")[
        "launches"
    ]
    assert {launch["layer"] for launch in launches if launch["replaced"]} == {"enc1", "dec1"}
    for code in (user.folder / "module").glob("fp8_*.so"):
        code.write_bytes(code.read_bytes()[:100])
    assert "cannot load" in user.error("replay", "dumps", "--backend=cpu", "--code=module", "--runs=1")


def test_replay_of_a_clip_compares_the_last_frame_and_traces_the_rest(user):
    report = user.json(
        "replay", SAMPLE, "--backend=cpu", "--engine=K", "--frames=3", "--runs=1", "--trace=trace.json"
    )
    assert (report["against"], report["timed_frames"]) == ("reference", 2)
    assert 0 < max(out["relative_error"] for launch in report["launches"] for out in launch["outputs"]) < 0.01
    names = [event["name"] for event in json.loads((user.folder / "trace.json").read_text())["traceEvents"]]
    assert (names.count("frame 1"), names.count("enc3")) == (1, 3)


def test_replay_of_upstreams_frames(user):
    for name, values in (("c", 4), ("m", 2), ("d", 2)):
        np.full(8 * 6 * values, 0.5, np.float16).tofile(user.folder / name)
    frame = {"color": "c", "motion": "m", "depth": "d", "render": [8, 6]}
    (user.folder / "frames.json").write_text(json.dumps({"output": [16, 12], "frames": [frame]}))
    launches = user.json("replay", "frames.json", "--backend=cpu")["launches"]
    assert [launch["layer"] for launch in launches] == ["exposure", "one_pass"]
    assert "no engine" in user.error("replay", "frames.json", "--backend=cpu", "--engine=Z")
    assert "no layer or kernel" in user.error("replay", "frames.json", "--backend=cpu", "--layer=nonesuch")


@needs_radeon_code
def test_a_gpus_dumps_run_anywhere_and_without_our_additions(user):
    (dump,) = capture_launches(user, "K", "--layer=enc1", backend="hip")
    user.run("replay", dump, "--backend=hip", "--exact", "--runs=1")
    assert user.json("replay", dump, "--backend=cpu")["launches"][0]["outputs"][0]["relative_error"] < 0.01

    # As upstream's and the bridge's are.
    for ours in ("d4r.txt", "weights.bin"):
        (dump / ours).unlink()
    user.run("replay", dump, "--backend=hip", "--exact", "--runs=1")
    expected = (dump / "expected/alloc-1.bin").read_bytes()
    shutil.rmtree(dump / "expected")
    assert "compared with nothing" in user.error(
        "replay", dump, "--backend=hip", "--exact", "--runs=1", "--save=again"
    )
    assert (user.folder / "again" / dump.name / "expected/alloc-1.bin").read_bytes() == expected
    assert "has no swin_" in user.error("replay", dump, "--backend=hip", "--code=dumps")
    assert "only a GPU's code object" in user.error("replay", dump, "--backend=cpu")

    manifest = (dump / "manifest.txt").read_text()
    (dump / "alloc-1.bin").write_bytes(expected[:-16])
    (dump / "manifest.txt").write_text(manifest.replace(f" {len(expected)}\n", f" {len(expected) - 16}\n"))
    assert "past the end of allocation 1" in user.error("replay", dump, "--backend=hip", "--runs=1")


UPSTREAM = "kernel k\nlaunch 2 1 1 32 1 1 0\nargs 16\nalloc 0 0x7f00 4\npointer 0 0 1\n"


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [
        (UPSTREAM + "surface 8\n", "byte 8 is a texture or surface"),
        ("\ufeff" + UPSTREAM.replace("\n", " \r\n\r\n"), "only a GPU's code object can run k"),
        ("", "it ends before"),
        (UPSTREAM.replace("kernel k", "kernel ../k"), "line 1: expected `kernel NAME`"),
        (UPSTREAM.replace("launch 2", "launch 0"), "line 2: a side of the launch is 0"),
        (UPSTREAM.replace("args 16", "args 17"), "args.bin: has 16 bytes"),
        (UPSTREAM.replace("00 4", "00 99999999999"), "above the limit of 8 GiB"),
        (UPSTREAM + "alloc 1 0x8000 4\n", "alloc-1.bin: cannot open it: No such file"),
        (UPSTREAM + "pointer 9 0 0\n", "line 6: the offset lies outside args.bin"),
        (UPSTREAM + "pointer 8 1 0\n", "no line before it gives that allocation"),
        (UPSTREAM + "pointer 8 0 5\n", "outside its allocation"),
    ],
)
def test_a_dump_that_cannot_run_says_why(user, manifest, cause):
    (user.folder / "manifest.txt").write_bytes(manifest.encode())
    (user.folder / "args.bin").write_bytes(bytes(16))
    (user.folder / "alloc-0.bin").write_bytes(bytes(4))
    assert cause in user.error("replay", ".", "--backend=cpu")


def test_no_damage_to_the_arguments_crashes_a_replay(user):
    dumps = capture_launches(user, "RR")
    seeded = random.Random(5)
    codes = []
    for dump in seeded.choices(dumps, k=60):
        whole = (dump / "args.bin").read_bytes()
        damaged = bytearray(whole)
        struct.pack_into(
            "i", damaged, seeded.randrange(0, len(whole), 4), seeded.choice([-1, 0, 3, 64, 2**31 - 1])
        )
        (dump / "args.bin").write_bytes(damaged)
        process = user.start("replay", dump, "--backend=cpu", "--runs=1")
        assert "signal" not in process.communicate()[1], (dump.name, damaged.hex())
        codes.append(process.returncode)
        (dump / "args.bin").write_bytes(whole)
    assert set(codes) == {0, 1}


def test_capture_refuses_by_name_and_leaves_nothing(user):
    assert "no daemon is running" in user.error("capture", "-o", "out")
    user.start_daemon()
    assert "no such view" in user.error("capture", "-o", "out")
    game = user.game()
    assert "no frame came for 1 s" in user.error("capture", "-o", "out", "--wait=1")
    game.start()
    assert "its layers are exposure, one_pass" in user.error("capture", "-o", "out", "--layer=nonesuch")
    assert "is not an empty folder" in user.error("capture", "-o", ".")
    user.game()
    assert "2 views; choose one, as with --client" in user.error("capture", "-o", "out")
    assert not (user.folder / "out").exists()
    first = min(client["id"] for client in user.json("status")["clients"])
    assert user.json("capture", "-o", "out", "--client", first, "--frames=1")["frames"] == 1


def start_long_capture(user, game):
    """Returns once it is known to be under way."""
    captures = [user.start("capture", "-o", name, "--frames=2000", "--wait=120", "--json") for name in "ab"]
    wait_until(lambda: any(capture.poll() is not None for capture in captures))
    captures.sort(key=lambda capture: capture.poll() is None)
    assert "another capture is under way" in captures[0].communicate()[1]
    game.run_frame()
    return captures[1]


def test_a_game_that_leaves_ends_the_capture(user):
    user.start_daemon()
    idle = user.json("status")["memory_in_use_bytes"]
    game = user.game()
    capture = start_long_capture(user, game)
    wait_until(lambda: user.json("status")["memory_in_use_bytes"] > idle + 2000 * 65536)
    wait_until(
        lambda: len({user.json("status")["memory_in_use_bytes"] for _ in range(3)}) == 1
    )  # all is pinned
    for _ in range(20):
        game.run_frame()
    game.close()
    report = json.loads(capture.communicate()[0])
    assert report["cut_short"] == "the view was closed"
    assert user.json("upscale", report["path"], "-o", "out")["frames"] == report["frames"]
    wait_until(lambda: user.json("status")["memory_in_use_bytes"] == idle)


def test_ctrl_c_ends_the_capture_and_leaves_nothing(user):
    user.start_daemon()
    game = user.game()
    idle = user.json("status")["memory_in_use_bytes"]
    capture = start_long_capture(user, game)
    capture.send_signal(signal.SIGINT)
    capture.communicate(timeout=60)
    assert capture.returncode == -signal.SIGINT
    game.start()
    assert user.json("capture", "-o", "next", "--frames=1")["frames"] == 1
    wait_until(lambda: user.json("status")["memory_in_use_bytes"] == idle)
    assert not (user.folder / "a").exists()
    assert not (user.folder / "b").exists()


def test_a_capture_above_the_file_size_limit_fails_and_leaves_nothing(user):
    user.start_daemon()
    game = user.game().start()
    resource.prlimit(user.daemon.pid, resource.RLIMIT_FSIZE, (4096, 4096))
    for options in ([], ["--launches"]):
        assert "File too large" in user.error("capture", "-o", "out", *options)
        assert not (user.folder / "out").exists()
    assert_undisturbed(game)


def test_a_daemon_that_stops_ends_the_capture(user):
    user.start_daemon()
    capture = start_long_capture(user, user.game())
    user.daemon.terminate()
    assert user.daemon.wait(60) == 0
    capture.communicate(timeout=60)
    assert capture.returncode == 1


@pytest.mark.parametrize("backend", ["cpu", pytest.param("hip", marks=needs_radeon_code)])
def test_a_plan_outlives_its_clients_and_changes_no_picture(user, backend):
    def play():
        game = user.game(awkward=True)
        game.pictures.append(b"")  # so that it starts without a reset
        picture = game.run_frame()
        plans = user.json("warm")["plans"]
        game.close()
        return picture, [(plan["ready"], plan["hits"]) for plan in plans]

    user.start_daemon(backend)
    cold, _ = play()
    (plan,) = user.json("warm", "--output=34x22", "--no-tune")["plans"]
    assert plan["max_render"] == [23, 15]
    for hits in (1, 2):
        assert play() == (cold, [(False, hits)])
        wait_until(lambda: user.json("warm")["plans"][0]["ready"])


def test_plans_are_bounded_and_serve_only_what_fits(user):
    user.start_daemon()
    idle = user.json("status")["memory_in_use_bytes"]
    for options in (
        ["--output=9x9"],
        ["--output=34x23"],
        ["--engine=m"],
        ["--render=19x12"],
        ["--engine=rr", "--alpha"],
    ):
        plans = user.json("warm", "--output=34x22", *options)["plans"]
    assert len(plans) == 4
    user.game().close()
    user.game("RR").close()
    assert [plan["hits"] for plan in user.json("warm")["plans"]] == [0] * 4
    assert f'd4r_memory_bytes{{use="plans"}} {sum(plan["device_bytes"] for plan in plans)}' in user.run(
        "metrics"
    )
    assert "under a third" in user.error("warm", "--output=99x99", "--render=9x9")
    assert user.json("warm", "--clear")["plans"] == []
    wait_until(lambda: user.json("status")["memory_in_use_bytes"] == idle)


@needs_radeon_code
def test_plans_give_way_to_a_view(user):
    user.start_daemon("hip")
    user.game()
    # On HIP an empty buffer takes a byte, which is not counted.
    user.env["D4R_FAKE_HIP_MEMORY"] = str(user.json("status")["memory_in_use_bytes"] + 4)
    user.close()
    user.start_daemon("hip")
    assert user.json("warm", "--output=8x8", "--no-tune")["plans"]
    user.game()
    assert user.json("warm")["plans"] == []


def test_the_benchmark_runs_on_plans(user):
    """Its times are not judged."""
    options = ["--backend=cpu", "--render=16x9", "--output=32x18", "--clients=1", "--rest=1"]
    out = subprocess.check_output([BUILD / "bin/d4r-connect-bench", *options], env=user.env)
    assert json.loads(out)["plan_hits"] == 1
