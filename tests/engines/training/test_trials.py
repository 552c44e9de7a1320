"""The shipped engines, as the C++ runs them, in the trials of what players notice."""

import functools

import pytest
import torch

from engines.training import trials, weight_file
from engines.training.trial_clips import RATIO, as_frames, running_mean
from tests.support.raw_engine import run_engine
from tests.support.user import BUILD

# What the shipped weights still miss. engines/weights/README.md says the same to users.
MISSED = {"K": {"subtitle"}, "Q": {"subtitle"}}


@functools.cache
def frames_of(clip):
    return as_frames([clip], torch.device("cpu"))


@pytest.fixture(scope="module")
def figures_of(tmp_path_factory):
    @functools.cache
    def figures(engine):
        weights = BUILD / "weights" / weight_file.file_name(engine)
        scratch = tmp_path_factory.mktemp(engine)

        def upscale(clips):
            return [run_engine(engine, "cpu", frames_of(clip), scratch, weights) for clip in clips]

        return trials.figures(upscale, denoises=engine == "RR")

    return figures


def cases():
    for engine in weight_file.ENGINES:
        for trial in trials.TRIALS:
            if engine == "RR" or not trial.for_denoisers:
                missed = trial.name in MISSED.get(engine, ())
                mark = pytest.mark.xfail(missed, reason="the shipped weights miss it", raises=AssertionError)
                yield pytest.param(engine, trial, id=f"{engine}-{trial.name}", marks=mark)


@pytest.mark.parametrize(("engine", "trial"), [*cases()])
def test_a_shipped_engine_holds_up(engine, trial, figures_of):
    assert figures_of(engine)[trial] <= trial.limit, trial.unit


def failed(upscale_one):
    found = trials.figures(lambda clips: map(upscale_one, clips), denoises=True)
    return {trial.name for trial, figure in found.items() if figure > trial.limit}


def test_never_forgetting_fails_the_trials_of_change_and_never_remembering_the_others():
    def nearest(clip):
        return clip.samples()[..., :3].repeat_interleave(RATIO, 1).repeat_interleave(RATIO, 2)

    of_change = {"laser", "subtitle", "cursor", "sparks", "dawn", "cut"}
    assert failed(lambda clip: running_mean(clip, frames=1000)) >= of_change
    forgetful = failed(nearest)
    assert forgetful >= {"still", "lamps", "white_noise", "blotches", "lasting_noise", "screen"}
    assert not forgetful & of_change
