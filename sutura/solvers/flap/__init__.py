"""Closing a wound with a local skin flap.

To see how it is solved, read `solver`, `membrane` and `closure`, in that order. They lean on
`solvers.materials` for the skin's energy, `geometry.skin.sutures` for the nodes that a seam ties,
and `solvers.fem.newton` for Newton's method.

    model, declarations, skins, sizes, marks, own_material   the parameters and outputs
    layout, surroundings, resting                  from their values to a mesh, and the skin at rest
    solver, membrane, closure                      the energy, and how its minimum is found
    sheets, flat_cells, form_sheet                 flat skin: by kernels, and the same in UFL
    response, relaxation, point_law, fibre_law     the skin at one point, and how it wrinkles
    shapes, tensors                                the six-node triangle; 2 × 2 tensors
    stitches, starts                               interrupted stitches; guesses from earlier runs
    measures, seam_loads, shifts, trouble_spots    what is read off a closed flap
    domain, presentation, advice                   what a result holds, and how it is told
    *pictures, refusal_picture, *export, abaqus    what is drawn and written

On a scan, read `sliding` first:

    scan_marks, site, siting                       from the scan and its marks to a flat chart
    sliding, curved_sheet, curved_cells            skin that slides on it
    bed_contact                                    and lifts off it
"""
