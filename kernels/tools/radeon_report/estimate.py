"""How long a launch might take, from its trace and a card's data sheet.

The low time is 3 us and the largest of five terms. The high time adds memory to the largest of the other
four. Barriers and cache misses cost nothing. Clocks, compute units and memory rates are the cards' published
ones, and the other rates in chips.py are assumptions.

  vector   the cycles of all waves on a SIMD. WMMA takes 32 on RDNA3, 16 on RDNA4 and 8 in FP8;
           transcendentals and 32-bit multiplies 4; others 1
  cache    the bytes that lanes load and store, at 64 a cycle for each compute unit
  LDS      the same in LDS, without bank conflicts, at 128 a cycle
  latency  one wave alone, waiting 250 cycles for a load and 64 in LDS, times the rounds of blocks
  memory   each plane and the weights, moved once at the card's peak. The Infinity Cache is ignored
"""

import math
from dataclasses import dataclass

from kernels.tools.radeon_report import chips
from kernels.tools.radeon_report.frames import TracedLaunch


@dataclass(frozen=True)
class Estimate:
    """Seconds that each resource needs, were it the only limit."""

    vector: float
    cache: float
    lds: float
    latency: float
    memory: float

    @property
    def _on_chip(self) -> float:
        return max(self.vector, self.cache, self.lds, self.latency)

    @property
    def low(self) -> float:
        """Everything overlaps."""
        return max(self._on_chip, self.memory) + chips.LAUNCH_SECONDS

    @property
    def high(self) -> float:
        """Device memory overlaps with nothing."""
        return self._on_chip + self.memory + chips.LAUNCH_SECONDS


def estimate(traced: TracedLaunch, card: chips.Card) -> Estimate:
    counts = traced.counts
    waves_per_simd = math.ceil(traced.waves / (card.wgps * chips.SIMDS_PER_WGP))
    waves_per_cu = waves_per_simd * chips.SIMDS_PER_CU
    rounds = math.ceil(traced.blocks / (card.wgps * traced.code.blocks_per_wgp))
    return Estimate(
        vector=waves_per_simd * counts.vector_cycles / card.hertz,
        cache=waves_per_cu * counts.cache_bytes / chips.CACHE_BYTES_PER_CU_CYCLE / card.hertz,
        lds=waves_per_cu * counts.lds_bytes / chips.LDS_BYTES_PER_CU_CYCLE / card.hertz,
        latency=rounds * counts.cycles_alone / card.hertz,
        memory=(traced.launch.plane_bytes + traced.code.weight_bytes) / card.bytes_per_second,
    )
