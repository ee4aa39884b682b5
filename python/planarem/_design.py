"""What a design loop gets from a project, beyond S."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._results import Results


class Verdict(NamedTuple):
    """How a design stands with one goal."""

    quantity: str
    is_met: bool
    value: float
    """At its worst: in dB for S, and else in SI units."""
    frequency: float
    """Where that is, in hertz."""
    miss: float
    """How far that value is past the nearer limit. It is negative if the goal is met."""


@dataclass(frozen=True, eq=False)
class Tuned:
    """The best design that a search has found."""

    parameters: dict[str, float]
    """Each in the unit that it is written in."""
    verdicts: list[Verdict]
    solves: int
    text: str = field(repr=False)
    """The project file with the new values, and with its comments and its layout."""
    results: Results = field(repr=False)
    """Of the tuned project, across its sweep and the goals' bands."""

    @property
    def is_met(self) -> bool:
        """Whether every goal is met."""
        return all(verdict.is_met for verdict in self.verdicts)


@dataclass(frozen=True, eq=False)
class Capacitance:
    """The Maxwell matrix, whose mutual entries are negative."""

    conductors: list[str]
    farads: NDArray[np.float64]
    estimated_error: NDArray[np.float64]
    """Of each entry, in farads."""
    summary: dict[str, Any] = field(repr=False)
    """What `planarem capacitance --json` prints."""


class Spice(NamedTuple):
    """A stable, passive subcircuit of standard elements."""

    text: str
    delta_s: float
    """Its largest difference from the solved S at 50 ohms, from 0 Hz to the top of the sweep."""
    order: int


@dataclass(frozen=True, eq=False)
class Tdr:
    """The echo of a step. Traces have names such as "port 1" and "pair 1+2"."""

    rise: float
    """From 10 to 90 %, in seconds."""
    seconds: NDArray[np.float64] = field(repr=False)
    """Times of the round trip."""
    ohms: dict[str, NDArray[np.float64]] = field(repr=False)
    """The impedance along the line, without the echoes between its steps."""
    reflection: dict[str, NDArray[np.float64]] = field(repr=False)
