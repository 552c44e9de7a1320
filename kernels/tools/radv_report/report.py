"""Counts and estimates for each target, the limits on them, and their Markdown."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from kernels.tools.radeon_report.chips import CARDS, CHIPS, SIMDS_PER_CU, WAVE_LANES, Card
from kernels.tools.radeon_report.report import table
from kernels.tools.radv_report.driver import Shader, Target, compile_shader
from kernels.tools.radv_report.trace import Kind, Lane, trace

DECK = Target("vangogh", Card("Steam Deck", 8, 1.6e9, 88e9), (1280, 800))
_RDNA3 = Target("navi31", CARDS["gfx1100"], (3840, 2160))
_RDNA4 = Target("gfx1201", CARDS["gfx1201"], (3840, 2160))
TARGETS = (
    DECK,
    replace(DECK, ratio=1.5),
    Target("navi21", Card("RX 6800 XT", 72, 2.25e9, 512e9), (2560, 1440)),
    _RDNA3,
    replace(_RDNA3, wmma_cycles=CHIPS["gfx1100"].f16_wmma_cycles),
    _RDNA4,
    replace(_RDNA4, wmma_cycles=CHIPS["gfx1201"].f16_wmma_cycles),
)

MOST_VECTOR_ON_DECK = 6000
# Two histories and the output for each quad, and colour, depth and motion for each sample.
QUAD_BYTES, SAMPLE_BYTES = 2 * 40 + 32, 16
# An assumption: the share of cycles in which a busy SIMD issues a vector instruction.
ISSUE_SHARE = 0.75


@dataclass(frozen=True)
class Figures:
    """Counts are the mean of a group's waves, and so those of one quad."""

    target: Target
    network: str
    shader: Shader
    inside: dict[Kind, float]
    at_edge: dict[Kind, float]  # of the history, or when the exposure changes

    @property
    def spills(self) -> int:
        return sum(
            self.shader.statistics[name] for name in ("Spilled SGPRs", "Spilled VGPRs", "Scratch size")
        )

    def seconds(self) -> tuple[float, float]:
        """With all units at their peak at once, and with stalls and memory that overlaps with nothing."""
        card, counts = self.target.card, self.inside
        cycles = counts[Kind.VECTOR] + 3 * counts[Kind.SLOW] + self.target.wmma_cycles * counts[Kind.WMMA]
        vector = self.shader.threads * cycles / (card.compute_units * SIMDS_PER_CU * WAVE_LANES * card.hertz)
        quad_bytes = QUAD_BYTES + 4 * SAMPLE_BYTES / self.target.ratio**2
        memory = self.shader.threads * quad_bytes / card.bytes_per_second
        return max(vector, memory), vector / ISSUE_SHARE + memory

    def failures(self) -> Iterator[str]:
        name = f"{self.target.chip}, {self.network} network"
        if self.spills:
            yield f"{name}: the shader spills"
        if self.target == DECK and self.inside[Kind.VECTOR] > MOST_VECTOR_ON_DECK:
            yield f"{name}: {self.inside[Kind.VECTOR]:.0f} vector instructions, over {MOST_VECTOR_ON_DECK}"


def _count(shader: Shader, network: str, jump_on_pixels: bool) -> dict[Kind, float]:
    total: Counter[Kind] = Counter()
    for wave in range(shader.waves_in_group):
        total += trace(shader.listing, Lane(shader.memories[network], wave, shader.lanes), jump_on_pixels)
    return {kind: total[kind] / shader.waves_in_group for kind in Kind}


def measure(build: Path, target: Target) -> Iterator[Figures]:
    shader = compile_shader(build, target)
    # The form with matrices does the same work for either network.
    for network in ("full",) if target.wmma_cycles else ("full", "slim"):
        ways = [_count(shader, network, jump) for jump in (False, True)]
        yield Figures(target, network, shader, *sorted(ways, key=lambda counts: counts[Kind.VECTOR]))


def _row(figures: Figures) -> tuple[object, ...]:
    target, statistics = figures.target, figures.shader.statistics
    return (
        f"{target.card.name} ({target.chip})",
        f"{target.output[0]}x{target.output[1]}, {target.ratio}x",
        "matrices" if target.wmma_cycles else "halves",
        figures.network,
        round(figures.inside[Kind.VECTOR]),
        round(figures.at_edge[Kind.VECTOR]),
        *(
            round(figures.inside[kind])
            for kind in (Kind.SLOW, Kind.WMMA, Kind.SCALAR, Kind.SHARED, Kind.MEMORY)
        ),
        statistics["VGPRs"],
        figures.shader.lanes,
        figures.spills,
        "{:.2f} to {:.2f}".format(*(1e3 * seconds for seconds in figures.seconds())),
    )


def to_markdown(rows: list[Figures]) -> str:
    return table(
        f"Q on RADV of {rows[0].shader.driver}: the instructions of one quad, and an estimate",
        "Card, Output, Form, Network, Vector, At an edge, Slow, WMMA, Scalar, LDS, Loads and stores, VGPRs, "
        "Lanes, Spills, ms",
        map(_row, rows),
    )
