"""What d4rctl doctor learns from the log that a real launch leaves."""

import signal

from tests.client.demo.player import Game, on
from tests.client.demo.reels import RENDER, Reel
from tests.support.ngx_game.player import eventually
from tests.support.ngx_game.sequence import draw

OUTPUT = (2 * RENDER[0], 2 * RENDER[1])


def play(machine, api, *options, variables=()):
    return Game(
        machine, api, "--headless", *options, Reel([draw(RENDER, 0)], output=OUTPUT), variables=variables
    )


def findings(machine):
    found = machine.ctl("doctor")["findings"]
    return {one["code"]: one["summary"] for one in found if one["code"].startswith("launch")}


@on("d3d12")
def test_the_layer_the_adapter_and_each_cause_are_told(machine, daemon, api):
    game = play(machine, api, "--step", variables=["D4R_FRAME_TIMEOUT_MS=1000"])
    eventually(lambda: game.step(2) and game.lines_with("upscaled by engine Q"))
    daemon.send_signal(signal.SIGSTOP)
    game.step(1)
    daemon.kill()
    daemon.wait()
    eventually(lambda: game.step(2) and "launch_no_daemon" in findings(machine))
    game.finish()
    found = findings(machine)
    assert found.keys() - {"launch_host_copy"} == {
        "launch", "launch_layer", "launch_adapter", "launch_upscaled", "launch_late", "launch_no_daemon"
    }  # fmt: skip
    assert "game.exe" in found["launch"]
    assert found["launch_adapter"].endswith("FSR") and found["launch_upscaled"].endswith("engine Q")


@on("linux")
def test_an_engine_that_is_off_and_a_missing_layer_are_told_of_the_last_launch_alone(machine, daemon, api):
    play(machine, api, variables=["--engine=off"]).finish()
    assert findings(machine).keys() - {"launch_host_copy"} == {
        "launch", "launch_layer", "launch_adapter", "launch_engine_off"
    }  # fmt: skip
    play(machine, api, variables=["D4R_NO_LAYER=1"]).finish()
    assert findings(machine).keys() == {"launch", "launch_adapter", "launch_own_upscaler", "launch_no_layer"}
