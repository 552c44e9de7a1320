"""Runs clang-tidy on a build's sources, and skips those that have passed as they are now.

A pass is remembered in $XDG_CACHE_HOME/d4r-lint under a hash of clang-tidy's version and settings, the
compiler's command, and the contents of the source and of all that it includes.
"""

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "d4r-lint"
# The build judges compiler warnings, with the compiler that the flags were meant for.
TIDY = ["clang-tidy-22", "--quiet", "--extra-arg=-w"]
NOT_OURS = (".pb.cc", ".nanopb.c")


@dataclass(frozen=True)
class Compilation:
    directory: Path
    words: list[str]

    def inputs(self) -> list[Path]:
        output = self.words.index("-o")
        command = [*self.words[:output], *self.words[output + 2 :], "-M"]
        rule = subprocess.run(
            command, cwd=self.directory, stdout=subprocess.PIPE, text=True, check=True
        ).stdout
        names = re.findall(r"(?:\\.|[^\s\\])+", rule)[1:]
        return [self.directory / re.sub(r"\\(.)", r"\1", name) for name in names]


@dataclass(frozen=True)
class Verdict:
    remembered: bool = False
    findings: str = ""


def read_compilations(build: Path) -> dict[Path, list[Compilation]]:
    sources: dict[Path, list[Compilation]] = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        if not entry["file"].endswith(NOT_OURS):
            compilation = Compilation(Path(entry["directory"]), shlex.split(entry["command"]))
            sources[Path(entry["file"]).resolve()].append(compilation)
    return sources


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@functools.cache
def tidy_version() -> str:
    return subprocess.run([TIDY[0], "--version"], stdout=subprocess.PIPE, text=True, check=True).stdout


def fingerprint(source: Path, compilations: list[Compilation]) -> str:
    """The same in every checkout of the same files."""
    settings = [folder / ".clang-tidy" for folder in source.parents]
    parts = [tidy_version(), *TIDY, *(digest(path) for path in settings if path.exists())]
    for compilation in compilations:
        parts += compilation.words
        parts += map(digest, compilation.inputs())
    return hashlib.sha256("\0".join(parts).replace(str(ROOT), "").encode()).hexdigest()


def check(build: Path, source: Path, compilations: list[Compilation]) -> Verdict:
    mark = CACHE / fingerprint(source, compilations)
    if mark.exists():
        return Verdict(remembered=True)
    result = subprocess.run([*TIDY, "-p", build, source], capture_output=True, text=True, errors="replace")
    if result.returncode != 0:
        return Verdict(findings=f"{source}:\n{result.stdout}{result.stderr}")
    try:
        CACHE.mkdir(parents=True, exist_ok=True)
        mark.touch()
    except OSError as error:
        print(f"cannot remember that {source} passed: {error}", file=sys.stderr)
    return Verdict()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a folder in which the project has been built")
    parser.add_argument("paths", type=Path, nargs="*", help="check only the sources at or under these")
    parser.add_argument("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)))
    arguments = parser.parse_args()

    sources = {
        source: compilations
        for source, compilations in read_compilations(arguments.build).items()
        if not arguments.paths or any(source.is_relative_to(path.resolve()) for path in arguments.paths)
    }
    if not sources:
        parser.error("the build has no such sources")
    failed = remembered = 0
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for verdict in pool.map(functools.partial(check, arguments.build), sources, sources.values()):
            print(verdict.findings, end="", flush=True)
            failed += bool(verdict.findings)
            remembered += verdict.remembered
    print(f"{len(sources)} sources: {remembered} unchanged since they passed, {failed} with findings")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
