"""Stent-retriever thrombectomy: a soft clot, a rigid vessel and a lattice of struts.

Start with `procedure`, which runs the operation, and `stepping`, which takes one step of it.

- The models: `model`, `declarations`, `outputs`, `physics`, `features`, `domains`.
- The case: `course` (the vessel), `setup` (where things are), `schedule` (when they move), and
  `state` (all of it, as arrays).
- The clot's material: `foam`, `fibres`, `measured`, `material`.
- The forces on the clot: `elasticity`, `stresses` and `bending` within it; `wall`, `struts`,
  `neighbours`, `friction` and `anchors` where it touches; and `blood`.
- The forces on the stent: `opening`, `rings`, `device`, `tension`.
- The parts of the kernels: `relaxation`, `columns`, `wires`, `proximity`, `algebra`.
- The results: `measures`, `record`, `fate`, `bodies`, `cameras`, `pictures`.
- The compression test, in dolfinx: `compression`, `statics`.

Lengths are in mm, forces in N, and stresses in MPa.
"""
