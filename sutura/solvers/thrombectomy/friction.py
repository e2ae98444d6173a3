"""Coulomb friction by a penalty, for the clot's contact with the wall and with the struts."""

import math

from sutura.solvers.compiled import inlined
from sutura.solvers.thrombectomy.algebra import Vector, dot, minus, times


@inlined
def coulomb_friction(
    last_force: Vector, slip: Vector, normal: Vector, stiffness: float, limit: float
) -> Vector:
    """The force of friction after one more step, by return mapping.

    While a contact sticks, it is a spring in the tangent plane. Once the spring's force would
    exceed the limit, the contact slides, and the force stays at the limit.

    Args:
        last_force: The friction in the step before.
        slip: The motion in this step, relative to the other surface.
        normal: The contact's unit normal.
        stiffness: The spring's, in N/mm.
        limit: The coefficient of friction times the normal force.
    """
    trial = minus(last_force, times(stiffness, slip))
    tangential = minus(trial, times(dot(trial, normal), normal))
    squared_force = dot(tangential, tangential)
    if squared_force > limit**2:
        return times(limit / math.sqrt(squared_force), tangential)
    return tangential
