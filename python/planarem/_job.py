"""One call into the solver, held in plain values so that it can go to another machine."""

import json
import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self, TypeAlias, TypedDict

import numpy as np

from . import _native
from ._errors import InputError
from ._results import Results

Value: TypeAlias = float | str | np.floating[Any] | np.integer[Any]
"""A number, or an expression such as "10 mil"."""


class Options(TypedDict, total=False):
    """How to solve. Each one wins over the project's `[solve]` table."""

    accuracy: Literal["draft", "normal", "fine"]
    tolerance: float
    device: Literal["auto", "cpu", "gpu"]
    solver: Literal["auto", "dense", "sparse", "fast"]
    precision: Literal["auto", "double", "mixed"]
    symmetry: Literal["auto", "off"]
    sampling: Literal["adaptive", "every"]
    preconditioner: Literal["near-field", "jacobi"]
    sparse_tolerance: float
    threads: int
    estimate_error: bool


@dataclass(frozen=True)
class Job:
    name: str
    """What messages call the project."""
    path: str
    """Where its file is or would be, which is what the files that it names are relative to."""
    text: str
    options: Options
    parameters: tuple[tuple[str, str], ...] = ()
    part: tuple[int, int] | None = None
    """Which run of the frequencies to solve, and of how many."""
    variants: int = 1
    files: tuple[tuple[str, bytes], ...] = field(default=(), repr=False)
    """The files that have been read already, each with its path."""
    gradient: tuple[str, ...] = ()
    spread: tuple[tuple[str, str], ...] = ()

    def with_parameters(self, parameters: Mapping[str, Value] | None) -> Self:
        return replace(self, parameters=_expressions(parameters))

    def with_gradient(self, names: str | Iterable[str], spread: Mapping[str, Value] | None) -> Self:
        listed = (names,) if isinstance(names, str) else tuple(names)
        return replace(self, gradient=listed, spread=_expressions(spread))

    def json(self) -> str:
        return to_json(vars(self) | {"files": None}, "invalid-option")

    def run(self) -> Results | None:
        """`None` for a part that gets no frequency."""
        solved = _native.solve(self.json(), self.files)
        if solved is None:
            return None
        s, references, summary = solved
        return Results(s, references, json.loads(summary))


def _expressions(values: Mapping[str, Value] | None) -> tuple[tuple[str, str], ...]:
    return tuple((name, _expression(name, value)) for name, value in (values or {}).items())


def _expression(name: str, value: Value) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, int | float | np.integer | np.floating) and math.isfinite(value):
        return repr(float(value))
    message = f"cannot set {name} to {value!r}: give a finite number, or an expression"
    raise InputError(message, code="invalid-expression")


def to_json(value: object, code: str) -> str:
    """`code` is for the error, if JSON cannot hold `value`."""
    try:
        return json.dumps(value, default=_plain, allow_nan=False)
    except (TypeError, ValueError) as error:
        remedy = "give finite numbers, text, lists and dictionaries"
        raise InputError(f"a value cannot be used ({error}): {remedy}", code=code) from None


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"it is of type {type(value).__name__}")
