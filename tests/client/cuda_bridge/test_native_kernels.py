"""The bridge and the daemon's store, on the stand-in drivers."""

import signal
import struct

import pytest

from tests.client.cuda_bridge.support import NVCC, code_object, entry, fatbin, fnv, ptx

TEXT = ptx("k", "other")
AS_LAUNCHED = "k 5,6,7 8,4,1 64 1,2,3"
both_drivers = pytest.mark.parametrize("driver", ["nvidia", "zluda"])


def install(user, folder="native", code=None, manifest=True):
    """The stand-ins do not look at a code object's chip, so one serves for both."""
    for ending in ("hsaco", "cubin"):
        user.write(f"{folder}/k.{ending}", code or code_object("k"))
    if manifest:
        user.write(f"{folder}/d4r-kernels.txt", f"k {fnv(TEXT)}\n".encode())


def find(user, game, image=TEXT, name="k"):
    return game.make("cuModuleGetFunction", game.load(user.write("image", image)), name)


def run(game, function, words=(1, 2, 3), how="packed"):
    assert game.launch(function, words, how) == 0
    return game.launches()


def start(user, driver="zluda", **variables):
    if not user.daemon:
        user.start_daemon()
    return user.start_game(driver, **{"D4R_NATIVE_DIR": "native"} | variables)


@both_drivers
def test_replaces_a_listed_kernel_and_no_other(user, driver):
    install(user, manifest=False)
    image = fatbin(entry(ptx("k")), entry(TEXT, "zstd"))
    assert user.ctl("manifest", "native", user.write("game.dll", fatbin(entry(TEXT, "lz4")))).returncode == 0
    game = start(user, driver)
    wrapper = struct.pack("<IIQQ", 0x466243B1, 1, game.hold(image.hex()), 0)
    for form in (TEXT, image, wrapper):
        assert run(game, find(user, game, form)) == [f"elf {AS_LAUNCHED}"]
    from_file = game.make("cuModuleLoad", user.write("file", image))
    for _ in range(2):
        assert run(game, game.make("cuModuleGetFunction", from_file, "k"), how="separate") == [
            f"elf {AS_LAUNCHED}"
        ]
    assert run(game, find(user, game, name="other")) == ["ptx other 5,6,7 8,4,1 64 1,2,3"]

    changed = TEXT.replace(b"7.0", b"7.1")
    assert run(game, find(user, game, changed)) == [f"ptx {AS_LAUNCHED}"]
    assert f"does not list the game's module, {fnv(changed)}" in game.said()
    assert user.counts() == {"served": 4, "not_listed": 1}
    assert '{cache="native_kernels",result="hit"} 3\n' in user.ctl("metrics").stdout


@pytest.mark.parametrize("flags", [0, 2])
def test_serves_a_program_that_works_as_the_cuda_runtime_does(user, flags):
    install(user)
    game = start(user, "nvidia")
    game.use_proc_addresses(flags)
    library = game.load(user.write("image", TEXT), "cuLibraryLoadData")
    kernel = game.make("cuLibraryGetKernel", library, "k")
    function = game.make("cuModuleGetFunction", game.make("cuLibraryGetModule", library), "k")
    for handle in (kernel, function):
        assert (
            run(game, handle, how="separate") + run(game, handle, how="configured")
            == [f"elf {AS_LAUNCHED}"] * 2
        )
    assert run(game, kernel, how="with attributes") == [f"ptx {AS_LAUNCHED}"]
    game.make("cuCtxCreate_v2", 0, 0)
    assert run(game, kernel) == [f"ptx {AS_LAUNCHED}"]


@both_drivers
def test_a_handle_that_is_used_again_is_not_mistaken(user, driver):
    install(user)
    game = start(user, driver)
    for _ in range(40):  # more than the stand-in has modules for
        module = game.load(user.write("image", TEXT))
        function = game.make("cuModuleGetFunction", module, "k")
        assert game.call("cuModuleUnload", module) == 0
        assert game.launch(function, [1, 2, 3]) != 0
    assert find(user, game) == function
    game.call("cuCtxDestroy_v2", game.make("cuCtxGetCurrent"))
    game.make("cuCtxCreate_v2", 0, 0)
    assert find(user, game, ptx("k")) == function
    assert run(game, function) == [f"ptx {AS_LAUNCHED}"]


def test_the_primary_contexts_end_takes_only_its_own_kernels(user):
    install(user)
    game = start(user)
    own, kept = game.make("cuCtxGetCurrent"), find(user, game)
    for _ in range(2):
        game.call("cuCtxSetCurrent", game.make("cuDevicePrimaryCtxRetain", 0))
    function = find(user, game)
    for kind in ("elf", "ptx"):  # the stand-in leaves the handle valid, as if another kernel had got it
        assert game.call("cuDevicePrimaryCtxRelease_v2", 0) == 0
        assert run(game, function) == [f"{kind} {AS_LAUNCHED}"]
    game.call("cuCtxSetCurrent", own)
    assert run(game, kept) == [f"elf {AS_LAUNCHED}"]


@pytest.mark.parametrize(
    "driver", ["zluda", pytest.param("nvidia", marks=pytest.mark.skipif(not NVCC, reason="nvcc is missing"))]
)
def test_follows_the_geometry_prep_and_post_conventions(user, driver):
    kernels = ("k", "k_prep", "k_post1", "k_post2", "k_post4")
    globals_ = (
        "d4r_grid_x=96",
        "d4r_block_z=2",
        "d4r_prep_blocks=3",
        "d4r_prep_key_at=0",
        "d4r_post2_grid_y=9",
        "d4r_post2_block_x=64",
    )
    install(user, code=code_object(*kernels, *globals_, for_nvidia=driver == "nvidia"))
    game = start(user, driver)
    function = find(user, game)
    for _ in range(2):
        assert run(game, function) == [
            "elf k_prep 3,1,1 128,1,1 0 1,2,3",
            "elf k 96,1,1 8,4,2 64 1,2,3",
            "elf k_post1 5,6,7 32,1,1 0 1,2,3",
            "elf k_post2 5,9,1 64,1,1 0 1,2,3",
        ]


@pytest.mark.parametrize(
    ("globals_", "word", "keys", "prepared"),
    [
        (["d4r_prep_key_offset=8"], 1, [4, 4, 5, 4, 4, 0, 0, 4], [4, 5, 4, 0, 0, 4]),
        (["d4r_prep_key_offset=8", "d4r_prep_key_at=1"], 0, [4, 4, 5], [4, 5]),
        (["d4r_prep_key_at=17", "d4r_prep_key_slots=2"], 2, [4, 5, 4, 6, 6, 5], [4, 5, 6, 6]),
        (["d4r_prep_key_at=21"], 2, [4, 4], [4, 4]),
    ],
)
def test_prepares_each_key_once(user, globals_, word, keys, prepared):
    install(user, code=code_object("k", "k_prep", "d4r_prep_blocks=1", *globals_))
    for driver, how in (("zluda", "packed"), ("nvidia", "separate")):
        game = start(user, driver)
        function = find(user, game)

        def prepares(key, game=game, function=function, how=how):
            return len(run(game, function, [key if i == word else 99 for i in range(3)], how)) == 2

        assert list(filter(prepares, keys)) == prepared
        game.call("cuMemFree_v2", game.make("cuMemAlloc_v2", 16))
        assert prepares(keys[-1])


def test_takes_the_best_folder_that_has_a_manifest(user):
    def depth(driver="zluda", **variables):
        game = start(user, driver, **variables)
        kind, _, _, block, *_ = run(game, find(user, game))[0].split()
        return int(block.split(",")[2]) if kind == "elf" else None

    def add(folder, block_z, **options):
        install(user, f"native/{folder}", code_object("k", f"d4r_block_z={block_z}"), **options)

    add("gfx1201", 3, manifest=False)
    assert depth() is None
    assert "gfx1201: it has no d4r-kernels.txt" in user.games[-1].said()
    add(".", 2)
    assert depth() == 2
    add("gfx1201", 3)
    add("gfx1201-fp8", 4)
    add("sm_90a", 3)
    assert (
        depth(),
        depth(D4R_ZLUDA_WMMA_FP8_NATIVE="0"),
        depth(D4R_GPU_ARCH="gfx1100"),
        depth("nvidia"),
    ) == (4, 3, 2, 3)
    add("accuracy/gfx1201", 2)
    assert depth(D4R_PREFER_ACCURACY="1") is None
    user.write("native/accuracy/gfx1201/d4r-accuracy.txt", "1\r\n".encode("utf-16"))
    assert depth(D4R_PREFER_ACCURACY="1", D4R_NATIVE_DIR="", D4R_ZLUDA_NATIVE_DIR=user.folder / "native") == 2
    assert user.counts()["no_manifest"] == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_reads_a_manifest_that_was_edited_on_windows(user, encoding):
    install(user)
    user.write("native/d4r-kernels.txt", f"k\t{fnv(TEXT).upper()}  # é\r\nrubbish\r\n".encode(encoding))
    game = start(user)
    assert run(game, find(user, game)) == [f"elf {AS_LAUNCHED}"]


def test_notices_changed_files_and_names_damage(user):
    install(user, code=code_object("k") + bytes(3 << 20))  # far more than one window of HTTP/2
    game = start(user)
    assert run(game, find(user, game)) == [f"elf {AS_LAUNCHED}"]
    assert "d4r_native_kernel_bytes 31" in user.ctl("metrics").stdout
    for name, data, cause in [
        ("k.hsaco", code_object("k")[:-100], "k.hsaco: cut short"),
        ("k.hsaco", code_object("misnamed"), "k.hsaco: it does not define k"),
        (
            "d4r-kernels.txt",
            f"# cut\nk {fnv(TEXT)[:9]}".encode(),
            "line 2 is not a name and 16 hexadecimal digits",
        ),
    ]:
        user.write(f"native/{name}", data)
        assert run(game, find(user, game)) == [f"ptx {AS_LAUNCHED}"]
        assert cause in game.said()
    assert user.counts() == {"served": 1, "bad_file": 2, "not_listed": 1}


def test_a_fatbin_that_lies_is_only_forwarded(user):
    install(user)
    game = start(user)
    good = fatbin(entry(TEXT))
    assert run(game, find(user, game, good[:8] + struct.pack("<Q", 1 << 44) + good[16:])) == [
        f"ptx {AS_LAUNCHED}"
    ]
    assert "a fatbin gets no native kernel: it is cut short" in game.said()


def test_only_forwards_without_a_daemon_or_a_folder(user):
    install(user)
    game = user.start_game("zluda", D4R_NATIVE_DIR="native")
    for _ in range(2):
        assert run(game, find(user, game)) == [f"ptx {AS_LAUNCHED}"]
    assert game.said().count("cannot reach d4rd") == 1

    lost = start(user, D4R_NATIVE_DIR="/nowhere\x1b[2J")
    assert run(lost, find(user, lost)) == [f"ptx {AS_LAUNCHED}"]
    assert "d4rd sees no folder /nowhere?[2J" in lost.said()

    served = find(user, game)
    user.daemon.send_signal(signal.SIGSTOP)
    assert run(game, find(user, game)) + run(game, served) == [f"ptx {AS_LAUNCHED}", f"elf {AS_LAUNCHED}"]
    assert "does not answer" in game.said()
