"""What goes to the game's own library, and when."""

import shutil
import struct

import pytest

from tests.client.adapters.ffx.probe import (
    BAD_PARAMETER,
    DENOISER,
    DX12,
    FILES,
    FRAME_GENERATION,
    LINUX,
    LOADER_DLL,
    NO_PROVIDER,
    OK,
    SWAP_CHAIN,
    UPSCALER_DLL,
    VULKAN_DLL,
    ship,
)

YIELDS = "d4r: upscaling goes to the game's own FSR: "
CANNOT_YIELD = "d4r: upscaling cannot go to the game's own FSR: "
NO_LAYER = "d4r's Vulkan layer is not loaded"
OWN_VERSION, REFUSED_FLAG = 77, 1 << 31


def files_in(folder):
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")
    }


def test_frame_generation_goes_on_beside_our_upscaler(game):
    upscaler = game.create()
    generator = game.create(game.desc(FRAME_GENERATION, then=game.desc(0x2000E)))
    assert game.lines == ["own create 20001 2000e"]
    for verb in ("configure", "dispatch", "query"):
        assert game.call(verb, generator, game.desc(0x20002)) == OK
        assert game.lines == [f"own {verb} 20002"]
    assert game.is_ours(upscaler)
    assert game.call("destroy", generator, 0) == OK
    assert game.lines == ["own destroy"]
    assert game.call("dispatch", generator, game.desc(0x20003)) == BAD_PARAMETER
    assert game.call("destroy", upscaler, 0) == OK


def test_queries_that_are_not_ours_go_on(game):
    for desc, line in [
        (game.desc(4, "5Q", FRAME_GENERATION, 0, game.put(), 0, 0), "4"),
        (game.desc(0x2000B, then=game.desc(5, "Q", game.our_version())), "2000b"),
        (game.desc(0x100FF), "100ff"),
        (game.desc(0x1770001), "1770001"),
    ]:
        assert game.call("query", 0, desc) == OK
        assert game.lines == [f"own query-all {line}"]


def test_the_own_library_gets_the_allocator_and_its_errors_come_back(game):
    blocks = game.put()
    allocator = game.put(struct.pack("3Q", blocks, game.ask("allocate"), game.ask("release")))
    context = game.create(game.desc(SWAP_CHAIN), allocator)
    assert game.lines == ["own create-with-allocator 30001"]
    assert game.call("destroy", context, allocator) == OK
    assert game.lines == ["own destroy-with-allocator"]
    assert (
        game.call("create", context, game.desc(SWAP_CHAIN, then=game.desc(5, "Q", 1)), allocator)
        == NO_PROVIDER
    )
    assert (game.get(context), game.get(blocks)) == (0, 0)


@pytest.mark.parametrize(
    ("render", "output", "cause"),
    [
        ((15, 16), (48, 32), "maxRenderSize 15x16 is not from a third to all of maxUpscaleSize 48x32"),
        ((48, 33), (48, 32), "maxRenderSize 48x33 is not from a third to all of maxUpscaleSize 48x32"),
        ((8000, 16), (8193, 32), "maxUpscaleSize 8193x32 is above the limit of 8192 a side"),
    ],
)
def test_sizes_that_no_engine_takes_go_to_fsr(game, render, output, cause):
    context = game.create(game.create_desc(render, output))
    assert game.lines == [f"own create 10000 {3 if game.is_vulkan else 2}", YIELDS + cause]
    assert game.call("destroy", context, 0) == OK


def test_ultra_performance_rounds_down_and_is_ours(game):
    context = game.create(game.create_desc((16, 10), (50, 32)))
    assert game.is_ours(context)
    assert game.call("destroy", context, 0) == OK


@pytest.mark.parametrize("library", [f"plugins/{DX12}", VULKAN_DLL, LINUX])
def test_without_a_daemon_fsr_upscales(games, library):
    ship(games.folder / library)
    game = games.start(library)
    before = files_in(games.folder)
    backend = 3 if game.is_vulkan else 2
    assert game.call("configure", 0, game.desc(1, "QI", game.ask("callback"), 2)) == OK

    choice = game.desc(5, "Q", game.our_version(), then=game.backend())
    desc = game.create_desc(then=choice)
    context = game.create(desc)
    *calls, said, heard = sorted(
        game.lines, key=lambda line: ["own", "d4r:", "message"].index(line.split()[0])
    )
    assert calls == ["own configure-all 1", f"own create 10000 {backend}"]
    assert said.startswith(YIELDS)
    assert "d4rd" in said
    assert heard == f"message 1 {said}"
    assert game.get(desc + 8) == choice

    assert game.call("dispatch", context, game.upscale_desc(0, {})) == OK
    assert game.lines == ["own dispatch 10001"]
    assert game.call("query", 0, game.desc(0x10009, "Q5IQ", 0, 8, 8, 16, 16, 0, 0)) == OK
    assert game.lines == ["own query-all 10009"]
    game.create(game.create_desc(then=game.desc(5, "Q", OWN_VERSION, then=game.backend())))
    assert game.lines == [f"own create 10000 5 {backend}"]

    refused = game.create(game.create_desc(flags=REFUSED_FLAG))
    assert CANNOT_YIELD + "it refuses the context" in game.lines
    assert game.is_ours(refused)
    assert files_in(games.folder) == before


@pytest.mark.parametrize("library", [DX12, LINUX])
def test_without_the_layer_fsr_upscales(games, daemon, library):
    ship(games.folder / library)
    game = games.start(library, D4R_NO_LAYER="1", **daemon)
    game.create()
    assert game.lines[1:] == [YIELDS + NO_LAYER]


@pytest.mark.parametrize(
    ("library", "cause"),
    [(DX12, "the game's own DLL does not load"), (LINUX, f"the game has no {LINUX} of its own that loads")],
)
def test_without_fsr_plain_scaling_is_better_than_an_error(games, library, cause):
    if library == DX12:
        ship(games.folder / DX12)
        (games.folder / "own_dependency.dll").unlink()
    game = games.start(library)
    context = game.create()
    assert CANNOT_YIELD + cause in game.lines
    assert game.is_ours(context)

    assert game.call("create", game.put(), game.desc(FRAME_GENERATION), 0) == NO_PROVIDER
    assert game.lines == [f"d4r: type 0x20001 is not d4r's to serve, and {cause}"]
    count = game.put(b"\5" + bytes(7))
    assert game.call("query", 0, game.desc(4, "5Q", FRAME_GENERATION, 0, count, 0, 0)) == OK
    assert game.get(count) == 0


def test_with_neither_layer_nor_fsr_there_is_no_provider(games):
    game = games.start(LINUX, D4R_NO_LAYER="1")
    assert game.call("create", game.put(), game.create_desc(), 0) == NO_PROVIDER
    assert game.lines[-1] == f"d4r: ffxCreateContext: {NO_LAYER}"


def test_sdk_2s_effects_go_to_their_dlls(games, daemon):
    folder = games.folder / "plugins"
    ship(folder / LOADER_DLL, "loader")
    ship(folder / UPSCALER_DLL, "upscaler")
    ship(folder / "amd_fidelityfx_framegeneration_dx12.dll", "generator")
    game = games.start(f"plugins/{LOADER_DLL}", **daemon)
    for kind, tag in [(FRAME_GENERATION, "generator"), (SWAP_CHAIN, "generator"), (DENOISER, "loader")]:
        game.create(game.desc(kind))
        assert game.lines == [f"{tag} create {kind:x}"]
    game.create(game.create_desc(render=(4, 4)))
    assert game.lines[0] == "upscaler create 10000 2"
    assert game.is_ours(game.create())
    # A game may also call the upscaler DLL itself.
    game.load(f"Z:{folder / UPSCALER_DLL}")
    assert game.is_ours(game.create())


@pytest.mark.parametrize(
    ("name", "render", "cause"),
    [
        (DX12, (4, 4), "maxRenderSize 4x4 is not from a third to all of maxUpscaleSize 48x32"),
        ("renamed.dll", (24, 16), "its own loader DLL is in use"),
    ],
)
def test_amds_loader_never_gets_a_context_of_ours(games, daemon, name, render, cause):
    ship(games.folder / UPSCALER_DLL)
    if (FILES / LOADER_DLL).exists():
        shutil.copy(FILES / LOADER_DLL, games.folder / name)
    game = games.start(name, **daemon)
    context = game.create(game.create_desc(render))
    assert sorted(game.lines) == [YIELDS + cause, "own create 10000 2"]
    assert game.call("dispatch", context, game.upscale_desc(0, {})) == OK
    assert game.lines == ["own dispatch 10001"]
    assert game.call("destroy", context, 0) == OK
