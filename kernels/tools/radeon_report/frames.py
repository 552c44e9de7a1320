"""The launches of each engine's frame, and their traces."""

import json
import math
from dataclasses import dataclass, replace
from pathlib import Path

from kernels.tools.radeon_report.chips import CARDS
from kernels.tools.radeon_report.code_object import CodeObject, ReportError, run_tool
from kernels.tools.radeon_report.trace import Counts, mean_of, trace

FULL_SIZE = ("1920x1080", "3840x2160")
# No wave lies wholly inside this frame.
TINY_SIZE = ("6x6", "12x12")
WITH_OPTIONS = (*TINY_SIZE, "--optional-ops")
# In these, one wave does some work for its whole block.
UNEVEN_KERNELS = ("one_pass", "one_pass_general")


@dataclass(frozen=True)
class Launch:
    engine: str
    stage: str
    kernel: str
    items: int
    arguments: bytes
    plane_bytes: int


@dataclass(frozen=True)
class TracedLaunch:
    launch: Launch
    code: CodeObject
    blocks: int
    counts: Counts

    @property
    def waves(self) -> int:
        return self.blocks * self.code.waves_per_block

    @property
    def vector_per_wmma(self) -> float:
        return self.counts.other_vector / self.counts.wmma if self.counts.wmma else math.inf


def list_launches(build: Path, frame: tuple[str, ...]) -> list[Launch]:
    listing = json.loads(run_tool(build / "bin/d4r-launches", *frame))
    return [Launch(**{**entry, "arguments": bytes.fromhex(entry["arguments"])}) for entry in listing]


def trace_launch(launch: Launch, code: CodeObject, wave: int = 0) -> TracedLaunch:
    """Follows a wave of a block from the middle of the picture."""
    blocks = launch.items
    if code.persistent and code.target in CARDS:
        blocks = min(blocks, CARDS[code.target].wgps * code.blocks_per_wgp)
    # The exact middle of a grid with an even number of rows is on its left edge.
    return TracedLaunch(launch, code, blocks, trace(code, launch.arguments, blocks, int(0.47 * blocks), wave))


def trace_block(launch: Launch, code: CodeObject) -> TracedLaunch:
    """As trace_launch, but where waves differ it gives their mean."""
    waves = range(code.waves_per_block if code.name in UNEVEN_KERNELS else 1)
    traces = [trace_launch(launch, code, wave) for wave in waves]
    return replace(traces[0], counts=mean_of([traced.counts for traced in traces]))


def trace_edge(launch: Launch, code: CodeObject) -> TracedLaunch:
    """Follows the first wave of a tiny frame that has something to store."""
    traces = (trace_launch(launch, code, wave) for wave in range(code.waves_per_block))
    return next((traced for traced in traces if traced.counts.stores), None) or trace_launch(launch, code)


def find_kernels(launches: list[Launch], objects: list[CodeObject], target: str) -> list[CodeObject]:
    by_name = {code.name: code for code in objects if code.target == target}
    if missing := sorted({launch.kernel for launch in launches} - by_name.keys()):
        raise ReportError(f"the build has no {', '.join(missing)} for {target}")
    return [by_name[launch.kernel] for launch in launches]
