"""Joins the results of neighbouring runs of frequencies, which were solved on one mesh."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _native
from ._errors import SolveError
from ._results import Results


def joined(parts: Sequence[Results]) -> Results:
    if len(parts) == 1:
        return parts[0]
    summaries = [part.summary for part in parts]
    if len({(summary["version"], summary["unknowns"]) for summary in summaries}) > 1:
        raise SolveError(
            "the workers did not solve the same mesh: give them all the same version of planarem",
            code="solver-failed",
        )
    results = Results(
        np.concatenate([part.s for part in parts]),
        np.concatenate([part.references for part in parts]),
        _summary(summaries),
    )
    results.summary["resonances"] = _resonances(results)
    return results


def _summary(summaries: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """What is neither added, listed nor a maximum, such as the device, is the first part's."""

    def column(key: str) -> list[Any]:
        return [summary[key] for summary in summaries if summary[key] is not None]

    def port(of_parts: Sequence[dict[str, Any]]) -> dict[str, Any]:
        listed = [key for key, value in of_parts[0].items() if isinstance(value, list)]
        return of_parts[0] | {key: [row for p in of_parts for row in p[key]] for key in listed}

    seconds, delays = column("seconds"), column("group_delay_s")
    by_message = {entry["message"]: entry for entries in column("diagnostics") for entry in entries}
    return summaries[0] | {
        "solves": sum(column("solves")),
        "most_iterations": max(column("most_iterations"), default=None),
        "largest_residual": max(column("largest_residual")),
        "seconds": {key: sum(part.get(key, 0) for part in seconds) for s in seconds for key in s},
        "warnings": list(by_message),
        "diagnostics": list(by_message.values()),
        "frequencies_hz": [hertz for rows in column("frequencies_hz") for hertz in rows],
        "group_delay_s": [row for rows in delays for row in rows]
        if len(delays) == len(summaries)
        else None,
        "ports": [port(of_parts) for of_parts in zip(*column("ports"), strict=True)],
    }


def _resonances(results: Results) -> list[dict[str, Any]]:
    """From all frequency points at once, since a resonance may lie where two parts meet."""
    network = results.network
    # As in a whole solve, a reference that is complex or the line's own becomes 50 ohms.
    is_line = (results.references == results.line_impedance).all(axis=0)
    is_changed = is_line | results.references.imag.any(axis=0)
    if is_changed.any():
        network.renormalize(np.where(is_changed, 50, results.references))
    return list(json.loads(_native.resonances(results.frequencies.tolist(), network.s)))
