"""The registers of one wave, as far as they follow from a launch's arguments. None stands for unknown."""

import functools
import re
from collections.abc import Callable, Sequence

from kernels.tools.radeon_report.chips import WAVE_LANES
from kernels.tools.radeon_report.code_object import ReportError
from kernels.tools.radeon_report.operations import OPERATIONS, WORD, comparison, to_bits

Lanes = Sequence[int | None]

ALL_LANES = WORD
ARGUMENTS_ADDRESS = 1 << 40

KEEPS_SCC = re.compile(r"mov|cselect|mul|brev|sext|pack|bfm|bitset|ctz|clz|cvt|\w+_nc_u64|\w+_f(16|32)")
HAS_CARRY_OUT = re.compile(r"\w+_co_|mad_[iu]64|div_scale")


@functools.cache
def registers(operand: str) -> tuple[str, ...]:
    """The 32-bit registers that an operand names, lowest first."""
    if match := re.fullmatch(r"([sv])\[(\d+):(\d+)\]", operand):
        return tuple(f"{match[1]}{index}" for index in range(int(match[2]), int(match[3]) + 1))
    return (operand,)


@functools.cache
def constant(operand: str) -> int | None:
    if re.fullmatch(r"-?(0x[0-9a-f]+|\d+)", operand):
        return int(operand, 0) & WORD
    if re.fullmatch(r"-?\d+\.\d+", operand):
        return to_bits(float(operand))
    return 0 if operand == "null" else None


@functools.cache
def parse(text: str) -> tuple[str, list[str], bool]:
    """The operation's name, its operands, and whether modifiers follow them."""
    opcode, _, rest = text.partition(" ")
    last, _, modifiers = rest.rpartition(", ")[2].partition(" ")
    name = re.sub(r"^[sv]_(dual_)?|_e(32|64)$", "", opcode)
    return name, [*rest.split(", ")[:-1], last], bool(modifiers)


def apply(function: Callable[..., int] | None, values: Lanes) -> int | None:
    if function is None or None in values:
        return None
    try:
        return function(*values)
    except (ArithmeticError, ValueError):  # floats out of range
        return None


class Wave:
    """Methods execute one instruction each. An operation outside OPERATIONS gives an unknown result."""

    def __init__(self, arguments: bytes, scalars: dict[str, int], first_thread: int) -> None:
        self._arguments = arguments
        self._scalars: dict[str, int | None] = {**scalars}
        self._vectors: dict[str, Lanes] = {"v0": range(first_thread, first_thread + WAVE_LANES)}
        self.exec = ALL_LANES
        self.guesses = 0

    def scalar(self, operand: str) -> int | None:
        if operand == "exec_lo":
            return self.exec
        if (value := constant(operand)) is not None:
            return value
        return apply(_join, [self._scalars.get(name) for name in registers(operand)])

    def load_scalars(self, text: str) -> None:
        _, (target, base, offset), _ = parse(text)
        extra = int(text.partition("offset:")[2] or "0", 0)
        start = apply(
            lambda a, b: a + b + extra - ARGUMENTS_ADDRESS, [self.scalar(base), self.scalar(offset)]
        )
        narrow = re.match(r"s_load_[iu](\d+)", text)
        size = int(narrow[1]) // 8 if narrow else 4 * len(registers(target))
        self._set_scalar(target, self._argument(start, size))

    def load_vectors(self, text: str) -> None:
        """Only arguments are known. RDNA4's compiler reads the narrow ones by vector loads."""
        name, operands, _ = parse(text)
        lanes = None
        if narrow := re.fullmatch(r"global_load_(?:d16_)?[ub](8|16)", name):
            extra = int(text.partition("offset:")[2].partition(" ")[0] or "0", 0)
            base, offsets = self.scalar(operands[2]), self._vector(operands[1])
            if base is not None and offsets is not None:
                starts = (apply(lambda a: a + base + extra - ARGUMENTS_ADDRESS, [lane]) for lane in offsets)
                lanes = [self._argument(start, int(narrow[1]) // 8) for start in starts]
        self._set_vector(operands[0], lanes)

    def _argument(self, start: int | None, size: int) -> int | None:
        if start is None or not 0 <= start < len(self._arguments):
            return None
        return int.from_bytes(self._arguments[start : start + size], "little")

    def run_scalar(self, text: str) -> None:
        name, operands, _ = parse(text)
        if name.startswith(("cmp", "bitcmp")):
            self._scalars["scc"] = apply(comparison(name), [self.scalar(operand) for operand in operands])
            return
        if "_saveexec" in name:
            before = self.exec
            self._set_exec(name.replace("_saveexec", ""), [self.scalar(operands[1]), before], text)
            self._set_scalar(operands[0], before)
            return
        values = [
            self.scalar(operand) for operand in operands[0 if name.startswith(("addk", "mulk")) else 1 :]
        ]
        if name == "fmac_f32":
            values.append(self.scalar(operands[0]))
        if operands[0] == "exec_lo":
            self._set_exec(name, values, text)
            return
        if name.startswith(("cselect", "addc", "add_co_ci")):
            values.append(self.scalar("scc"))
        elif name.startswith("bfe") and values[1] is not None:
            values.append(values[1] >> 16)
        result = _logic(name, values)
        self._set_scalar(operands[0], result)
        if re.fullmatch(r"(add|sub)\w*_u32", name):
            self._scalars["scc"] = apply(_carry, [result])
        elif re.match(r"add|sub|min|max|lshl\d_add", name) and not KEEPS_SCC.match(name):
            self._scalars["scc"] = None
        elif not KEEPS_SCC.match(name):
            self._scalars["scc"] = apply(lambda value: int(value != 0), [self.scalar(operands[0])])

    def run_vector(self, text: str) -> None:
        # Both halves of a dual instruction read before either writes.
        results = [self._evaluate(half) for half in text.split(" :: ")]
        for name, operands, lanes in results:
            if name.startswith("cmpx"):
                self._set_exec("and_b32", [self._mask(lanes), self.exec], text, sets_scc=False)
            elif name.startswith("cmp"):
                self._set_scalar(operands[0], self._mask(lanes))
            elif not operands[0].startswith(("v", "null")) or operands[0].startswith("vcc"):
                first_active = max(0, (self.exec & -self.exec).bit_length() - 1)
                self._set_scalar(operands[0], lanes[first_active] if lanes else None)
            else:
                self._set_vector(operands[0], lanes)
                if HAS_CARRY_OUT.match(name):
                    self._set_scalar(operands[1], self._mask(lanes and [apply(_carry, [v]) for v in lanes]))

    def _evaluate(self, text: str) -> tuple[str, list[str], Lanes | None]:
        name, operands, modified = parse(text)
        if name.startswith("cmp"):
            function, sources = comparison(name), operands[-2:]
        else:
            function = OPERATIONS.get("mov_b32" if name == "readfirstlane_b32" else name)
            sources = operands[2 if HAS_CARRY_OUT.match(name) else 1 :]
        if name == "fmac_f32":
            sources = [*sources, operands[0]]
        if function is None or modified:
            return name, operands, None
        if name in ("cndmask_b32", "add_co_ci_u32"):
            mask = self.scalar(sources[2] if len(sources) == 3 else "vcc_lo")
            bits = None if mask is None else [mask >> lane & 1 for lane in range(WAVE_LANES)]
            columns = [*map(self._vector, sources[:2]), bits]
        else:
            columns = list(map(self._vector, sources))
        known = [column for column in columns if column is not None]
        if len(known) < len(columns):
            return name, operands, None
        return name, operands, [apply(function, values) for values in zip(*known, strict=True)]

    def _vector(self, operand: str) -> Lanes | None:
        if (value := self.scalar(operand)) is not None:
            return [value] * WAVE_LANES
        words = [self._vectors[name] for name in registers(operand) if name in self._vectors]
        if len(words) < len(registers(operand)):
            return None
        return words[0] if len(words) == 1 else [apply(_join, lane) for lane in zip(*words, strict=True)]

    def _mask(self, lanes: Lanes | None) -> int | None:
        if lanes is None:
            return None
        bits = [lanes[lane] if self.exec >> lane & 1 else 0 for lane in range(WAVE_LANES)]
        return apply(lambda *known: sum(bit << lane for lane, bit in enumerate(known)), bits)

    def _set_scalar(self, operand: str, value: int | None) -> None:
        for index, name in enumerate(registers(operand)):
            self._scalars[name] = None if value is None else value >> 32 * index & WORD

    def _set_vector(self, operand: str, lanes: Lanes | None) -> None:
        for index, name in enumerate(registers(operand.partition(".")[0])):
            old = self._vectors.pop(name, [None] * WAVE_LANES)
            if lanes is None and self.exec == ALL_LANES:
                continue
            new = [
                None if value is None else value >> 32 * index & WORD
                for value in lanes or [None] * WAVE_LANES
            ]
            merged = [new[lane] if self.exec >> lane & 1 else old[lane] for lane in range(WAVE_LANES)]
            if any(value is not None for value in merged):
                self._vectors[name] = merged

    def _set_exec(self, name: str, values: Lanes, text: str, sets_scc: bool = True) -> None:
        mask = _logic(name, values)
        if mask is None and name in ("and_b32", "mov_b32"):
            # A branch on data. One lane takes the other side, so both sides count.
            self.guesses += 1
            mask = self.exec & self.exec - 1 or self.exec
        if mask is None:
            raise ReportError(f"the lanes that stay active depend on data, at `{text}`")
        self.exec = mask & WORD
        if sets_scc and not KEEPS_SCC.match(name):
            self._scalars["scc"] = int(self.exec != 0)


def _join(*words: int) -> int:
    return sum(word << 32 * index for index, word in enumerate(words))


def _carry(result: int) -> int:
    return result >> 32 & 1


def _logic(name: str, values: Lanes) -> int | None:
    """A scalar operation. One known operand can decide a mask."""
    if name == "and_b32" and 0 in values:
        return 0
    if name == "or_b32" and ALL_LANES in values:
        return ALL_LANES
    return apply(OPERATIONS.get(name), values)
