"""Needle electrodes in tissue: their shapes, the anatomy round them, and their meshes, in mm.

The axisymmetric model has a `Needle` on the axis of a block: see `needle`, `block_mesher` and
`contours`. The three-dimensional one has any number of `Electrode`s in a `Ball`: see `electrode`,
`ball`, `ball_mesher` and `sleeve`. Both use `cell_sizes` and `limits`.

The anatomy is made of the solids in `shapes`. `enclosing` makes one from a user's surface, and
`isosurfaces` from an image. `bodies` splits one into its parts, and `cutting` lays it over a mesh.
"""
