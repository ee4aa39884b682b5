import copy
import io
import os
import signal
from concurrent.futures import Executor, Future, ThreadPoolExecutor

import pandas
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import planarem

GRID = {"w": [2.3, 2.4], "stub": [10, 10.5, 11]}


def test_a_sweep_equals_single_solves_and_the_command_line(project, command):
    sweep = planarem.sweep(project, GRID)
    assert sweep.variants[1].parameters == {"w": 2.3, "stub": 10.5}
    assert_array_equal(sweep.variants[1].results.s, project.solve({"w": 2.3, "stub": 10.5}).s)

    text = command("sweep", "stub.toml", "--vary", "w=2.3,2.4", "--vary", "stub=10:11:3")
    read = pandas.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)
    # Python's own reading of a number is exact.
    numbers = read.columns.drop(["variant", "warnings", "error"])
    read = read.assign(variant=read["variant"].map(int), **{n: read[n].map(float) for n in numbers})
    pandas.testing.assert_frame_equal(sweep.table(), read, check_exact=True)


def test_a_failed_variant_loses_no_other(project):
    seen = []
    with (
        ThreadPoolExecutor(2) as pool,
        pytest.warns(planarem.PlanaremWarning, match="1 of 3") as raised,
    ):
        variants = [{"w": "1 GHz"}, {"w": 2.3}, {"stub": 9}]
        sweep = planarem.sweep(project, variants, executor=pool, on_variant=seen.append)
    assert seen == sweep.variants
    assert sweep.failed == sweep.variants[:1]
    assert isinstance(sweep.failed[0].error, planarem.InputError)
    assert [warning.message.code for warning in raised] == [sweep.failed[0].error.code]
    table = sweep.table()
    assert list(table.columns[:5]) == ["variant", "w", "stub", "frequency_hz", "s1_1_re"]
    assert table["variant"].tolist() == [0] + 5 * [1] + 5 * [2]
    assert (table["error"] != "").tolist() == table["s2_1_re"].isna().tolist()


@pytest.mark.parametrize("parts", [2, 20])
def test_split_frequencies_share_the_mesh_of_the_whole_band(project, parts):
    # A graded mesh, unlike a uniform one, changes with the top frequency.
    project.update(
        mesh=None,
        sweep={"start": "3 GHz", "stop": "7 GHz", "points": 13, "frequencies": ["0 Hz"]},
        port=[{"at": [-5, 0]}, {"at": [5, 0], "impedance": 60}],
    )
    options = {"accuracy": "draft", "precision": "double"}
    whole = project.solve(sampling="every", **options)
    with ThreadPoolExecutor(2) as pool:
        sweep = planarem.sweep(project, executor=pool, frequency_parts=parts, **options)
        mixed = planarem.sweep(
            project, executor=pool, frequency_parts=parts, accuracy="draft", precision="mixed"
        )
    assert_allclose(mixed.variants[0].results.s, whole.s, rtol=0, atol=1e-5)
    split = sweep.variants[0].results
    for key in ["unknowns", "solves", "frequencies_hz", "ports"]:
        assert split.summary[key] == whole.summary[key]
    assert split.summary.keys() == whole.summary.keys()
    assert_allclose(split.s, whole.s, rtol=0, atol=1e-9)
    assert len(whole.resonances) == 1
    assert_allclose(split.resonances, whole.resonances, rtol=1e-6)


@pytest.mark.parametrize(
    ("arguments", "code", "named"),
    [
        ({"variants": {"stubb": [1]}}, "unknown-parameter", "`stub`"),
        ({"variants": {"w": "2.4"}}, "invalid-option", "`w`"),
        ({"variants": {"w": []}}, "invalid-option", "variants"),
        ({"device": "tpu"}, "invalid-option", "`device`"),
        ({"frequency_parts": 0}, "invalid-option", "`frequency_parts`"),
        ({"frequency_parts": 2}, "invalid-option", "`points`"),
        ({"frequency_parts": 2, "estimate_error": True}, "invalid-option", "estimate"),
    ],
)
def test_what_would_fail_every_variant_is_refused_at_once(project, arguments, code, named):
    project.update(sweep={"start": "3 GHz", "stop": "7 GHz"})
    with pytest.raises(planarem.InputError, match=named) as caught:
        planarem.sweep(project, **arguments)
    assert caught.value.code == code


def test_the_table_has_room_for_failures_alone_but_not_for_two_equal_names(project):
    project.update(parameters={"w": "error", "error": 2.4, "stub": 11})
    with pytest.warns(planarem.PlanaremWarning):
        table = planarem.sweep(project, {"stub": ["1 GHz"]}).table()
    assert list(table.columns) == ["variant", "stub", "frequency_hz", "warnings", "error"]
    with pytest.raises(planarem.InputError, match="`error`") as caught:
        planarem.sweep(project, {"error": [2.3]}).table()
    assert caught.value.code == "invalid-option"


def test_ctrl_c_cancels_the_tasks_that_wait(project):
    futures = []

    class OnlyTheFirst(Executor):
        def submit(self, work, /, *arguments):
            futures.append(Future())
            if len(futures) == 1:
                futures[0].set_result(work(*arguments))
            return futures[-1]

    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        planarem.sweep(project, GRID, executor=OnlyTheFirst(), on_variant=interrupt)
    assert [future.cancelled() for future in futures] == [False] + 5 * [True]


@pytest.fixture
def client(tmp_path):
    from distributed import Client, LocalCluster

    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            worker_dashboard_address=None,
            local_directory=tmp_path,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def test_a_dask_cluster_equals_the_serial_sweep_and_survives_a_killed_worker(
    project, client, tmp_path
):
    executor, serial = client.get_executor(), planarem.sweep(project, GRID).table()
    spread = planarem.sweep(project, GRID, executor=executor)
    pandas.testing.assert_frame_equal(spread.table(), serial, check_exact=True)
    # In mixed precision the last digits depend on which frequencies are solved together.
    whole = planarem.sweep(project, GRID, precision="double")
    split = planarem.sweep(project, GRID, executor=executor, frequency_parts=2, precision="double")
    pandas.testing.assert_frame_equal(split.table(), whole.table(), check_exact=True)

    # Codes come back from the workers, and parts that share a warning give it once.
    spare = copy.copy(project)
    spare.update(parameters={"w": 2.4, "stub": 11, "spare": 1})
    with pytest.warns(planarem.PlanaremWarning) as raised:
        mixed = planarem.sweep(spare, {"w": [2.4, "1 +"]}, executor=executor, frequency_parts=2)
    warned, failed = mixed.variants
    assert [diagnostic.code for diagnostic in warned.results.diagnostics] == ["unused-parameter"]
    assert failed.error.code == "invalid-expression"
    codes = [w.message.code for w in raised if w.category is planarem.PlanaremWarning]
    assert codes == ["invalid-expression", "unused-parameter"]

    workers, victim = set(client.run(os.getpid).values()), tmp_path / "victim"

    def killed_once(work, job):
        """The worker of the fourth variant dies with its result in hand."""
        results = work(job)
        if job.parameters == (("w", "2.4"), ("stub", "10.0")) and not victim.exists():
            victim.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return results

    class Unlucky(Executor):
        def submit(self, work, job, /):
            return executor.submit(killed_once, work, job)

    survived = planarem.sweep(project, GRID, executor=Unlucky())
    assert len(workers) == 2
    assert int(victim.read_text()) in workers
    pandas.testing.assert_frame_equal(survived.table(), serial, check_exact=True)


def test_a_sweep_reads_the_files_of_its_project_once(project, tmp_path):
    stack = tmp_path / "stack.toml"
    layers = '[{ metal = "top" }, { dielectric = "ptfe", thickness = 0.794, er = 2.2 }]'
    stack.write_text(f'units = "mm"\n[stack]\nlayers = {layers}\nbelow = "ground"')
    project.update(stack={"use": "stack.toml"})

    def edit(_variant):
        stack.write_text(stack.read_text().replace("2.2", "4.4"))

    first, second = planarem.sweep(project, {"w": [2.4, 2.4]}, on_variant=edit).variants
    assert_array_equal(first.results.s, second.results.s)
    assert abs(project.solve().s - first.results.s).max() > 0.1
