"""A planar full-wave electromagnetic simulator: a layout goes in, S-parameters come out."""

from ._design import Capacitance, Spice, Tdr, Tuned, Verdict
from ._errors import Diagnostic, InputError, PlanaremError, PlanaremWarning, SolveError
from ._fields import Budget, Currents, Excitation, FarField, Fields
from ._job import Options
from ._native import VERSION
from ._project import Project
from ._propose import Proposal, propose
from ._results import MixedMode, Resonance, Results
from ._sweep import Sweep, Variant, sweep

__version__ = VERSION
del VERSION

__all__ = [
    "Budget",
    "Capacitance",
    "Currents",
    "Diagnostic",
    "Excitation",
    "FarField",
    "Fields",
    "InputError",
    "MixedMode",
    "Options",
    "PlanaremError",
    "PlanaremWarning",
    "Project",
    "Proposal",
    "Resonance",
    "Results",
    "SolveError",
    "Spice",
    "Sweep",
    "Tdr",
    "Tuned",
    "Variant",
    "Verdict",
    "propose",
    "sweep",
]
