"""NGX's errors in Direct3D 12. Pictures are in tests/client/demo."""

from tests.client.adapters.ffx.conftest import environment, games
from tests.client.adapters.ffx.probe import Probe

__all__ = ["environment", "games"]

SUCCESS, INVALID_PARAMETER, NOT_INITIALIZED = 1, 0xBAD00005, 0xBAD00007
SET_D3D12, SET_UINT = 1, 4
RGBA16F, READ = 10, 0x40


def test_mistakes_are_named(games):
    game: Probe = games.start("nvngx.dll")

    def call(name: str, *arguments: int) -> tuple[int, list[str]]:
        return game.ask("call", game.ask("find", game.library, f"NVSDK_NGX_{name}"), *arguments), game.lines

    device, commands, address = game.d3d12("device"), game.d3d12("list", 0), game.put()
    assert call("D3D12_Init", 0, 0, commands) == (INVALID_PARAMETER, ["d4r: the device is no ID3D12Device"])
    assert call("D3D11_Init", 0, 0, device) == (INVALID_PARAMETER, ["d4r: the device is no ID3D11Device"])
    assert call("D3D12_Init_Ext", 0, 0, device, 0x15, 0) == (SUCCESS, [])
    assert call("D3D12_AllocateParameters", address)[0] == SUCCESS
    parameters = int(game.get(address))

    def put(slot: int, **values: int) -> None:
        setter = game.get(int(game.get(parameters)) + 8 * slot)
        for name, value in values.items():
            game.ask("call", setter, parameters, game.put(name.encode()), value)

    put(SET_UINT, Width=24, Height=16, OutWidth=24, OutHeight=16)
    assert call("D3D11_CreateFeature", 0, 1, parameters, address)[0] == NOT_INITIALIZED
    assert call("D3D12_CreateFeature", commands, 1, parameters, address)[0] == SUCCESS
    feature = int(game.get(address))
    texture, output = (game.d3d12("texture", 24, 16, RGBA16F, 0, READ, 1, 1) for _ in range(2))
    put(SET_D3D12, Color=texture, Depth=device, MotionVectors=texture, Output=output)
    for commands_given, line in [
        (device, "the command list is no ID3D12GraphicsCommandList"),
        (commands, "Depth: it is no ID3D12Resource"),
    ]:
        assert call("D3D12_EvaluateFeature", commands_given, feature, parameters) == (
            INVALID_PARAMETER,
            [f"d4r: {line}"],
        )
    assert call("D3D12_Shutdown1", device)[0] == SUCCESS
