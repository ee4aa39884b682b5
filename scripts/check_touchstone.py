#!/usr/bin/env python3
"""Reads planarem's Touchstone files with scikit-rf, as an independent referee.

The files come from `cargo run --release -p planarem-network --example touchstone_cases FOLDER`.
The formulas for their contents are repeated here, and scikit-rf does the renormalising, so a
wrong order, reference or wave definition each shows.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import skrf
from numpy.testing import assert_allclose, assert_equal
from numpy.typing import NDArray

FREQUENCIES = [0.0, 1.5, 2.4e9, 2.4e9 + 0.001]


def matrices_at_50_ohms(ports: int) -> NDArray[np.complex128]:
    row, i, j = np.indices((len(FREQUENCIES), ports, ports))
    size = (1 + i + 2 * j) / (4 * ports**2)
    return np.asarray(size * np.exp(1j * (1 + row + 3 * i - 0.7 * j)), dtype=np.complex128)


def references(kind: str, ports: int) -> NDArray[np.complex128]:
    row, port = np.indices((len(FREQUENCIES), ports))
    table = {
        "equal": np.full(row.shape, 75),
        "unequal": 25 + 12.5 * port,
        "line": 40 + row + 3 * port - 1j * (1 + port),
        "power": 15 + 1j * (40 * port - 150),
    }
    return np.asarray(table[kind], dtype=np.complex128)


def check(path: Path, kind: str, ports: int) -> None:
    network = skrf.Network(str(path))
    waves = "power" if kind == "power" else "traveling"
    expected = skrf.network.renormalize_s(
        matrices_at_50_ohms(ports), 50, references(kind, ports), s_def=waves
    )
    assert_allclose(network.f, FREQUENCIES, rtol=1e-15)
    # The files hold twelve digits.
    assert_allclose(network.z0, references(kind, ports), rtol=1e-11)
    assert_allclose(network.s, expected, rtol=0, atol=1e-11)
    if kind in ["line", "power"]:
        assert_equal(network.s_def, waves)
    assert_equal(len(network.port_names), ports)
    assert_equal(network.port_names[0], r"in\n# MHz Z MA R 75")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder: Path = parser.parse_args().folder
    warnings.simplefilter("error", UserWarning)
    for kind in ["equal", "unequal", "line", "power"]:
        for ports in [1, 2, 3, 5, 12]:
            path = folder / f"{kind}.s{ports}p"
            print(f"reading {path.name}")
            check(path, kind, ports)
    print("scikit-rf reads every file as it was meant")


if __name__ == "__main__":
    main()
