"""The Radeon code objects reach their figures, and kernels made to miss one are caught."""

import json
import os
import re
import shlex
import shutil
import struct
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from kernels.tools.radeon_report import checks
from kernels.tools.radeon_report.chips import CARDS, CHIPS
from kernels.tools.radeon_report.code_object import ReportError, read_code_object, run_tool
from kernels.tools.radeon_report.estimate import estimate
from kernels.tools.radeon_report.frames import FULL_SIZE, Launch, trace_block, trace_launch
from kernels.tools.radeon_report.report import gather, to_markdown

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("D4R_BUILD_DIR", ROOT / "build"))

pytestmark = pytest.mark.skipif(not shutil.which("clang-22"), reason="clang-22 is missing")
both_generations = pytest.mark.parametrize("target", ["gfx1100", "gfx1201"])

PROBE = """
#include "kernels/tile/tile.h"
using namespace d4r;
using namespace d4r::tile;
struct Arguments { DeviceAddress data; int count; uint8_t first_byte, second_byte; };
D4R_EXPORT(LaunchInfo, probe_launch) = {128, 0, 0, 512, kFamily};
D4R_KERNEL(probe, 128, 1)(const Arguments op) {
  float* const data = At<float>(op.data) + isa::ThreadIndex();
  Sums<16> sums = {};
  const auto rows = Load(*At<StoredHalves<16>>(op.data));
  const auto multiply = [&] { MultiplyAdd(sums, rows, *At<Matrix<16, 16>>(op.data)); };
  BODY
  *At<Sums<16>>(op.data + 32 * isa::ThreadIndex()) = sums;
}
"""
PRODUCTS = "D4R_NO_UNROLL for (int i = 0; i < op.count; ++i) multiply();"


@pytest.fixture(scope="module")
def report():
    if not list(BUILD.glob("kernels/gfx*/*.hsaco")):
        pytest.skip("the build has no Radeon target")
    return gather(BUILD)


@pytest.fixture
def compile_probe(tmp_path):
    def compile_body(target, body, true16=False):
        (tmp_path / "probe.hip").write_text(PROBE.replace("BODY", body))
        flags = "-x hip -std=c++20 -O3 --offload-device-only --no-gpu-bundle-output -nogpulib -nogpuinc"
        command = ["clang-22", *flags.split(), "-mcode-object-version=5", f"--offload-arch={target}"]
        command += ["-Xclang", "-target-feature", "-Xclang", "+real-true16" if true16 else "-real-true16"]
        subprocess.run([*command, f"-I{ROOT}", "-o", "probe.hsaco", "probe.hip"], cwd=tmp_path, check=True)
        return read_code_object(tmp_path / "probe.hsaco")

    return compile_body


def run_as_finest_block(code, count=100, items=1, plane_bytes=0):
    arguments = struct.pack("<QiBB2x", 1 << 32, count, 3, 9)
    return trace_launch(Launch("K", "enc0", "probe", items, arguments, plane_bytes), code)


def failures_of(code):
    traced = run_as_finest_block(code)
    of_trace = (checks.check_lanes, checks.check_registers, checks.check_products, checks.check_finest_block)
    return "\n".join([*checks.check_code(code), *(line for check in of_trace for line in check(traced))])


def test_the_build_reaches_every_figure(report):
    assert report.failures() == []


def test_every_code_object_and_finest_block_is_covered(report):
    text = to_markdown(report)
    paths = list(BUILD.glob("kernels/gfx*/*.hsaco"))
    assert len(report.objects) == len(paths)
    assert all(f"`{path.stem}`" in text for path in paths)
    for target in {code.target for code in report.objects} & CARDS.keys():
        stages = {(t.launch.engine, t.launch.stage) for t in report.full_size if t.code.target == target}
        assert stages >= checks.FINEST_BLOCKS


def test_every_product_of_a_swin_block_is_executed_as_wmma(report):
    blocks = [t for t in report.tiny if t.launch.engine == "K" and t.code.name.startswith("swin")]
    assert blocks
    for traced in blocks:
        channels, heads, merge, expand = map(int, re.findall(r"\d+", traced.code.name))
        head = (64 + channels) * channels if "_pos_" in traced.code.name else 4 * 32 * channels + 2 * 32 * 64
        products_per_token = heads * head + (8 * channels + 4 * merge + 4 * expand) * channels
        assert traced.counts.wmma == products_per_token // (16 * 16), traced.code.name


def test_every_product_of_es_own_kernels_is_executed_as_wmma(report):
    # A row of the stem takes 16 places of level 0 and 4 of level 1.
    products_per_row = {
        "stem": 16 * 144 * 32 + 4 * 32 * 64,
        "up4": 256 * (256 + 128),
        "up3": 128 * (128 + 128),
        "up2": 128 * (128 + 64),
        "up1": 64 * (64 + 32),
        "up0": 32 * 32,
    }
    stages = [t for t in report.tiny if t.launch.engine == "E" and t.launch.stage in products_per_row]
    assert {traced.launch.stage for traced in stages} == products_per_row.keys()
    for traced in stages:
        assert traced.counts.wmma == products_per_row[traced.launch.stage] // (16 * 16), traced.code.name


def test_q_is_one_launch_with_only_its_planes_and_products(report):
    # A wave has 64 quads and 16 places of level 1. One in four adds 16 rows of each level above.
    products = 64 * 6 * 32 * 32 + (16 + 2 * 16 // 4) * 2 * 128 * 32
    planes = 1920 * 1080 * (8 + 4 + 4) + 3840 * 2160 * (8 + 2 * (8 + 2))
    for target in {code.target for code in report.objects} & CARDS.keys():
        exposure, rest = (t for t in report.full_size if (t.launch.engine, t.code.target) == ("Q", target))
        assert (exposure.code.name, rest.code.name) == ("exposure", "one_pass")
        assert (rest.counts.wmma, rest.launch.plane_bytes) == (products // 16**3, planes)
    assert {t.code.name for t in report.tiny} >= {"one_pass", "one_pass_general"}


def test_a_slow_frame_of_q_is_caught(compile_probe):
    traced = run_as_finest_block(compile_probe("gfx1201", PRODUCTS), plane_bytes=400 * 10**6)
    stage = replace(traced, launch=replace(traced.launch, engine="Q"))
    assert list(checks.check_frames([stage, traced])) == []
    (miss,) = checks.check_frames([stage, stage])
    assert re.fullmatch(r"Q has a high estimate of 1\.2\d ms on an RX 9070 XT, over 1\.1", miss)


def test_the_work_and_the_faults_of_any_wave_count_in_an_uneven_kernel(compile_probe):
    code = compile_probe("gfx1201", f"if (WaveInGroup() == 2 && Lane() > 0) {{ {PRODUCTS} }}")
    launch = run_as_finest_block(code).launch
    assert trace_block(launch, code).counts.wmma == 0
    counts = trace_block(launch, replace(code, name="one_pass")).counts
    assert (counts.wmma, counts.masked_wmma) == (25, 100)


@both_generations
def test_trips_follow_floats(compile_probe, target):
    trips = "int(Floor(Fma(float(op.count), float(op.count), float(-op.count))))"
    code = compile_probe(target, f"D4R_NO_UNROLL for (int i = 0; i < {trips}; ++i) multiply();")
    assert run_as_finest_block(code, count=10).counts.wmma == 90


@both_generations
def test_a_sound_kernel_passes_and_its_loop_counts_by_its_trips(compile_probe, target):
    code = compile_probe(target, PRODUCTS)
    assert failures_of(code) == ""
    assert code.count("v_wmma") == 1
    assert [run_as_finest_block(code, count).counts.wmma for count in (0, 1, 37)] == [0, 1, 37]


@both_generations
def test_trips_follow_lanes_and_division(compile_probe, target):
    loop = "D4R_NO_UNROLL for (int i = Lane(); i < 1000 / op.count; i += 32) multiply();"
    counts = run_as_finest_block(compile_probe(target, loop), count=10).counts
    assert (counts.wmma, counts.masked_wmma, counts.guesses) == (4, 1, 0)


@both_generations
def test_trips_follow_an_argument_of_one_byte(compile_probe, target):
    loop = "D4R_NO_UNROLL for (int i = 0; i < op.second_byte; ++i) multiply();"
    counts = run_as_finest_block(compile_probe(target, loop)).counts
    assert (counts.wmma, counts.guesses) == (9, 0)


@both_generations
def test_a_product_under_a_mask_from_data_is_caught(compile_probe, target):
    assert "lanes switched off" in failures_of(compile_probe(target, "if (*data > 0) multiply();"))


@both_generations
def test_a_loop_over_data_is_refused(compile_probe, target):
    code = compile_probe(target, "D4R_NO_UNROLL for (int i = 0; i < *At<int>(op.data); ++i) multiply();")
    with pytest.raises(ReportError, match=f"probe for {target}: .*(trips|does not end)"):
        run_as_finest_block(code)


def test_a_choice_that_branches_backward_is_no_loop(compile_probe):
    lines = "s_branch 1f; 0: s_branch 2f; 1: s_cmp_eq_u32 %0, 0; s_cbranch_scc1 0b; 2:".replace(";", "\\n")
    choice = f'asm volatile("{lines}" :: "s"(isa::Uniform(*At<int>(op.data))) : "scc");'
    assert run_as_finest_block(compile_probe("gfx1201", choice)).counts.guesses == 1


HOLD_FLOATS = """
  float held[COUNT];
  D4R_UNROLL for (int i = 0; i < COUNT; ++i) held[i] = *(volatile float*)&data[i * 128];
  D4R_UNROLL for (int i = 0; i < COUNT; ++i) *(volatile float*)&data[i * 128] = held[i];
"""
MISSES = {
    "bytes of scratch": "volatile float local[64]; local[op.count & 63] = 1; *data = local[3];" + PRODUCTS,
    "spills": HOLD_FLOATS.replace("COUNT", "300") + PRODUCTS,
    "no v_wmma": "*data *= 2;",
    "v_dot": "*data = __builtin_amdgcn_fdot2(rows.tile[0][0].pair, rows.tile[0][1].pair, 0, false);"
    + PRODUCTS,
    "lanes switched off": "if (Lane() < 7) multiply();",
    "reaches none": "if (op.count == 5) multiply();",
    "not exact": "if (*At<int>(op.data) != 0) multiply();",
    "fits 2 waves": "auto& big = isa::SharedMemory<volatile float[15000]>(); big[op.count] = 1;" + PRODUCTS,
}


@both_generations
@pytest.mark.parametrize("miss", MISSES)
def test_a_miss_is_caught(compile_probe, target, miss):
    assert miss in failures_of(compile_probe(target, MISSES[miss]))


@pytest.mark.parametrize("true16", [False, True])
def test_true16_is_caught(compile_probe, true16):
    halves = "auto* h = At<volatile _Float16>(op.data) + Lane(); h[0] = h[32] * h[64] + h[96];"
    assert ("true16" in failures_of(compile_probe("gfx1100", halves + PRODUCTS, true16))) == true16


@pytest.mark.parametrize("true16", [False, True])
def test_the_value_that_true16_loses_is_missed(compile_probe, true16):
    loop = """
      using Pair = _Float16 __attribute__((ext_vector_type(2)));
      Pair* const out = At<Pair>(op.data) + isa::ThreadIndex();
      const float shared = BitCast<float>(op.count);
      D4R_NO_UNROLL for (int j = 0; j < op.second_byte; ++j)
        out[32 * j] = Pair{_Float16(1.5F * shared), _Float16(float(j + Lane()))};
    """
    assert ("never wrote" in failures_of(compile_probe("gfx1100", loop, true16))) == true16


# Nothing else writes v200 or s90. The result is stored.
LOWER_HALF = "v_fma_mixlo_f16 v200, 1.0, 1.0, 0;"
SOME_LANES = (
    "v_cmp_gt_u32 s90, 7, %1; s_and_saveexec_b32 s91, s90; v_mov_b32 v200, 1; s_mov_b32 exec_lo, s91;"
)
NEEDS_AN_UNWRITTEN_REGISTER = {
    "v_add_f32 %0, 1.0, v200": True,
    "v_add_f32 v200, 1.0, v200; v_mov_b32 %0, 0": False,
    LOWER_HALF + "v_mov_b32 %0, v200": True,
    LOWER_HALF + "v_lshrrev_b32 %0, 16, v200": True,
    LOWER_HALF + "v_perm_b32 %0, v200, v200, 0x02010100": True,
    LOWER_HALF + "v_perm_b32 %0, v200, v200, 0x05040100": False,
    LOWER_HALF + "v_pk_add_f16 %0, v200, v200 op_sel_hi:[0,1]": True,
    LOWER_HALF + "v_pk_add_f16 %0, v200, v200 op_sel_hi:[0,0]": False,
    LOWER_HALF + "v_fma_mixhi_f16 v200, 1.0, 1.0, 0; v_mov_b32 %0, v200": False,
    LOWER_HALF + "v_cvt_f32_f16_e64 %0, v200": False,
    "v_add_f32 v200, 1.0, %1;" + LOWER_HALF + "v_mov_b32 %0, v200": True,
    "v_pk_add_f16 v200, 1.0, %1;" + LOWER_HALF + "v_mov_b32 %0, v200": False,
    SOME_LANES + "v_cndmask_b32 %0, v200, 0, s90": True,
    SOME_LANES + "v_cndmask_b32 %0, 0, v200, s90": False,
    "ds_store_b32 %1, v200; v_mov_b32 %0, 0": True,
    "ds_load_b32 %0, v200": True,
    "s_cmp_eq_u32 s90, 0; s_cbranch_scc1 0; v_mov_b32 %0, 0": True,
    "v_cmp_gt_f32 s90, 0, v200; s_and_saveexec_b32 s91, s90; s_mov_b32 exec_lo, s91; v_mov_b32 %0, 0": True,
}


@pytest.mark.parametrize(("assembly", "needs"), NEEDS_AN_UNWRITTEN_REGISTER.items())
def test_unwritten_registers_count_only_where_they_are_used(compile_probe, assembly, needs):
    lines = assembly.replace(";", "\\n")
    body = f'asm volatile("{lines}" : "=v"(sums.tile[0][0]) : "v"(Lane()) : "v200", "s90", "s91", "scc");'
    assert ("never wrote" in failures_of(compile_probe("gfx1201", body))) == needs


def test_vector_work_in_a_loop_is_caught(compile_probe):
    work = "D4R_NO_UNROLL for (int i = 0; i < 15 * op.count; ++i) sums.tile[0][0] *= sums.tile[0][1];"
    failures = failures_of(compile_probe("gfx1201", PRODUCTS + work))
    assert re.search(r"runs 15\.\d other vector instructions per WMMA", failures)


@pytest.mark.parametrize("target", CHIPS)
def test_registers_limit_the_waves(target):
    small = ("gfx1102", "gfx1103", "gfx1150", "gfx1152", "gfx1153")
    expected = [10, 8, 4] if target in small else [16, 10, 5]
    assert [CHIPS[target].blocks_per_wgp(vgprs, 0, 128) for vgprs in (96, 128, 256)] == expected


@pytest.mark.parametrize(("target", "peak_teraflops"), [("gfx1100", 123), ("gfx1201", 195)])
def test_bare_products_are_estimated_at_the_peak_rate(compile_probe, target, peak_teraflops):
    traced = run_as_finest_block(compile_probe(target, PRODUCTS), count=1000, items=9600, plane_bytes=10**9)
    times = estimate(traced, CARDS[target])
    assert 9600 * 4 * 1000 * 2 * 16**3 / times.vector == pytest.approx(peak_teraflops * 1e12, rel=0.04)
    assert times.memory == pytest.approx(1e9 / CARDS[target].bytes_per_second, rel=1e-3)
    assert times.high - times.low == pytest.approx(min(times.memory, times.vector))


def run_command(build):
    command = [sys.executable, "-m", "kernels.tools.radeon_report", build]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)


def test_the_command_fails_on_a_later_kernel_with_scratch(compile_probe, tmp_path):
    folder = tmp_path / "kernels/gfx1201"
    if not (BUILD / "kernels/gfx1201").is_dir():
        pytest.skip("the build has no gfx1201")
    shutil.copytree(BUILD / "kernels/gfx1201", folder)
    # One launch is enough here: `report` traces them all.
    launches = tmp_path / "bin/d4r-launches"
    launches.parent.mkdir()
    first = json.loads(run_tool(BUILD / "bin/d4r-launches", *FULL_SIZE))[:1]
    launches.write_text(f"#!/bin/sh\necho {shlex.quote(json.dumps(first))}\n")
    launches.chmod(0o755)
    compile_probe("gfx1201", MISSES["bytes of scratch"])
    shutil.move(tmp_path / "probe.hsaco", folder)
    result = run_command(tmp_path)
    assert result.returncode == 1
    assert "| Whole frame |" in result.stdout
    assert re.fullmatch(r"radeon_report: probe for gfx1201 uses \d+ bytes of scratch memory\n", result.stderr)


def test_the_command_names_what_it_cannot_read(tmp_path):
    assert "holds no Radeon code object" in run_command(tmp_path).stderr
    (tmp_path / "kernels/gfx1201").mkdir(parents=True)
    (tmp_path / "kernels/gfx1201/cut.hsaco").write_bytes(b"\x7fELF")
    result = run_command(tmp_path)
    assert result.returncode == 1
    assert "cut.hsaco" in result.stderr
    assert "Traceback" not in result.stderr
