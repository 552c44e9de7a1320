"""Runs clang-tidy on a build's Linux and Windows sources, and skips those that have passed as they are now.

A pass is remembered in $XDG_CACHE_HOME/d4r-lint under a hash of clang-tidy's version and settings, the
compiler's options, and the contents of the source and of all that it includes.

Most of a run goes on other projects' headers, so sources with the same options are first checked as one text.
Only a pass counts then: a finding is always that of a source by itself.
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
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "d4r-lint"
TIDY = ["clang-tidy-22", "--quiet"]
CLANG = shutil.which("clang-22") or "clang-22"  # the scanner finds clang's own headers from this path
NOT_OURS = (".pb.cc", ".nanopb.c")
MOST_JOINED = 16

# clang-format starts each declaration of a namespace, and nothing else of this form, in the first column.
DECLARED = re.compile(r"^(?!namespace)(?:[a-zA-Z\[][^(=\n]*?[ *&]|)(\w+)(?:[(;\[{]| [={:]| final).*", re.M)
BORROWED = re.compile(r"^ *(?:using [\w:]+::(\w+);|namespace (\w+) =).*", re.M)
INCLUDE = re.compile(r"^#include (\S+).*", re.M)
DEFINE = re.compile(r"^#define (\w+).*", re.M)
SHAPES_OTHERS = re.compile(r'^#(undef|pragma|include "\S+\.(?!h"|hpp")\w+")', re.M)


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
        elif re.fullmatch(r"-O\w|-f(function|data)-sections", word):
            pass  # without these, more sources have the same options
        elif word != "-include":
            options.append(word)
        elif (included := Path(next(rest))).parent.name == "precompiled":
            header = included
        else:
            options += [word, str(included)]
    shaping = tuple(word for word in options if re.match(r"-(f|m|std=|pthread|DNDEBUG)", word))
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


def settings_of(source: Path) -> tuple[Path, ...]:
    return tuple(filter(Path.exists, (folder / ".clang-tidy" for folder in source.parents)))


def mark_of(compilation: Compilation, inputs: list[Path]) -> Path:
    """The same in every checkout of the same files."""
    files = [*settings_of(compilation.source), *inputs]
    parts = [tidy_version(), *TIDY, str(compilation.source), *compilation.options, *map(digest, files)]
    return CACHE / hashlib.sha256("\0".join(parts).replace(str(ROOT), "").encode()).hexdigest()


def can_join(text: str) -> bool:
    """Not if its preprocessing would change others, or joining could hide an idle `using` or #include."""
    code = re.sub(r"//.*", "", BORROWED.sub("", text))
    used = (re.search(rf"(?<![\w:.]){name or alias}\b", code) for name, alias in BORROWED.findall(text))
    headers = INCLUDE.findall(text)
    return all(used) and len(set(headers)) == len(headers) and not SHAPES_OTHERS.search(text)


def declared_names(text: str) -> set[str]:
    """A guess. One that is missed costs only time, since a text that does not compile is split."""
    names = set(DECLARED.findall(BORROWED.sub("", text)))
    return {name for name in names if not name.isupper() and not name.startswith("static_")}


def group(compilations: list[Compilation]) -> list[list[Compilation]]:
    """The largest first, so that the jobs end together."""
    groups: list[list[Compilation]] = []
    joinable: defaultdict[object, list[tuple[list[Compilation], set[str]]]] = defaultdict(list)
    for each in compilations:
        text = each.source.read_text(errors="replace")
        names = declared_names(text)
        # A header is read once, so all must set the same macros for it.
        for_headers = tuple(match[0] for match in DEFINE.finditer(text.rpartition("#include")[0]))
        kind = (each.options, each.precompiled, each.source.suffix, settings_of(each.source), for_headers)
        candidates = joinable[kind] if can_join(text) else []
        for members, taken in candidates:
            if names.isdisjoint(taken) and len(members) < MOST_JOINED:
                members.append(each)
                taken |= names
                break
        else:
            groups.append([each])
            candidates.append((groups[-1], names))
    return sorted(groups, key=len, reverse=True)


def join(sources: list[Path]) -> str:
    """Not by #include, since some checks look only at the main file."""
    included: set[str] = set()
    texts = []
    for source in sources:
        text = source.read_text(errors="replace")
        text = INCLUDE.sub(lambda line: "" if line[1] in included else line[0], text)
        included.update(INCLUDE.findall(text))
        texts += [text, *(f"#undef {name}" for name in DEFINE.findall(text))]
    return "\n".join(texts)


def run_tidy(
    members: list[Compilation], binaries: dict[Precompiled, Path]
) -> subprocess.CompletedProcess[str]:
    first = members[0]
    options = [
        *first.options,
        *(["-include-pch", str(binaries[first.precompiled])] if first.precompiled else []),
    ]
    with tempfile.TemporaryDirectory(prefix="d4r-lint-") as folder:
        command = [*TIDY, str(first.source)]
        if len(members) > 1:
            # The text takes the first source's place, and so its settings.
            joined, overlay = Path(folder, "joined"), Path(folder, "overlay.json")
            joined.write_text(join([each.source for each in members]))
            file = {"type": "file", "name": str(first.source), "external-contents": str(joined)}
            overlay.write_text(json.dumps({"version": 0, "use-external-names": False, "roots": [file]}))
            command.append(f"--vfsoverlay={overlay}")
        return subprocess.run(
            [*command, "--", *options], cwd=first.directory, capture_output=True, text=True, errors="replace"
        )


def remember(source: Path, mark: Path) -> None:
    try:
        CACHE.mkdir(parents=True, exist_ok=True)
        mark.touch()
    except OSError as error:
        print(f"cannot remember that {source} passed: {error}", file=sys.stderr)


def check(
    members: list[Compilation], marks: dict[Compilation, Path], binaries: dict[Precompiled, Path]
) -> list[str]:
    """Returns the findings of each source that has any."""
    result = run_tidy(members, binaries)
    if result.returncode == 0:
        for each in marks.keys() & members:
            remember(each.source, marks[each])
        return []
    if len(members) == 1:
        return [f"{members[0].source}:\n{result.stdout}{result.stderr}"]
    half = len(members) // 2
    return check(members[:half], marks, binaries) + check(members[half:], marks, binaries)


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
        for findings in pool.map(lambda members: check(members, marks, binaries), group(due)):
            print(*findings, sep="", end="", flush=True)
            failed += len(findings)
    total = len(compilations)
    print(f"{total} compilations: {total - len(due)} unchanged since they passed, {failed} with findings")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
