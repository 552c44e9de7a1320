"""Gathers a build's figures, and lays them out as Markdown."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass
from pathlib import Path

from kernels.tools.radeon_report import checks, frames
from kernels.tools.radeon_report.chips import CARDS
from kernels.tools.radeon_report.code_object import CodeObject, read_build
from kernels.tools.radeon_report.estimate import estimate
from kernels.tools.radeon_report.frames import TracedLaunch


@dataclass(frozen=True)
class Report:
    objects: list[CodeObject]
    full_size: list[TracedLaunch]  # on the targets of CARDS
    tiny: list[TracedLaunch]  # on every target

    def failures(self) -> list[str]:
        found = itertools.chain(
            *map(checks.check_code, self.objects),
            *map(checks.check_lanes, self.full_size + self.tiny),
            *map(checks.check_registers, self.full_size + self.tiny),
            *map(checks.check_products, self.full_size),
            *map(checks.check_finest_block, self.full_size),
            checks.check_frames(self.full_size),
        )
        return list(dict.fromkeys(found))


def gather(build: Path) -> Report:
    objects = read_build(build)
    full_size, tiny = (frames.list_launches(build, size) for size in (frames.FULL_SIZE, frames.TINY_SIZE))
    # Options add kernels, and take `back` another way.
    plain = {launch.kernel for launch in tiny if launch.stage != "back"}
    with_options = frames.list_launches(build, frames.WITH_OPTIONS)
    tiny += {launch.kernel: launch for launch in with_options if launch.kernel not in plain}.values()
    report = Report(objects, [], [])
    for target in sorted({code.target for code in objects}):
        report.tiny.extend(map(frames.trace_edge, tiny, frames.find_kernels(tiny, objects, target)))
        if target in CARDS:
            kernels = frames.find_kernels(full_size, objects, target)
            report.full_size.extend(map(frames.trace_block, full_size, kernels))
    return report


def table(title: str, columns: str, rows: Iterable[Iterable[object]]) -> str:
    lines = [f"| {' | '.join(map(str, row))} |" for row in (columns.split(", "), *rows)]
    return "\n".join([f"## {title}\n", lines[0], "|---" * len(columns.split(", ")) + "|", *lines[1:], ""])


def resource_row(code: CodeObject) -> tuple[object, ...]:
    return f"`{code.name}`", code.vgprs, code.lds_bytes, code.waves_per_simd, code.scratch_bytes, code.spills


def frame_rows(frame: list[TracedLaunch]) -> Iterator[tuple[object, ...]]:
    estimates = [estimate(traced, CARDS[traced.code.target]) for traced in frame]
    times = [(*astuple(each), each.low, each.high) for each in estimates]
    for traced, seconds in zip(frame, times, strict=True):
        counts = traced.counts
        yield (
            f"`{traced.launch.stage}`",
            traced.code.waves_per_simd,
            counts.wmma,
            counts.other_vector,
            f"{traced.vector_per_wmma:.1f}" if counts.wmma else "",
            counts.memory_instructions,
            counts.guesses,
            *(round(1e6 * value) for value in seconds),
        )
    yield "Whole frame", *[""] * 6, *(round(1e6 * sum(column)) for column in zip(*times, strict=True))


def to_markdown(report: Report) -> str:
    resources = [
        table(
            target,
            "Kernel, VGPRs, LDS bytes, Waves per SIMD, Scratch bytes, Spills",
            map(resource_row, codes),
        )
        for target, codes in itertools.groupby(report.objects, lambda code: code.target)
    ]
    estimates = [
        table(
            f"{engine} at 4K on an {CARDS[target].name} ({target}): one wave's counts, and an estimate in µs",
            "Stage, Waves per SIMD, WMMA, Other vector, Per WMMA, Loads and stores, Guesses, "
            "Vector, Cache, LDS, Latency, Memory, Low, High",
            frame_rows(list(frame)),
        )
        for (target, engine), frame in itertools.groupby(
            report.full_size, lambda traced: (traced.code.target, traced.launch.engine)
        )
    ]
    return "\n".join(resources + estimates)
