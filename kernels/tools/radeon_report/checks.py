"""The figures that every build must reach. Each function yields a line for each miss."""

import re
from collections.abc import Iterator

from kernels.tools.radeon_report.chips import CARDS
from kernels.tools.radeon_report.code_object import CodeObject
from kernels.tools.radeon_report.estimate import estimate
from kernels.tools.radeon_report.frames import TracedLaunch

FINEST_BLOCKS = {("K", stage) for stage in ("enc0", "enc1", "dec1", "dec0")}
MATRIX_INSTANCES = ("product_f16_", "product_bf16_", "product_fp8_")
MOST_VECTOR_PER_WMMA = {"gfx1201": 14}
LEAST_WAVES_PER_SIMD = {"gfx1201": 4, "gfx1100": 4}
# Of an engine's high estimate, on a target's card.
MOST_MILLISECONDS = {("Q", "gfx1201"): 1.1}


def check_code(code: CodeObject) -> Iterator[str]:
    name = f"{code.name} for {code.target}"
    if code.scratch_bytes:
        yield f"{name} uses {code.scratch_bytes} bytes of scratch memory"
    if code.spills:
        yield f"{name} spills {code.spills} registers"
    # Only true16 names a register's upper half on RDNA3. kernels/module/abi.h says why it is barred.
    if code.target.startswith("gfx11") and any(re.search(r"\bv\d+\.h\b", i.text) for i in code.instructions):
        yield f"{name} was built in true16 mode"
    # Instances read their weights as any other tensor. RDNA has no WMMA for floats.
    has_weights = code.weight_bytes or code.name.startswith(MATRIX_INSTANCES)
    if has_weights and not code.count("v_wmma"):
        yield f"{name} has weights but no v_wmma"
    if has_weights and code.count("v_dot"):
        yield f"{name} multiplies with v_dot"


def check_lanes(traced: TracedLaunch) -> Iterator[str]:
    if traced.counts.masked_wmma:
        yield f"{traced.code.name} for {traced.code.target} runs v_wmma with lanes switched off"


def check_registers(traced: TracedLaunch) -> Iterator[str]:
    if use := traced.counts.unwritten_use:
        yield (
            f"{traced.code.name} for {traced.code.target} needs a register, or a part of one, that it never "
            f"wrote: `{use.text}` at {use.address:#x}"
        )


def check_products(traced: TracedLaunch) -> Iterator[str]:
    if traced.code.count("v_wmma") and not traced.counts.wmma:
        yield f"the trace of {traced.code.name} for {traced.code.target} reaches none of its v_wmma"


def check_finest_block(traced: TracedLaunch) -> Iterator[str]:
    code = traced.code
    if (traced.launch.engine, traced.launch.stage) not in FINEST_BLOCKS:
        return
    name = f"{code.name} for {code.target}"
    if traced.counts.guesses:
        yield f"{name} branches on values that the trace does not know, so its counts are not exact"
    if (most := MOST_VECTOR_PER_WMMA.get(code.target)) and traced.vector_per_wmma > most:
        yield f"{name} runs {traced.vector_per_wmma:.1f} other vector instructions per WMMA, over {most}"
    if (least := LEAST_WAVES_PER_SIMD.get(code.target)) and code.waves_per_simd < least:
        yield f"{name} fits {code.waves_per_simd} waves on a SIMD, under {least}"


def check_frames(full_size: list[TracedLaunch]) -> Iterator[str]:
    for (engine, target), most in MOST_MILLISECONDS.items():
        card = CARDS[target]
        frame = [each for each in full_size if (each.launch.engine, each.code.target) == (engine, target)]
        high = 1e3 * sum(estimate(traced, card).high for traced in frame)
        if high > most:
            yield f"{engine} has a high estimate of {high:.2f} ms on an {card.name}, over {most}"
