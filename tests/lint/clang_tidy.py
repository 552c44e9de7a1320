"""Runs clang-tidy on a build's Linux and Windows sources, and skips those that have passed as they are now.

A pass is remembered in $XDG_CACHE_HOME/d4r-lint under a hash of clang-tidy's version and settings, the
compiler's options, and the contents of the source and of all that it includes.
"""

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "d4r-lint"
TIDY = ["clang-tidy-22", "--quiet"]
CLANG = shutil.which("clang-22") or "clang-22"  # the scanner finds clang's own headers from this path
NOT_OURS = (".pb.cc", ".nanopb.c")


@dataclass(frozen=True)
class Precompiled:
    """A header that the build precompiles. Its binary is GCC's, so clang needs one of its own."""

    header: Path
    options: tuple[str, ...]

    def compile(self, binary: Path) -> None:
        command = [CLANG, "-x", "c++-header", "-fpch-instantiate-templates", f"-I{ROOT}", *self.options]
        subprocess.run([*command, self.header, "-o", binary], check=True)


@dataclass(frozen=True)
class Compilation:
    source: Path
    directory: Path = field(compare=False)  # several DLLs have the same source, which is checked once
    options: tuple[str, ...]
    precompiled: Precompiled | None


def read_compilation(source: Path, directory: Path, words: list[str]) -> Compilation:
    # The build judges compiler warnings, with the compiler that the options were meant for.
    options = ["-w", *(["--target=x86_64-w64-mingw32"] if "mingw32" in Path(words[0]).name else [])]
    header = None
    rest = iter(words[1:])
    for word in rest:
        if word in ("-o", "-c"):
            next(rest)
        elif word != "-include":
            options.append(word)
        elif (included := Path(next(rest))).parent.name == "precompiled":
            header = included
        else:
            options += [word, str(included)]
    shaping = tuple(word for word in options if re.match(r"-(O|f|m|std=|pthread|DNDEBUG)", word))
    return Compilation(source, directory, tuple(options), Precompiled(header, shaping) if header else None)


def read_compilations(build: Path) -> Iterator[Compilation]:
    for database in (build / "compile_commands.json", *sorted(build.glob("windows/*/compile_commands.json"))):
        for entry in json.loads(database.read_text()):
            if not entry["file"].endswith(NOT_OURS):
                words = entry.get("arguments") or shlex.split(entry["command"])
                yield read_compilation(Path(entry["file"]).resolve(), Path(entry["directory"]), words)


def find_inputs(compilations: list[Compilation], scratch: Path, jobs: int) -> dict[Compilation, list[Path]]:
    """Leaves out a compilation that lacks a header, which clang-tidy then names."""
    entries = [
        {
            "directory": str(each.directory),
            "file": str(each.source),
            "arguments": [CLANG, *each.options, "-c", str(each.source), "-o", str(index)],
        }
        for index, each in enumerate(compilations)
    ]
    database = scratch / "compile_commands.json"
    database.write_text(json.dumps(entries))
    command = ["clang-scan-deps-22", f"--compilation-database={database}", "-j", str(jobs)]
    rules = subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout
    inputs = {}
    for rule in rules.replace("\\\n", " ").splitlines():
        index, _, names = rule.partition(":")
        words = re.findall(r"(?:\\.|[^\s\\])+", names)
        inputs[compilations[int(index)]] = [Path(re.sub(r"\\(.)", r"\1", word)) for word in words]
    return inputs


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@functools.cache
def tidy_version() -> str:
    return subprocess.run([TIDY[0], "--version"], stdout=subprocess.PIPE, text=True, check=True).stdout


def mark_of(compilation: Compilation, inputs: list[Path]) -> Path:
    """The same in every checkout of the same files."""
    settings = [folder / ".clang-tidy" for folder in compilation.source.parents]
    files = [*filter(Path.exists, settings), *inputs]
    parts = [tidy_version(), *TIDY, str(compilation.source), *compilation.options, *map(digest, files)]
    return CACHE / hashlib.sha256("\0".join(parts).replace(str(ROOT), "").encode()).hexdigest()


def check(compilation: Compilation, mark: Path | None, binaries: dict[Precompiled, Path]) -> str:
    """Returns the findings."""
    command = [*TIDY, str(compilation.source), "--", *compilation.options]
    if compilation.precompiled:
        command += ["-include-pch", str(binaries[compilation.precompiled])]
    result = subprocess.run(
        command, cwd=compilation.directory, capture_output=True, text=True, errors="replace"
    )
    if result.returncode != 0:
        return f"{compilation.source}:\n{result.stdout}{result.stderr}"
    try:
        if mark:
            CACHE.mkdir(parents=True, exist_ok=True)
            mark.touch()
    except OSError as error:
        print(f"cannot remember that {compilation.source} passed: {error}", file=sys.stderr)
    return ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a folder in which the project has been built")
    parser.add_argument("paths", type=Path, nargs="*", help="check only the sources at or under these")
    parser.add_argument("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)))
    arguments = parser.parse_args()

    paths = [path.resolve() for path in arguments.paths]
    compilations = [
        each
        for each in dict.fromkeys(read_compilations(arguments.build))
        if not paths or any(map(each.source.is_relative_to, paths))
    ]
    if not compilations:
        parser.error("the build has no such sources")

    failed = 0
    with tempfile.TemporaryDirectory(prefix="d4r-lint-") as name, ThreadPoolExecutor(arguments.jobs) as pool:
        scratch = Path(name)
        inputs = find_inputs(compilations, scratch, arguments.jobs)
        marks = {each: mark_of(each, files) for each, files in inputs.items()}
        due = [each for each in compilations if each not in marks or not marks[each].exists()]
        headers = {each.precompiled for each in due if each.precompiled}
        binaries = {header: scratch / f"{index}.pch" for index, header in enumerate(headers)}
        list(pool.map(Precompiled.compile, binaries, binaries.values()))
        for findings in pool.map(lambda each: check(each, marks.get(each), binaries), due):
            print(findings, end="", flush=True)
            failed += bool(findings)
    total = len(compilations)
    print(f"{total} compilations: {total - len(due)} unchanged since they passed, {failed} with findings")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
