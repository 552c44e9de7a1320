"""libxess.dll's answers, errors and fallback. Pictures are in tests/client/demo."""

import shutil
import struct

import pytest

from tests.client.adapters.ffx.probe import BUILD, WILD, Probe

OK, UNSUPPORTED_DEVICE, NOT_INITIALIZED, BAD_ARGUMENT, NOT_IMPLEMENTED, BAD_CONTEXT = 0, -1, -3, -4, -7, -8
QUALITY, MOTION_AT_OUTPUT_SIZE = 103, 1
RGBA16F, RG16F, R32F, R32_UINT = 10, 34, 41, 42
ALLOW_UNORDERED_ACCESS, UNORDERED_ACCESS, READ = 4, 8, 0x40
# Those of XeSS 2.1's two libraries.
EXPORTS = """AILGetDecision AILGetVersion D3D11CreateContext D3D11Execute D3D11GetInitParams D3D11Init
    D3D12BuildPipelines D3D12CreateContext D3D12Execute D3D12GetInitParams D3D12GetProfilingData
    D3D12GetResourcesToDump D3D12Init DestroyContext ForceLegacyScaleFactors GetContextParameterP
    GetExposureMultiplier GetInputResolution GetIntelXeFXVersion GetJitterScale GetMaxResponsiveMaskValue
    GetOptimalInputResolution GetPipelineBuildStatus GetProfilingData GetProperties GetVelocityScale
    GetVersion IsOptimalDriver SelectNetworkModel SetContextParameterF SetExposureMultiplier SetJitterScale
    SetLoggingCallback SetMaxResponsiveMaskValue SetVelocityScale StartDump TrinityCreateContext
    TrinityGetRequiredDeviceExtensions TrinityGetRequiredDeviceFeatures TrinityGetRequiredInstanceExtensions
    VKAILGetDecision VKBuildPipelines VKCreateContext VKExecute VKGetInitParams VKGetRequiredDeviceExtensions
    VKGetRequiredDeviceFeatures VKGetRequiredInstanceExtensions VKGetResourcesToDump VKInit"""


@pytest.fixture(autouse=True)
def own_library(games):
    if not (BUILD / "test-bin/xess").exists():
        pytest.skip("MinGW or winebuild is not installed")
    shutil.copy(BUILD / "test-bin/xess/libxess.dll", games.folder)


def call(game: Probe, name: str, *arguments: int) -> int:
    result = game.ask("call", game.ask("find", game.library, f"xess{name}"), *arguments)
    return int(struct.unpack("<i", struct.pack("<I", result))[0])


def pair_at(game: Probe, address: int) -> tuple[int, int]:
    return int(game.get(address, "I")), int(game.get(address + 4, "I"))


def check_answers(game: Probe, context: int) -> None:
    output, best, least, most = game.put(struct.pack("<2I", 1920, 1080)), game.put(), game.put(), game.put()
    widths = {False: [640, 835, 960, 1130, 1280, 1477, 1920], True: [640, 960, 1130, 1280, 1477, 1477, 1920]}
    for legacy, expected in widths.items():
        assert call(game, "ForceLegacyScaleFactors", context, int(legacy)) == OK
        for quality, width in enumerate(expected, 100):
            assert call(game, "GetInputResolution", context, output, quality, best) == OK
            assert game.get(best, "I") == width
    assert call(game, "GetOptimalInputResolution", context, output, 101, best, least, most) == OK
    assert [pair_at(game, size) for size in (best, least, most)] == [(960, 540), (960, 540), (1920, 1080)]
    properties = game.put(bytes(24))
    assert call(game, "GetProperties", context, output, properties) == OK
    assert min(game.get(properties + offset) for offset in (0, 8, 16)) > 0
    assert call(game, "GetMaxResponsiveMaskValue", context, best) == OK
    assert game.get(best, "f") == pytest.approx(0.8)
    assert call(game, "StartDump", context, 0) == NOT_IMPLEMENTED


def test_answers_and_errors(games, daemon):
    game = games.start("libxess.dll", **daemon)
    assert [name for name in EXPORTS.split() if not game.ask("find", game.library, f"xess{name}")] == []

    def refuses(result: int, line: str, name: str, *arguments: int) -> None:
        assert call(game, name, *arguments) == result
        assert [said for said in game.lines if said.startswith("d4r: ") and line in said], game.lines

    address, device, commands = game.put(), game.d3d12("device"), game.d3d12("list", 0)
    refuses(BAD_ARGUMENT, "the device is no ID3D12Device", "D3D12CreateContext", commands, address)
    refuses(BAD_ARGUMENT, "the device is no ID3D11Device", "D3D11CreateContext", device, address)
    refuses(BAD_ARGUMENT, "phContext is not a valid pointer", "D3D12CreateContext", device, WILD)
    assert call(game, "D3D12CreateContext", device, address) == OK
    context = int(game.get(address))
    check_answers(game, context)

    def init(output: tuple[int, int] = (48, 32), quality: int = QUALITY, flags: int = 0) -> int:
        return game.put(struct.pack("<4I6Q", *output, quality, flags, *range(6)))

    textures = {
        "color": game.d3d12("texture", 24, 16, RGBA16F, 0, READ, 1, 1),
        "motion": game.d3d12("texture", 48, 32, RG16F, 0, READ, 1, 1),
        "depth": game.d3d12("texture", 24, 16, R32F, 0, READ, 1, 1),
        "exposure": 0,
        "mask": 0,
        "output": game.d3d12("texture", 48, 32, RGBA16F, ALLOW_UNORDERED_ACCESS, UNORDERED_ACCESS, 1, 1),
    }

    def frame(render: tuple[int, int] = (24, 16), origins: tuple[int, ...] = (), **others: int) -> int:
        fields = struct.pack(
            f"<6Q3fI2I{len(origins)}I", *(textures | others).values(), 0, 0, 1, 0, *render, *origins
        )
        return game.put(fields.ljust(136, b"\0"))

    refuses(NOT_INITIALIZED, "hContext has had no Init", "D3D12Execute", context, commands, frame())
    refuses(BAD_ARGUMENT, "outputResolution 0x32", "D3D12Init", context, init((0, 32)))
    refuses(BAD_ARGUMENT, "qualitySetting 7 is unknown", "D3D12Init", context, init(quality=7))
    refuses(BAD_ARGUMENT, "pInitParams is null", "D3D12Init", context, 0)
    refuses(BAD_CONTEXT, "another graphics API", "VKInit", context, init())
    assert call(game, "D3D12Init", context, init()) == OK
    kept = game.put(bytes(64))
    assert call(game, "D3D12GetInitParams", context, kept) == OK
    assert (pair_at(game, kept), game.get(kept + 56)) == ((48, 32), 5)

    integers = game.d3d12("texture", 24, 16, R32_UINT, 0, READ, 1, 1)
    for line, arguments in {
        "pCommandList is no ID3D12GraphicsCommandList": (device, frame()),
        "pExecParams is not a valid pointer": (commands, WILD),
        "inputWidth and inputHeight, 49x16": (commands, frame((49, 16))),
        "depthTexture is null": (commands, frame(depth=0)),
        "depthTexture: its format, DXGI_FORMAT 42": (commands, frame(depth=integers)),
        "colorTexture: it is no ID3D12Resource": (commands, frame(color=device)),
        "velocityTexture: 24x16 pixels at (25, 3) lie outside": (commands, frame(origins=(0, 0, 25, 3))),
        "outputTexture: 48x32 pixels at (1, 0) lie outside": (commands, frame(origins=(0,) * 10 + (1, 0))),
    }.items():
        refuses(BAD_ARGUMENT, line, "D3D12Execute", context, *arguments)
    assert call(game, "D3D12Init", context, init(flags=MOTION_AT_OUTPUT_SIZE)) == OK
    assert call(game, "D3D12Execute", context, commands, frame(depth=0)) == OK

    assert call(game, "DestroyContext", context) == OK
    refuses(BAD_CONTEXT, "hContext was never made, or is destroyed", "IsOptimalDriver", context)
    game.d3d12("run", commands)
    assert not [line for line in game.all_lines if line.startswith("own:")]


def test_without_a_daemon_the_games_own_library_serves_or_else_plain_scaling(games):
    game = games.start("libxess.dll")
    address = game.put()
    assert call(game, "D3D12CreateContext", game.d3d12("device"), address) == OK
    assert any(line.startswith("d4r: upscaling goes to the game's own XeSS: ") for line in game.lines)
    context = int(game.get(address))
    assert (call(game, "D3D12Execute", context, 20, 3), game.lines) == (23, ["own: xessD3D12Execute"])
    assert call(game, "IsOptimalDriver", context) == NOT_IMPLEMENTED
    assert (call(game, "DestroyContext", context), game.lines) == (OK, ["own: xessDestroyContext"])

    assert call(game, "VKGetRequiredDeviceExtensions", 1, 1, address, game.put()) == OK
    assert game.get(address, "I") == 7
    assert call(game, "VKGetRequiredDeviceExtensions", 1, 2, address, game.put()) == OK
    assert game.get(address, "I") == 0

    assert call(game, "VKCreateContext", 0, 0, game.ask("vulkan device"), address) == OK
    assert "d4r: upscaling cannot go to the game's own XeSS: it refuses the context" in game.lines
    assert call(game, "IsOptimalDriver", int(game.get(address))) == OK


def test_without_the_layer_and_a_library_that_serves_the_device_is_unsupported(games):
    game = games.start("libxess.dll", D4R_NO_LAYER="1")
    assert call(game, "VKCreateContext", 0, 0, game.ask("vulkan device"), game.put()) == UNSUPPORTED_DEVICE
    assert "d4r: xessVKCreateContext: d4r's Vulkan layer is not loaded" in game.lines
