"""The arithmetic that addresses and loop counts go through, for one lane.

Names are opcodes without their `s_` or `v_`. Values are unsigned, and the caller cuts results to size.
"""

import math
import operator
import struct
from collections.abc import Callable

WORD = 0xFFFFFFFF


def signed(bits: int) -> int:
    return (bits & WORD) - (bits & 1 << 31) * 2


def to_float(bits: int) -> float:
    return float(struct.unpack("<f", struct.pack("<I", bits))[0])


def to_bits(value: float) -> int:
    return int(struct.unpack("<I", struct.pack("<f", value))[0])


def field(value: int, offset: int, width: int) -> int:
    return value >> (offset & 31) & (1 << (width & 31)) - 1


def signed_field(value: int, offset: int, width: int) -> int:
    bits = field(value, offset, width)
    return bits - (bits << 1 & 1 << (width & 31))


def reciprocal(bits: int) -> int:
    return to_bits(1 / to_float(bits))


_SPELLINGS: dict[str, Callable[..., int]] = {
    "mov_b32 mov_b64": lambda a: a,
    "movk_i32 sext_i32_i16": lambda a: signed_field(a, 0, 16),
    "not_b32": operator.invert,
    "brev_b32 bfrev_b32": lambda a: int(f"{a:032b}"[::-1], 2),
    "abs_i32": lambda a: abs(signed(a)),
    "and_b32 and_b64": operator.and_,
    "or_b32 or_b64": operator.or_,
    "xor_b32 xor_b64": operator.xor,
    "and_not1_b32": lambda a, b: a & ~b,
    "or_not1_b32": lambda a, b: a | ~b,
    "or3_b32": lambda a, b, c: a | b | c,
    "and_or_b32": lambda a, b, c: a & b | c,
    "bfi_b32": lambda mask, a, b: mask & a | ~mask & b,
    "bfe_u32": field,
    "bfe_i32": signed_field,
    "add_i32 add_u32 add_co_i32 add_co_u32 add_nc_u32 add_nc_u64": operator.add,
    "add3_u32 addc_u32 add_co_ci_u32": lambda a, b, c: a + b + c,
    "addk_i32 addk_co_i32": lambda a, b: a + signed_field(b, 0, 16),
    "sub_i32 sub_u32 sub_co_i32 sub_co_u32 sub_nc_u32": operator.sub,
    "subrev_nc_u32": lambda a, b: b - a,
    "mul_i32 mul_lo_u32 mul_u32_u24 mul_i32_i24 mul_u64": operator.mul,
    "mulk_i32": lambda a, b: a * signed_field(b, 0, 16),
    "mul_hi_u32": lambda a, b: a * b >> 32,
    "mul_hi_i32": lambda a, b: signed(a) * signed(b) >> 32,
    "mad_u32_u24 mad_i32_i24 mad_u64_u32 mad_co_u64_u32": lambda a, b, c: a * b + c,
    "lshl_b32": lambda a, shift: a << (shift & 31),
    "lshr_b32": lambda a, shift: a >> (shift & 31),
    "ashr_i32": lambda a, shift: signed(a) >> (shift & 31),
    "lshlrev_b32": lambda shift, a: a << (shift & 31),
    "lshrrev_b32": lambda shift, a: a >> (shift & 31),
    "ashrrev_i32": lambda shift, a: signed(a) >> (shift & 31),
    "lshl_add_u32": lambda a, shift, b: (a << (shift & 31)) + b,
    "lshl1_add_u32": lambda a, b: (a << 1) + b,
    "lshl2_add_u32": lambda a, b: (a << 2) + b,
    "lshl3_add_u32": lambda a, b: (a << 3) + b,
    "lshl4_add_u32": lambda a, b: (a << 4) + b,
    "lshl_or_b32": lambda a, shift, b: a << (shift & 31) | b,
    "add_lshl_u32": lambda a, b, shift: a + b << (shift & 31),
    "min_u32 min3_u32": min,
    "max_u32 max3_u32": max,
    "min_i32 min3_i32": lambda *values: min(map(signed, values)),
    "max_i32 max3_i32": lambda *values: max(map(signed, values)),
    "med3_i32": lambda *values: sorted(map(signed, values))[1],
    "maxmin_i32": lambda a, b, c: min(max(signed(a), signed(b)), signed(c)),
    "minmax_i32": lambda a, b, c: max(min(signed(a), signed(b)), signed(c)),
    "cndmask_b32": lambda a, b, choice: b if choice else a,
    "cselect_b32 cselect_b64": lambda a, b, choice: a if choice else b,
    # Integer division goes through these.
    "cvt_f32_u32": to_bits,
    "cvt_u32_f32": lambda a: int(min(max(to_float(a), 0), WORD)),
    "rcp_iflag_f32 s_rcp_f32": reciprocal,
    "mul_f32": lambda a, b: to_bits(to_float(a) * to_float(b)),
    # And the samples of a patch through these.
    "cvt_f32_i32": lambda a: to_bits(signed(a)),
    "cvt_i32_f32": lambda a: int(to_float(a)),
    "floor_f32": lambda a: to_bits(math.floor(to_float(a))),
    "fma_f32 fmac_f32": lambda a, b, c: to_bits(to_float(a) * to_float(b) + to_float(c)),
}
OPERATIONS = {name: function for names, function in _SPELLINGS.items() for name in names.split()}

_RELATIONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
_RELATIONS["lg"] = operator.ne


def comparison(name: str) -> Callable[..., int] | None:
    """`name` is as in cmp_lt_i32 or bitcmp1_b32. None unless it compares whole integer registers."""
    kind, *relation, operands = name.split("_")
    if kind.startswith("bitcmp"):
        return lambda a, bit: int(field(a, bit, 1) == int(kind[-1]))
    if operands not in ("i32", "u32", "u64"):
        return None
    holds = _RELATIONS[relation[0]]
    if operands != "i32":
        return lambda a, b: int(holds(a, b))
    return lambda a, b: int(holds(signed(a), signed_field(b, 0, 16) if kind == "cmpk" else signed(b)))
