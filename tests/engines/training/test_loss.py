"""The faults that the loss must count for more than their share of the error."""

import torch

from engines.training import loss
from engines.training.feed import Batch

SIDE = 32
GREY = torch.full((1, SIDE, SIDE, 3), 0.2)


def last_loss(references, picture, *, still=1.0, last_keep=1.0):
    """Of `picture` on the last frame, after perfect ones. Flicker does not count."""
    past = loss.no_past(GREY)
    for time, reference in enumerate(references):
        last = time == len(references) - 1
        given = {
            "references": reference,
            "output": torch.tensor([[SIDE, SIDE]]),
            "keep": torch.tensor([last_keep if last else float(time > 0)]),
            "still": torch.tensor([still]),
            "continuous": torch.zeros(1),
        }
        now = Batch(**dict.fromkeys(Batch._fields) | given)
        total, past = loss.frame_loss((picture if last else reference).sqrt(), now, past)
    return float(total)


def with_line(column, strength):
    picture = GREY.clone()
    picture[:, :, column] += strength
    return picture


def test_a_ghost_costs_more_than_the_same_error_elsewhere():
    story = [with_line(9, 1)] * 20 + [GREY] * 16
    ghost, stray = with_line(9, 0.02), with_line(25, 0.02)
    perfect = last_loss(story, GREY)
    assert last_loss(story, ghost) - perfect > 1.2 * (last_loss(story, stray) - perfect)
    for no_trail in ({"still": 0.0}, {"last_keep": 0.0}):
        assert abs(last_loss(story, ghost, **no_trail) / last_loss(story, stray, **no_trail) - 1) < 1e-3


def test_a_dimmed_lamp_costs_more_than_one_that_keeps_its_light_in_fewer_pixels():
    lamp, dimmed, narrowed = GREY.clone(), GREY.clone(), GREY.clone()
    lamp[:, 5, 3:5], dimmed[:, 5, 3:5] = 500, 50
    narrowed[:, 5, 3], narrowed[:, 5, 4] = 950, 50
    assert last_loss([lamp], dimmed) > 2 * last_loss([lamp], narrowed)
