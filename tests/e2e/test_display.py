"""What the daemon draws for the player."""

import numpy as np
import pytest

from tests.e2e.test_settings import save
from tests.support.game import OUTPUT, ROLES
from tests.support.user import wait_until

MIDDLE = OUTPUT[0] // 2
LABEL_ROWS = 9


@pytest.fixture(autouse=True)
def daemon(user):
    user.start_daemon()


def frame(game, step):
    """The picture of that frame of the round, whatever came before."""
    game.pictures[:] = [b""] * step
    return np.frombuffer(game.run_frame(), np.float16).reshape(*OUTPUT[::-1], 4)


def test_off_gives_the_librarys_fallback_and_the_engine_comes_back_without_a_stale_history(user):
    game = user.game()
    frame(game, 0)
    user.run("engine", "use", "off")
    plain = frame(game, 1)
    user.run("engine", "use", "auto")
    assert np.array_equal(frame(game, 2), frame(user.game(), 2))

    user.daemon.terminate()
    user.daemon.wait()
    with pytest.raises(RuntimeError):
        frame(game, 1)
    fallback = game.memory[ROLES.index("output"), :, : 8 * OUTPUT[0]].view(np.float16)
    np.testing.assert_allclose(plain, fallback.reshape(plain.shape), atol=1e-3)


def test_the_split_screen_and_the_label_change_only_their_parts(user):
    game = user.game()
    usual = [frame(game, step) for step in range(3)]
    user.run("engine", "use", "off")
    plain = frame(game, 0)
    user.run("engine", "use", "auto")

    user.run("split", "on")
    split = frame(game, 0)
    assert np.array_equal(split[:, :MIDDLE], usual[0][:, :MIDDLE])
    assert np.array_equal(split[:, MIDDLE + 1 :], plain[:, MIDDLE + 1 :])
    user.run("split", "off")
    user.run("label", "on")
    labelled = frame(game, 1)
    assert np.array_equal(labelled[LABEL_ROWS:], usual[1][LABEL_ROWS:])
    letter_q = [".###.", "#...#", "#...#", "#...#", "#.#.#", "#..#.", ".##.#"]
    assert ["".join("#" if dot else "." for dot in row) for row in labelled[1:8, 25:30, 0]] == letter_q
    user.run("label", "off")
    assert np.array_equal(frame(game, 2), usual[2])


def test_the_players_sharpness_wins_over_the_games(user):
    game = user.game()
    game.with_options = True

    def play(sharpness):
        save(user, f"[Display]\nSharpness = {sharpness}")
        wait_until(lambda: user.json("status")["clients"][0]["display"]["sharpness"] == sharpness)
        return [frame(game, step).tobytes() for step in range(3)]

    games_own = [frame(game, step).tobytes() for step in range(3)]  # 0, 0.25 and 0.5
    for step in range(3):
        same = [ours == theirs for ours, theirs in zip(play(step / 4), games_own, strict=True)]
        assert same == [other == step for other in range(3)]


def test_a_capture_goes_on_while_the_engine_is_off(user):
    user.run("engine", "use", "off")
    user.game().start()
    assert user.json("capture", "-o", "clip", "--frames=2", "--wait=120")["frames"] == 2
