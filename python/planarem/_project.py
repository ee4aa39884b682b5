"""A project: loaded from its file, or built from the same keys in code."""

import json
import os
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self, Unpack

import numpy as np

from . import _native
from ._design import Capacitance, Spice, Tdr, Tuned, Verdict
from ._errors import Diagnostic, warn
from ._fields import Fields
from ._job import Job, Options, Value, to_json
from ._polygons import invalid_geometry, polygons
from ._results import Results


class Project:
    """A layout on a stack, with its ports and frequencies.

    Keyword arguments are the keys of the project file, with dictionaries for its tables. `from_`,
    `return_` and `import_` stand for the keys that Python reserves, and `None` leaves a key out.
    A project that is built in code is checked when it is used.
    """

    def __init__(self, **keys: Any) -> None:
        self._name = "<project>"
        self._path = Path.cwd() / "project.toml"
        # A file stays text until it is changed, so that messages quote its own lines.
        self._contents: str | dict[str, Any] = _table(keys)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Reads and checks a project file."""
        project = cls()
        project._name, project._path = os.fspath(path), Path(path).absolute()
        project._contents = _native.load(path)
        return project

    def add_shape(self, geometry: object = None, /, **keys: Any) -> None:
        """Adds a `[[shape]]`, or one for each polygon in `geometry`.

        `geometry` is points shaped (n, 2), gdstk or shapely geometry, or a list of those, in the
        project's units.
        """
        self._draw("shape", geometry, keys)

    def add_via(self, geometry: object = None, /, **keys: Any) -> None:
        """Adds a `[[via]]`, or one for each polygon in `geometry`."""
        self._draw("via", geometry, keys)

    def add_wire(self, **keys: Any) -> None:
        """Adds a `[[wire]]`."""
        self._add("wire", [keys])

    def add_port(self, **keys: Any) -> None:
        """Adds a `[[port]]`."""
        self._add("port", [keys])

    def add_part(self, **keys: Any) -> None:
        """Adds a `[[part]]`."""
        self._add("part", [keys])

    def add_conductor(self, **keys: Any) -> None:
        """Adds a `[[conductor]]`."""
        self._add("conductor", [keys])

    def add_goal(self, **keys: Any) -> None:
        """Adds a `[[goal]]`."""
        self._add("goal", [keys])

    def update(self, **keys: Any) -> None:
        """Replaces whole keys of the top level, such as `sweep` or `mesh`. `None` removes one."""
        replaced = {key.removesuffix("_") for key in keys}
        new = _table(keys)
        self._contents = {k: v for k, v in self._keys().items() if k not in replaced} | new

    def to_toml(self) -> str:
        """The text of the project file. A loaded one loses its comments once it is changed."""
        if isinstance(self._contents, str):
            return self._contents
        return _native.project_text(json.dumps(self._contents))

    def check(
        self, parameters: Mapping[str, Value] | None = None, **options: Unpack[Options]
    ) -> dict[str, Any]:
        """Meshes without solving, and returns what `planarem check --json` prints."""
        job = self._job(options).with_parameters(parameters)
        return dict(json.loads(_native.check(job.json())))

    def solve(
        self,
        parameters: Mapping[str, Value] | None = None,
        *,
        gradient: str | Iterable[str] = (),
        spread: Mapping[str, Value] | None = None,
        **options: Unpack[Options],
    ) -> Results:
        """Meshes and solves, with `parameters` in place of the project's own values.

        `gradient` names the parameters to take the slope of S against, and `spread` gives
        parameters their standard deviations in production.
        """
        job = self._job(options).with_parameters(parameters)
        results = job.with_gradient(gradient, spread).run()
        assert results is not None, "only a part of a sweep can be empty"
        warn(results.diagnostics)
        return results

    def optimise(
        self, parameters: Mapping[str, Value] | None = None, **options: Unpack[Options]
    ) -> Tuned:
        """Tunes the parameters of `[optimise]` for the goals. A missed goal raises no error."""
        job = self._job(options).with_parameters(parameters)
        outcome, text, (s, references, summary) = _native.optimise(job.json())
        found, results = json.loads(outcome), Results(s, references, json.loads(summary))
        warn(results.diagnostics)
        verdicts = [
            Verdict(g["quantity"], g["is_met"], g["value"], g["frequency_hz"], g["miss"])
            for g in found["goals"]
        ]
        return Tuned(found["parameters"], verdicts, found["solves"], text, results)

    optimize = optimise

    def capacitance(
        self, parameters: Mapping[str, Value] | None = None, **options: Unpack[Options]
    ) -> Capacitance:
        """The Maxwell matrix of the conductors. It needs no sweep and no port."""
        job = self._job(options).with_parameters(parameters)
        found = json.loads(_native.capacitance(job.json()))
        warn([Diagnostic(**entry) for entry in found["diagnostics"]])
        farads, error = np.array(found["farads"]), np.array(found["estimated_error_farads"])
        return Capacitance(found["conductors"], farads, error, found)

    def spice(
        self, name: str, parameters: Mapping[str, Value] | None = None, **options: Unpack[Options]
    ) -> Spice:
        """Solves from 0 Hz to the top of the sweep, and fits the subcircuit `name`."""
        job = self._job(options).with_parameters(parameters)
        found = json.loads(_native.spice(job.json(), name))
        warn([Diagnostic(**entry) for entry in found["diagnostics"]])
        return Spice(found["text"], found["delta_s"], found["order"])

    def tdr(self, parameters: Mapping[str, Value] | None = None, **options: Unpack[Options]) -> Tdr:
        """Solves from 0 Hz to the top of the sweep, for the echo at each port and pair."""
        found = json.loads(_native.tdr(self._job(options).with_parameters(parameters).json()))
        warn([Diagnostic(**entry) for entry in found["diagnostics"]])
        ohms, reflection = (
            {trace["name"]: np.array(trace[key], dtype=float) for trace in found["traces"]}
            for key in ["ohms", "reflection"]
        )
        return Tdr(found["rise_s"], np.array(found["seconds"]), ohms, reflection)

    def fields(
        self,
        frequency: float,
        parameters: Mapping[str, Value] | None = None,
        **options: Unpack[Options],
    ) -> Fields:
        """Solves at `frequency`, in hertz, on the mesh of `solve`, for currents and patterns."""
        job = self._job(options).with_parameters(parameters)
        fields = Fields(_native.Fields(job.json(), frequency), frequency)
        warn(fields.diagnostics)
        return fields

    def __repr__(self) -> str:
        return f"<planarem.Project {self._name!r}>"

    def _job(self, options: Options) -> Job:
        # The lines of a changed project are those of `to_toml`, and no longer the file's.
        name = self._name if isinstance(self._contents, str) else "<project>"
        return Job(name, str(self._path), self.to_toml(), options)

    def _keys(self) -> dict[str, Any]:
        return tomllib.loads(self._contents) if isinstance(self._contents, str) else self._contents

    def _draw(self, key: str, geometry: object, keys: dict[str, Any]) -> None:
        if geometry is None:
            self._add(key, [keys])
        elif "polygon" in keys:
            raise invalid_geometry("give the geometry or `polygon`, and not both")
        else:
            self._add(key, [keys | {"polygon": ring} for ring in polygons(geometry)])

    def _add(self, key: str, entries: list[dict[str, Any]]) -> None:
        keys = self._keys()
        self._contents = keys | {key: [*keys.get(key, []), *map(_table, entries)]}


def _table(keys: Mapping[str, Any]) -> dict[str, Any]:
    """A copy in plain values, which later changes to the caller's arrays do not reach."""

    def without_none(table: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in table.items() if value is not None}

    named = {key.removesuffix("_"): _spelt(key, value) for key, value in keys.items()}
    return dict(json.loads(to_json(named, "invalid-project"), object_hook=without_none))


def _spelt(key: str, value: Any) -> Any:
    """With complex impedances as a project file writes them. No other value may be complex."""
    if key == "impedance" and isinstance(value, complex):
        return f"{value.real}{value.imag:+}j"
    if key == "port" and isinstance(value, list | tuple):
        return [_spelt(key, port) for port in value]
    if key == "port" and isinstance(value, Mapping):
        return {name: _spelt(name, own) for name, own in value.items()}
    return value
