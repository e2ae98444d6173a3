"""Scanned skin, in mm and in the scan's own pose.

`scan` reads a file, and `cleaning` mends its mesh into a `surface.Surface`. `remeshing` gives that
fewer or more triangles. To plan on it:

1. `patch` cuts out the part round a place, and `flattening` lays that part in the plane.
2. `chart` fits a smooth map from that plane back to the scan, with `splines`.
3. `portrait` shades the scan as it is seen from the front, for pictures.
"""
