"""Lists what programs rely on, a line for each promise: python -m tests.compatibility.interfaces"""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from deploy.manual.description import describe
from tests.support.user import BUILD, ROOT, User

C_HEADERS = ["client/include/d4r_cuda.h", "client/include/d4r_vulkan.h", "proto/packet.h", "proto/ring.h"]
MODULE_HEADERS = ["kernels/ops/op.h", "kernels/module/abi.h"]
# Room that is kept for later, and counts of what has been given so far.
MAY_CHANGE = re.compile(r"reserved|padding|unused|_ROLES$|_KNOWN|_COUNT$")
# The manual promises none of these, so no new list has them; that of 0.1 does. An op may change with the
# modules' ABI, no ring holds a d4r_ring_size, and these two keys of d4r.ini no longer act.
UNPROMISED = re.compile(r"field (d4r::|d4r_ring_size\.)|json settings: .*\.(FrameAge|TrustContainers)$")


def output_of(*command: object, given: str = "") -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, input=given, stdout=subprocess.PIPE, text=True, check=True).stdout


def compile_headers(headers: list[str], *options: str) -> str:
    source = "".join(f'#include "{header}"\n' for header in headers)
    return output_of("clang-22", f"-I{ROOT}", f"-I{ROOT}/client/include", *options, "-", given=source)


def layouts(headers: list[str], prefix: str, *language: str) -> Iterator[str]:
    dump = compile_headers(headers, *language, "-fsyntax-only", "-Xclang", "-fdump-record-layouts-complete")
    for name, body in re.findall(rf"^ +0 \| struct ({prefix}\w+)\n(.*?)sizeof", dump, re.M | re.S):
        for offset, kind, field in re.findall(r"^ +(\d+) \|   (\S.*) (\w+)$", body, re.M):
            if not MAY_CHANGE.search(field):
                yield f"field {name}.{field} at {offset}: {kind}"


def c_interfaces() -> Iterator[str]:
    yield from layouts(C_HEADERS, "d4r_", "-xc")
    yield from layouts(MODULE_HEADERS, r"d4r::(?!Op\b)", "-xc++", "-std=c++20")
    text = " ".join(compile_headers(C_HEADERS, "-xc", "-E", "-P").split())
    for name, value in re.findall(r"\b(D4R_\w+) = ([^,}]+)", text):
        if not MAY_CHANGE.search(name):
            yield f"constant {name} = {value.strip()}"
    for declaration in re.findall(r'visibility\("default"\)\)\) ([^;]+);', text):
        yield f"function {declaration}"


def messages() -> Iterator[str]:
    text = re.sub(r"//.*", "", (ROOT / "proto/d4r.proto").read_text())
    yield from re.findall(r"^(package \S+);", text, re.M)
    nested = re.compile(r"^  (enum) (\w+) \{(.*?)\}", re.M | re.S)
    outer = re.findall(r"^(service|message|enum) (\w+) \{(.*?)\}", nested.sub("", text), re.M | re.S)
    for kind, name, body in outer + nested.findall(text):
        for member in body.split(";")[:-1]:
            yield f"{kind} {name}: {' '.join(member.split())}"


def options() -> Iterator[str]:
    for command in (describe(BUILD / "bin/d4rd"), *describe(BUILD / "bin/d4rctl").verbs):
        for option in command.options:
            yield from (f"option {command.name} {spelling}" for spelling in option.spellings)


def json_fields(value: object, path: str) -> Iterator[str]:
    if isinstance(value, dict):
        for key, member in value.items():
            yield f"{path}.{key}"
            if key != "first":  # the first difference of a replay, which some processors do not have
                yield from json_fields(member, f"{path}.{key}")
    elif isinstance(value, list):
        for member in value:
            yield from json_fields(member, f"{path}[]")


def reports(user: User) -> Iterator[str]:
    user.start_daemon()
    game = user.game("M").start()
    module = user.write_test_module()
    for verb, *arguments in (
        ["module load", module, "--timeout=600"],
        ["module list"],
        ["capture", "-o", "clip", "--frames=2", "--wait=120"],
        ["replay", "clip", "--backend=cpu", "--engine=M", "--layer=back"],
        ["upscale", "clip", "-o", "out"],
        ["bench", "--render=16x9", "--output=32x18", "--frames=2"],
        ["warm", "--output=32x18"],
        ["status"],
        ["top", "--interval=0.1"],
        ["engine list"],
        ["engine use", "M"],
        ["split", "on"],
        ["label", "on"],
        ["module rollback"],
        ["settings"],
    ):
        yield from json_fields(user.json(*str(verb).split(), *arguments), f"json {verb}: ")
    for metric in user.json("metrics")["metrics"]:
        yield " ".join(["metric", metric["name"], *sorted(metric["labels"])])
    game.pause()


def interfaces(user: User) -> set[str]:
    return {*c_interfaces(), *messages(), *options(), *reports(user)}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="d4r-") as folder:
        someone = User(Path(folder))
        try:
            print(*sorted(line for line in interfaces(someone) if not UNPROMISED.match(line)), sep="\n")
        finally:
            someone.close()
