"""Checks that every #include follows an arrow of MAY_INCLUDE, and that no folders form a circle."""

import argparse
import graphlib
import itertools
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

BOTTOM = ("proto/base", "proto/files", "proto/gpu")

# A file goes by the longest key that it lies in. It may include what lies in that key and in its values.
MAY_INCLUDE: dict[str, tuple[str, ...]] = {
    "proto/base": (),
    "proto/files": ("proto/base",),
    "proto/gpu": ("proto/base",),
    "proto/command_line": ("proto/clip/errors.h", "proto/clip/picture.h", *BOTTOM),
    "proto": (),
    "kernels": BOTTOM,
    "engines": ("kernels", *BOTTOM),
    "engines/tools": ("engines", "kernels", "proto/command_line", *BOTTOM),
    "daemon": ("engines", "kernels", "proto"),
    "client/include": (),
    "client/log": ("proto",),
    "client/lib": ("client/include", "proto"),
    "client/cuda_bridge": ("client/lib", "client/include", "proto"),
    "client/vulkan": ("client/log", "client/lib", "client/include", "proto"),
    "client/d3d": ("client/vulkan", "proto"),
    "client/adapters": ("client/d3d", "client/vulkan", "client/log", "client/lib", "client/include", "proto"),
    "client/ctl": ("client/cuda_bridge", "client/include", "proto"),
    "client/demo": ("client/include", "proto"),
    "tests": ("client", "daemon", "engines", "kernels", "proto"),
}

TOP_FOLDERS = sorted({key.partition("/")[0] for key in MAY_INCLUDE})
SUFFIXES = {".c", ".cc", ".comp", ".cu", ".frag", ".glsl", ".h", ".hip", ".in", ".inc", ".vert"}
DIRECTIVE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


@dataclass(frozen=True)
class Include:
    source: PurePosixPath
    line: int
    header: PurePosixPath

    def __str__(self) -> str:
        return f"{self.source}:{self.line}: includes {self.header}"


def resolve(root: Path, source: PurePosixPath, name: str) -> PurePosixPath | None:
    """None for another project's header. One that the build generates counts by its name."""
    for folder in (source.parent, "client/include"):
        if (root / folder / name).is_file():
            return PurePosixPath(os.path.normpath(f"{folder}/{name}"))
    return PurePosixPath(os.path.normpath(name)) if name.partition("/")[0] in TOP_FOLDERS else None


def read_includes(root: Path) -> Iterator[Include]:
    for file in sorted(file for top in TOP_FOLDERS for file in (root / top).rglob("*")):
        if file.suffix in SUFFIXES and file.is_file():
            source = PurePosixPath(file.relative_to(root))
            for number, line in enumerate(file.read_text("utf-8", "replace").split("\n"), 1):
                if (found := DIRECTIVE.match(line)) and (header := resolve(root, source, found[1])):
                    yield Include(source, number, header)


def wrong_arrows(includes: list[Include]) -> Iterator[str]:
    for include in includes:
        key = max(filter(include.source.is_relative_to, MAY_INCLUDE), key=len, default=None)
        if key is None:
            yield f"{include}, but its folder is not in MAY_INCLUDE"
        elif not any(map(include.header.is_relative_to, (key, *MAY_INCLUDE[key]))):
            yield f"{include}, but {key} may include only {', '.join(('itself', *MAY_INCLUDE[key]))}"


def first_circle(includes: list[Include]) -> list[str]:
    """A folder and a folder in it count as two."""
    arrows: dict[PurePosixPath, dict[PurePosixPath, Include]] = {}
    for include in includes:
        if include.source.parent != include.header.parent:
            arrows.setdefault(include.source.parent, {})[include.header.parent] = include
    try:
        graphlib.TopologicalSorter(arrows).prepare()
    except graphlib.CycleError as error:
        steps = itertools.pairwise(reversed(error.args[1]))
        return [f"{arrows[start][end]}, in a circle of folders" for start, end in steps]
    return []


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, nargs="?", default=Path(__file__).resolve().parents[2])
    includes = list(read_includes(parser.parse_args().root))
    if not includes:
        parser.error("that folder has no sources of d4r")
    findings = [*wrong_arrows(includes), *first_circle(includes)]
    print(*findings, f"{len(includes)} includes, {len(findings)} findings", sep="\n")
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
