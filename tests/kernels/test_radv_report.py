"""Q's Vulkan shader reaches its figures on RADV, and the trace counts what a wave executes."""

import os
from dataclasses import replace
from pathlib import Path

import pytest

from kernels.tools.radeon_report.code_object import ReportError
from kernels.tools.radv_report.report import DECK, TARGETS, measure, to_markdown
from kernels.tools.radv_report.trace import Kind, Lane, Listing, trace

BUILD = Path(os.environ.get("D4R_BUILD_DIR", Path(__file__).parents[2] / "build"))
needs_mesa = pytest.mark.skipif(not (BUILD / "mesa").exists(), reason="tests/run has not unpacked Mesa")

# What the layers alone take, at two products an instruction.
FULL_PRODUCTS, SLIM_PRODUCTS = 4288, 2368


@needs_mesa
def test_the_deck_figure():
    full, slim = measure(BUILD, DECK)
    assert [*full.failures(), *slim.failures()] == []
    assert FULL_PRODUCTS < full.inside[Kind.VECTOR] <= 6000
    assert SLIM_PRODUCTS < slim.inside[Kind.VECTOR] <= 4100
    assert full.shader.statistics["VGPRs"] <= 128, "fewer waves would fit"
    assert "| Steam Deck (vangogh) | 1280x800, 2x | halves | slim |" in to_markdown([slim])
    assert "over 6000" in next(replace(full, inside={Kind.VECTOR: 6001}).failures())


@needs_mesa
def test_matrices_on_rdna4_are_loaded_whole():
    (figures,) = measure(BUILD, TARGETS[-1])
    assert list(figures.failures()) == []
    assert figures.inside[Kind.WMMA] == 68
    assert figures.inside[Kind.MEMORY] < 150


def count(text, wave=0, jump_on_pixels=False):
    memory = {0: (3).to_bytes(4, "little")}
    return trace(Listing(text + "\ns_endpgm"), Lane(memory, wave, 64), jump_on_pixels)[Kind.VECTOR]


LOOP = """s_load_dword s8, s[2:3], {offset}
BB1:
v_pk_fma_f16 v1, s9, v2, v1 ; cc0e4028
(then repeated 4 times)
s_add_u32 s8, s8, -1
s_cmp_lg_i32 s8, 0
s_cbranch_scc1 BB1"""


def test_a_loop_counts_by_its_trips():
    assert count(LOOP.format(offset="null")) == 15
    with pytest.raises(ReportError, match="trips of the loop at BB1"):
        count(LOOP.format(offset="0x40"))


def test_a_wave_skips_what_its_lanes_are_not_in():
    text = "v_cmpx_gt_u32_e32 64, v0\ns_cbranch_execz BB1\nv_mov_b32_e32 v1, 0\nBB1:"
    assert [count(text, wave) for wave in (0, 1)] == [2, 1]


def test_branches_on_pixels():
    part = "v_cmpx_gt_f32_e32 v2, v3\ns_cbranch_execz BB1\nv_mov_b32_e32 v1, 0\n{}BB1:"
    assert count(part.format(""), jump_on_pixels=True) == 2
    assert count(part.format("global_atomic_umax v1, v2, s[4:5]\n")) == 1
    whole = "s_cmp_eq_i32 s20, 0\ns_cbranch_scc0 BB1\nv_mov_b32_e32 v1, 0\nBB1:"
    assert [count(whole, jump_on_pixels=jump) for jump in (False, True)] == [1, 0]
