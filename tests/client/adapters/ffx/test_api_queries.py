"""What the adapter answers and accepts, for a game that d4r serves."""

import struct
import subprocess
from fractions import Fraction

import pytest

from tests.client.adapters.ffx.conftest import status
from tests.client.adapters.ffx.probe import (
    AUTO_EXPOSURE,
    BAD_PARAMETER,
    BUILD,
    DX12,
    EXPORTS,
    LOADER_DLL,
    NO_MEMORY,
    OK,
    UNKNOWN_TYPE,
    UPSCALER,
    UPSCALER_DLL,
    VULKAN_DLL,
    WILD,
)


@pytest.fixture(scope="module")
def context(game):
    made = game.create()
    yield made
    assert game.call("destroy", made, 0) == OK


@pytest.mark.parametrize("name", [DX12, VULKAN_DLL, LOADER_DLL, UPSCALER_DLL])
def test_each_dll_is_marked_and_has_amds_ordinals(name):
    dll = BUILD / "lib/d4r/wine/x86_64-windows" / name
    if not dll.exists():
        pytest.skip("MinGW or winebuild is not installed")
    assert dll.read_bytes()[64:80] == b"Wine builtin DLL"
    table = subprocess.run(["objdump", "-p", dll], check=True, capture_output=True, text=True).stdout
    assert "Export Address Table -- Ordinal Base 1" in table
    names = table.partition("[Ordinal/Name Pointer] Table")[2].partition("\n\n")[0].split()
    assert [word for word in names if word.startswith("ffx")] == list(EXPORTS.values())


@pytest.mark.parametrize(
    ("mode", "ratio", "render"),
    [
        (0, 1, (2560, 1440)),
        (1, 1.5, (1706, 960)),
        (2, 1.7, (1505, 847)),
        (3, 2, (1280, 720)),
        (4, 3, (853, 480)),
    ],
)
def test_modes_have_fsrs_sizes(game, context, mode, ratio, render):
    for address in (0, context):
        first, second = game.put(), game.put()
        assert game.call("query", address, game.desc(0x10002, "IQ", mode, first)) == OK
        assert game.get(first, "f") == pytest.approx(ratio)
        assert game.call("query", address, game.desc(0x10003, "3I2Q", 2560, 1440, mode, first, second)) == OK
        assert (game.get(first, "I"), game.get(second, "I")) == render


@pytest.mark.parametrize(("render", "phases"), [(3840, 8), (2560, 18), (2258, 23), (1920, 32), (1280, 72)])
def test_phases_grow_with_the_square_of_the_ratio(game, render, phases):
    result = game.put()
    assert game.call("query", 0, game.desc(0x10004, "2IQ", render, 3840, result)) == OK
    assert game.get(result, "i") == phases


def test_jitter_is_haltons_sequence_and_repeats(game, context):
    halton = [("1/2", "1/3"), ("1/4", "2/3"), ("3/4", "1/9"), ("1/8", "4/9"), ("5/8", "7/9")]
    x, y = game.put(), game.put()
    for index, point in enumerate(2 * halton):
        assert game.call("query", context, game.desc(0x10005, "2i2Q", index, len(halton), x, y)) == OK
        expected = [float(Fraction(value)) - 0.5 for value in point]
        assert [game.get(x, "f"), game.get(y, "f")] == pytest.approx(expected, abs=1e-6)


def test_any_result_may_be_left_out(game, context):
    height = game.put()
    assert game.call("query", 0, game.desc(0x10003, "3I2Q", 100, 60, 3, 0, height)) == OK
    assert game.get(height, "I") == 30
    for desc in [
        (0x10002, "IQ", 1, 0),
        (0x10004, "2IQ", 1, 2, 0),
        (0x10005, "2i2Q", 0, 8, 0, 0),
        (0x10008, "Q", 0),
    ]:
        assert game.call("query", context, game.desc(*desc)) == OK


def test_one_version_is_listed_and_any_may_be_chosen(game):
    count, ids, names = game.put(), game.put(), game.put()
    versions = game.desc(4, "5Q", UPSCALER, 0, count, ids, names)
    assert game.call("query", 0, versions) == OK
    assert (game.get(count), game.get(ids)) == (1, 0)
    assert game.call("query", 0, versions) == OK
    assert game.get_text(game.get(names)) == "3.1.4 d4r"
    for version in (game.get(ids), 0xF5A5CA1E << 32 | 3 << 22):
        # SDK 2.1's header version, and a type of the future.
        chain = game.desc(
            0x1000B, "I", 1, then=game.desc(5, "Q", version, then=game.desc(0x1FFFF, then=game.backend()))
        )
        context, in_use = game.create(game.create_desc(then=chain)), game.desc(6)
        assert game.call("query", context, in_use) == OK
        assert (game.get(in_use + 16), game.get(in_use + 24)) == (game.get(ids), game.get(names))
        assert game.call("destroy", context, 0) == OK


def test_memory_is_known_ahead_and_grows_with_the_output(game):
    device = game.backend() + 16 if game.is_vulkan else game.d3d12("device")
    totals = []
    for render, output in [((32, 32), (64, 64)), ((256, 256), (512, 512))]:
        ahead, actual = game.put(), game.put()
        assert game.call("query", 0, game.desc(0x10009, "Q5IQ", device, *render, *output, 1, ahead)) == OK
        context = game.create(game.create_desc(render, output))
        assert game.call("query", context, game.desc(0x10008, "Q", actual)) == OK
        assert game.call("destroy", context, 0) == OK
        assert game.get(ahead) == game.get(actual)
        totals.append(game.get(actual))
    assert 0 < totals[0] < totals[1]


def test_exposure_is_an_input_unless_it_is_measured(game, context):
    measuring = game.create(game.create_desc(flags=AUTO_EXPOSURE))
    for address, optional in [(context, 24), (measuring, 16)]:
        query = game.desc(0x1000A, "2Q", 0xFF, 0xFF)
        assert game.call("query", address, query) == OK
        assert (game.get(query + 16), game.get(query + 24)) == (7, optional)
    assert game.call("destroy", measuring, 0) == OK


def test_tuning_and_the_reactive_mask_are_accepted(game, context):
    for key in range(5):
        assert game.call("configure", context, game.desc(0x10007, "3Q", key, 0, game.put())) == OK
    assert game.call("dispatch", context, game.desc(0x10006, "Q168x", game.commands())) == OK
    assert game.lines == []


@pytest.mark.parametrize(
    ("verb", "export"), [(verb, EXPORTS[verb]) for verb in ("configure", "dispatch", "query")]
)
def test_an_unknown_type_is_named(game, context, verb, export):
    assert game.call(verb, context, game.desc(0x100FE)) == UNKNOWN_TYPE
    assert game.lines == [f"d4r: {export}: type 0x100fe is unknown"]


@pytest.mark.parametrize(
    ("desc", "line"),
    [
        ((0x10002, "IQ", 5, 0), "qualityMode 5 is unknown"),
        ((0x10003, "3I2Q", 8, 8, 99, 0, 0), "qualityMode 99 is unknown"),
        ((0x10004, "2IQ", 0, 8, 0), "renderWidth is 0"),
        ((0x10005, "2i2Q", 0, 0, 0, 0), "phaseCount 0 is below 1"),
        ((0x10005, "2i2Q", 0, 8, 0, WILD), "pOutY is not a valid pointer"),
        ((4, "5Q", UPSCALER, 0, WILD, 0, 0), "outputCount is not a valid pointer"),
        ((6,), "context is null, and query 0x6 needs one"),
        ((0x10008, "Q", 0), "context is null, and query 0x10008 needs one"),
    ],
)
def test_a_bad_query_is_refused(game, desc, line):
    assert game.call("query", 0, game.desc(*desc)) == BAD_PARAMETER
    assert game.lines == [f"d4r: {line}"]


def test_a_result_is_not_written_into_code(game):
    assert game.call("query", 0, game.desc(0x10002, "IQ", 1, game.functions["query"])) == BAD_PARAMETER
    assert game.lines == ["d4r: pOutUpscaleRatio is not a valid pointer"]


def test_the_games_allocator_is_used(game):
    def allocator(blocks):
        return game.put(struct.pack("3Q", blocks, game.ask("allocate"), game.ask("release")))

    blocks = game.put()
    context = game.create(allocator=allocator(blocks))
    assert game.get(blocks) == 1
    assert game.call("destroy", context, allocator(blocks)) == OK
    assert game.get(blocks) == 0
    assert game.call("create", context, game.create_desc(output=(0, 0)), allocator(blocks)) == BAD_PARAMETER
    assert game.get(blocks) == 0
    assert game.call("create", context, game.create_desc(), allocator(game.put(8 * b"\xff"))) == NO_MEMORY


def test_the_daemon_sees_the_games_name(game, context, environment, daemon):
    names = [client["name"] for client in status(environment | daemon)["clients"]]
    assert ("ffx-probe" if game.is_vulkan else "ffx-probe64.exe") in names
