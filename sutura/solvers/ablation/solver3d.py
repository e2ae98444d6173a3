"""The three-dimensional solver: it meshes the ball, runs a procedure and measures the lesion."""

from dataclasses import replace

import numpy as np
from mpi4py import MPI

from sutura.geometry.needles.ball import Ball
from sutura.geometry.needles.ball_mesher import WITH_BOILING, WITHOUT_BOILING, mesh_ball
from sutura.outputs import Solution
from sutura.parameters import Values
from sutura.random_fields import factors_at, scores_in
from sutura.ranks import on_first_rank
from sutura.solvers.ablation.anatomy import Anatomy
from sutura.solvers.ablation.calibration import standard_deviations
from sutura.solvers.ablation.clearance import clearance_of
from sutura.solvers.ablation.composition import Composition
from sutura.solvers.ablation.damage import death_level, lesion_level
from sutura.solvers.ablation.domains import BallDomain
from sutura.solvers.ablation.heating import Heating
from sutura.solvers.ablation.lesion import Lesion
from sutura.solvers.ablation.lesion_measures import measure_lesion, measure_size
from sutura.solvers.ablation.meshed_anatomy import MeshedAnatomy
from sutura.solvers.ablation.peaks import PeakAtNodes
from sutura.solvers.ablation.planning_grid import planning_grid
from sutura.solvers.ablation.procedure import Procedure
from sutura.solvers.ablation.procedure_outputs import curve_times, procedure_outputs
from sutura.solvers.ablation.settings import Numerics
from sutura.solvers.ablation.tissue_mesh import TissueMesh
from sutura.solvers.fem.space import Space


class AblationSolver3D:
    """Electrodes in an anatomy. It keeps its mesh and its forms from run to run."""

    def __init__(self, anatomy: Anatomy, ball: Ball, numerics: Numerics, comm: MPI.Comm) -> None:
        self.anatomy = anatomy
        self.ball = ball
        self.refinement = numerics.refinement
        grading = WITH_BOILING if numerics.boiling else WITHOUT_BOILING
        self.mesh = on_first_rank(
            comm, lambda: mesh_ball(ball, grading, self.refinement, anatomy.vessels)
        )
        self.meshed_anatomy = MeshedAnatomy(anatomy, self.mesh)

        self.heating = Heating(
            TissueMesh(
                self.mesh.points,
                self.mesh.cells,
                actives=self.mesh.actives,
                shaft=self.mesh.shaft,
                outer=self.mesh.outer,
                peak_search=PeakAtNodes(self.meshed_anatomy.tissue_nodes),
                lumen=self.meshed_anatomy.lumen_nodes,
            ),
            space=Space(self.mesh, comm) if numerics.by_forms else None,
        )
        self._partition = Space(self.mesh, comm).partition() if comm.size > 1 else None

    def __call__(self, values: Values) -> Solution:
        composition = self._with_uneven_perfusion(self.meshed_anatomy.composition(values), values)
        record = Procedure(self.heating, values, composition, self.refinement).run()

        def zone_above(level: float) -> Lesion:
            mesh = self.mesh.points, self.mesh.cells
            return Lesion.above(level, *mesh, record.final.log_damage, values["physics"])

        lesion = zone_above(lesion_level(values))
        outputs = measure_lesion(lesion, self.meshed_anatomy, self.ball, values["margin"])
        if values["physics"] == "full":
            death = measure_size(zone_above(death_level(values)), self.meshed_anatomy, self.ball)
            outputs |= {"death_volume": death["volume"], "death_diameter": death["diameter"]}
        if clearance := clearance_of(self.ball.electrodes, self.anatomy):
            outputs["clearance"] = clearance.gap
            outputs["closest_at"] = clearance.place
            outputs["puncture"] = clearance.gap < 0

        grid = planning_grid(self.anatomy, values)
        outputs["lesion_depth"] = lesion.depth_at(grid.points).reshape(grid.shape)
        outputs |= procedure_outputs(record, values)
        plan = BallDomain.of_plan(self.anatomy, self.ball, self.mesh, grid)
        domain = replace(plan, time=curve_times(values), partition=self._partition).arrays()
        return Solution(outputs, domain, standard_deviations(outputs, values), record.history)

    def _with_uneven_perfusion(self, composition: Composition, values: Values) -> Composition:
        if not scores_in(values):
            return composition
        from_centre = self.mesh.points[self.mesh.cells].mean(axis=1) - self.ball.centre
        even = composition.properties.get("perfusion", values["perfusion"])
        perfusion = even * np.asarray(factors_at(values, "perfusion", from_centre))
        return replace(composition, properties={**composition.properties, "perfusion": perfusion})
