import json
import multiprocessing
import pickle
import subprocess
import sys
import tomllib

import numpy as np
import pytest
import skrf
from numpy.testing import assert_allclose, assert_array_equal

import planarem
from planarem import _cuda


@pytest.mark.parametrize("impedance", [50, 75, "line"])
def test_python_and_the_command_line_agree(project, command, tmp_path, impedance):
    project.update(
        sweep={"start": "3 GHz", "stop": "7 GHz", "points": 41},
        stack={
            "layers": [
                {"metal": "top"},
                {"dielectric": "lossy", "thickness": 0.794, "er": 2.2, "loss_tangent": 0.02},
            ],
            "below": "ground",
        },
        port=[{"at": [-5, 0], "name": "in"}, {"at": [5, 0], "impedance": impedance}],
    )
    (tmp_path / "saved.toml").write_text(project.to_toml())
    command("solve", "saved.toml", "--set", "w=2.3", "--summary", "run.json")
    results = project.solve({"w": np.float64(2.3)})

    summary = json.loads((tmp_path / "run.json").read_text())
    for key in ["unknowns", "solves", "resonances", "ports", "frequencies_hz"]:
        assert results.summary[key] == summary[key]
    ours, read = results.network, skrf.Network(str(tmp_path / "saved.s2p"))
    assert (ours.port_names, ours.s_def) == (read.port_names, read.s_def)
    # The file holds twelve digits.
    assert_allclose(ours.f, read.f, rtol=1e-15)
    assert_allclose(ours.s, read.s, rtol=0, atol=1e-11)
    assert_allclose(ours.z0, read.z0, rtol=1e-11)


def test_a_line_built_in_code_has_the_phase_of_its_dielectric():
    er, length = 4.0, 10e-3
    half = {"dielectric": "core", "thickness": 0.5, "er": er}
    project = planarem.Project(
        units="mm",
        sweep={"frequencies": ["2 GHz", "5 GHz"]},
        stack={"layers": [half, {"metal": "inner"}, half], "below": "ground", "above": "ground"},
    )
    project.add_shape(rectangle={"x": np.array([0, 10]), "y": (-0.25, 0.25)}, layer=None)
    project.add_port(at=[0, 0], impedance="line")
    project.add_port(at=[10, 0], impedance="line")
    results = project.solve(accuracy="draft")

    # A stripline's wave is TEM, so only the mesh along it errs.
    exact = np.exp(-2j * np.pi * results.frequencies * np.sqrt(er) * length / 299_792_458)
    assert_allclose(results.s[:, 1, 0], exact, atol=0.005)
    assert_allclose(results.effective_permittivity, er, rtol=0.005)
    assert_array_equal(results.references, results.line_impedance)


def test_a_lumped_port_has_no_line(project):
    project.update(port=[{"at": [-5, 0]}], sweep={"frequencies": ["1 GHz"]})
    project.add_port(at=[5, 0], kind="lumped", return_="below")
    impedance = project.solve().line_impedance
    assert np.isnan(impedance).tolist() == [[False, True]]


def test_check_gives_what_the_command_prints(project, command):
    assert project.check({"w": "90 mil"}) == json.loads(
        command("check", "stub.toml", "--json", "--set", "w=90 mil")
    )


@pytest.mark.parametrize(
    ("arguments", "code", "named"),
    [
        ({"parameters": {"stubb": 1}}, "unknown-parameter", "`stub`"),
        ({"parameters": {"w": float("nan")}}, "invalid-expression", "nan"),
        ({"parameters": {"w": "2 GHz"}}, "invalid-project", "stub.toml:17"),
        ({"accuracy": "fien"}, "invalid-option", "`fine`"),
        ({"accuracy": 3}, "invalid-option", "`accuracy`"),
        ({"acuracy": "fine"}, "invalid-option", "`accuracy`"),
        ({"threads": 0}, "invalid-option", "threads"),
        ({"threads": 1.5}, "invalid-option", "`threads`"),
        ({"threads": object()}, "invalid-option", "object"),
    ],
)
def test_bad_input_is_an_input_error(project, arguments, code, named):
    with pytest.raises(planarem.InputError, match=named) as caught:
        project.solve(**arguments)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (caught.value.code, copy.code, str(copy)) == (code, code, str(caught.value))


def test_a_file_is_checked_when_it_is_loaded(file):
    text = file.read_bytes()
    for contents, code in [
        (text.replace(b"cell =", b"cel ="), "unknown-key"),
        (text.replace(b"cell =", b"cell"), "invalid-toml"),
        (text + b"# 35 \xb5m", "unreadable-file"),
    ]:
        file.write_bytes(contents)
        with pytest.raises(planarem.InputError, match=file.name) as caught:
            planarem.Project.load(file)
        assert caught.value.code == code


def test_a_missing_gpu_is_a_solve_error(project):
    with pytest.raises(planarem.SolveError) as caught:
        project.solve(device="gpu")
    assert caught.value.code == "no-gpu"


def test_diagnostics_are_raised_and_kept(project):
    project.update(parameters={"w": 2.4, "stub": 11, "spare": 1})
    with pytest.warns(planarem.PlanaremWarning, match="spare") as raised:
        results, fields = project.solve(), project.fields(3e9)
    assert [warning.message.code for warning in raised] == 2 * ["unused-parameter"]

    [message] = results.warnings
    for holder in [results, pickle.loads(pickle.dumps(results)), fields, fields.excite([1, 0])]:
        assert holder.diagnostics == [planarem.Diagnostic("unused-parameter", message)]
        assert holder.warnings == [message]
    assert project.check()["diagnostics"] == [{"code": "unused-parameter", "message": message}]


def test_the_package_carries_the_command_line(file):
    subprocess.check_call([sys.executable, "-m", "planarem", "solve", file.name], cwd=file.parent)
    assert file.with_suffix(".s2p").exists()


INTERRUPTED = """
import os, signal, sys, threading, time, planarem

project = planarem.Project.load(sys.argv[1])
project.update(sweep={"start": "3 GHz", "stop": "7 GHz", "points": 100_000})
threads = lambda: len(os.listdir("/proc/self/task"))
idle = threads()

def interrupt():
    # This runs during the solve only if the solve has let go of the interpreter.
    while time.process_time() < start + 0.3:
        time.sleep(0.01)
    os.kill(os.getpid(), signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
start = time.process_time()
threading.Thread(target=interrupt).start()
try:
    project.solve(sampling="every")
except KeyboardInterrupt:
    while threads() > idle:
        time.sleep(0.01)
    project.update(sweep={"frequencies": ["3 GHz"]})
    print("stopped", project.solve().s.shape)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it counts threads in /proc")
def test_ctrl_c_stops_the_solver_and_leaves_it_usable(file):
    # The limit only ends a hang: the whole sweep would take far longer.
    said = subprocess.check_output(
        [sys.executable, "-c", INTERRUPTED, file], text=True, timeout=120
    )
    assert said == "stopped (1, 2, 2)\n"


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
def test_a_process_forked_after_a_solve_can_solve(project):
    here = project.solve()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(project.solve).get(timeout=120).s, here.s)


WHEELS = """
import ctypes, sys, planarem

held = lambda: "nvidia/cu13/lib/libnvrtc.so.13" in open("/proc/self/maps").read()
project = planarem.Project.load(sys.argv[1])
project.solve(device="cpu")
assert not held()
try:
    project.solve(device="gpu")
except planarem.SolveError:
    assert held()
    print(ctypes.CDLL("libnvrtc.so.13").nvrtcVersion(*[ctypes.pointer(ctypes.c_int())] * 2))
"""


def test_nvidias_wheels_are_loaded_when_a_gpu_is_wanted(file):
    pytest.importorskip("nvidia.cu13")
    if _cuda._toolkit_has("nvrtc"):
        pytest.skip("a CUDA toolkit comes before the wheels")
    assert subprocess.check_output([sys.executable, "-c", WHEELS, file], text=True) == "0\n"


def test_a_resonance_carries_its_coupling_and_internal_q(project):
    lossy = {"dielectric": "ptfe", "thickness": 0.794, "er": 2.2, "loss_tangent": 0.05}
    project.update(
        sweep={"start": "3 GHz", "stop": "7 GHz", "points": 21},
        stack={"layers": [{"metal": "top"}, lossy], "below": "ground"},
    )
    [resonance] = project.solve().resonances
    assert 1 / resonance.coupling_q + 1 / resonance.internal_q == pytest.approx(1 / resonance[1])
    copied = pickle.loads(pickle.dumps(resonance))
    assert (copied, copied.coupling_q) == (resonance, resonance.coupling_q)
    assert planarem.Resonance(1e9, 10).internal_q is None


def test_other_parts_need_no_new_field_solution(root, tmp_path):
    project = planarem.Project.load(root / "examples/amplifier/amplifier.toml")
    first = project.solve(accuracy="draft", device="cpu")
    other_value = project.solve({"c": "1 pF"}, accuracy="draft", device="cpu")
    assert first.summary["solves"] > 0
    assert other_value.summary["solves"] == 0
    assert abs(other_value.s[0, 1, 1] - first.s[0, 1, 1]) > 0.05

    (tmp_path / "open.s2p").write_text("# GHz S RI\n1 1 0 0 0 0 0 1 0\n4 1 0 0 0 0 0 1 0\n")
    keys = tomllib.loads(project.to_toml())
    project.update(part=[keys["part"][0] | {"file": tmp_path / "open.s2p"}, keys["part"][1]])
    other_file = project.solve(accuracy="draft", device="cpu")
    assert other_file.summary["solves"] == 0
    assert abs(other_file.s[:, 1, 0]).max() < 0.1


def test_a_complex_reference_has_the_power_waves_of_scikit_rf():
    def solved(ohms):
        return planarem.Project(
            units="mm",
            sweep={"frequencies": ["2 GHz"]},
            stack={
                "layers": [{"metal": "top"}, {"dielectric": "core", "thickness": 1, "er": 4}],
                "below": "ground",
            },
            shape=[{"rectangle": {"x": [0, 10], "y": [-0.5, 0.5]}}],
            port=[{"at": [0, 0], "impedance": ohms}, {"at": [10, 0]}],
        ).solve(device="cpu")

    network = solved(15 - 150j).network
    assert network.s_def == "power"
    network.renormalize(50)
    assert abs(network.s - solved(50).s).max() < 1e-6
