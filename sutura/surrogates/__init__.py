"""Cheap stand-ins for expensive models.

A `Surrogate` (model.py) is a model with one `Predictor` (predictor.py) for each output. A predictor
works in three steps:

1. `Features` (features.py) turn the parameters of each run into a row of numbers, X.
2. An `Emulator` (emulator.py) predicts a row of numbers, Y, and its uncertainty. Arrays go in and
   come out, as in scikit-learn.
3. A `Warp` (warping.py) and a `Normalisation` (normalisation.py) turn Y into the output, or a
   `Link` (events.py) turns it into an event's probability.

The other modules:

- Emulators: `kriging` is the one that studies use. It builds on `pca`, `bands`, `slopes`, and
  `gaussian_process` with its `kernels` and `likelihood`. `cokriging` adds a cheaper level.
- Training: `recipes` trains a predictor in one way, `selection` picks the best way, and
  `validation` measures the errors. `censoring` is for outputs that sit on a bound, and `morphing`
  for fields whose mesh changes.
- Use: `uncertainty` gives a predictor's error to the analyses, and `storage` saves and loads.
"""
