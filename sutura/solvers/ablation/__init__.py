"""Radiofrequency ablation with cooled needle electrodes.

`model` is axisymmetric, and `model3d` has tumours, vessels and several electrodes. Each has its own
solver, which meshes the tissue and measures the lesion. What happens in between is shared:

    procedure     when the power is on, and the loop over time steps
    heating       one time step: what is solved, and in which order. Start here
    stepping      the BDF2 formula, and the control of the step's length
    step_sizes    the tolerances that this control is given

A step draws on `potential`, `generator`, `bioheat` with `tissue`, `boiling` and `damage`. On linear
cells, `networks` stands in for the forms of `potential` and `bioheat`, and is the default.

In three dimensions, `case_tables`, `anatomy` and `placement` turn a case file into solids, and
`meshed_anatomy` lays those over the mesh. `lesion`, `lesion_measures` and `coverage` say what was
destroyed.
"""
