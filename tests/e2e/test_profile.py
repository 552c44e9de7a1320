"""d4rctl profile on the CPU. tests/engines/profile_test.cc has the search among instances."""

import hashlib
import json
import math
import re
import subprocess
import sys

import numpy as np
import pytest

from tests.support.user import BUILD, ROOT

NUMBER = r"[\d.e+-]+"
# ndim G N K C, then filter, size, stride, dilation and the pads.
SHAPES = [
    "1 2 3 5 4 3 17 2 2 1 0",
    "2 2 2 6 3 3 2 9 8 2 1 1 2 1 0 2 1",
    "3 1 2 3 2 2 2 2 4 5 3 1 2 1 2 1 1 0 1 0 1 1 0",
]
SMALL = SHAPES[1]
OLDER = "2 6 3 3 2 9 8 2 1 1 2 1 0 2 1"


def profile(user, line, exit_code=0):
    return user.run("profile", "--backend=cpu", *line.split(), exit_code=exit_code)


def problems(user, line):
    return json.loads(profile(user, line + " --json"))["problems"]


def sweep(user, lines, options=""):
    (user.folder / "sweep.txt").write_text("\n".join(lines))
    return problems(user, f"{options} --sweep sweep.txt")


def test_every_type_and_layout_is_verified(user):
    lines = []
    for init, shape in zip((1, 2, 2), SHAPES, strict=True):
        flags = f"1 {init} 0 0 {shape}"
        lines += [f"grouped_conv_fwd {t} {y} 0 {flags} --bias --relu" for t in (0, 1, 2, 4) for y in range(4)]
        lines += [f"grouped_conv_bwd_data {t} {y} {flags} {y - 1}" for t in (0, 1, 2) for y in range(4)]
        lines += [f"grouped_conv_bwd_weight {t} {y} {flags} {y - 1}" for t in (0, 1, 2, 5) for y in range(5)]
    lines += [f"gemm {t} {y} 1 2 0 0 33 20 150 160 -1 24 --bias" for t in (0, 1, 2, 4) for y in range(4)]
    lines += [f"./bin/gemm_driver_offline {y} {y} 1 {y % 6} 0 1 33 20 50 1 1" for y in range(8)]
    lines += [
        f"conv_{way}_driver_offline {y} 0 1 4 0 1 {OLDER}" for way in ("fwd", "bwd", "wrw") for y in (0, 1)
    ]
    results = sweep(user, lines)
    assert [result["arguments"] for result in results] == lines
    for result in results:
        assert result["verified_elements"] == result["elements"] > 0
        assert result["best"]


def test_a_convolution_ends_as_ckprofiler_does(user):
    *_, perf, title, name, time, tflops, bandwidth = profile(
        user, f"grouped_conv_bwd_weight 2 2 1 1 0 1 {SMALL} 3"
    ).splitlines()
    match = re.fullmatch(
        rf"Perf: ([ \d.e+-]{{10,}}) ms, ({NUMBER}) TFlops, ({NUMBER}) GB/s, (.*), SplitK 3", perf
    )
    assert [title, name, time, tflops, bandwidth] == [
        "Best configuration parameters:",
        f"name: {match[4]}",
        f"avg_time: {match[1].strip()}",
        f"tflops: {match[2]}",
        f"GB/s: {match[3]}, SplitK 3",
    ]
    outputs, weights, inputs = 2 * 2 * 6 * 5 * 7, 2 * 6 * 3 * 3 * 2, 2 * 2 * 3 * 9 * 8
    assert float(match[2]) * float(match[1]) * 1e9 == pytest.approx(2 * outputs * 3 * 3 * 2, rel=1e-4)
    assert float(match[3]) * float(match[1]) * 1e6 == pytest.approx(
        2 * (inputs + outputs) + 4 * weights, rel=1e-4
    )


def test_gemm_and_the_older_drivers_end_with_their_own_lines(user):
    assert re.fullmatch(
        "Best Perf for datatype = f16 ALayout =  RowMajor BLayout =  ColumnMajor M = 9 N = 8 K = 7 "
        f"StrideA = 7 StrideB = 10 StrideC = 8 : {NUMBER} ms, {NUMBER} TFlops, {NUMBER} GB/s, .+",
        profile(user, "gemm 1 1 1 1 0 1 9 8 7 -1 10 -1 0 2").splitlines()[-1],
    )
    last = profile(user, f"conv_wrw_driver_offline 1 3 1 5 0 2 {OLDER} 4 --type bf16").splitlines()[-1]
    assert re.fullmatch(f"Average time : {NUMBER} ms, {NUMBER} TFlop/s", last)


def logged(user, line):
    found = re.findall(r"^(?:\w|input|weight|output): (.*)", profile(user, line), re.M)
    return [np.array(values.split(","), float) for values in found]


@pytest.mark.parametrize(
    ("line", "layouts"),
    [
        ("grouped_conv_fwd 0 0 0", "gnwc,gkc,gnwk"),
        ("grouped_conv_fwd 0 1 0", "nwgc,gkc,nwgk"),
        ("grouped_conv_fwd 0 2 0", "ngcw,gkc,ngkw"),
        ("grouped_conv_bwd_weight 0 0", "gncw,gkc,gnkw"),
        ("grouped_conv_bwd_weight 0 2", "nwgc,gkc,nwgk"),
    ],
)
def test_the_logged_tensors_have_the_layout_that_was_asked_for(user, line, layouts):
    sizes, names = {"g": 2, "n": 3, "k": 4, "c": 5, "w": 6}, layouts.split(",")
    tensors = logged(user, f"{line} 0 1 1 0 1 2 3 4 5 1 6 1 1 0 0 {'1' * ('weight' in line)}")
    shaped = [(t.reshape([sizes[d] for d in name]), name) for t, name in zip(tensors, names, strict=True)]
    result, name = shaped.pop(1 if "weight" in line else 2)
    assert result.any()
    assert (result == np.einsum(f"{shaped[0][1]},{shaped[1][1]}->{name}", shaped[0][0], shaped[1][0])).all()


def test_the_log_of_a_gemm_is_a_product(user):
    a, b, c = logged(user, "gemm 0 2 0 1 1 0 3 4 5 -1 -1 -1 --relu")
    assert (c.reshape(3, 4) == np.maximum(a.reshape(5, 3).T @ b.reshape(5, 4), 0)).all()


def test_a_winner_is_verified_whole_unless_the_problem_is_huge(user):
    huge = "gemm 1 1 1 2 0 0 1200 1000 3600 -1 -1 -1"
    assert re.search(r"verified on a sample of 4\d\d\d of 1200000 elements", profile(user, huge))
    line = "gemm 1 1 1 2 0 0 1200 1000 8 -1 -1 -1"
    assert "verified on all 1200000 elements" in profile(user, line)
    assert "verified on all 1200000 elements" in profile(user, line + " --whole")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"grouped_conv_fwd 3 1 0 1 1 0 1 {SMALL}", "type 3 (int8) is not implemented"),
        (f"grouped_conv_bwd_data 3 1 1 1 0 1 {SMALL}", "type 3 (tf32) is not implemented"),
        (f"conv_fwd_driver_offline 2 0 1 1 0 1 {OLDER}", "layout 2 (CHWN) is not implemented"),
        (f"grouped_conv_fwd 1 4 0 1 1 0 1 {SMALL}", 'from 0 to 3 as layout, not "4"'),
        (f"grouped_conv_fwd 1 1 0 1 1 0 1 {SMALL} 1", "has 25 arguments, and takes 24"),
        (f"grouped_conv_bwd_weight 1 1 1 1 0 1 {SMALL}", "splitk is missing"),
        (f"grouped_conv_bwd_data 1 1 1 1 0 1 {SMALL} --bias", "--bias is only for forward"),
        (
            "grouped_conv_fwd 1 1 0 1 1 0 1 1 1 1 1 1 5 3 1 1 0 1",
            "reaches over 5 places, but the padded input has 4",
        ),
        ("grouped_conv_fwd 1 1 0 1 1 0 1 1 99999 99999 1 99999 1 99999 1 1 0 0", "input tensor has over"),
        ("gemm 1 1 1 1 0 1 9 8 7 6 -1 -1", "strideA to be negative or at least 7"),
        ("gemm 1 1 1 1 0 1 99999 99999 7 -1 -1 -1", "c tensor has over"),
        ("gemm 1 1 1 1 0 1 9 8 7 -1 -1 -1 --instance 1", "no instance 1 of gemm in f16"),
        ("gemm 1 1 1 1 0 1 9 8 7 -1 -1 -1 --fast", "unknown option --fast"),
        ("softmax 1", 'unknown op "softmax"'),
        ("", "the op is missing"),
        ("--sweep absent.txt", "cannot read absent.txt"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(user, line, message):
    assert message in profile(user, line, exit_code=1)
    out, _ = user.start("profile", "--json", "--backend=cpu", *line.split()).communicate()
    assert message in json.loads(out)["error"]


def test_shapes_complete_the_command_line(user):
    lines = [f"\ufeff{SMALL}\t# the first\r", "\r", "# none", "ckProfiler gemm 0 0 1 1 0 1 4 4 4 -1 -1 -1"]
    first, second = sweep(user, lines, "grouped_conv_bwd_weight 0 1 1 1 0 1 2")
    assert (first["label"], first["type"], first["best"]["split_k"], second["op"]) == (
        "the first",
        "f32",
        2,
        "gemm",
    )
    assert [each["op"] for each in sweep(user, [SMALL, "4 4 4 -1 -1 -1"])] == ["grouped_conv_fwd", "gemm"]
    (user.folder / "sweep.txt").write_text(f"{SMALL}\n\n2 1 x")
    assert "sweep.txt:3: gemm takes a whole number from 1" in profile(user, "--sweep sweep.txt", 1)


def test_the_shipped_shapes_are_valid():
    counts = {}
    for file in (BUILD / "shapes").iterdir():
        command = [
            BUILD / "bin/d4r-profile",
            "--backend=cpu",
            "--json",
            "--list-instances",
            "--sweep",
            file.stem,
        ]
        counts[file.stem] = len(
            json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["problems"]
        )
    assert counts == {"resnet50": 22, "gemm": 4, "engine-e": 30}


def test_the_benchmark_pairs_every_shape_with_a_peer(user):
    convolution = "2 1 2 8 8 3 3 9 9 2 2 1 1 1 1 1 1"
    for name, line in {
        "resnet50": convolution,
        "gemm": "9 8 7 -1 -1 -1",
        "engine-e": f"{convolution} --bias --relu",
    }.items():
        (user.folder / f"{name}.txt").write_text(line)
    options = [
        "--backend=cpu",
        f"--build={BUILD}",
        f"--shapes={user.folder}",
        f"--json={user.folder}/out.json",
    ]
    subprocess.run(
        [sys.executable, "-m", "tests.bench.convolution", *options], check=True, cwd=ROOT, env=user.env
    )
    sweeps = json.loads((user.folder / "out.json").read_text())["sweeps"]
    assert len(sweeps) == 8
    for result in sweeps.values():
        (problem,) = result["problems"]
        assert math.isclose(result["geometric_mean"], problem["peer_ms"] / problem["best"]["ms"])


def digest(text):
    """As daemon/cache/digest.h makes it."""
    return hashlib.sha256(hashlib.sha256(text.encode()).hexdigest().encode()).hexdigest()


@pytest.mark.skipif(not any(BUILD.glob("kernels/gfx1201/product_*")), reason="built without gfx1201")
def test_engine_e_launches_the_winners_that_warm_has_found(user):
    user.start_daemon("hip")
    assert user.json("warm", "--output=34x22")["tuned"]
    (entry,) = (user.folder / "cache/d4r").glob("tuning-*")
    header, *lines = entry.read_text().splitlines()
    assert len(lines) == 5

    # Which instance wins here is chance, so they all become one that is never the default.
    kernel = "product_f16_s_s_64x64_g1_s2"
    value = "".join(f"{line.split()[0]} {kernel}\n" for line in lines)
    entry.write_text(f"{header.rpartition(' ')[0]} {digest(value)}\n{value}")
    game = user.game("E").start()
    user.run("capture", "-o", "dumps", "--launches", "--wait=120", "--layer=product")
    game.pause()
    assert not game.failures
    manifests = [file.read_text() for file in (user.folder / "dumps").glob("*/manifest.txt")]
    assert [f"kernel {kernel}\n" in text for text in manifests] == [True] * 5
