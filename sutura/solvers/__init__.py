"""The physics: materials, finite-element machinery, and one folder for each procedure.

Each procedure's `model.py` imports FEniCSx only when asked to solve, so that its declarations
and pictures work from a plain `pip install`. `compiled` says how their Numba kernels are made.
"""
