import pickle

import numpy as np
import pytest
import skrf
from scipy.optimize import least_squares

import planarem


@pytest.fixture
def notch():
    project = planarem.Project(
        units="mm",
        parameters={"w": 0.56, "length": 7.2},
        sweep={"frequencies": ["5.8 GHz"]},
        stack={
            "layers": [{"metal": "top"}, {"dielectric": "core", "thickness": 0.254, "er": 3.66}],
            "below": "ground",
        },
    )
    project.add_shape(rectangle={"x": [-3, 3], "y": ["-w/2", "w/2"]})
    project.add_shape(rectangle={"x": [-0.3, 0.3], "y": [0, "length"]})
    project.add_port(at=[-3, 0])
    project.add_port(at=[3, 0])
    return project


def test_scipy_and_the_search_find_the_same_notch(notch):
    def parts(values):
        return np.array([values.real, values.imag])

    def solved(x):
        return notch.solve({"length": x[0]}, gradient=["length"])

    found = least_squares(
        lambda x: parts(solved(x).s[0, 1, 0]),
        [7.2],
        lambda x: parts(solved(x).gradient[:, 0, 1, 0]),
        xtol=1e-4,
    )
    notch.update(optimise={"vary": {"length": [6, 9]}})
    notch.add_goal(quantity="S21", below="-45 dB")
    tuned = notch.optimise()
    assert found.nfev < 9 and tuned.is_met and tuned.verdicts[0].value < -45
    assert tuned.parameters["length"] == pytest.approx(found.x[0], abs=0.02)
    assert abs(tuned.results.s[0, 1, 0]) < 0.006 and str(tuned.parameters["length"]) in tuned.text


def test_slopes_keep_their_order_and_survive_a_pickle(notch):
    results = pickle.loads(pickle.dumps(notch.solve(gradient=["w", "length"], spread={"w": 0.01})))
    assert results.gradient.shape == (2, 1, 2, 2)
    difference = (notch.solve({"w": 0.565}).s - notch.solve({"w": 0.555}).s) / 0.01
    assert abs(results.gradient[0] - difference).max() < 0.02 * abs(difference).max()
    along = (results.gradient[0] * results.s.conj()).real / abs(results.s)
    assert results.spread == pytest.approx(0.01 * abs(along))
    assert notch.solve().gradient.shape == (0, 1, 2, 2) and np.isnan(notch.solve().spread).all()
    with pytest.raises(planarem.InputError) as raised:
        notch.solve(gradient="width")
    assert raised.value.code == "unknown-parameter"


def test_mixed_modes_and_delays_agree_with_scikit_rf(notch, command, tmp_path):
    notch.update(sweep={"start": "1 GHz", "stop": "4 GHz", "points": 101})
    results = notch.solve()
    expected = results.network.group_delay[1:-1, 1, 0].real
    assert results.group_delay[1:-1, 1, 0] == pytest.approx(expected, rel=2e-3)
    mixed, network = results.mixed_mode([(1, 2)]), results.network
    network.se2gmm(p=1)
    assert mixed.modes == ["D1,2", "C1,2"] and mixed.s == pytest.approx(network.s, abs=1e-9)
    (tmp_path / "p.toml").write_text(notch.to_toml())
    command("solve", "p.toml", "--pairs", "1+2")
    written = skrf.Network(tmp_path / "p.mixed.s2p")
    assert written.s == pytest.approx(mixed.s, abs=1e-6) and list(written.z0[0]) == [100, 25]
    with pytest.raises(planarem.InputError):
        results.mixed_mode([(1, 1)])


def test_a_model_and_an_echo_come_from_0_hz(notch):
    model = notch.spice("notch")
    assert ".subckt notch p1 p2 ref" in model.text and model.delta_s < 0.005
    echo = notch.tdr()
    assert echo.reflection["port 1"].min() < -0.1
    assert echo.ohms["port 1"][0] == pytest.approx(50)


def test_a_project_without_ports_has_capacitances(root):
    project = planarem.Project.load(root / "examples/qubit/transmon.toml")
    near, far = (project.capacitance({"reach": reach}) for reach in [20, 60])
    assert near.conductors == ["upper", "lower", "readout"]
    assert near.farads[0, 2] < far.farads[0, 2] < 0
    assert (near.estimated_error < 0.05 * abs(near.farads)).all()
