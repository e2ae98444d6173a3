"""A whole study file: the sections that choose the runs, and one for each analysis."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import create_model

from sutura.study.analyses import ANALYSES
from sutura.study.analyses.base import Analysis
from sutura.study.spec.locating import study_path
from sutura.study.spec.plan import Plan
from sutura.study.spec.planning import make_plan
from sutura.study.spec.schema import Sampling, StudySpec

Source = str | PathLike[str] | Mapping[str, Any]

# Each is optional: pydantic takes a field as its type and its default.
_SECTIONS: dict[str, Any] = {kind.section: (kind | None, None) for kind in ANALYSES if kind.section}
StudyFile = create_model("StudyFile", __base__=StudySpec, **_SECTIONS)


def read_plan(source: Source, design_only: bool = False, seed: int | None = None) -> Plan:
    """The plan of a study file, a shipped example, or a study file's content as a dict.

    Args:
        design_only: The runs are for another solver, so no model or data need exist.
        seed: In place of the file's own.
    """
    if isinstance(source, Mapping):
        return make_plan("study", _seeded(StudyFile.of(source), seed), Path.cwd(), design_only)
    path = study_path(source)
    spec = _seeded(StudyFile.read(path), seed)
    return make_plan(path.name, spec, path.resolve().parent, design_only)


def _seeded(spec: StudySpec, seed: int | None) -> StudySpec:
    if seed is None:
        return spec
    sampling = Sampling.of(spec.sampling.model_dump(exclude_unset=True) | {"seed": seed})
    return spec.model_copy(update={"sampling": sampling})


def analyses_of(plan: Plan) -> list[Analysis]:
    """In the order of the work: those that the file asks for, and those that every study gets."""
    analyses = []
    for kind in ANALYSES:
        if kind.section is None:
            analyses.append(kind())
        elif plan.spec.has_section(kind.section):
            analyses.append(getattr(plan.spec, kind.section).for_plan(plan))
    return analyses
