"""Trains the engines on scenes that it renders itself. Start with `python -m engines.training.train`.

The recipe, by the file that holds each part:

  scenes.py   25 shapes over a ground, between walls or floating; 22% of scenes are mostly foliage, fences and
              wires. Lambert and GGX, glow, screens, dithered transparency and 17 procedural textures; 35%
              have mip maps. A sky, a sun and up to two lamps; 15% have bulbs of a few pixels, and 4% are up
              to 100,000 times darker than their sky. 8% are still, and are replayed for up to 1,024 frames.
              Ratios are from 1 to 3. Crops have 128x128 output pixels, and for RR at most 64x64 samples.
              Light is mostly a rasteriser's, and for RR mostly one path a sample. A reference is the mean of
              16 rays a pixel, or 4 on the CPU. A path-traced one has noise that is independent of the input's
              and the same on every frame, so the network cannot learn it, and it does not count as flicker.
  events.py   Up to 10 sprites in 85% of still shots and 20% of others; rain, snow, sparks and steady lamps;
              light that steps, slides, flickers or fades. 35% of still shots have a flat poster, which may
              glow, and changes at a stroke. For RR, noise that is shared by patches, kept for some frames, or
              carried by as few as 1 sample in 125.
  feed.py     Shots are mirrored and transposed; 35% start without a reset, 10% have no depth and 5% pause.
              The exposure is the measured one times a log-normal factor and a tint. One frame in 200 finds
              the history as another engine leaves it.
  stepper.py  32 crops and 4 frames, through which gradients flow, with bf16 products. The body sees the crops
              as one mosaic, so that its deep levels have whole windows.
  loss.py     After the display curve: RMS error, absolute error, the error's change between frames, and a
              little log error for highlights. Before it: the error of the light in each 4x4 block and its
              change, which keep small lamps steady, and in each 16x16 block, which keeps them lit. In still
              shots, the part of the error that has the shape of the picture's past.
  schedule.py After 100 steps of warming up, the rate falls linearly to zero.
  train.py    In the last 30% of a run the FP8 matrices of M and RR stay as they are rounded.
"""
