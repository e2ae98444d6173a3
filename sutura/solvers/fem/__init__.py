"""The finite-element machinery that procedures share.

- `space`: a dolfinx function space, seen through the node numbers of Sutura's own mesh.
- `compiling`: UFL forms into C, safely among many processes.
- `tied`: symmetric systems with tied and held unknowns.
- `linear`: their solution by PETSc's Cholesky. `iterative`: by conjugate gradients, for solids.
- `repeated`: their solution by Sutura's own Cholesky, for the many small systems of a sweep. That
  is in `cholesky`, `supernodes` and `panels`.
- `newton`: the equilibrium of a nonlinear body, as a minimum of its energy.
"""
