"""Wound fillers: from a 3D scan of a wound to its measurements, and a part to print.

`workflow` lists the steps, and the module of each. `networks` has the networks that find wounds,
and `training` teaches them on wounds that `synthetic` invents.
"""

from sutura.wound.findings import Findings
from sutura.wound.workflow import examine

__all__ = ["Findings", "examine"]
