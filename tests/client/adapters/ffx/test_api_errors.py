"""A bad descriptor gets an error code and a line that names the field, and the game goes on."""

import struct

import pytest

from tests.client.adapters.ffx.probe import BAD_PARAMETER, LINUX, OK, WILD, resource

NOT_VALID = "is not a valid pointer"


@pytest.fixture(scope="module")
def context(game):
    return game.create()


def refuses(game, line, verb, *arguments):
    return (game.call(verb, *arguments), game.lines) == (BAD_PARAMETER, [f"d4r: {line}"])


def test_null_and_wild_arguments(game, context):
    assert refuses(game, "context is null", "create", 0, game.create_desc(), 0)
    assert refuses(game, "desc is null", "create", game.put(), 0, 0)
    assert refuses(game, f"memCb {NOT_VALID}", "create", game.put(), game.create_desc(), WILD)
    assert refuses(
        game, "memCb lacks alloc or dealloc", "create", game.put(), game.create_desc(), game.put(bytes(24))
    )
    for verb in ("configure", "dispatch", "query"):
        assert refuses(game, f"desc {NOT_VALID}", verb, context, WILD)
        assert refuses(game, f"context {NOT_VALID}", verb, WILD, game.desc(0x10007))
        assert refuses(game, "desc is null", verb, context, 0)
    assert refuses(game, "context is null", "destroy", 0, 0)
    assert game.call("destroy", game.put(), 0) == OK


def test_a_foreign_or_destroyed_context(game):
    destroyed = game.create()
    assert game.call("destroy", destroyed, 0) == OK
    assert refuses(game, "context was never made, or is destroyed", "destroy", destroyed, 0)
    for address in (destroyed, game.put(struct.pack("Q", WILD)), game.put(struct.pack("Q", game.put()))):
        for verb in ("configure", "dispatch", "query"):
            assert game.call(verb, address, game.desc(0x10007)) == BAD_PARAMETER


def test_a_bad_chain(game):
    circle = game.desc(0x1FFFF)
    game.ask("set", circle + 8, circle)
    for line, desc in [
        (f"pNext {NOT_VALID}", game.create_desc(then=game.backend(then=WILD))),
        ("pNext leads in a circle", game.create_desc(then=circle)),
        ("ffxCreateContext: pNext leads to no backend descriptor with a device", game.create_desc(then=0)),
        ("fpMessage is no function", game.create_desc(callback=WILD)),
        ("ffxCreateContext: maxRenderSize 0x16 is empty", game.create_desc(render=(0, 16))),
        ("ffxCreateContext: maxUpscaleSize 48x0 is empty", game.create_desc(output=(48, 0))),
    ]:
        context = game.put(8 * b"\1")
        assert refuses(game, line, "create", context, desc, 0)
        assert game.get(context) == 0


def test_a_bad_device(game):
    field, kind = ("vkDevice", "VkDevice") if game.is_vulkan else ("device", "ID3D12Device")
    foreign = [WILD, game.put(), *([] if game.is_vulkan else [game.commands()])]
    for device in foreign:
        for given, fault in [(device, f"no {kind}"), (0, "null")]:
            desc = game.create_desc(then=game.desc(3 if game.is_vulkan else 2, "3Q", given, 0, 0))
            assert refuses(game, f"ffxCreateContext: {field} is {fault}", "create", game.put(), desc, 0)


def test_vulkans_function_may_be_null_but_not_wild(games):
    game = games.start(LINUX)
    device = game.ask("vulkan device")
    assert game.is_ours(game.create(game.create_desc(then=game.desc(3, "3Q", device, 0, 0))))
    desc = game.create_desc(then=game.desc(3, "3Q", device, 0, WILD))
    line = "ffxCreateContext: vkDeviceProcAddr does not lead to the functions of vkDevice"
    assert refuses(game, line, "create", game.put(), desc, 0)


def test_a_bad_list(game, context):
    kind = "VkCommandBuffer of the context's device" if game.is_vulkan else "ID3D12GraphicsCommandList"
    device = game.ask("vulkan device") if game.is_vulkan else game.d3d12("device")
    looks_like_an_object = game.put(struct.pack("Q", game.put(struct.pack("3Q", *3 * [game.put()]))))
    for commands in (WILD, game.put(), looks_like_an_object, device):
        assert refuses(
            game, f"commandList is no {kind}", "dispatch", context, game.upscale_desc(commands, {})
        )
        assert refuses(game, "commandList is null", "dispatch", context, game.upscale_desc(0, {}))


@pytest.mark.parametrize(
    ("sizes", "line"),
    [
        ({"render": (0, 0)}, "renderSize 0x0 must be from 1x1 to maxRenderSize, 24x16"),
        ({"render": (25, 16)}, "renderSize 25x16 must be from 1x1 to maxRenderSize, 24x16"),
        ({"output": (48, 0)}, "upscaleSize 48x0 must be from 1x1 to maxUpscaleSize, 48x32"),
        ({"output": (48, 33)}, "upscaleSize 48x33 must be from 1x1 to maxUpscaleSize, 48x32"),
    ],
)
def test_a_wrong_size(game, context, sizes, line):
    assert refuses(game, line, "dispatch", context, game.upscale_desc(game.commands(), {}, **sizes))


@pytest.mark.parametrize("field", ["color", "depth", "motionVectors", "output"])
def test_a_bad_resource(game, context, field):
    for bad, line in [
        (resource(0), f"{field} is null"),
        (resource(WILD, state=3), f"{field}: state 3 is unknown"),
        (resource(WILD, format_number=38), f"{field}: format 38 is unknown"),
    ]:
        resources = dict.fromkeys(["color", "depth", "motionVectors", "output"], resource(WILD)) | {
            field: bad
        }
        assert refuses(game, line, "dispatch", context, game.upscale_desc(game.commands(), resources))


def test_a_foreign_image(game, context):
    resources = dict.fromkeys(["color", "depth", "motionVectors", "output"], resource(WILD))
    assert game.call("dispatch", context, game.upscale_desc(game.commands(), resources)) == BAD_PARAMETER
    assert [line.split(": ")[:2] for line in game.lines] == [["d4r", "color"]]


def test_lines_reach_the_callbacks_and_do_not_flood(games):
    game = games.start(LINUX)
    callback = game.ask("callback")
    context = game.create(game.create_desc(callback=callback))

    def lines_of(address, mode):
        assert game.call("query", address, game.desc(0x10002, "IQ", mode, 0)) == BAD_PARAMETER
        return sorted(game.lines)

    def both(mode):
        return [f"d4r: qualityMode {mode} is unknown", f"message 0 d4r: qualityMode {mode} is unknown"]

    assert lines_of(context, 10) == both(10)
    assert lines_of(context, 10) == []
    assert lines_of(0, 11) == both(11)[:1]
    assert game.call("configure", 0, game.desc(7, "2QI", 0x10000, callback, 1)) == OK
    assert lines_of(0, 12) == both(12)
    assert game.call("configure", context, game.desc(1, "QI", callback, 0)) == OK
    assert lines_of(context, 13) == both(13)[:1]
    assert sum(len(lines_of(0, 14 + frame % 2)) for frame in range(40)) == 8
