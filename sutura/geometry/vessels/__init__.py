"""Blood vessels, as centrelines, and what lies in them. Lengths are in mm.

`reading` makes a `tree` of a file, and the route through that is smoothed into a `centreline`. In
it lie the clot, which is a `cylinder`, the `stent`, and the `taut_wire` that pulls them.
"""
