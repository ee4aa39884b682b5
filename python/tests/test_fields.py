import numpy as np
import pytest
from numpy.testing import assert_allclose

import planarem

HERTZ = 1e9
WAVENUMBER = 2 * np.pi * HERTZ / 299_792_458
FREE_SPACE_OHMS = 376.730313


@pytest.fixture(scope="module")
def dipole():
    """A tenth of a wavelength along x, in air."""
    project = planarem.Project(
        units="mm",
        sweep={"frequencies": ["1 GHz"]},
        stack={"layers": [{"metal": "top"}], "below": "open"},
    )
    project.add_shape(rectangle={"x": [-15, 15], "y": [-0.5, 0.5]})
    project.add_port(kind="gap", at=[0, 0], direction=[1, 0])
    return project


@pytest.fixture(scope="module")
def fields(dipole):
    return dipole.fields(HERTZ, accuracy="draft")


def test_a_short_dipole_has_the_pattern_of_the_textbook(fields):
    driven = fields.excite([1])
    theta, phi = np.radians([[10], [50], [130]]), np.radians([0, 30, 90, 200])
    pattern = driven.far_field(theta, phi)
    # The length of the dipole narrows the pattern by about half a percent.
    assert_allclose(pattern.directivity, 1.5 * (1 - (np.sin(theta) * np.cos(phi)) ** 2), atol=0.015)
    assert_allclose(
        pattern.e_phi * np.cos(theta) * np.cos(phi), -pattern.e_theta * np.sin(phi), atol=1e-4
    )
    assert_allclose(abs(pattern.e_right), abs(pattern.e_left), rtol=1e-3)
    assert_allclose(pattern.gain, pattern.directivity, rtol=1e-6)
    assert_allclose(pattern.realised_gain, pattern.directivity * driven.budget.total_efficiency)
    assert_allclose(pattern.tilt[0, 1], -np.arctan(np.tan(phi[1]) / np.cos(theta[0, 0])), atol=1e-3)
    assert pattern.axial_ratio.min() > 1000
    assert driven.peak().directivity == pytest.approx(1.5, rel=0.01)


def test_the_currents_radiate_the_far_field(fields):
    driven = fields.excite([2j])
    currents = driven.currents()
    first, second, third, fourth = np.moveaxis(currents.corners, 1, 0)
    areas = np.linalg.norm(np.cross(third - first, fourth - second), axis=1) / 2
    # The cells reach a little past the drawn edges.
    assert areas.sum() == pytest.approx(30e-6, rel=0.02)
    # Toward the zenith every cell is equally far away.
    moment = areas @ currents.density[:, 0]
    expected = -1j * WAVENUMBER * FREE_SPACE_OHMS * moment / (4 * np.pi)
    assert driven.far_field(0, 0).e_theta == pytest.approx(expected, rel=1e-4)
    assert f"CELL_DATA {len(areas)}\n" in driven.vtk()


def test_the_budget_and_the_waves_agree_with_s(dipole, fields):
    double = {"accuracy": "draft", "precision": "double"}
    s11, driven = dipole.solve(**double).s[0, 0, 0], fields.excite([2j])
    assert_allclose(dipole.fields(HERTZ, **double).excite([2j]).outgoing, [2j * s11], rtol=1e-9)
    assert_allclose(driven.outgoing, [2j * s11], rtol=1e-5)
    assert driven.budget.incident == 4
    assert driven.budget.radiated == pytest.approx(4 * (1 - abs(s11) ** 2), rel=0.01)


def test_bad_input_is_refused(dipole, fields):
    for call, code in [
        (lambda: dipole.fields(2 * HERTZ), "frequency-out-of-range"),
        (lambda: dipole.fields(float("nan")), "frequency-out-of-range"),
        (lambda: fields.excite([1, 0]), "invalid-option"),
        (lambda: fields.excite([[1]]), "invalid-option"),
        (lambda: fields.excite([1]).far_field(np.nan, 0), "invalid-option"),
    ]:
        with pytest.raises(planarem.InputError) as caught:
            call()
        assert caught.value.code == code
