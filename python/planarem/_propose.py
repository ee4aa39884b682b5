"""Projects that are proposed from layout files."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from . import _native
from ._errors import Diagnostic, warn
from ._project import Project

_Path: TypeAlias = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class Proposal:
    """A project for a person to review. Later versions may propose another for the same files."""

    project: Project
    """It passes `check`."""
    diagnostics: list[Diagnostic]
    """What was guessed, changed or left out."""


def propose(
    *files: _Path,
    folder: _Path = ".",
    stack: str | None = None,
    cell: str | None = None,
    nets: Sequence[str] | None = None,
    units: str | None = None,
    crop: Sequence[float] | None = None,
    circuit: Sequence[str] | None = None,
    ports: Sequence[str] = (),
    nested: str | None = None,
    digits: str | None = None,
    snap: bool = False,
) -> Proposal:
    """Proposes a project for layout files or a Sonnet file, as `planarem new` and its flags do.

    The project names its files relative to `folder`, where it may be saved. No file is written.
    """
    flags = {"stack": stack, "cell": cell, "nets": nets, "units": units, "crop": crop}
    choices = {"circuit": circuit, "ports": ports, "nested": nested, "digits": digits}
    text, diagnostics = _native.propose(files, folder, flags | choices | {"snap": snap})
    project = Project()
    project._path, project._contents = Path(folder, "project.toml").absolute(), text
    warn(diagnostics)
    return Proposal(project=project, diagnostics=diagnostics)
