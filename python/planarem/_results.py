"""What a solve returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ._errors import Diagnostic, InputError

if TYPE_CHECKING:
    import skrf


class _Pole(NamedTuple):
    frequency: float
    """In hertz."""
    loaded_q: float
    """With each port ended in its impedance, or in 50 ohms if that is complex or its line's own."""


class Resonance(_Pole):
    """A pole of the circuit near the frequency axis. It unpacks as frequency and loaded Q."""

    coupling_q: float | None = None
    """Of the power that leaves through the ports. `None` if that is too little to tell."""
    internal_q: float | None = None
    """Of the power that is absorbed or radiated. `None` if that is too little to tell."""

    def __new__(
        cls,
        frequency: float,
        loaded_q: float,
        *,
        coupling_q: float | None = None,
        internal_q: float | None = None,
    ) -> Self:
        resonance = super().__new__(cls, frequency, loaded_q)
        resonance.coupling_q, resonance.internal_q = coupling_q, internal_q
        return resonance

    def __repr__(self) -> str:
        split = f"coupling_q={self.coupling_q!r}, internal_q={self.internal_q!r}"
        return f"{super().__repr__()[:-1]}, {split})"


class MixedMode(NamedTuple):
    """S between each pair's differential mode, each one's common mode, and the other ports."""

    s: NDArray[np.complex128]
    modes: list[str]
    """As Touchstone writes them, with ports from 1: "D1,2", "C1,2" or "S3"."""


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """S-parameters, and how they were obtained. The time convention is exp(+jωt)."""

    s: NDArray[np.complex128]
    """By frequency, port out and port in, counted from 0: S21 is `s[:, 1, 0]`."""
    references: NDArray[np.complex128]
    """The impedances that S is referred to, by frequency and port."""
    summary: dict[str, Any]
    """What `planarem solve --summary` writes."""

    @property
    def frequencies(self) -> NDArray[np.float64]:
        """In hertz, rising."""
        return np.array(self.summary["frequencies_hz"])

    @property
    def network(self) -> "skrf.Network":
        """A new scikit-rf network, equal to the one it reads from planarem's Touchstone file."""
        # It takes longer to import than a small solve takes to run.
        import skrf

        frequency = skrf.Frequency.from_f(self.frequencies, unit="Hz")
        frequency.unit = "GHz"
        # With real references all definitions of the waves agree, so the default is kept.
        is_travelling = self.references.imag.any() and self.summary.get("waves") != "power"
        waves = "traveling" if is_travelling else "power"
        network = skrf.Network(
            frequency=frequency, s=self.s.copy(), z0=self.references.copy(), s_def=waves
        )
        ports = enumerate(self.summary["ports"], start=1)
        network.port_names = [port["name"] or str(number) for number, port in ports]
        return network

    @property
    def line_impedance(self) -> NDArray[np.complex128]:
        """Each feed's power-current impedance, by frequency and port. NaN but for line ports."""
        return self._of_feeds("z0_ohm")

    @property
    def effective_permittivity(self) -> NDArray[np.complex128]:
        """Each feed's (β/k0)², by frequency and port. NaN but for line ports."""
        return self._of_feeds("effective_permittivity")

    @property
    def gradient(self) -> NDArray[np.complex128]:
        """The slope of `s` against each parameter, in the order that `solve` was given them.

        Each is for a unit of the parameter as it is written, and has the shape of `s`.
        """
        slopes = [self.summary["gradient"][name] for name in self.summary.get("varied", [])]
        parts = np.array(slopes, dtype=float).reshape(-1, *self.s.shape, 2)
        return np.asarray(parts[..., 0] + 1j * parts[..., 1], dtype=np.complex128)

    @property
    def spread(self) -> NDArray[np.float64]:
        """The standard deviation of each magnitude of `s`. NaN unless `solve` had a `spread`."""
        return self._like_s("spread")

    @property
    def group_delay(self) -> NDArray[np.float64]:
        """Of each entry of `s`, in seconds. NaN where the frequencies are too far apart to tell."""
        return self._like_s("group_delay_s")

    def mixed_mode(self, pairs: Sequence[Sequence[int]]) -> MixedMode:
        """Each pair is its positive port and its negative one, counted from 1 as in `[solve]`."""
        ports = range(1, self.s.shape[1] + 1)
        paired, ohms = [port for pair in pairs for port in pair], self.references[0]
        if any(len(pair) != 2 for pair in pairs) or len(set(paired) & set(ports)) < len(paired):
            message = f"give each pair two ports of its own, from 1 to {len(ports)}"
            raise InputError(message, code="invalid-option")
        is_fixed = (self.references == ohms.real).all()
        if not is_fixed or any(ohms[a - 1] != ohms[b - 1] for a, b in pairs):
            message = "mixed-mode S needs real, fixed references, which are equal within a pair"
            raise InputError(message, code="invalid-option")
        unit = dict(zip(ports, np.eye(len(ports)), strict=True))
        modes = {
            f"{kind}{a},{b}": (unit[a] + sign * unit[b]) / np.sqrt(2)
            for kind, sign in [("D", -1), ("C", 1)]
            for a, b in pairs
        } | {f"S{port}": unit[port] for port in ports if port not in paired}
        shares = np.array(list(modes.values()))
        return MixedMode(shares @ self.s @ shares.T, list(modes))

    @property
    def resonances(self) -> list[Resonance]:
        """The resonances in the band, by rising frequency."""
        # Results that release 0.1 pickled have the loaded Q alone.
        return [
            Resonance(
                entry["frequency_hz"],
                entry["loaded_q"],
                coupling_q=entry.get("coupling_q"),
                internal_q=entry.get("internal_q"),
            )
            for entry in self.summary["resonances"]
        ]

    @property
    def warnings(self) -> list[str]:
        """Reasons to doubt the input or the results."""
        return list(self.summary["warnings"])

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """The same warnings, each with its code. Results that release 0.1 pickled have none."""
        return [Diagnostic(d["code"], d["message"]) for d in self.summary.get("diagnostics", [])]

    def __repr__(self) -> str:
        rows, ports = self.references.shape
        return f"<planarem.Results: {ports}-port, {rows} frequencies>"

    def _like_s(self, key: str) -> NDArray[np.float64]:
        return np.array(self.summary.get(key) or np.full(self.s.shape, np.nan), dtype=float)

    def _of_feeds(self, key: str) -> NDArray[np.complex128]:
        absent = np.full((len(self.s), 2), np.nan)
        parts = np.stack([port[key] or absent for port in self.summary["ports"]], axis=1)
        return np.asarray(parts[..., 0] + 1j * parts[..., 1], dtype=np.complex128)
