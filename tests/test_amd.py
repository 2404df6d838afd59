"""AMD's formats. Known answers come from the programs' sources; made-up files have theirs by arithmetic."""

import csv
import re
import sqlite3

import pytest

import perfdb
from tests import amd_writers as amd
from tests import writers
from tests.support import DEMO, Database

TWO_REGIONS = [("a", "k(int)"), ("b", "k(int)"), ("b", "only(int)")]
VALU = [("SQ_INSTS_VALU", 10)]
PLACES = "SELECT ordinal, region || ' ' || match FROM launch_nodes JOIN launches USING (launch_id)"


@pytest.fixture(scope="module")
def real(corpus, tmp_path_factory):
    loaded = Database(tmp_path_factory.mktemp("amd") / "amd.duckdb")
    loaded.load(corpus / "public/amd")
    return loaded


def test_known_flops(real):
    flops = "SELECT flops / launches FROM flop_roofline WHERE kernel = '{}' AND precision = '{}'"
    assert real.one(flops.format("benchmark_func<double,256,8,32>", "fp64")) == 2**25 * 65
    assert real.one(flops.format("micro_tk", "tensor_bf16")) == 2 * 4096**3
    intensity = real.one("SELECT dram_intensity FROM flop_roofline WHERE kernel = 'benchmark_func<double,256,8,32>'")
    assert intensity == pytest.approx(65 / 8, rel=1e-3)


def test_known_bytes_of_the_copies(real):
    query = "SELECT run, 32 * {}_transactions / launches FROM instruction_roofline"
    query += " WHERE kernel IN ('vecCopy', 'memcpy_coalesced')"
    moved = {"mi200-vcopy": 16 << 20, "mi300x-vcopy-long": 16 << 20, "mi300x-faults/coalesced": 2 * 4 * 65536}
    assert real.lookup(query.format("l2")) == moved
    assert real.lookup(query.format("dram")) == pytest.approx(moved, rel=0.11)  # L2 keeps some between launches


def test_every_kernel_against_the_worked_table(real, corpus):
    with (corpus / "public/amd/worked.tsv").open() as file:
        worked = list(csv.DictReader(file, delimiter="\t"))
    for column, ours in (
        ("valu", "issued_instructions"),
        ("hbm_bytes", "32 * dram_transactions"),
        ("l1_bytes", "32 * l1_transactions"),
    ):
        totals = real.lookup(f"SELECT run, sum({ours}) FROM instruction_roofline GROUP BY run")
        for run in {row["workload"] for row in worked}:
            expected = sum(float(row[column]) * int(row["launches"]) for row in worked if row["workload"] == run)
            assert totals[run] == pytest.approx(expected, rel=1e-5)


def test_only_the_bad_one_of_the_pair_is_uncoalesced(real):
    found = real.column("SELECT kernel FROM findings WHERE finding = 'uncoalesced_access' AND run NOT LIKE '%gemm'")
    assert found == ["memcpy_uncoalesced"]


def test_no_kernel_stands_above_its_roof(real):
    for view in ("instruction_roofline", "flop_roofline"):
        assert 90 < real.one(f"SELECT max(pct_of_roof) FROM {view}") <= 100
    roofs = real.lookup("SELECT run, roof, value FROM ceilings")
    assert roofs["mi325x-gemm", "l2_bandwidth"] == pytest.approx(128 * 128 * 2.1)  # whatever its sysinfo.csv says
    assert roofs["mi300x-faults/coalesced", "dram_bandwidth"] == pytest.approx(4214.4, abs=0.1)
    assert roofs["mi250x-v3-counters", "issue"] == pytest.approx(187)


def test_the_stencils_masked_lanes_and_slow_first_launch(real):
    ((flops, substitutes),) = real.rows(
        "SELECT flops / launches, substitutes FROM flop_roofline WHERE kernel LIKE '%_l61' AND precision = 'fp64'"
    )
    assert flops == pytest.approx(2_684_821_504 * 35.4835 / 64, rel=1e-3) and substitutes == ["mean_lanes"]
    assert "warm up" in real.one("SELECT advice FROM findings WHERE kernel LIKE '%_l18'")


def test_twelve_passes_are_one_launch(real):
    values = real.lookup("SELECT metric, value FROM kernel_metrics WHERE run = 'mi250x-v3-counters'")
    assert (values["TCC_HIT_sum"], values["FETCH_SIZE"], values["VALUInsts"]) == (9188551, 1552.5625, 1312)
    assert real.rows("SELECT grid_size, duration_ns FROM launches WHERE run = 'mi250x-v3-counters'") == [
        (8385, (361761 + 365280) / 2)
    ]


def test_a_kernel_belongs_to_the_hip_call_around_its_hsa_call(real):
    kernels = real.rows("SELECT api, duration_ns, grid_size FROM timeline_kernels WHERE run = 'v3-trace'")
    assert kernels == [("hipLaunchKernel", 3271058450875 - 3271053936973, 129 * 65)]
    budget = real.lookup("SELECT category, duration_ns FROM time_budget WHERE run = 'v3-trace'")
    assert (budget["copy"], sum(budget.values())) == (63720 + 84840 + 73658, 3271058576271 - 3271053148839)


def test_charts_and_report(real):
    perfdb.roofline("mi300a-stencil", model="flop", output="r.svg", db=real.path)
    assert "memcpy_uncoalesced" in perfdb.report(db=real.path).read_text("utf-8")
    with open("r.svg") as picture:  # noqa: PTH123
        assert "time from rocprof" in picture.read()


@pytest.mark.parametrize("traces", [("hip_api", "marker_api"), ("marker_api",)])
def test_counters_join_through_their_launch_call(db, tmp_path, traces):
    counted = amd.v3(tmp_path / "pmc", TWO_REGIONS, traces=traces, counted=VALU)
    db.load(counted, amd.v3(tmp_path / "trace", TWO_REGIONS, ns=400), run="app")
    assert db.lookup(PLACES) == {0: "a exact", 1: "b exact", 2: "b exact"}
    rates = db.lookup("SELECT region, kernel, [gips, gips_calltree] FROM instruction_roofline")
    assert rates["b", "k"] == [20 / 500, 20 / 400]


def test_without_markers_a_name_places_only_what_is_unambiguous(db, tmp_path):
    counted = amd.v3(tmp_path / "pmc", TWO_REGIONS, traces=(), counted=VALU)
    db.load(counted, amd.v3(tmp_path / "trace", TWO_REGIONS), run="app")
    assert db.lookup(PLACES) == {0: " unmatched", 1: " unmatched", 2: "b name"}
    assert "--marker-trace" in db.one("SELECT message FROM load_issues WHERE issue = 'unmatched'")


def test_the_profilers_own_gaps_give_no_findings(db, tmp_path):
    db.load(
        amd.v3(tmp_path / "alone", TWO_REGIONS * 3, late=300),
        amd.v3(tmp_path / "along", TWO_REGIONS * 3, late=300, counted=VALU),
    )
    assert db.column("SELECT DISTINCT run FROM findings WHERE kernel IS NULL") == ["alone"]
    db.load(tmp_path / "alone", tmp_path / "along", run="both")
    assert db.one("SELECT file FROM run_files WHERE run = 'both' AND role = 'tree'").endswith(
        "alone/app_kernel_trace.csv"
    )


def test_passes_merge_and_a_missing_one_gives_nulls(db, tmp_path):
    names = ["RDREQ", "RDREQ_32B", "WRREQ", "WRREQ_64B"]
    for number, (name, ns) in enumerate(zip(names, (100, 900, 200, 300), strict=True), 1):
        # Two instances of a counter add up; the same counter in another pass does not.
        counted = [(f"TCC_EA_{name}_sum", 4), (f"TCC_EA_{name}_sum", 6), *VALU]
        amd.v3(
            tmp_path / f"out/pmc_{number}/node", TWO_REGIONS[:1], str(100 + number), traces=(), counted=counted, ns=ns
        )
    query = "SELECT duration_ns, issued_instructions, 32 * dram_transactions FROM instruction_roofline WHERE run = '{}'"
    assert db.load(tmp_path / "out") == ["out"]
    assert db.rows(query.format("out")) == [(250, 10, 10 * 32 + 10 * 64)]
    (tmp_path / "out/pmc_3/node/103_counter_collection.csv").unlink()
    (run,) = db.load(tmp_path / "out")
    assert db.rows(query.format(run)) == [(300, 10, None)]
    assert "lacks pass 3" in db.one("SELECT message FROM load_issues WHERE issue = 'missing_pass'")


def test_ranks_add_up(db, tmp_path):
    for rank in (0, 1):
        for number, counted in enumerate((VALU, [("SQ_WAVES", 1)]), 1):
            amd.v3(tmp_path / f"out/pmc_{number}", TWO_REGIONS[:1], f"rank{rank}", traces=(), counted=counted)
    db.load(tmp_path / "out")
    assert db.lookup("SELECT metric, value FROM kernel_metrics") == {
        "SQ_INSTS_VALU": 20,
        "SQ_WAVES": 2,
        "Dispatch_Duration": 1000,
    }


def test_findings_are_in_amds_words(db, tmp_path):
    cycles = 100 * 2 * 10**5  # of all CUs in 100 µs
    dispatches = [
        ("conflicts.kd", 10**5, amd.counters(SQ_LDS_IDX_ACTIVE=0.9 * cycles, SQ_LDS_BANK_CONFLICT=0.8 * cycles)),
        ("clean.kd", 10**5, amd.counters(SQ_LDS_IDX_ACTIVE=0.9 * cycles)),
        ("divergent() [clone .kd]", 10**5, amd.counters(valu=0.8 * cycles, lanes=16)),
        ("doubles.kd", 10**5, amd.counters(valu=0.7 * cycles, SQ_INSTS_VALU_FMA_F64=0.7 * cycles)),
    ]
    db.load(amd.workload(tmp_path / "app", dispatches))
    causes = db.lookup("SELECT kernel, finding FROM findings WHERE kind = 'cause'")
    assert causes == {"conflicts": "bank_conflicts", "divergent": "divergence"}  # FP32 would be no faster
    said = db.cli("diagnose").stdout
    assert "89% of LDS cycles" in said and "16 of 64 lanes" in said and "wavefront" in said
    assert not re.search(r"(?i)warp|\bSM\b|shared", said)


def test_masked_lanes_are_taken_out_or_marked(db, tmp_path):
    half = amd.counters(lanes=32, SQ_INSTS_VALU_FMA_F64=10)
    db.load(
        amd.workload(tmp_path / "app", [("known", 100, half), ("unknown", 100, half | {"SQ_THREAD_CYCLES_VALU": ""})])
    )
    assert db.rows("SELECT flops, substitutes FROM flop_roofline ORDER BY kernel") == [
        (640, ["mean_lanes"]),
        (1280, ["full_warps"]),
    ]


def test_another_chip_has_times_and_counters_but_no_roof(db, tmp_path):
    db.load(amd.workload(tmp_path / "app", [("k", 100, amd.counters())], gpu_arch="gfx1100"))
    assert db.rows("SELECT duration_ns, gips, pct_of_roof FROM instruction_roofline") == [(100, None, None)]
    assert db.one("SELECT value FROM kernel_metrics WHERE metric = 'SQ_INSTS_VALU'") == 1000
    assert db.rows("FROM ceilings") == [] and "gfx1100" in db.one("SELECT message FROM load_issues")


def test_across_vendors_there_are_times_and_roofs_but_no_ratios(db, tmp_path):
    db.load(amd.workload(tmp_path / "amd", [("k(int) [clone .kd]", 2000, amd.counters(valu=200_000))]))
    db.load(writers.report(tmp_path / "nvidia.ncu-rep", [([], "k(int)", writers.counters())]), gpu="A100-80GB")
    (row,) = perfdb.compare("amd", "nvidia").to_dict("records")
    assert (row["speedup"], row["a_pct_of_roof"], row["instructions_ratio"]) == (2, 50, None) and row[
        "b_pct_of_roof"
    ] > 0
    assert "50%" in db.cli("compare", "amd", "nvidia").stdout


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda text: text[:-60], "cut short"),
        (lambda text: text[:-6], "cut short"),
        (lambda text: text.replace("1000000000000000", "1E+15"), "spreadsheet"),
        (lambda text: text.replace("Workgroup_Size", "Other"), "no column Workgroup_Size"),
        (lambda text: text.replace("Kernel_Name", "Other"), "unknown release"),
        (lambda text: "", "empty"),
    ],
)
def test_a_damaged_workload_is_refused(db, tmp_path, damage, said):
    file = amd.workload(tmp_path / "app", [("k", 100, amd.counters())] * 2) / "pmc_perf.csv"
    file.write_text(damage(file.read_text()))
    assert said in db.cli("load", "app", status=1).stderr and not db.path.exists()


def test_passes_of_different_programs_are_refused(db, tmp_path):
    for number, kernel in enumerate("ab", 1):
        amd.v3(tmp_path / f"out/pmc_{number}", [("r", kernel)], traces=(), counted=VALU)
    assert "different kernels" in db.cli("load", "out", status=1).stderr


def test_rocpd_and_json_are_refused_by_name(db, tmp_path):
    with sqlite3.connect(tmp_path / "r.db") as database:
        database.execute("CREATE VIEW rocpd_metadata AS SELECT 1")
    (tmp_path / "r.json").write_text('{"rocprofiler-sdk-tool": [{"metadata": {}}]}')
    for file, name in (("r.db", "rocpd"), ("r.json", "rocprofv3's JSON")):
        said = db.cli("load", file, status=1).stderr
        assert name in said and "--output-format csv" in said


def long_rows(*groups):
    """Each group is a GPU, a start and a counter of dispatch 1."""
    sizes = {"Dispatch_ID": 1, "Kernel_Name": "k", "Grid_Size": 64, "Workgroup_Size": 64}
    return [
        sizes
        | {
            "GPU_ID": gpu,
            "Start_Timestamp": start,
            "End_Timestamp": start + 5,
            "Counter_Name": name,
            "Counter_Value": 7,
        }
        for gpu, start, name in groups
    ]


@pytest.mark.parametrize(
    ("groups", "said"),
    [
        ([(2, 10, "SQ_WAVES"), (2, 20, "SQ_WAVES")], "two processes"),
        ([(2, 10, "SQ_WAVES"), (3, 20, "SQ_INSTS")], "different GPUs"),
    ],
)
def test_dispatches_that_cannot_be_told_apart_are_refused(db, tmp_path, groups, said):
    amd.sheet(tmp_path / "app/pmc_perf.csv", long_rows(*groups))
    assert said in db.cli("load", "app", status=1).stderr


def test_a_file_for_each_pass_and_the_tables_beside_them(db, tmp_path):
    amd.sheet(tmp_path / "app/sysinfo.csv", [amd.SYSINFO])
    amd.sheet(tmp_path / "app/pmc_kernel_top.csv", [{"Kernel_Name": "k", "Count": 1}])
    for number, name in enumerate(("SQ_WAVES", "SQ_INSTS")):
        rows = [
            row | {"Correlation_Id": 1, "Agent_Id": row["GPU_ID"]} for row in long_rows((2, 10, name), (3, 20, name))
        ]
        amd.sheet(tmp_path / f"app/results_pmc_perf_{number}.csv", rows)
    assert db.load(*(tmp_path / "app").iterdir()) == ["app"]
    assert db.lookup("SELECT metric, value FROM kernel_metrics") == {
        "SQ_WAVES": 14,
        "SQ_INSTS": 14,
        "Dispatch_Duration": 10,
    }


def test_a_renamed_workload_is_a_run_of_its_own(db, tmp_path):
    for name, ns in (("before", 100), ("after", 300)):
        (amd.workload(tmp_path / "app", [("k", ns, amd.counters())]) / "pmc_perf.csv").rename(
            f"app/pmc_perf_{name}.csv"
        )
    db.load("app/pmc_perf_before.csv", "app/pmc_perf_after.csv")
    assert db.lookup("SELECT run, duration_ns FROM kernels") == {"pmc_perf_before": 100, "pmc_perf_after": 300}


def test_a_trace_cut_between_rows_fails_the_gate(db, tmp_path):
    kernels = amd.v3(tmp_path / "cut", TWO_REGIONS * 3) / "app_kernel_trace.csv"
    kernels.write_text("".join(kernels.read_text().splitlines(keepends=True)[:7]))
    db.load(amd.v3(tmp_path / "whole", TWO_REGIONS * 3), tmp_path / "cut")
    assert "last 3 launches" in db.cli("compare", "whole", "cut", "--check", status=1).stderr


@pytest.mark.parametrize("ranks", [True, False])
def test_one_run_cannot_hold_both_vendors_counters(db, corpus, ranks):
    with pytest.raises(perfdb.PerfdbError, match="cannot be added up"):
        db.load(corpus / "public/amd/mi200-vcopy", DEMO / "naive.ncu-repz", run="both", ranks=ranks)
