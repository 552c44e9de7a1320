"""The player's controls: from a verb, the launch option and d4r.ini."""

import json
import os
from unittest import mock

import pytest

from tests.e2e.test_settings import engines, save
from tests.support.user import wait_until

NOTHING = {"plain": False, "split": False, "label": False, "sharpness": None}


@pytest.fixture(autouse=True)
def daemon(user):
    user.start_daemon()


def launch(user, name, *options, engine=""):
    """A game in this process, with the variables of `d4rctl run`."""
    variables = json.loads(user.run("run", "--json", "--dry-run", *options, name))["variables"]
    with mock.patch.dict(os.environ, variables):
        return user.game(engine, name=name.encode())


def chosen(user):
    """For each client, what differs from the defaults."""
    clients = user.json("status")["clients"]
    return {one["name"]: dict(one["display"].items() - NOTHING.items()) for one in clients}


def test_off_and_auto_reach_running_and_later_games(user):
    launch(user, "free")
    launch(user, "insisting", engine="RR").run_frame()
    user.json("engine", "use", "E")
    assert user.json("engine", "use", "OFF")["switched_views"] == 2
    launch(user, "later")
    assert list(chosen(user).values()) == [{"plain": True}] * 3
    assert "engine_off" in user.start("doctor", "--json").communicate()[0]

    assert user.json("engine", "use", "auto", "--client", 3)["switched_views"] == 1
    assert (engines(user), chosen(user)["later"]) == ({"free": "E", "insisting": "E", "later": "Q"}, {})
    report = user.json("engine", "use", "auto")
    assert (report["switched_views"], report["unchanged_views"]) == (2, 1)
    launch(user, "last")
    assert engines(user) == {"free": "Q", "insisting": "RR", "later": "Q", "last": "Q"}
    assert not any(chosen(user).values())

    user.json("engine", "use", "off")
    user.json("engine", "use", "M")
    assert not any(chosen(user).values())


def test_a_switch_of_one_client_leaves_the_default(user):
    game = launch(user, "game").start()
    assert user.json("engine", "use", "m", "--client", 1)["switched_views"] == 1
    assert user.json("status")["default_engine"] == "Q"
    played = len(game.pictures)
    wait_until(lambda: len(game.pictures) > played + 1)
    assert (engines(user), game.failures) == ({"game": "M"}, [])
    assert "1 had it already" in user.run("engine", "use", "M")
    assert "M (default)" in user.run("engine", "list")


def test_a_launch_option_holds_for_its_game_until_a_verb_overrules_it(user):
    user.json("engine", "use", "E")
    user.json("label", "on")
    launch(user, "tuned", "--engine", "m", "--split", "yes", "--label", "off", "--sharpness", "0,5")
    launch(user, "off", "--engine", "off")
    launch(user, "other")
    assert engines(user) == {"tuned": "M", "off": "E", "other": "E"}
    assert chosen(user) == {
        "tuned": {"split": True, "sharpness": 0.5},
        "off": {"plain": True, "label": True},
        "other": {"label": True},
    }
    assert user.json("split", "off") == {"split": "off", "changed_views": 1, "unchanged_views": 2}
    user.json("engine", "use", "K")
    user.json("engine", "use", "auto")
    user.json("split", "auto")
    user.json("label", "auto")
    assert chosen(user) == {"tuned": {"split": True, "sharpness": 0.5}, "off": {}, "other": {}}
    assert engines(user) == {"tuned": "M", "off": "Q", "other": "Q"}


def test_keys_act_at_once_by_program_and_by_appid(user):
    launch(user, "a.exe", "SteamAppId=292030")
    launch(user, "launcher.exe", "SteamAppId=292030")
    launch(user, "other", "SteamAppId=7")
    user.json("label", "off")
    save(
        user,
        "[Display]\nLabel = on\nSharpness = 1\n[Game a]\nSharpness = 0\n"
        "[Game 292030]\nModel = M\nSplit screen = on\nSharpness = .25\n[Env 292030]\nMINE = 1",
    )
    wait_until(lambda: engines(user) == {"a.exe": "M", "launcher.exe": "M", "other": "Q"})
    assert chosen(user) == {
        "a.exe": {"label": True, "split": True, "sharpness": 0},
        "launcher.exe": {"label": True, "split": True, "sharpness": 0.25},
        "other": {"label": True, "sharpness": 1},
    }
    assert "AppID 292030, split screen, label, sharpness 0.25" in user.run("status")
    assert user.run("run", "SteamAppId=292030", "printenv", "MINE") == "1\n"
    assert user.json("settings", "--game", "a", "--app-id", 292030)["keys"] == {
        "Model": "M", "SplitScreen": "on", "Label": "on", "Sharpness": "0"
    }  # fmt: skip


def test_d4rctls_own_measurements_are_left_alone(user):
    user.json("engine", "use", "off")
    launch(user, "d4rctl", "--label", "on")
    user.json("split", "on")
    assert chosen(user) == {"d4rctl": {}}
    assert user.json("engine", "use", "M")["switched_views"] == 0
    for words in (["split", "on"], ["engine", "use", "E"], ["engine", "use", "off"]):
        assert "client 1 is d4rctl upscale or bench" in user.error(*words, "--client", 1)
    launch(user, "game")
    save(user, "[DLSS]\nModel = E")
    wait_until(lambda: engines(user)["game"] == "E")
    assert (engines(user)["d4rctl"], chosen(user)["d4rctl"]) == ("Q", {})


def test_mistakes_are_named(user):
    assert "there is no engine" in user.error("engine", "use", "\udcff")
    assert 'split must be auto or one of on, off, not "left"' in user.error("split", "left")
    assert "there is no client 9" in user.error("label", "on", "--client", 9)
    assert "there is no client 9" in user.error("engine", "use", "off", "--client", 9)
    for value in ("40", "40%", "nan", "-0.1", "1,000"):
        path = save(user, f"[Display]\nSharpness = {value}")
        assert f"{path}:2: Sharpness must be auto or a number from 0 to 1" in user.error("settings")
    with mock.patch.dict(os.environ, {"D4R_SHARPNESS": "9" * 99, "D4R_ENGINE": "Z", "D4R_LABEL": "1"}):
        user.game(name=b"unwrapped").run_frame()
    assert chosen(user)["unwrapped"] == {"label": True}
