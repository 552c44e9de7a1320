"""Follows one wave through RADV's disassembly, and counts what it executes.

It computes only the first lane, and takes the others to go the same way. The op's arguments are known, so
loops count by their trips and only the frame's formats count. Pixels are unknown: where lanes may part on
them, both sides count, but not the atomics for a new peak or a repair. Where the whole wave branches on them,
the caller chooses the way.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping
from enum import Enum, auto

from kernels.tools.radeon_report import operations
from kernels.tools.radeon_report.code_object import ReportError
from kernels.tools.radeon_report.operations import WORD, signed, to_bits, to_float
from kernels.tools.radeon_report.wave import HAS_CARRY_OUT, KEEPS_SCC, apply, constant, parse, registers

MOST_INSTRUCTIONS = 100_000

# The window of samples is found in floats.
OPERATIONS: dict[str, Callable[..., int]] = operations.OPERATIONS | {
    "cvt_f32_i32": lambda a: to_bits(signed(a)),
    "cvt_i32_f32": lambda a: int(to_float(a)),
    "floor_f32": lambda a: to_bits(math.floor(to_float(a))),
    "fma_f32": lambda a, b, c: to_bits(to_float(a) * to_float(b) + to_float(c)),
    "readfirstlane_b32": lambda a: a,
    "andn2_b32": lambda a, b: a & ~b,
    "orn2_b32": lambda a, b: a | ~b,
    "nand_b32": lambda a, b: ~(a & b),
    "nor_b32": lambda a, b: ~(a | b),
    "bfm_b32": lambda width, offset: (1 << width) - 1 << offset,
}

_SLOW = re.compile(r"v_(s_)?(exp|log|rcp|rsq|sqrt)_|v_mul_(lo|hi)_[iu]32|v_mad_(co_)?[iu]64")
_NO_EFFECT = re.compile(r"s_(wait|delay|clause|nop|barrier|sendmsg|set|inst_pre|round|denorm)|\w+_(inv|wb)\b")
_MASK_LOGIC = re.compile(r"(mov|cselect|not|n?and|n?or|xor|(and|or)(n2|_not1))(_saveexec)?_b64")
_ALIASES = {"exec_lo": "exec", "vcc_lo": "vcc", "src_scc": "scc"}
_UNDECODED = "(invalid instruction)"


class Kind(Enum):
    VECTOR = auto()  # arithmetic but WMMA; a dual instruction counts once
    SLOW = auto()  # those of them that run at a quarter of the rate
    WMMA = auto()
    SCALAR = auto()
    SHARED = auto()
    MEMORY = auto()  # of the vector unit


class Listing:
    def __init__(self, text: str) -> None:
        self.instructions: list[str] = []
        self.labels: dict[str, int] = {}
        for line in text.partition("/* constant data */")[0].splitlines():
            line = line.partition(";")[0].strip()
            if line.endswith(":"):
                self.labels[line[:-1]] = len(self.instructions)
            elif repeated := re.fullmatch(r"\(then repeated (\d+) times\)", line):
                self.instructions += self.instructions[-1:] * int(repeated[1])
            elif line:
                self.instructions.append(line)


class Lane:
    """Registers by name. None stands for unknown, and a mask is all ones or all zeros."""

    def __init__(self, memory: Mapping[int, bytes], wave: int, lanes: int) -> None:
        self._memory = memory
        # Zeros make it the first group, with its arguments at address 0. RDNA3 and RDNA4 number their waves.
        self.values: dict[str, int | None] = dict.fromkeys(["s2", "s3", "s4", "s5", "ttmp7", "ttmp9"], 0)
        self.values |= {"s6": wave << 20, "ttmp8": wave << 25, "v0": wave * lanes, "exec": WORD}

    def read(self, operand: str) -> int | None:
        """The lowest word."""
        value = constant(operand)
        return self.values.get(_ALIASES.get(operand, registers(operand)[0])) if value is None else value

    def _read_wide(self, operand: str) -> int | None:
        return apply(lambda low, high=0: low | high << 32, [*map(self.read, registers(operand))])

    def write(self, operand: str, value: int | None) -> None:
        names = registers(_ALIASES.get(operand, operand).partition(".")[0])
        self.values |= dict.fromkeys(names)
        self.values[names[0]] = None if value is None else value & WORD

    def load_scalars(self, text: str) -> None:
        _, (target, base, offset), _ = parse(text)
        extra = int(text.partition("offset:")[2] or "0", 0)
        start = apply(lambda a, b: a + b + extra, [self._read_wide(base), self.read(offset)])
        for index, name in enumerate(registers(target)):
            self.write(name, None if start is None else self._word_at(start + 4 * index))

    def _word_at(self, address: int) -> int | None:
        for start, data in self._memory.items():
            if start <= address < start + len(data):
                return int.from_bytes(data[address - start :][:4], "little")
        return None

    def run_scalar(self, text: str) -> None:
        name, operands, _ = parse(text)
        values = [self.read(operand) for operand in operands]
        if name.startswith(("cmp", "bitcmp")):
            wide = name.endswith("64")
            self.values["scc"] = apply(
                operations.comparison(name), [*map(self._read_wide, operands)] if wide else values
            )
            return
        if name == "mov_b64" and operands[0].startswith("s["):
            words = [
                *map(self.read, registers(operands[1])),
                apply(lambda low: -(low >> 31) & WORD, values[1:]),
            ]
            self.values |= zip(registers(operands[0]), words, strict=False)
            return
        if name == "bfm_b64":
            field = apply(OPERATIONS["bfm_b32"], values[1:])
            words = [apply(lambda whole: whole & WORD, [field]), apply(lambda whole: whole >> 32, [field])]
            self.values |= zip(registers(_ALIASES.get(operands[0], operands[0])), words, strict=False)
            return
        if _MASK_LOGIC.fullmatch(name):
            name = name.replace("_b64", "_b32")
        if "_saveexec" in name:
            before = self.read("exec")
            self.write("exec", apply(OPERATIONS.get(name.replace("_saveexec", "")), [values[1], before]))
            self.write(operands[0], before)
            self.values["scc"] = None
            return
        sources = values if name.startswith(("addk", "mulk")) else values[1:]
        if name.startswith(("cselect", "addc", "add_co_ci")):
            sources.append(self.read("scc"))
        elif name.startswith("bfe"):
            sources.append(apply(lambda field: field >> 16, sources[1:]))
        elif name == "fmac_f32":
            name, sources = "fma_f32", [*sources, values[0]]
        result = apply(OPERATIONS.get(name), sources)
        self.write(operands[0], result)
        if KEEPS_SCC.match(name):
            return
        if re.match(r"(add|sub|lshl\d_add)\w*_u32", name):
            self.values["scc"] = apply(lambda whole: whole >> 32 & 1, [result])
        elif re.match(r"add|sub|min|max", name):
            self.values["scc"] = None
        else:
            self.values["scc"] = apply(lambda whole: int(whole & WORD != 0), [result])

    def run_vector(self, text: str) -> None:
        active = self.read("exec")
        # Both halves of a dual instruction read before either writes.
        for name, operands, result in [self._evaluate(half) for half in text.split(" :: ")]:
            if name.startswith("cmp"):
                mask = apply(lambda holds, lanes: -holds & lanes, [result, active])
                self.write("exec" if name.startswith("cmpx") else operands[0], mask)
            elif active != 0:
                self.write(operands[0], result if active else None)
                if HAS_CARRY_OUT.match(name):
                    self.write(operands[1], None)

    def _evaluate(self, text: str) -> tuple[str, list[str], int | None]:
        name, operands, modified = parse(text)
        values = [self.read(operand) for operand in operands]
        if modified or name.endswith("_sdwa"):
            return name, operands, None
        if name.startswith("cmp"):
            return name, operands, apply(operations.comparison(name), values[-2:])
        if name == "fmac_f32":
            return name, operands, apply(OPERATIONS["fma_f32"], [*values[1:], values[0]])
        if name == "cndmask_b32" and len(values) == 3:
            values.append(self.read("vcc"))
        return name, operands, None if HAS_CARRY_OUT.match(name) else apply(OPERATIONS.get(name), values[1:])


def _execute(text: str, lane: Lane, counts: Counter[Kind]) -> None:
    if text == _UNDECODED:
        counts[Kind.VECTOR] += 1  # Mesa's disassembler knows fewer forms than its compiler
    elif text.startswith("v_"):
        counts[Kind.WMMA if text.startswith("v_wmma") else Kind.VECTOR] += 1
        counts[Kind.SLOW] += bool(_SLOW.match(text))
        lane.run_vector(text)
    elif text.startswith("s_"):
        counts[Kind.SCALAR] += 1
        (lane.load_scalars if text.startswith("s_load") else lane.run_scalar)(text)
    else:
        counts[Kind.SHARED if text.startswith("ds_") else Kind.MEMORY] += 1
        if not re.match(r"\w+_(store|write)", text):
            lane.write(parse(text)[1][0], None)


def trace(listing: Listing, lane: Lane, jump_on_pixels: bool) -> Counter[Kind]:
    counts: Counter[Kind] = Counter()
    index = 0
    for _ in range(MOST_INSTRUCTIONS):
        text = listing.instructions[index]
        index += 1
        if text == "s_endpgm":
            return counts
        if text.startswith("s_branch"):
            index = listing.labels[text.split()[1]]
        elif branch := re.fullmatch(r"s_cbranch_(scc|vcc|exec)(\w+) (\w+)", text):
            value, target = lane.read(branch[1]), listing.labels[branch[3]]
            if value is not None:
                jumps = (value == 0) == (branch[2] in ("0", "z"))
            elif target < index:
                raise ReportError(f"the trips of the loop at {branch[3]} are not known")
            elif branch[1] == "exec":
                jumps = any("_atomic_" in skipped for skipped in listing.instructions[index:target])
            else:
                jumps = jump_on_pixels
            index = target if jumps else index
        elif not _NO_EFFECT.match(text):
            _execute(text, lane, counts)
    raise ReportError(f"a wave does not end within {MOST_INSTRUCTIONS} instructions")
