"""Frames from Direct3D 12 that are odd or wrong. The demonstration game's tests look at the pictures."""

from math import inf, nan

import pytest

from tests.client.adapters.ffx.conftest import status
from tests.client.adapters.ffx.probe import BAD_PARAMETER, DX12, OK, OUTPUT, RENDER, WILD, resource, ship

# DXGI_FORMAT
RGBA16F, RGBA16_UINT, R32G8X24, RG16F, R32_TYPELESS, R32F, R32_UINT, R24G8, R16_TYPELESS, R8 = (
    10, 12, 19, 34, 39, 41, 42, 44, 53, 61,
)  # fmt: skip
DEPTH_STENCIL, UNORDERED_ACCESS = 2, 4  # flags
DIRECT, COMPUTE, COPY = 0, 2, 3
D3D12_STATES = {2: 0x8, 4: 0x40, 20: 0xAC3, 512: 0x10}  # by FidelityFX's


@pytest.fixture(scope="module")
def game(d3d12_game):
    return d3d12_game


@pytest.fixture(scope="module")
def context(game):
    return game.create()


def texture(game, size, dxgi, flags=0, state=4, mips=1, layers=1):
    return resource(game.d3d12("texture", *size, dxgi, flags, D3D12_STATES[state], mips, layers), state)


def make_images(game):
    return {
        "color": texture(game, RENDER, RGBA16F),
        "depth": texture(game, RENDER, R32F),
        "motionVectors": texture(game, RENDER, RG16F),
        "output": texture(game, OUTPUT, RGBA16F, UNORDERED_ACCESS, 2),
    }


@pytest.fixture
def upscale(game, context, environment, daemon):
    """Runs one frame, which the engine must upscale. Gives what its dispatch logged."""

    def frames_done():
        clients = status(environment | daemon)["clients"]
        return sum(view["frames"] for client in clients for view in client["views"])

    def run(images=None, kind=DIRECT, **values):
        before, commands = frames_done(), game.d3d12("list", kind)
        desc = game.upscale_desc(commands, make_images(game) | (images or {}), **values)
        assert game.call("dispatch", context, desc) == OK, game.lines
        lines = game.lines
        game.d3d12("run", commands)
        assert not [line for line in game.all_lines if "plainly" in line or "Validation" in line]
        assert frames_done() == before + 1
        return lines

    return run


@pytest.mark.parametrize(
    "values",
    [
        {"jitter": (1.5, -40)},
        {"jitter": (nan, inf)},
        {"motion_scale": (0, 0)},
        {"motion_scale": (nan, -inf)},
        {"pre_exposure": nan},
        {"pre_exposure": -1},
    ],
    ids=str,
)
def test_numbers_that_fsr_tolerates_cost_no_picture(upscale, values):
    assert upscale(**values) == []


def test_an_odd_exposure_costs_no_picture(game, upscale):
    assert upscale({"exposure": texture(game, (1, 1), R8)}) == []
    assert upscale({"exposure": texture(game, (1, 1), R32_UINT)}) == [
        "d4r: exposure: its format, DXGI_FORMAT 42, is not supported, so the exposure is measured instead"
    ]
    assert upscale({"exposure": texture(game, (4, 0), 0)}) == [
        "d4r: exposure: it is no 2D texture with one sample, so the exposure is measured instead"
    ]


@pytest.mark.parametrize("dxgi", [R32G8X24, R32_TYPELESS, R24G8, R16_TYPELESS])
def test_a_depth_buffer_with_or_without_stencil(game, upscale, dxgi):
    assert upscale({"depth": texture(game, RENDER, dxgi, DEPTH_STENCIL, 512)}) == []


def test_mips_layers_and_one_texture_in_two_roles(game, upscale):
    both = texture(game, RENDER, RGBA16F, state=20, mips=3, layers=2)
    output = texture(game, OUTPUT, RGBA16F, UNORDERED_ACCESS, 2, mips=2, layers=3)
    assert upscale({"color": both, "motionVectors": both, "exposure": both, "output": output}) == []


def test_a_compute_list(upscale):
    assert upscale(kind=COMPUTE) == []


def test_wrong_resources_are_named_and_the_list_stays_good(game, context):
    images, commands = make_images(game), game.commands()
    for field, wrong, cause in [
        ("color", resource(WILD), "it is no ID3D12Resource"),
        ("depth", resource(commands), "it is no ID3D12Resource"),
        ("exposure", resource(game.put()), "it is no ID3D12Resource"),
        ("motionVectors", texture(game, (64, 0), 0), "it is no 2D texture with one sample"),
        ("color", texture(game, RENDER, RGBA16_UINT), "its format, DXGI_FORMAT 12, is not supported"),
        ("output", images["color"], "it is one of the inputs too"),
        # The layer finds these.
        ("depth", texture(game, (23, 16), R32F), "23x16"),
        ("output", texture(game, (48, 31), RGBA16F, UNORDERED_ACCESS, 2), "48x31"),
        ("output", texture(game, OUTPUT, RGBA16F), "STORAGE"),
    ]:
        assert (
            game.call("dispatch", context, game.upscale_desc(commands, images | {field: wrong}))
            == BAD_PARAMETER
        )
        (line,) = game.lines
        assert line.startswith(f"d4r: {field}: ")
        assert cause in line
    assert game.call("dispatch", context, game.upscale_desc(commands, images)) == OK
    game.d3d12("run", commands)
    assert not [line for line in game.all_lines if "Validation" in line]


def test_a_copy_list_is_refused(game, context):
    desc = game.upscale_desc(game.d3d12("list", COPY), make_images(game))
    assert game.call("dispatch", context, desc) == BAD_PARAMETER
    assert game.lines == ["d4r: commandList is neither a direct nor a compute list"]


def test_threads_record_in_several_contexts(game, context):
    contexts, calls, lists = [context, context, game.create(), game.create()], [], []
    for each in contexts:
        lists.append(game.commands())
        calls += [game.functions["dispatch"], each, game.upscale_desc(lists[-1], make_images(game)), 0]
    assert game.ask("together", 3, *calls) == 0
    for commands in lists:
        game.d3d12("run", commands)
    assert not [line for line in game.all_lines if "plainly" in line or "Validation" in line]


def test_a_list_outlives_its_context_and_nothing_leaks(games, daemon):
    ship(games.folder / DX12)
    game = games.start(DX12, **daemon)
    images, lists = make_images(game), [game.commands(), game.commands()]
    game.d3d12("run", game.commands())
    before = game.d3d12("references")
    for commands in lists:
        context = game.create()
        assert game.call("dispatch", context, game.upscale_desc(commands, images)) == OK
        assert game.call("destroy", context, 0) == OK
    assert game.d3d12("references") == before + 2  # one pair of buffers
    for commands in lists:
        game.d3d12("run", commands)
    before = game.d3d12("references")
    assert game.d3d12("drop", int.from_bytes(images["output"][:8], "little")) == 0
    assert game.d3d12("references") == before - 3
