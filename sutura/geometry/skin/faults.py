"""A refusal that knows where in a pattern it lies, so that a picture can mark it."""

from typing import Any

import numpy as np

from sutura.errors import Infeasible, InputError


class PatternError(InputError):
    """`at` is a point, or the points along an edge, as complex numbers."""

    def __init__(self, message: str, at: Any = ()) -> None:
        super().__init__(message)
        self.at = np.atleast_1d(np.asarray(at, dtype=complex))


class Unsewn(PatternError):
    """An edge that no seam closes, in a pattern whose seams are sound so far."""


class Obstructed(PatternError, Infeasible):
    """A sound pattern, for which there is no room where it lies."""
