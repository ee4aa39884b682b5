"""The subcircuits of `--spice`, as ngspice simulates them."""

import re
import subprocess
import tomllib
from pathlib import Path

import numpy as np
import pytest
import skrf

EXAMPLES = Path(__file__).parents[2] / "examples"
ACTIVE = {"amplifier.toml"}


def port_count(project):
    return len(tomllib.loads(project.read_text()).get("port", []))


PASSIVE = [p for p in sorted(EXAMPLES.rglob("*.toml")) if p.name not in ACTIVE and port_count(p)]


class Bench:
    """A project's Touchstone file and subcircuit, and circuits around that."""

    def __init__(self, command, folder, project, model="dut.cir"):
        self.folder = folder
        self.ports = range(port_count(project))
        output = f"dut.s{len(self.ports)}p"
        command("solve", str(project), "--accuracy", "draft", "-o", output, "--spice", model)
        self.network = skrf.Network(str(folder / output))
        if (self.network.z0 != 50).any():
            self.network.renormalize(50)
        self.text = (folder / model).read_text(encoding="ascii")
        (self.name,) = re.findall(r"^\.subckt (\S+)", self.text, re.MULTILINE)

    def instance(self, prefix):
        return f"X{prefix} {' '.join(f'{prefix}_{k}' for k in self.ports)} 0 {self.name}"

    def simulate(self, elements, analyses, nodes):
        """A row for each point of the analyses: its abscissa, then the nodes' voltages."""
        write = "wrdata out.txt " + " ".join(f"v({node})" for node in nodes)
        lines = ["bench", self.text, *elements, ".control"]
        lines += ["set wr_singlescale", "set appendwrite", "set numdgt=15"]
        for analysis in analyses:
            lines += [analysis, write, "destroy all"]
        (self.folder / "bench.cir").write_text("\n".join([*lines, "quit", ".endc", ".end", ""]))
        (self.folder / "out.txt").unlink(missing_ok=True)
        log = subprocess.check_output(
            ["ngspice", "-n", "-b", "bench.cir"],
            cwd=self.folder,
            stderr=subprocess.STDOUT,
            text=True,
        )
        # ngspice goes on after a singular matrix, with conductances of its own.
        assert not re.search("error|warning|singular|stepping|too small", log, re.IGNORECASE), log
        return np.loadtxt(self.folder / "out.txt", ndmin=2)

    def scattering(self):
        """S at the file's rows, from one copy for each driven port."""
        nodes = [f"n{driven}_{k}" for k in self.ports for driven in self.ports]
        elements = [f"R{node} {node} 0 50" for node in nodes]
        for k in self.ports:
            elements += [self.instance(f"n{k}"), f"I{k} 0 n{k}_{k} dc 0 ac 0.04"]
        analyses = [f"ac lin 1 {f:.15e} {f:.15e}" for f in self.network.f]
        table = self.simulate(elements, analyses, nodes)
        voltages = table[:, 1::2] + 1j * table[:, 2::2]
        return voltages.reshape(self.network.s.shape) - np.eye(len(self.ports))

    def operating_point(self, *elements):
        nodes = [f"n_{k}" for k in self.ports]
        return self.simulate([self.instance("n"), *elements], ["op"], nodes)[0, 1:]

    def ringing(self):
        """The largest port voltage after a pulse of 1 V, with no resistor outside the model."""
        period = 1 / self.network.f[-1]
        # Those of 50 ohm at half the top frequency. Every other port stays open.
        henries, farads = 50 * period / np.pi, period / (50 * np.pi)
        elements = [
            self.instance("n"),
            f"V1 in 0 dc 0 pwl(0 0 {period / 4} 1 {period / 2} 0)",
            f"L1 in n_0 {henries}",
            *(f"C{k} n_{k} 0 {farads}" for k in self.ports[2::2]),
        ]
        nodes = [f"n_{k}" for k in self.ports]
        table = self.simulate(elements, [f"tran {period / 20} {500 * period}"], nodes)
        assert table[-1, 0] == pytest.approx(500 * period, rel=1e-4)
        return np.abs(table[:, 1:]).max(axis=1)


@pytest.mark.parametrize("example", PASSIVE, ids=lambda path: path.stem)
def test_ngspice_returns_an_example_and_stays_bounded(command, tmp_path, example):
    bench = Bench(command, tmp_path, example)
    assert np.abs(bench.scattering() - bench.network.s).max() < 0.005

    assert not bench.operating_point().any()
    assert not bench.operating_point(*(f"V{k} n_{k} 0 0" for k in bench.ports)).any()

    early, _, late = (part.max() for part in np.array_split(bench.ringing(), 3))
    assert 0 < early < 3
    # Modes without loss beat, so a late peak can be a little higher.
    assert late < 1.5 * early


def test_the_inductor_has_its_resistance_at_dc(command, tmp_path):
    bench = Bench(command, tmp_path, EXAMPLES / "inductor.toml")
    assert bench.network.f[0] == 0
    ohms = bench.network.z[0, 0, 0].real
    assert bench.operating_point("I1 0 n_0 1") == pytest.approx([ohms], rel=1e-5)


def test_the_model_is_the_same_for_any_reference_impedance(command, tmp_path, file):
    file.write_text(file.read_text().replace('name = "in"', "impedance = 20"))
    bench = Bench(command, tmp_path, file)
    assert np.abs(bench.scattering() - bench.network.s).max() < 0.005
    # The line passes DC, and none leaks to the ground.
    assert bench.operating_point("I1 0 n_0 1", "R1 n_1 0 1k") == pytest.approx([1e3, 1e3], rel=1e-4)


def test_names_stay_text(command, tmp_path, file):
    name = r"in\nRshort p1 ref 1\r.end {x} 'y' $z ; \u03a9\\\\"
    file.write_text(file.read_text().replace('"in"', f'"{name}"'))
    bench = Bench(command, tmp_path, file, model="2 way=(a).b.cir")
    assert re.fullmatch(r"[A-Za-z_]\w*", bench.name)
    (line,) = (line for line in bench.text.splitlines() if "Rshort" in line)
    assert line.startswith("* ")
    assert np.abs(bench.scattering() - bench.network.s).max() < 0.005
