"""The instance configs, as the build reads them."""

import shutil
import subprocess
from pathlib import Path

import pytest

KERNELS = Path(__file__).parents[2] / "kernels"


def read(*options):
    command = ["cmake", *options, "-P", KERNELS / "instances/instances.cmake"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def write(folder, name, text):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


@pytest.fixture
def configs(tmp_path):
    write(tmp_path / "configs", "forward/tests/f16.conf", "Conv<64, 64, 1, 2, Scalar>\n")
    return tmp_path / "configs"


def test_the_filter_chooses_among_the_profiler_set_and_keeps_the_tests_set():
    small = set(read().stderr.split())
    full = set(read("-DD4R_INSTANCES=profiler").stderr.split())
    some = set(read("-DD4R_INSTANCES=profiler", "-DD4R_INSTANCE_FILTER=^gemm/bf16/.*KM_NK").stderr.split())
    assert set() < small < some < full
    assert all(name.startswith("product_bf16_pt_p_") for name in some - small)


def test_a_config_reads_the_same_however_it_was_saved(configs):
    write(configs, "gemm/tests/bf16.conf", "\ufeff# tiles; [wide]\r\n\r\n\tGemm< 128,64 ,2,3, KM_NK >  # ok")
    result = read(f"-DD4R_INSTANCE_CONFIGS={configs}")
    assert result.stderr.split() == ["product_f16_s_s_64x64_g1_s2", "product_bf16_pt_p_128x64_g2_s3"]


@pytest.mark.parametrize(
    ("config", "line", "reason"),
    [
        ("forward/f16", "Conv<64, 64, 1, Default>", "a line is Conv<ROWS"),
        ("forward/f16", "Conv<64, 64, 1, 2, Default>; ${x} [", "a line is Conv<ROWS"),
        ("gemm/f16", "Conv<64, 64, 1, 2, Default>", "a line is Gemm<ROWS"),
        ("gemm/f16", "Gemm<64, 64, 1, 2, Default>", "FORM is MK_KN"),
        ("forward/f16", "Conv<192, 64, 3, 2, Default>", "GROUPS is 1, 2 or 4"),
        ("forward/f16", "Conv<64, 64, 2, 2, Default>", "ROWS is 128 or 256"),
        ("forward/f16", "Conv<64, 48, 1, 2, Default>", "COLUMNS is 32"),
        ("backward_data/f16", "Conv<64, 32, 1, 2, Default>", "not transposed"),
        ("forward/f16", "Conv<256, 256, 2, 2, Default>", "256 sums"),
        ("forward/f16", "Conv<64, 64, 1, 1, Default>", "STAGES is at least 2"),
        ("forward/f16", "Conv<128, 256, 2, 5, Default>", "240 KB of shared memory"),
        ("backward_weight/fp8", "Conv<64, 64, 1, 2, Default>", "fp8 is only for forward"),
        ("forward/f32", "Conv<128, 128, 2, 2, Default>", "at most 32 sums"),
        ("forward/f16", "Conv<64,64,1,2,Scalar>", "already listed"),
    ],
)
def test_a_bad_line_is_named_with_its_reason_even_in_a_set_that_is_not_built(configs, config, line, reason):
    path = write(configs, config.replace("/", "/profiler/") + ".conf", f"# a comment\n\n{line}\n")
    result = read(f"-DD4R_INSTANCE_CONFIGS={configs}")
    assert result.returncode != 0
    assert f"{path}:3: " in result.stderr
    assert reason in result.stderr


def test_a_misplaced_config_is_refused(configs):
    write(configs, "forward/tests/int8.conf", "")
    result = read(f"-DD4R_INSTANCE_CONFIGS={configs}")
    assert result.returncode != 0
    assert "int8.conf" in result.stderr


@pytest.mark.skipif(not shutil.which("clang-22"), reason="needs clang-22")
def test_an_edited_config_rebuilds_and_its_old_kernel_goes(configs, tmp_path):
    build = tmp_path / "build"
    options = [f"-DD4R_INSTANCE_CONFIGS={configs}", "-DD4R_GPU_TARGETS=gfx1201"]
    subprocess.run(["cmake", "-S", KERNELS, "-B", build, "-G", "Ninja", *options], check=True)
    old = write(build, "kernels/gfx1201/product_f16_s_s_64x64_g1_s2.hsaco", "from an earlier build")
    write(configs, "forward/tests/f16.conf", "Conv<64, 32, 1, 2, Filter1x1Stride1Pad0>\n")
    new = "kernels/gfx1201/product_f16_p_p_64x32_g1_s2.hsaco"
    subprocess.run(["ninja", "-C", build, new], check=True)
    assert (build / new).read_bytes().startswith(b"\x7fELF")
    assert not old.exists()
    assert "Conv<64, 32, 1, 2, Filter" in (build / "instances/instance_table.inc").read_text()
