"""Parameters, capabilities, presets and handles."""

import ctypes
import subprocess
from ctypes import byref, c_uint32, c_void_p

import pytest

from tests.support.ngx_game.player import BUILD, RAY_RECONSTRUCTION, SUCCESS, SUPER_SAMPLING
from tests.support.ngx_game.sequence import draw

NOT_SUPPORTED, NOT_FOUND, INVALID, MISSING_INPUT, UNKNOWN_NAME = (0xBAD00000 + n for n in (1, 4, 5, 10, 16))
NOT_INITIALIZED, CANNOT_INITIALIZE = 0xBAD00007, 0xBAD0000B
UNTOUCHED = 77
RENDER, OUTPUT = (16, 9), (32, 18)


def test_numbers_convert_between_all_types(start):
    game = start()
    for written in "uilfd":
        game.do("set", written, "Name", 1920)
        assert [game.do("get", read, "Name") for read in "uilfd"] == [1920] * 5
    game.do("set", "i", "Name", -3)
    assert [game.do("get", read, "Name") for read in "ifu"] == [-3, -3, 2**32 - 3]
    game.do("set", "f", "Name", "nan")
    assert game.do("get", "u", "Name") == 0
    game.do("set", "l", "Name", 2**40)
    assert game.do("get", "p", "Name") == 2**40
    game.do("set", "p", "Name", 0)
    assert game.ask("get", "p", "Name") == (SUCCESS, 0)
    assert game.ask("get", "f", "Name") == (UNKNOWN_NAME, UNTOUCHED)


def test_names_are_kept_until_a_reset(start):
    game = start()
    game.set({f"Name{number}": number for number in range(600)} | {"#\x12": 640})
    assert [game.do("get", "u", f"Name{number}") for number in range(600)] == list(range(600))
    assert game.do("get", "u", "OutWidth") == 640
    game.do("reset")
    assert game.ask("get", "u", "Name5") == (UNKNOWN_NAME, UNTOUCHED)


def test_both_features_are_available_even_with_no_daemon(start):
    game = start()
    for feature in ("SuperSampling", "SuperSamplingDenoising"):
        assert game.do("get", "i", f"{feature}.Available") == 1
        assert game.do("get", "i", f"{feature}.NeedsUpdatedDriver") == 0
        assert game.do("get", "i", f"{feature}.FeatureInitResult") == SUCCESS


def test_without_the_layer_nothing_is_available_and_the_log_says_what_to_do(start):
    game = start("D4R_NO_LAYER=1")
    for feature in ("SuperSampling", "SuperSamplingDenoising"):
        assert game.do("get", "u", f"{feature}.Available") == 0
        assert game.do("get", "u", f"{feature}.FeatureInitResult") == CANNOT_INITIALIZE
    game.describe(RENDER, OUTPUT)
    assert game.ask("create", SUPER_SAMPLING).result == CANNOT_INITIALIZE
    assert "start the game with `d4rctl run`" in game.log[-1]


@pytest.mark.parametrize("callback", ["DLSSOptimalSettingsCallback", "DLSSDOptimalSettingsCallback"])
def test_optimal_settings(start, callback):
    game = start()

    def advice(quality, output, prefix="Out"):
        game.set({"Width": output[0], "Height": output[1], "PerfQualityValue": quality})
        game.do("call", callback)
        return tuple(int(game.do("get", "u", prefix + side)) for side in ("Width", "Height"))

    sizes = [(1920, 1080), (2227, 1253), (2560, 1440), (1280, 720), (2954, 1662), (3840, 2160), (0, 0)]
    assert [advice(quality, (3840, 2160)) for quality in range(7)] == sizes
    assert advice(2, (3840, 2160), "DLSS.Get.Dynamic.Min.Render.") == (1920, 1080)
    assert advice(2, (3840, 2160), "DLSS.Get.Dynamic.Max.Render.") == (3840, 2160)
    assert advice(0, (8193, 100)) == (0, 0)
    for output in [(1, 1), (13, 8), (2560, 37)]:
        game.describe(advice(3, output), output)
        game.do("release", int(game.do("create", SUPER_SAMPLING)))


def test_presets_choose_the_engine_until_the_user_does(machine, start):
    machine.start_daemon("bin/d4rd", "--backend", "cpu")
    game = start()

    def engine(quality, preset, kind=SUPER_SAMPLING):
        mode = {0: "Performance", 2: "Quality"}[quality]
        game.set({"PerfQualityValue": quality, f"DLSS.Hint.Render.Preset.{mode}": preset})
        game.create(RENDER, OUTPUT, kind=kind)
        return max(machine.ctl("status")["clients"][0]["views"], key=lambda view: view["id"])["engine"]

    chosen = [engine(2, 0), engine(0, 0), engine(0, 11), engine(0, 5), engine(2, 13), engine(0, 0x80000005)]
    assert chosen == ["Q", "Q", "K", "E", "M", "Q"]
    assert machine.ctl("engine", "use", "K")["switched_views"] == 5
    assert [engine(0, 13), engine(0, 13, RAY_RECONSTRUCTION)] == ["K", "RR"]


def test_the_settings_win_over_the_preset_and_the_variable_over_both(machine, start):
    (machine.folder / "d4r.ini").write_text("[Game ngx-game]\nModel = M")
    machine.start_daemon("bin/d4rd", "--backend", "cpu")
    for preset in ("auto", "11"):
        machine.environment["D4R_DLSS_PRESET"] = preset
        game = start()
        game.set({"PerfQualityValue": 2})
        game.create(RENDER, OUTPUT)
    clients = sorted(machine.ctl("status")["clients"], key=lambda client: client["id"])
    assert [client["views"][0]["engine"] for client in clients] == ["M", "K"]


def test_statistics_count_both_sides_memory(machine, start):
    machine.start_daemon("bin/d4rd", "--backend", "cpu")
    game = start()
    game.create(RENDER, OUTPUT)
    game.do("call", "DLSSGetStatsCallback")
    assert (
        game.do("get", "l", "SizeInBytes")
        > machine.ctl("status")["clients"][0]["views"][0]["device_bytes"]
        > 0
    )
    game.do("release", game.feature)
    game.do("call", "DLSSGetStatsCallback")
    assert game.do("get", "l", "SizeInBytes") == 0


def test_bad_creates_are_refused_by_name(start):
    game = start()
    for render, output, cause in [
        ((0, 9), OUTPUT, "render size 0x9"),
        ((33, 9), OUTPUT, "render size 33x9"),
        ((9, 9), OUTPUT, "render size 9x9"),
        ((4200, 9), (8400, 18), "output size 8400x18"),
        (RENDER, (-1, 18), "output size 4294967295x18"),
    ]:
        game.describe(render, output)
        assert game.ask("create", SUPER_SAMPLING).result == INVALID
        assert cause in game.log[-1]
    assert game.ask("create", 11).result == NOT_SUPPORTED


def test_a_missing_input_is_named(start):
    game = start()
    game.create(RENDER, OUTPUT, kind=RAY_RECONSTRUCTION)
    game.load(draw(RENDER, 0, guides=True))
    game.do("set", "p", "GBuffer.Normals", 0)
    assert game.ask("evaluate", game.feature).result == MISSING_INPUT
    assert game.log[-1] == "log 1 1 d4r: GBuffer.Normals is missing\n"


def test_a_released_handle_stays_refused(start):
    game = start()
    game.create(RENDER, OUTPUT)
    old = game.feature
    game.do("release", old)
    game.create(RENDER, OUTPUT)
    game.load(draw(RENDER, 0))
    assert [game.ask(call, old).result for call in ("evaluate", "release")] == [NOT_FOUND] * 2
    game.do("submit")
    assert not game.output().any()


def test_the_number_of_features_has_a_limit(start):
    game = start()
    game.describe(RENDER, OUTPUT)
    results = [game.ask("create", SUPER_SAMPLING).result for _ in range(65)]
    assert results == [SUCCESS] * 64 + [CANNOT_INITIALIZE]
    assert "64 features" in game.log[-1]


@pytest.mark.parametrize("form", ["Init", "Init_Ext", "Init_ProjectID", "Init_ProjectID_Ext"])
def test_every_form_of_init_works(start, form):
    game = start(f"NGX_GAME_INIT={form}")
    game.create(RENDER, OUTPUT)
    assert game.play(draw(RENDER, 0)).all()
    assert game.ask("create", 11).result == NOT_SUPPORTED
    assert game.log[-1].startswith("log 1 1 d4r: feature 11" if form.endswith("Ext") else "d4r: feature 11")


def call(name, *arguments):
    function = ctypes.CDLL(BUILD / "lib/d4r/libnvidia-ngx.so.1")[f"NVSDK_NGX_{name}"]
    function.restype = c_uint32
    return function(*arguments)


@pytest.mark.parametrize("api", ["CUDA", "VULKAN"])
def test_calls_before_init(api):
    made, lent, handle, scratch = c_void_p(), c_void_p(), c_void_p(), ctypes.c_size_t(5)
    assert (
        call(f"{api}_AllocateParameters", byref(made)) == call(f"{api}_GetParameters", byref(lent)) == SUCCESS
    )
    assert (call(f"{api}_GetScratchBufferSize", 1, made, byref(scratch)), scratch.value) == (SUCCESS, 0)
    commands = [None] if api == "VULKAN" else []
    assert call(f"{api}_CreateFeature", *commands, 1, made, byref(handle)) == NOT_INITIALIZED
    assert call(f"{api}_EvaluateFeature", *commands, None, made, None) == NOT_FOUND
    assert [call(f"{api}_DestroyParameters", each) for each in (made, made, None)] == [
        SUCCESS,
        INVALID,
        INVALID,
    ]
    assert [call(f"{api}_DestroyParameters", lent) for _ in range(2)] == [SUCCESS] * 2
    assert call(f"{api}_AllocateParameters", None) == INVALID
    assert call(f"{api}_Shutdown") == SUCCESS

    for feature, obstacles in [(SUPER_SAMPLING, 0), (RAY_RECONSTRUCTION, 0), (11, 16)]:
        discovery, requirement = (c_uint32 * 14)(0x15, feature), (c_uint32 * 66)(*[9] * 66)
        adapter = [None, None] if api == "VULKAN" else [0]
        assert call(f"{api}_GetFeatureRequirements", *adapter, discovery, requirement) == SUCCESS
        assert requirement[:3] == [obstacles, 0, 0]


@pytest.mark.parametrize(("level", "handles"), [("Instance", []), ("Device", [None, None])])
def test_a_game_need_enable_no_extension(level, handles):
    count, listed = c_uint32(UNTOUCHED), c_void_p()
    arguments = *handles, (c_uint32 * 14)(0x15, SUPER_SAMPLING), byref(count), byref(listed)
    assert call(f"VULKAN_GetFeature{level}ExtensionRequirements", *arguments) == SUCCESS
    assert count.value == 0 and listed.value


def test_a_game_may_export_functions_with_the_cores_names():
    command = [BUILD / "test-bin/ngx-loader", BUILD / "lib/d4r/libnvidia-ngx.so.1"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True)
    assert [int(word, 16) for word in done.stdout.split()] == [NOT_INITIALIZED] * 2 + [SUCCESS] * 2
