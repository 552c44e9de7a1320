"""What is painted over the scenes, and the habits of games that the feed adds."""

import numpy as np
import pytest
import torch

from engines.training import events, feed, temporal
from engines.training.feed import Feed
from engines.training.scenes import render_sequences

CPU = torch.device("cpu")
SIDE = 32


def whole_samples(seeds, times, *, noise_chance=0.0, jitter=(0.0, 0.0), render=SIDE, guides=0):
    """Over a grey, still scene. The arguments broadcast."""
    seed, time = torch.broadcast_tensors(torch.as_tensor(seeds), torch.as_tensor(times))
    rest = [torch.full(seed.shape, float(value)) for value in (1, noise_chance, render, SIDE, *jitter)]
    samples = torch.full((*seed.shape, render, render, temporal.SAMPLE_CHANNELS + guides), 0.25)
    references = torch.full((*seed.shape, SIDE, SIDE, 3), 0.25)
    events.paint(samples, references, events.Cues(seed, time, *rest))
    assert samples[..., 3:5].eq(0.25).all(), "events have no motion"
    return samples, references


def painted(seeds, times, **options):
    samples, references = whole_samples(seeds, times, **options)
    return samples[..., :3], references


def tone(linear):
    return temporal.squash(linear.sqrt())


def test_samples_show_the_references_events_at_their_jitter():
    samples, references = painted(torch.arange(200), 40, jitter=(0.25, 0.25), render=SIDE // 2)
    corners = tone(references).unflatten(1, (-1, 2)).unflatten(3, (-1, 2))
    errors = [(tone(samples) - corners[:, :, y, :, x]).square().mean() for y in (0, 1) for x in (0, 1)]
    assert errors[0] < 0.6 * min(errors[1:])
    assert references.isfinite().all() and references.min() >= 0


def test_most_still_shots_change_and_some_never_do():
    _, references = painted(torch.arange(100)[:, None], torch.arange(0, 120, 15))
    changing = (references != references[:, :1]).flatten(1).any(1).float().mean()
    assert 0.8 < changing < 0.99


def test_resampling_noise_keeps_the_light_and_comes_in_every_kind():
    samples, references = painted(torch.arange(60)[:, None], torch.arange(24), noise_chance=1)
    ratios = samples.mean((1, 2, 3, 4)) / references.mean((1, 2, 3, 4))
    assert float(ratios.median()) == pytest.approx(1, abs=0.02)
    factors = (samples / references)[..., 1]

    def share_alike(a, b):
        return (torch.isclose(a, b) & (a > 0) & ((a - 1).abs() > 0.01)).float().mean((1, 2, 3))

    assert (share_alike(factors[..., 1:], factors[..., :-1]) > 0.4).sum() >= 5, "shared by neighbours"
    assert (share_alike(factors[:, 1:], factors[:, :-1]) > 0.4).sum() >= 3, "shared by frames"
    assert (factors.eq(0).float().mean((1, 2, 3)) > 0.8).sum() >= 3, "rare and bright"


def test_posters_change_with_no_sign_in_depth_or_normals_and_some_show_what_no_guide_does():
    samples, references = whole_samples(
        torch.arange(400)[:, None], torch.tensor([0, 200]), guides=temporal.GUIDE_CHANNELS
    )
    covered = (samples[..., 5] != 0.25).flatten(1).all(1)
    samples, references = samples[covered], references[covered]
    assert torch.equal(samples[:, 0, ..., 5], samples[:, 1, ..., 5])
    assert torch.equal(samples[:, 0, ..., 12:15], samples[:, 1, ..., 12:15])
    albedo = samples[..., 6:9]
    reprinted = (albedo[:, 0] != albedo[:, 1]).flatten(1).all(1)
    plain = albedo[:, 0].flatten(1).std(1) < 1e-6
    assert reprinted.any() and plain.any()
    assert (references[plain, 0].diff(dim=1) != 0).float().mean() > 0.5


def test_a_paused_game_repeats_its_frame_and_jitter_with_motion_at_most_once(monkeypatch):
    monkeypatch.setattr(feed, "PAUSE_SHARE", 1)
    random = np.random.default_rng(4)
    batch = Feed(render_sequences(random, 4, 4, 16, CPU), random, 8, 12, 1).batch(0)
    paused = (batch.jitter == batch.previous_jitter).all(-1)[1:] & (batch.continuous[1:] > 0)
    assert 0.2 < paused.float().mean() < 1
    now, before = batch.samples[1:][paused], batch.samples[:-1][paused]
    assert torch.equal(now[..., :4], before[..., :4])
    moved = batch.samples[1:, ..., 4:].flatten(2).any(2)
    assert (moved & paused).any() and not (moved[1:] & paused[1:] & paused[:-1]).any()
