"""The diagnosis, on kernels that were built to show one cause each."""

import pytest

CAUSES = """SELECT kernel, list(finding ORDER BY finding) FROM findings
    WHERE run = '{}' AND kind = 'cause' AND kernel != 'seed' GROUP BY 1"""
BUILT_TO_SHOW = {
    "matrix_add": ["uncoalesced_access"],
    "transpose": ["bank_conflicts"],
    "sparse_update": ["divergence"],
    "rescale": ["small_grid"],
    "scratch_array": ["local_memory"],
    "histogram": ["atomic_contention"],
    "polynomial<double>": ["fp64_heavy"],
}


@pytest.mark.parametrize("run", ["naive", "set-full"])
def test_each_naive_kernel_gets_its_cause_and_no_other(samples, run):
    assert samples.lookup(CAUSES.format(run)) == BUILT_TO_SHOW


def test_the_repaired_kernels_lose_theirs(samples):
    assert set(samples.lookup(CAUSES.format("tuned"))) == {"scratch_array", "histogram", "polynomial<double>"}
    query = (
        "SELECT run, sectors_per_request FROM kernel_signals WHERE kernel = 'matrix_add' AND run IN ('naive', 'tuned')"
    )
    assert samples.lookup(query) == pytest.approx({"naive": 32, "tuned": 4}, rel=1e-4)


def test_classes_and_units(samples):
    classes = samples.lookup("SELECT kernel, [finding, unit] FROM findings WHERE run = 'naive' AND kind = 'class'")
    assert len(classes) == 13
    assert [
        classes[kernel]
        for kernel in ("triad", "table_scan", "transpose", "polynomial<double>", "tensor_tiles", "rescale")
    ] == [
        *(["memory_bound", unit] for unit in ("dram", "l2", "l1")),
        *(["compute_bound", unit] for unit in ("fp64", "tensor")),
        ["latency_bound", None],
    ]


def test_estimated_savings_are_near_those_of_the_repairs(samples):
    repaired = samples.lookup(
        "SELECT kernel, 1e9 * (a_time_s - b_time_s) FROM compare('naive', 'tuned') WHERE change = 'faster'"
    )
    estimated = samples.lookup(
        "SELECT kernel, saving_ns FROM findings WHERE run = 'naive' AND kind = 'cause' AND kernel != 'seed'"
    )
    assert {kernel: estimated[kernel] for kernel in repaired} == pytest.approx(repaired, rel=0.3)
    assert samples.one("SELECT finding FROM findings WHERE run = 'naive' AND rank = 1") == "small_grid"


def test_other_kernels_get_the_cause_that_their_range_names(samples):
    causes = samples.lookup(
        "SELECT region, list(finding) FROM findings WHERE run = 'causes' AND kind = 'cause' GROUP BY 1"
    )
    named = samples.column("SELECT DISTINCT region FROM kernels WHERE run = 'causes' AND region != 'healthy'")
    assert len(named) == 10 and causes == {region: [region] for region in named}


def test_nvidias_samples(db, nsight):
    db.load(*sorted(nsight.glob("extras/samples/*/*.ncu-rep")))
    assert db.lookup("SELECT run, list(finding ORDER BY kind DESC) FROM findings GROUP BY 1") == {
        "addConstDouble": ["memory_bound"],
        "addConstDouble3": ["memory_bound", "uncoalesced_access"],
        "transposeCoalesced": ["memory_bound", "bank_conflicts"],
        "transposeNoBankConflicts": ["memory_bound"],
        "sobelFloat": ["compute_bound"],
        "sobelDouble": ["compute_bound", "fp64_heavy"],
    }


def test_diagnose_fits_a_screen(samples):
    shown = samples.cli("diagnose", "--run", "naive").stdout
    assert len(shown.splitlines()) <= 35
    assert "simulate/memory/add" in shown and "32 sectors per request" in shown


def test_matrix_products_without_their_counters_are_not_called_idle(samples):
    query = (
        "SELECT DISTINCT finding FROM findings WHERE run = 'train-timeline' AND kind = 'class' AND kernel LIKE 'nvjet%'"
    )
    assert samples.column(query) == ["undetermined"]
    done = samples.cli("diagnose", "--run", "train-timeline", "--top", "99")
    said = done.stdout + done.stderr
    assert "only look idle" in said and "sm__throughput" not in said
    said = samples.cli("diagnose", "--run", "train-timeline", "--missing").stderr
    assert "sm__ops_path_tensor" in said and "sm__throughput" in said
