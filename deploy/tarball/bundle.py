"""python3 bundle.py TREE: gives the programs of an installed tree their libraries, with the notices.

Each copy gets a name of our own. So a GPU driver that the daemon loads never gets one in place of the
system's, and the LD_LIBRARY_PATH that Steam sets never replaces one. What enters a game is left as it is.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

# Every system has these, and its drivers need its own.
SYSTEM = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z)\.so\.\d+|ld-linux.*")
BUNDLED = "lib/d4r-bundled"
NOTICES = "share/doc/d4r/notices"


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def private_name(name: str) -> str:
    return "libd4r-" + name.removeprefix("lib")


def libraries_to_bundle(programs: list[Path], tree: Path) -> dict[str, Path]:
    """By the names under which they are asked for."""
    found = {}
    for name, place in re.findall(r"^\t(\S+) => (.*?)(?: \(0x\w+\))?$", output("ldd", *programs), re.M):
        if place == "not found":
            sys.exit(f"bundle: {name} is not installed")
        file = Path(place).resolve()
        if not SYSTEM.fullmatch(name) and not file.is_relative_to(tree):
            found[name] = file
    return found


def use_copies(file: Path, libraries: dict[str, Path], tree: Path) -> None:
    replacements = [
        word
        for name in output("patchelf", "--print-needed", file).split()
        if name in libraries
        for word in ("--replace-needed", name, private_name(name))
    ]
    if not replacements:
        return
    output("patchelf", *replacements, file)
    # A RUNPATH, which holds for this file's own needs alone.
    folder = "$ORIGIN/" + "../" * len(file.parent.relative_to(tree).parts) + BUNDLED
    before = output("patchelf", "--print-rpath", file).strip()
    output("patchelf", "--set-rpath", f"{before}:{folder}" if before else folder, file)


def add_notices(libraries: dict[str, Path], notices: Path) -> None:
    if not shutil.which("dpkg-query"):
        sys.exit("bundle: the notices come from Debian's packages, so make the tarball on Debian 12")
    # By the last two parts, since Debian lists some files under /lib and others under /usr/lib.
    patterns = [f"*/{file.parent.name}/{file.name}" for file in libraries.values()]
    packages = {line.split(": ")[0] for line in output("dpkg-query", "--search", *patterns).splitlines()}
    fields = "--showformat=${Package} ${Version} ${source:Package}\n"
    index = (
        f"{BUNDLED} has the libraries of these Debian packages, changed only in their names and paths.\n\n"
    )
    for line in output("dpkg-query", "--show", fields, *packages).splitlines():
        package, version, source = line.split()
        (notices / source).mkdir(exist_ok=True)
        shutil.copyfile(f"/usr/share/doc/{package}/copyright", notices / source / "copyright")
        index += f"{package} {version}: see {source}/copyright\n"
    (notices / "bundled.txt").write_text(index, encoding="utf-8")

    # Debian's notices leave the common licences out, and other systems do not have them.
    texts = b"".join(notice.read_bytes() for notice in notices.glob("*/copyright"))
    (notices / "common-licenses").mkdir()
    for licence in Path("/usr/share/common-licenses").iterdir():
        if bytes(licence) in texts:
            shutil.copyfile(licence, notices / "common-licenses" / licence.name)


def main(tree: Path) -> None:
    programs = [file for file in (tree / "bin").iterdir() if not file.is_symlink()]
    programs.append(tree / "share/d4r/demo/unpack")
    libraries = libraries_to_bundle(programs, tree)
    add_notices(libraries, tree / NOTICES)
    (tree / BUNDLED).mkdir()
    for name, original in libraries.items():
        copy = shutil.copyfile(original, tree / BUNDLED / private_name(name))
        output("patchelf", "--set-soname", copy.name, copy)
        use_copies(copy, libraries, tree)
    for program in programs:
        use_copies(program, libraries, tree)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
