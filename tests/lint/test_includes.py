"""The check of includes must fail for each kind of wrong one, and name its place."""

import subprocess
import sys
from pathlib import Path

import pytest

GOOD = {
    "daemon/view/a.cc": '#include <vector>\n#include "daemon/loop/a.h"\n#include "engines/a.h"\n',
    "daemon/loop/a.h": '#include "proto/d4r.pb.h"\n',
    "engines/a.h": '#include "proto/files/files.h"\n',
    "client/include/d4r.h": "",
}


def check(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    command = [sys.executable, Path(__file__).with_name("includes.py"), root]
    return subprocess.run(command, capture_output=True, text=True)


def test_includes_that_run_downwards_pass(tmp_path):
    done = check(tmp_path, GOOD)
    assert (done.returncode, done.stdout) == (0, "4 includes, 0 findings\n")


@pytest.mark.parametrize(
    ("source", "directive", "complaint"),
    [
        ("kernels/gpu/b.hip", '#include "engines/a.h"', "engines/a.h, but kernels may include only"),
        ("kernels/b.h", '#  include "../engines/a.h"', "engines/a.h, but kernels may include only"),
        ("kernels/b.h", '#include "proto/ring.h"', "proto/ring.h, but kernels may include only"),
        ("proto/files/b.h", '#include "proto/clip/clip.h"', "proto/clip/clip.h, but proto/files may"),
        ("daemon/b.cc", "#include <d4r.h>", "client/include/d4r.h, but daemon may include only"),
        ("daemon/b.cc", '#include "tests/support/b.h"', "tests/support/b.h, but daemon may include only"),
        ("client/new/b.c", '#include "proto/ring.h"', "proto/ring.h, but its folder is not in"),
        ("daemon/loop/b.h", '#include "daemon/view/b.h"', "daemon/view/b.h, in a circle"),
    ],
)
def test_a_wrong_include_is_named(tmp_path, source, directive, complaint):
    done = check(tmp_path, GOOD | {source: f"// A comment.\n{directive}\n"})
    assert done.returncode == 1
    assert f"{source}:2: includes {complaint}" in done.stdout


def test_a_circle_through_three_folders_is_shown_whole(tmp_path):
    files = {f"daemon/{here}/a.h": f'#include "daemon/{there}/a.h"\n' for here, there in ("ab", "bc", "ca")}
    assert check(tmp_path, files).stdout.count("in a circle") == 3


def test_an_empty_folder_does_not_pass(tmp_path):
    assert check(tmp_path, {}).returncode == 2
