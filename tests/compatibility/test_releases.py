"""Each folder here holds a release's interfaces, and files that its users stored. None is ever edited."""

from pathlib import Path

import pytest

from tests.compatibility.interfaces import interfaces
from tests.support.weights import sha256

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/interfaces.txt"))
for_each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def test_no_interface_of_a_release_is_gone_or_changed_but_those_listed(user):
    promised = {
        line for release in RELEASES for line in (release / "interfaces.txt").read_text().splitlines()
    }
    assert promised
    lines = Path(__file__).with_name("breaks.txt").read_text().splitlines()
    listed = {line for line in lines if line and not line.startswith("#")}
    broken = promised - interfaces(user)
    assert sorted(broken - listed) == []
    assert sorted(listed - broken) == [], "these are listed as breaks, but still hold or were never promised"


@for_each_release
def test_its_settings_are_read_whole(user, release):
    report = user.json("settings", "--file", release / "d4r.ini")
    assert report["warnings"] == []
    assert report["keys"]["Model"] == "M"


@for_each_release
@pytest.mark.parametrize("engine", ["Q", "K", "RR"])
def test_its_captured_clip_plays(user, release, engine):
    report = user.json(
        "upscale", release / "clip/clip.json", "-o", "out", "--backend=cpu", "--engine", engine
    )
    assert report["frames"] == 2
    assert report["warnings"] == []


@for_each_release
def test_its_captured_launches_replay_as_recorded(user, release):
    launches = user.json("replay", release / "launches", "--backend=cpu")["launches"]
    assert len(launches) == len(list((release / "launches").iterdir()))
    errors = [output["relative_error"] for launch in launches for output in launch["outputs"]]
    assert max(errors) < 0.01  # processors round differently


@pytest.mark.parametrize(
    "weights", sorted(Path(__file__).parent.glob("*/*.safetensors")), ids=lambda path: path.parent.name
)
def test_its_users_weights_make_frames(user, weights):
    report = user.json("upscale", weights.parent / "clip", "-o", "out", "--backend=cpu", "--weights", weights)
    assert (report["frames"], report["weights"]["sha256"]) == (2, sha256(weights))


@for_each_release
def test_its_benchmark_can_be_compared_with(user, release):
    report = user.json("bench", "--backend=cpu", "--frames=2", "--compare", release / "bench.json")
    assert all(total["old_ms"] > 0 for total in report["comparison"]["totals"])
