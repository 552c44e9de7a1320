"""Follows one wave through a kernel's disassembly, and counts what it executes.

It computes the integer arithmetic and the masks of all 32 lanes, so loops count by their trips. Pixels and
weights are unknown to it. Where lanes may part on them it runs both sides, and where the whole wave branches
on them it falls through. Each such case counts as a guess. A loop whose trips depend on them is an error. So
is one that depends on an opcode missing from operations.py: add it there.
"""

import re
from collections import Counter
from dataclasses import dataclass, fields

from kernels.tools.radeon_report.chips import LDS_LATENCY_CYCLES, MEMORY_LATENCY_CYCLES, WAVE_LANES
from kernels.tools.radeon_report.code_object import CodeObject, Instruction, ReportError
from kernels.tools.radeon_report.operations import WORD, signed_field
from kernels.tools.radeon_report.unwritten import Unwritten
from kernels.tools.radeon_report.wave import ALL_LANES, ARGUMENTS_ADDRESS, Wave

MOST_INSTRUCTIONS = 2_000_000

_QUARTER_RATE = re.compile(r"v_(s_)?(exp|log|rcp|rsq|sqrt|sin|cos)_|v_mul_(lo|hi)_[iu]32|v_mad_(co_)?[iu]64")
_NO_EFFECT = re.compile(r"s_(delay|clause|nop|barrier|sendmsg|set|inst_pre|wait_alu|waitcnt_)|\w+_(inv|wb)\b")
_WAITS = re.compile(r"(vm|lgkm)cnt\((\d+)\)")


@dataclass
class Counts:
    wmma: int = 0
    masked_wmma: int = 0  # with some lanes switched off
    other_vector: int = 0  # arithmetic; a dual instruction counts once
    memory_instructions: int = 0  # of the vector unit, to device memory or LDS
    stores: int = 0  # to device memory
    vector_cycles: int = 0
    cache_bytes: int = 0
    lds_bytes: int = 0
    cycles_alone: int = 0  # with nothing else on the SIMD to hide its waits
    guesses: int = 0  # branches on values that the trace does not know
    unwritten_use: Instruction | None = None  # the first that needs a value which was never written


def mean_of(waves: list[Counts]) -> Counts:
    """Of a block's waves. They wait for the slowest, and a fault of one is a fault of all."""
    mean = Counts(unwritten_use=next((wave.unwritten_use for wave in waves if wave.unwritten_use), None))
    for name in {field.name for field in fields(Counts)} - {"unwritten_use"}:
        values = [getattr(wave, name) for wave in waves]
        of_any = name in ("masked_wmma", "cycles_alone", "guesses")
        setattr(mean, name, max(values) if of_any else round(sum(values) / len(values)))
    return mean


class Tracer:
    def __init__(self, code: CodeObject, arguments: bytes, blocks: int, block: int, wave: int) -> None:
        segment = bytearray(arguments)
        hidden = {"block_count_x": blocks, "group_size_x": code.threads}
        for name, (offset, size) in code.hidden_arguments.items():
            segment = segment.ljust(offset, b"\0") + hidden.get(name, 0).to_bytes(size, "little")
        scalars = {
            f"s{code.arguments_sgpr}": ARGUMENTS_ADDRESS & WORD,
            f"s{code.arguments_sgpr + 1}": ARGUMENTS_ADDRESS >> 32,
            "ttmp9" if code.target.startswith("gfx12") else f"s{code.block_sgpr}": block,
        }
        self._code = code
        self._wave = Wave(bytes(segment), scalars, first_thread=wave * WAVE_LANES)
        self._unwritten = Unwritten(
            self._wave, [f"s{index}" for index in range(code.block_sgpr)] + [*scalars]
        )
        self._counts = Counts()
        self._visits: Counter[int] = Counter()  # by address
        # When each load in flight ends.
        self._loads: dict[str, list[int]] = {"vm": [], "lgkm": []}

    def run(self) -> Counts:
        instructions = self._code.instructions
        index_of = {instruction.address: index for index, instruction in enumerate(instructions)}
        index = 0
        for _ in range(MOST_INSTRUCTIONS):
            instruction = instructions[index]
            index += 1
            self._visits[instruction.address] += 1
            if instruction.text == "s_endpgm":
                self._counts.guesses += self._wave.guesses
                return self._counts
            if instruction.text.startswith(("s_branch", "s_cbranch")):
                if (address := self._branch(instruction)) is not None:
                    index = index_of[address]
            else:
                self._execute(instruction)
        raise ReportError(f"a wave does not end within {MOST_INSTRUCTIONS} instructions")

    def _branch(self, instruction: Instruction) -> int | None:
        target = instruction.address + 4 + 4 * signed_field(int(instruction.text.split()[1]), 0, 16)
        if condition := re.fullmatch(r"s_cbranch_(scc|vcc|exec)(\w+)", instruction.opcode):
            register = "scc" if condition[1] == "scc" else f"{condition[1]}_lo"
            self._note(instruction, self._unwritten.branch(register))
            value = self._wave.scalar(register)
            # A compiler may also lay one side of a choice out earlier. Only a loop has come from there.
            is_loop = (
                target <= instruction.address and self._visits[target] >= self._visits[instruction.address]
            )
            if value is None and is_loop:
                raise ReportError(
                    f"the trips of the loop that ends at {instruction.address:#x} are not known"
                )
            self._counts.guesses += value is None
            if value is None or (value == 0) != (condition[2] in ("0", "z")):
                return None
        return target

    def _note(self, instruction: Instruction, uses_unwritten: bool) -> None:
        if uses_unwritten and self._counts.unwritten_use is None:
            self._counts.unwritten_use = instruction

    def _execute(self, instruction: Instruction) -> None:
        text = instruction.text
        if _NO_EFFECT.match(text):
            return
        if text.startswith("s_wait"):
            self._wait(text)
        elif text.startswith("v_"):
            self._compute(instruction)
        elif text.startswith("s_load"):
            self._note(instruction, self._unwritten.load_scalars(text))
            self._wave.load_scalars(text)
        elif text.startswith(("s_setpc", "s_swappc", "s_call")):
            raise ReportError(f"the trace cannot follow `{text}`")
        elif text.startswith("s_"):
            self._counts.cycles_alone += 1
            self._note(instruction, self._unwritten.run_scalar(text))
            self._wave.run_scalar(text)
        else:
            self._access(instruction)

    def _compute(self, instruction: Instruction) -> None:
        counts, text = self._counts, instruction.text
        if text.startswith("v_wmma"):
            counts.wmma += 1
            counts.masked_wmma += self._wave.exec != ALL_LANES
            cycles = self._code.chip.f16_wmma_cycles // (2 if "_fp8" in text else 1)
        else:
            counts.other_vector += 1
            cycles = 4 if _QUARTER_RATE.match(text) else 1
        counts.vector_cycles += cycles
        counts.cycles_alone += cycles
        if text != "v_nop":
            self._note(instruction, self._unwritten.run_vector(text))
            self._wave.run_vector(text)

    def _access(self, instruction: Instruction) -> None:
        counts, text, opcode = self._counts, instruction.text, instruction.opcode
        bits = int(re.findall(r"_[biuf](\d+)", opcode)[-1]) * (2 if "2addr" in opcode else 1)
        size = WAVE_LANES * max(4, bits // 8)
        stores = "store" in opcode or ("atomic" in opcode and not re.search("glc|RETURN", text))
        self._note(instruction, self._unwritten.access(text, stores))
        counts.memory_instructions += 1
        counts.cycles_alone += 1
        if opcode.startswith("ds_"):
            counts.lds_bytes += size
            self._loads["lgkm"].append(counts.cycles_alone + LDS_LATENCY_CYCLES)
        else:
            counts.cache_bytes += size
            counts.stores += stores and self._wave.exec != 0
            if not stores:
                self._loads["vm"].append(counts.cycles_alone + MEMORY_LATENCY_CYCLES)
        if not stores:
            self._wave.load_vectors(text)

    def _wait(self, text: str) -> None:
        opcode, _, operand = text.partition(" ")
        limits = {queue: int(limit) for queue, limit in _WAITS.findall(operand)}
        if opcode == "s_wait_loadcnt_dscnt":
            limits["vm"], limits["lgkm"] = divmod(int(operand, 0), 256)
        elif opcode == "s_wait_loadcnt":
            limits["vm"] = int(operand, 0)
        elif opcode.endswith("_dscnt"):
            limits["lgkm"] = int(operand, 0) % 256
        for queue, limit in limits.items():
            loads = self._loads[queue]
            while len(loads) > limit:
                self._counts.cycles_alone = max(self._counts.cycles_alone, loads.pop(0))


def trace(code: CodeObject, arguments: bytes, blocks: int, block: int, wave: int) -> Counts:
    try:
        return Tracer(code, arguments, blocks, block, wave).run()
    except ReportError as error:
        raise ReportError(f"{code.name} for {code.target}: {error}") from None
