import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from deploy.manual.description import describe
from deploy.manual.pages import with_installed_links
from tests.support.user import BUILD, ROOT, User


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def files_in(folder):
    return {str(file.relative_to(folder)) for file in folder.rglob("*") if file.is_file()}


def upscales(user):
    report = user.json("bench", "--backend=cpu", "--render=32x18", "--output=64x36", "--frames=2")
    return report["device_ms"]["p50"] > 0


def test_a_moved_prefix_upscales_its_sample_with_its_own_files(user, prefix):
    user.start_daemon()
    user.run("upscale", prefix / "share/d4r/sample/clip.json", "-o", "out")
    assert len(files_in(user.folder / "out")) == 25
    assert all(any(user.game(engine).run_frame()) for engine in ("K", "M", "RR", "E", "Q"))
    assert user.json("profile", "--backend=cpu", "--list-instances")["problems"]
    assert user.json("replay", ROOT / "tests/compatibility/0.1/launches", "--backend=cpu", "--runs=1")[
        "launches"
    ]
    user.run("module", "new", "mine")
    assert files_in(user.folder / "mine") == files_in(BUILD / "module-template/cpu") | {"config.mk"}


def test_it_does_not_fall_back_on_the_checkout(user, prefix):
    weights = prefix / "share/d4r/weights"
    hidden = weights.rename(weights.with_name("hidden"))
    try:
        assert str(weights) in user.error("bench", "--backend=cpu", "--render=32x18", "--output=64x36")
    finally:
        hidden.rename(weights)


def test_nothing_leads_out_of_the_prefix(prefix):
    for file in filter(lambda path: not path.is_dir(), prefix.rglob("*")):
        assert file.resolve(strict=True).is_relative_to(prefix)
        contents = file.read_bytes()
        assert bytes(prefix.with_name("first")) not in contents, file
        if not contents.startswith(b"\x7fELF"):
            assert bytes(ROOT / "client") not in contents, file
        elif "kernels" not in file.parts:
            for paths in re.findall(r"path: \[(.*)\]", output("readelf", "-d", file)):
                assert all(path.startswith("$ORIGIN") for path in paths.split(":")), file
            for library in re.findall(
                r"libd4r\S* => (.*?)(?: \(0x.*)?$", output("ldd", file.resolve()), re.M
            ):
                assert Path(library).is_relative_to(prefix), file


def test_the_stripped_programs_with_their_libraries_stay_under_25_mb(prefix, tmp_path):
    programs = sorted({file.resolve() for file in (prefix / "bin").iterdir()})
    libraries = {Path(path) for path in re.findall(r"=> (.*) \(0x", output("ldd", *programs))}
    if any(re.match(r"lib(a|t|ub)san", library.name) for library in libraries):
        pytest.skip("sanitizers make the programs larger")
    sizes = {}
    for file in [*programs, *libraries]:
        if file.is_relative_to(prefix):
            output("strip", "-o", tmp_path / file.name, file)
            sizes[file.name] = (tmp_path / file.name).stat().st_size
        elif not re.match(r"lib(c|m|gcc_s|stdc\+\+)\.so", file.name):
            sizes[file.name] = file.stat().st_size
    print(f"{sum(sizes.values())} bytes")
    assert any(name.startswith("libgrpc") for name in sizes)
    assert sum(sizes.values()) < 25_000_000, sorted(sizes.items(), key=lambda item: -item[1])[:10]


def test_it_has_every_code_object_and_game_library(user, prefix):
    targets = re.search("D4R_BUILT_GPU_TARGETS:INTERNAL=(.*)", (BUILD / "CMakeCache.txt").read_text())[1]
    built = {name for name in files_in(BUILD / "kernels") if name.split("/")[0] in targets.split(";")}
    assert files_in(prefix / "share/d4r/kernels") == built
    assert files_in(prefix / "lib/d4r") == files_in(BUILD / "lib/d4r")
    variables = json.loads(user.run("run", "--json", "--dry-run", "game"))["variables"]
    assert variables["LD_LIBRARY_PATH"].startswith(str(prefix / "lib/d4r"))


@pytest.mark.parametrize("tool", ["pkg-config", "cmake"])
def test_a_program_builds_against_it(user, prefix, tool):
    source = prefix / "share/doc/d4r/upscale_disc.c"
    if tool == "cmake":
        (user.folder / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.16)\nproject(disc C)\nfind_package(d4r 0.1 REQUIRED)\n"
            f'add_executable(disc "{source}")\ntarget_link_libraries(disc d4r::d4r)\n'
        )
        output("cmake", ".", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=user.folder)
        output("cmake", "--build", user.folder)
    else:
        env = user.env | {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
        flags = shlex.split(output("pkg-config", "--cflags", "--libs", "d4r", env=env))
        output("cc", source, *flags, "-o", user.folder / "disc")
    assert "0 of 16 frames were neural" in output("./disc", "disc.ppm", cwd=user.folder, env=user.env)


def test_the_deb_holds_the_same_and_runs(user, prefix, tmp_path):
    output("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", "DEB", "-B", tmp_path)
    (package,) = tmp_path.glob("d4r*")
    depends = output("dpkg-deb", "--field", package, "Depends")
    assert all(name in depends for name in ("libgrpc++", "libminizip", "libopenexr"))
    assert {line.split()[1] for line in output("dpkg-deb", "-c", package).splitlines()} == {"root/root"}
    output("dpkg-deb", "--extract", package, user.folder)
    assert files_in(user.folder / "usr") == files_in(prefix)
    assert upscales(User(user.folder, user.folder / "usr"))


def test_every_link_of_the_manual_leads_to_an_installed_file(prefix):
    reached = set()
    for page in (prefix / "share/doc/d4r").rglob("*.md"):
        for target in re.findall(r"\]\((?!https?:)([^)#\s]+)[^)\s]*\)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
            reached.add(str((page.parent / target).resolve().relative_to(prefix)))
    assert {"include/d4r.h", "share/doc/d4r/engines/weights/README.md"} <= reached


def test_a_link_into_the_source_becomes_text_that_names_the_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("docs").mkdir()
    Path("docs/a.md").write_text(
        "[`ring.h`](../proto/ring.h), [the\nring](../proto/ring.h), [b](b.md#x), [c](#c), `f[0](x)`, "
        "[`d4r.h`](../client/include/d4r.h), [w](https://example.com/x)"
    )
    assert with_installed_links("docs/a.md", ["docs/a.md", "docs/b.md"]) == (
        "the source's `proto/ring.h`, the\nring (the source's `proto/ring.h`), [b](b.md#x), [c](#c), "
        "`f[0](x)`, [`d4r.h`](../../../../include/d4r.h), [w](https://example.com/x)"
    )


def test_it_has_its_licence_and_the_notices_of_what_is_compiled_in(prefix):
    assert "the d4r contributors" in (prefix / "share/doc/d4r/LICENSE").read_text()
    wanted = {f"{name}/copyright" for name in ("abseil", "highway", "nanopb", "nghttp2", "nlohmann-json3")}
    assert wanted <= files_in(prefix / "share/doc/d4r/notices")


def complete(prefix, *words):
    script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); "_$1" "$1" "${@: -1}" "${@: -2:1}"; '
    file = prefix / "share/bash-completion/completions" / words[0]
    return output("bash", "-c", script + 'echo "${COMPREPLY[@]}"', file, *words).split()


def test_the_help_and_the_man_page_hold_all_that_is_declared_and_every_option_completes(prefix):
    d4rctl = describe(prefix / "bin/d4rctl")
    assert {"d4rctl upscale", "d4rctl module rollback"} <= {verb.name for verb in d4rctl.verbs}
    for command in (describe(prefix / "bin/d4rd"), d4rctl, *d4rctl.verbs):
        program, *verb = command.words
        page = prefix / "share/man/man1" / ("-".join(command.words) + ".1")
        shown = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou", page], capture_output=True)
        assert shown.stderr == b""
        options = {f"--{option.name}" for option in command.options}
        declared = [*options, *(option.meaning for option in command.options)]
        declared += [paragraph.term + paragraph.text for paragraph in command.details]
        for text in (output(prefix / "bin" / program, *verb, "--help"), shown.stdout.decode()):
            unbroken = "".join(text.split())
            assert [part for part in declared if "".join(part.split()) not in unbroken] == [], command.name
        assert options <= set(complete(prefix, program, *verb, "--")), verb


def test_verbs_and_values_complete(prefix):
    assert complete(prefix, "d4rctl", "ups") == ["upscale"]
    assert complete(prefix, "d4rctl", "module", "l") == ["load", "list"]
    assert complete(prefix, "d4rctl", "bench", "--backend", "c") == ["cuda", "cpu"]
    assert complete(prefix, "d4rctl", "split", "o") == ["on", "off"]
    assert complete(prefix, "d4rctl", "upscale", "-o", "") == []  # left to the shell: a file
