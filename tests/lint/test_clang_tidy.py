"""The linter must find what is wrong in each kind of compilation, also after a pass."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
pytestmark = pytest.mark.skipif(not shutil.which("clang-tidy-22"), reason="needs clang-tidy-22")


def lint(build):
    command = [sys.executable, HERE / "clang_tidy.py", build]
    env = os.environ | {"XDG_CACHE_HOME": str(build)}
    return subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True)


@pytest.mark.parametrize("kind", ["precompiled", "windows"])
def test_a_header_that_goes_wrong_is_found(tmp_path, kind):
    for folder in ("client", "precompiled", "windows/game"):
        (tmp_path / folder).mkdir(parents=True)
    shutil.copy(HERE.parents[1] / ".clang-tidy", tmp_path)
    (tmp_path / "compile_commands.json").write_text("[]")
    if kind == "windows":
        source, database = tmp_path / "client/a.c", tmp_path / "windows/game"
        source.write_text('#ifdef _WIN32\n#include "a.h"\n#endif\n')
        words = ["x86_64-w64-mingw32-gcc"]
    else:
        source, database = tmp_path / "client/a.cc", tmp_path
        source.write_text('#include "a.h"\nCount Counted();\n')
        (tmp_path / "precompiled/common.h").write_text("using Count = int;\n")
        words = ["c++", "-O2", "-include", f"{tmp_path}/precompiled/common.h"]
    entry = {"directory": "/", "file": str(source), "arguments": [*words, "-o", "a.o", "-c", str(source)]}
    (database / "compile_commands.json").write_text(json.dumps([entry]))

    (tmp_path / "client/a.h").write_text("int WellNamed(void);\n")
    assert "0 unchanged since they passed, 0 with" in lint(tmp_path).stdout
    assert "1 unchanged" in lint(tmp_path).stdout
    (tmp_path / "client/a.h").write_text("int badly_Named(void);\n")
    for _ in range(2):
        result = lint(tmp_path)
        assert result.returncode == 1
        assert "badly_Named" in result.stdout


HEADER = "#pragma once\nnamespace shared { struct Count {}; }\n#ifdef MORE\nint only_With_More();\n#endif\n"
SOUND = '#include "shared.h"\nnamespace {\nusing shared::Count;\nCount NAME() { return {}; }\n}\n'
# The last of three such sources, and the finding.
LAST_SOURCES = {
    "sound": (SOUND, None),
    "a name of another source": (SOUND.replace("Count NAME", "  Count First"), None),
    "a bad name": (SOUND + "int badly_Named();\n", "readability-identifier-naming"),
    "a second include": ('#include "shared.h"\n' + SOUND, "readability-duplicate-include"),
    "a using that only others need": (SOUND.replace("Count NAME", "int NAME"), "misc-unused-using-decls"),
    "another's macro": (SOUND + "#ifndef OF_FIRST\nint badly_Named();\n#endif\n", "badly_Named"),
    "a macro for the header": ("#define MORE\n" + SOUND, "only_With_More"),
}


@pytest.mark.parametrize(("last", "finding"), LAST_SOURCES.values(), ids=LAST_SOURCES)
def test_sources_with_the_same_options_are_judged_as_each_is_alone(tmp_path, last, finding):
    folder = tmp_path / "client"
    folder.mkdir()
    shutil.copy(HERE.parents[1] / ".clang-tidy", tmp_path)
    (folder / "shared.h").write_text(HEADER)
    entries = []
    for name, text in {"First": SOUND + "#define OF_FIRST\n", "Second": SOUND, "Last": last}.items():
        source = folder / f"{name}.cc"
        source.write_text(text.replace("NAME", name))
        entries.append({"directory": "/", "file": str(source), "arguments": ["c++", "-c", str(source)]})
    (tmp_path / "compile_commands.json").write_text(json.dumps(entries))

    result = lint(tmp_path)
    assert result.returncode == bool(finding), result.stdout
    if finding:
        assert result.stdout.startswith(f"{folder}/Last.cc:\n") and finding in result.stdout
    passed = 2 if finding else 3
    assert f"{passed} unchanged since they passed, {3 - passed} with" in lint(tmp_path).stdout
