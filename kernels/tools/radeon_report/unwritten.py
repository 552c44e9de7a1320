"""Follows the values that come from registers, or parts of them, which a wave has never written.

A compiler may compute with such values and throw the result away. If one is stored, is an address or decides
a branch, it has lost a value of the program's.

That finds a half that true16 drops, unless the register held older packed values, which no trace can tell
from wanted ones. The self-test sees that loss. A false alarm asks for a rule in dependence.py.
"""

import functools
import re
from collections.abc import Iterable

from kernels.tools.radeon_report.dependence import Marks, Source, propagate, selected, union
from kernels.tools.radeon_report.operations import WORD
from kernels.tools.radeon_report.wave import HAS_CARRY_OUT, KEEPS_SCC, Wave, parse, registers

Byte = tuple[str, int]  # of a register

_REGISTER = re.compile(r"\b([sv](?:\d+|\[\d+:\d+\])|vcc_lo|vcc_hi|scc)(?:\.([lh]))?")
_MAKES_A_NUMBER = re.compile(r"(?!cvt_pk|cvt_f16).*_[fiu](32|64)(_|$)")
_VECTOR = re.compile(r"v[\d\[]")
_HALVES: dict[str | None, range] = {None: range(4), "l": range(2), "h": range(2, 4)}


@functools.cache
def bytes_of(operand: str, half: str | None = None) -> tuple[Byte, ...]:
    """Lowest first. A constant has none."""
    if not (match := _REGISTER.search(operand)):
        return ()
    return tuple((name, byte) for name in registers(match[1]) for byte in _HALVES[half or match[2]])


@functools.cache
def written_half(name: str, text: str) -> str | None:
    """For instructions that keep the other half without saying so in their operand."""
    if name == "cvt_pk_fp8_f32":
        return "lh"[selected(text, "op_sel", 0)[2]]
    if re.search("mixhi|d16_hi", name):
        return "h"
    return "l" if re.search("mixlo|d16", name) else None


@functools.cache
def sources_of(text: str) -> tuple[list[str], str | None]:
    """What a vector instruction reads, and apart from that the mask of lanes that chooses or is a carry."""
    name, operands, _ = parse(text)
    sources = operands[2 if HAS_CARRY_OUT.match(name) else 0 if name.startswith("cmpx") else 1 :]
    if name.startswith("cndmask") or "_co_ci_" in name:
        return sources[:2], sources[2] if len(sources) == 3 else "vcc_lo"
    return [*sources, operands[0]] if "fmac" in name else sources, None


@functools.cache
def as_ordinary(text: str) -> tuple[frozenset[str], frozenset[str], bool] | None:
    """If the instruction only writes whole vector registers: those that it reads, those that it writes, and
    whether they become numbers."""
    name, operands, _ = parse(text)
    sources, mask = sources_of(text)
    target = bytes_of(operands[0], written_half(name, text))
    if (
        name.startswith("cmp")
        or HAS_CARRY_OUT.match(name)
        or len(target) < 4
        or not _VECTOR.match(operands[0])
    ):
        return None
    read = frozenset(register for source in (*sources, mask or "") for register, _ in bytes_of(source))
    return read, frozenset(register for register, _ in target), bool(_MAKES_A_NUMBER.match(name))


class Unwritten:
    """Call each method before `wave` executes the instruction. They return whether it is at fault."""

    def __init__(self, wave: Wave, written: list[str]) -> None:
        self._wave = wave
        # The lanes of each byte. What is missing has never been written.
        self._vectors: dict[Byte, int] = dict.fromkeys(bytes_of("v0"), 0)
        # The bits, since lanes' masks are merged into registers that start with nothing.
        self._scalars: dict[str, int] = dict.fromkeys(written, 0)
        # The vector registers that hold a float or an integer, and not packed values.
        self._numbers: set[str] = set()
        # The registers that have no mark at all. Most instructions need no more than this.
        self._clean = {"v0", *written}

    def branch(self, condition: str) -> bool:
        return self._bits(condition) != 0

    def load_scalars(self, text: str) -> bool:
        target, *address = parse(text)[1]
        at_fault = any(map(self._bits, address))
        self._set_bits(target, 0)
        return at_fault

    def run_scalar(self, text: str) -> bool:
        name, (target, *sources), _ = parse(text)
        if name.startswith(("cmp", "bitcmp")):
            self._set_bits("scc", union(map(self._bits, [target, *sources])))
            return False
        if "_saveexec" in name:
            bits = self._scalar_result(name.replace("_saveexec", ""), [*sources, "exec_lo"])
            self._set_bits(target, 0)
            self._set_bits("scc", 0)
            return bits != 0
        if name == "mov_b64":
            moved = [self._bits(word) for word in registers(sources[0])]
            for word, bits in zip(registers(target), moved * 2, strict=False):
                self._set_bits(word, bits)
            return False
        if name.startswith(("addk", "mulk", "fmac")):
            sources.append(target)
        bits = self._scalar_result(name, sources)
        self._set_bits(target, bits)
        if not KEEPS_SCC.match(name):
            self._set_bits("scc", bits)
        return target == "exec_lo" and bits != 0

    def run_vector(self, text: str) -> bool:
        parts = text.split(" :: ")
        ordinary = [each for each in map(as_ordinary, parts) if each and each[0] | each[1] <= self._clean]
        if len(ordinary) == len(parts):
            for _, names, is_number in ordinary:
                self._note_numbers(names, is_number)
            return False
        # Both halves of a dual instruction read before either writes.
        at_fault = False
        for part, marks in [(part, self._vector_result(part)) for part in parts]:
            name, operands, _ = parse(part)
            if name.startswith("cmpx"):
                at_fault = any(marks)
            elif name.startswith("cmp"):
                self._set_bits(operands[0], union(marks))
            elif not _VECTOR.match(operands[0]):
                self._set_bits(operands[0], WORD if any(marks) else 0)
            else:
                self._write(
                    bytes_of(operands[0], written_half(name, part)), marks, bool(_MAKES_A_NUMBER.match(name))
                )
                if HAS_CARRY_OUT.match(name):
                    self._set_bits(operands[1], union(marks))
        return at_fault

    def access(self, text: str, stores: bool) -> bool:
        name, operands, _ = parse(text)
        if re.match("ds_(b?permute|swizzle)", name):
            return self.run_vector(text)
        half = written_half(name, text)
        used = [bytes_of(operand) for operand in operands[0 if stores else 1 :]]
        if stores and (narrow := re.search(r"_b(8|16)", name)):
            used[1] = bytes_of(operands[1], half)[: int(narrow[1]) // 8]
        at_fault = any(any(self._read(part)) for part in used)
        if not stores:
            target = bytes_of(operands[0], half)
            self._write(target, (0,) * len(target))
        return at_fault

    def _scalar_result(self, name: str, sources: list[str]) -> int:
        bits = [self._bits(source) for source in sources]
        if name.startswith("cselect") and (choice := self._wave.scalar("scc")) is not None:
            return bits[1 - choice]
        if name.startswith(("cselect", "addc", "subb", "add_co_ci", "sub_co_ci")) and self._bits("scc"):
            return WORD
        if logic := re.fullmatch(r"n?(and|or)(_not1)?_b32", name):
            # A known bit may decide the result alone.
            first, second = (self._wave.scalar(source) for source in sources)
            if logic[2] and second is not None:
                second = ~second
            deciding = [
                0 if value is None else ~value if logic[1] == "and" else value for value in (first, second)
            ]
            return bits[0] & ~deciding[1] | bits[1] & ~deciding[0]
        if re.match("mov|not|xn?or|cselect", name):
            return union(bits)
        return WORD if any(bits) else 0

    def _vector_result(self, text: str) -> Marks:
        name, operands, _ = parse(text)
        size = max(1, len(bytes_of(operands[0])))
        sources, mask = sources_of(text)
        lanes_in = self._bits(mask) & self._wave.exec if mask else 0
        values = [self._read(bytes_of(source)) or (0,) * 4 for source in sources]
        if not any(map(any, values)):
            return (lanes_in,) * size
        if mask is not None and name.startswith("cndmask"):
            choice = self._wave.scalar(mask)
            takes = (WORD, WORD) if choice is None else (~choice, choice)
            return tuple(a & takes[0] | b & takes[1] | lanes_in for a, b in zip(*values, strict=False))
        known = [
            Source(marks, self._wave.scalar(source)) for marks, source in zip(values, sources, strict=True)
        ]
        return tuple(lanes | lanes_in for lanes in propagate(name, text, known, size))

    def _read(self, place: tuple[Byte, ...]) -> Marks:
        """In the active lanes."""
        active = self._wave.exec
        if place and place[0][0].startswith(("s", "vcc")):
            return tuple(
                active if self._scalars.get(name, WORD) >> 8 * byte & 0xFF else 0 for name, byte in place
            )
        return tuple(self._vectors.get(byte, WORD) & active for byte in place)

    def _write(self, place: tuple[Byte, ...], marks: Marks, is_number: bool = False) -> None:
        active = self._wave.exec
        names = [name for name, _ in place[::4]]
        if len(place) == 2 and names[0] in self._numbers:
            # What is left of a number means nothing, and so counts as never written.
            self._write(bytes_of(names[0]), (WORD,) * 4)
        self._note_numbers(names, is_number and len(place) > 2)
        for byte, lanes in zip(place, marks, strict=False):
            self._vectors[byte] = self._vectors.get(byte, WORD) & ~active | lanes & active
        for name in names:
            self._note_clean(name, not any(self._vectors.get(byte, WORD) for byte in bytes_of(name)))

    def _note_numbers(self, names: Iterable[str], are_numbers: bool) -> None:
        (self._numbers.update if are_numbers else self._numbers.difference_update)(names)

    def _note_clean(self, name: str, is_clean: bool) -> None:
        (self._clean.add if is_clean else self._clean.discard)(name)

    def _bits(self, operand: str) -> int:
        return union(self._scalars.get(name, WORD) for name, _ in bytes_of(operand)[::4])

    def _set_bits(self, operand: str, bits: int) -> None:
        for name, _ in bytes_of(operand)[::4]:
            self._scalars[name] = bits & WORD
            self._note_clean(name, bits & WORD == 0)
