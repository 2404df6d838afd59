"""Both rooflines and their ceilings, against Thicket's results, NCU's own figures and the kernels' source."""

import csv
import io
import subprocess

import pytest

import perfdb
from tests import writers
from tests.support import NAIVE

POLYNOMIAL_FLOPS = 8192 * 256 * (4 * 1024 * 2 + 4)
TILE_FLOPS = 4096 * 8 * 256 * 2 * 16**3


@pytest.mark.parametrize("run", ["base-1M", "raja-8M"])
def test_regions_reproduce_thicket(public, corpus, run):
    _, *expected = csv.reader((corpus / f"rajaperf/{run}.expected.csv").open())
    query = f"""SELECT region, [calltree_gpu_time_s, duration_ns, warp_instructions,
        l1_global_transactions + l1_shared_transactions, l1_local_transactions, l2_transactions, dram_transactions,
        gips_calltree]
        FROM region_instruction_roofline WHERE run = '{run}' AND is_leaf"""
    assert public.lookup(query) == {region: pytest.approx(list(map(float, row)), rel=1e-5) for region, *row in expected}


@pytest.mark.parametrize(
    ("kernel", "roof", "throughput"),
    [
        ("triad", "dram", "memory"),
        ("transpose", "l1", "memory"),
        ("table_scan", "l2", "memory"),
        ("polynomial<float>", "issue", "sm"),
    ],
)
def test_percent_of_roof_is_near_ncus_throughput(samples, kernel, roof, throughput):
    query = f"""SELECT bound_by, pct_of_roof, {throughput}_throughput_pct FROM instruction_roofline
        WHERE run = 'naive' AND kernel = '{kernel}'"""
    ((bound_by, ours, ncus),) = samples.rows(query)
    assert bound_by == roof and ours == pytest.approx(ncus, abs=3) and ncus > 80


def test_a_sampled_full_set_gives_the_same_gips_and_no_calltree_rate(samples):
    query = "SELECT kernel, gips FROM instruction_roofline WHERE run = '{}' AND kernel NOT IN ('idle', 'seed')"
    assert samples.lookup(query.format("full")) == pytest.approx(samples.lookup(query.format("naive")), rel=0.05)
    for view in ("instruction_roofline", "region_instruction_roofline"):
        assert samples.rows(f"SELECT DISTINCT gips_calltree, sampled FROM {view} WHERE run = 'full'") == [(None, True)]
    assert samples.column("SELECT DISTINCT value FROM region_metrics WHERE run = 'full' AND merged_by = 'sum'") == [
        None
    ]


def test_a_report_that_ended_early_gives_no_calltree_rate(db, tmp_path):
    report = writers.report(tmp_path / "r.ncu-rep", [(["a"], "k", writers.counters(1000.0))])
    db.load(report, writers.caliper(tmp_path / "r.json", [(["a"], "k", 3e-6)]))
    assert db.rows("SELECT gips_calltree, sampled FROM instruction_roofline") == [(None, True)]


def test_one_ranks_report_is_not_divided_by_all_ranks_time(db, tmp_path):
    tree = writers.caliper(tmp_path / "r.json", [(["a"], "k", 0.8e-6, rank) for rank in (0, 1)])
    db.load(tree, writers.report(tmp_path / "r.rank0.ncu-rep", [(["a"], "k", writers.counters(threads=32000.0))]))
    assert db.one("SELECT gips_calltree FROM instruction_roofline") is None
    db.load(writers.report(tmp_path / "r.rank1.ncu-rep", [(["a"], "k", writers.counters(threads=96000.0))]))
    assert db.one("SELECT gips_calltree FROM instruction_roofline") == pytest.approx(4000 / 1600)


def test_the_basic_set_gives_l2_and_dram_and_says_what_it_lacks(samples):
    query = """SELECT [issued_instructions, l2_transactions, dram_transactions] FROM launch_instruction_roofline
        WHERE run = '{}' AND kernel = 'triad'"""
    assert samples.one(query.format("no-nvtx")) == pytest.approx(samples.column(query.format("naive"))[0], rel=0.02)
    ((l1, substitutes),) = samples.rows(
        "SELECT l1_intensity, substitutes FROM instruction_roofline WHERE run = 'no-nvtx' AND kernel = 'triad'"
    )
    assert l1 is None and {"full_warps", "l2_transactions", "dram_transactions"} <= set(substitutes)
    said = samples.cli("roofline", "--run", "no-nvtx").stderr
    assert "perfdb profile" in said and "l1tex__" not in said
    assert (
        "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"
        in samples.cli("diagnose", "--run", "no-nvtx", "--missing").stderr
    )


def test_unknown_is_null(samples, db, tmp_path):
    assert samples.one("SELECT l1_intensity FROM instruction_roofline WHERE run = 'naive' AND kernel = 'idle'") is None
    for view in ("instruction_roofline", "region_flop_roofline", "kernel_signals", "ceilings", "regions"):
        numbers = perfdb.sql(f"FROM {view}", db=samples.path).select_dtypes("float")
        assert not numbers.abs().eq(float("inf")).any(axis=None)
    launches = [([], "k", writers.counters(**{"dram__sectors.sum": 5.0})), ([], "k", writers.counters())]
    db.load(writers.report(tmp_path / "r.ncu-rep", launches))
    assert db.rows("SELECT warp_instructions, dram_transactions, headroom_ns FROM instruction_roofline") == [
        (200, None, None)
    ]


def test_headroom_respects_a_full_fp64_pipe(samples):
    query = """SELECT pct_of_roof, headroom_ns / duration_ns FROM instruction_roofline
        WHERE run = 'naive' AND kernel = 'polynomial<double>'"""
    assert samples.rows(query) == [pytest.approx((50, 0.02), rel=0.1)]


def test_walls(samples):
    query = """SELECT run, global_intensity FROM instruction_roofline
        WHERE kernel = 'matrix_add' AND run IN ('naive', 'tuned')"""
    assert samples.lookup(query) == pytest.approx({"naive": 1 / 32, "tuned": 1 / 4}, rel=1e-4)
    query = "SELECT shared_intensity FROM instruction_roofline WHERE kernel = 'transpose' AND run = 'naive'"
    assert samples.one(query) == pytest.approx(2 / 33, rel=0.02)  # a store without conflict, a load with 32


def test_ceilings_and_overrides(db):
    db.load(*NAIVE)
    roofs = "SELECT roof, value FROM ceilings WHERE roof IN ('issue', 'l2', 'dram_bandwidth')"
    measured = pytest.approx({"issue": 132 * 4 * 1.98, "l2": 160 * 1.708, "dram_bandwidth": 3352}, rel=0.006)
    assert db.lookup(roofs) == measured
    percent = (
        "SELECT pct_of_dram_roof, dram_transactions / duration_ns FROM instruction_roofline WHERE kernel = 'triad'"
    )
    perfdb.ceilings(set={"dram": 25.9, "issue": 489.6})
    ((ours, rate),) = db.rows(percent)
    assert ours == pytest.approx(100 * rate / 25.9) and db.lookup(roofs)["dram_bandwidth"] == pytest.approx(828.8)
    perfdb.ceilings(reset=True)
    assert db.lookup(roofs) == measured


def test_a_roof_for_a_model_and_one_that_was_absent(db):
    db.load(*NAIVE, run="first")
    perfdb.ceilings(set={"dram_bandwidth": 2990, "tensor_fp8": 1.5e6}, for_model=True)
    db.load(*NAIVE, run="later")
    perfdb.ceilings("first", set={"dram": 90})
    query = "SELECT run, roof, value FROM ceilings WHERE roof IN ('dram_bandwidth', 'tensor_fp8') AND source = 'user'"
    assert db.lookup(query) == {
        ("first", "dram_bandwidth"): 90 * 32,
        ("later", "dram_bandwidth"): 2990,
        ("first", "tensor_fp8"): 1.5e6,
        ("later", "tensor_fp8"): 1.5e6,
    }
    assert set(db.lookup(f"SET VARIABLE ceilings = MAP {{'dram': 1, 'tensor_fp8': 32}}; {query}").values()) == {32}


def test_a_metric_is_found_whatever_its_name(db, tmp_path):
    db.load(writers.report(tmp_path / "r.ncu-rep", [(["a"], "k", writers.counters(derived_tempMetric0=3.0))]))
    assert list(perfdb.stats("derived_tempMetric0")["mean"]) == [3, 3]
    assert db.column("SELECT value FROM region_values('derived_tempMetric0')") == [3, 3]


def test_metrics_merge_by_their_own_rules(db, tmp_path):
    def launch(ns, cycles, instructions, level):
        metrics = {
            "gpu__time_duration.sum": ns,
            "gpc__cycles_elapsed.max": cycles,
            "smsp__inst_executed.sum": instructions,
        }
        others = [
            "x__a.sum",
            "x__a.max",
            "x__a.sum.per_second",
            "x__a.avg.pct_of_peak_sustained_elapsed",
            "launch__grid_size",
        ]
        return (
            ["r"],
            "k",
            metrics
            | dict.fromkeys([*others, "x__a_per_inst_executed.ratio"], level)
            | {"x__a.sum.peak_sustained": 8.0},
        )

    db.load(writers.report(tmp_path / "r.ncu-rep", [launch(100.0, 10.0, 90.0, 10.0), launch(300.0, 10.0, 10.0, 50.0)]))
    for view in ("kernel_metrics WHERE TRUE", "region_metrics WHERE depth = 0"):
        assert db.lookup(f"SELECT metric, value FROM {view} AND metric SIMILAR TO '(x|launch|gpc)__.*'") == {
            "gpc__cycles_elapsed.max": 20,
            "x__a.sum": 60,
            "x__a.max": 50,
            "x__a.sum.per_second": 40,
            "x__a.avg.pct_of_peak_sustained_elapsed": 30,
            "x__a_per_inst_executed.ratio": 14,
            "x__a.sum.peak_sustained": 8,
            "launch__grid_size": None,
        }


@pytest.mark.parametrize(("run", "tolerance"), [("naive", 0), ("set-full", 0.01), ("set-roofline", 0.01)])
def test_flop_counts(samples, run, tolerance):
    flops = samples.lookup(f"SELECT kernel, precision, flops / launches FROM flop_roofline WHERE run = '{run}'")
    assert flops["polynomial<float>", "fp32"] == pytest.approx(POLYNOMIAL_FLOPS, rel=tolerance, abs=0)
    assert flops["polynomial<double>", "fp64"] == pytest.approx(POLYNOMIAL_FLOPS, rel=tolerance, abs=0)
    assert flops.get(("tensor_tiles", "tensor_fp16")) == (None if run == "naive" else TILE_FLOPS)
    assert not any(precision == "fp16" for _, precision in flops)


def test_real_half_and_tensor_work(samples):
    halves = samples.one("SELECT flops / launches FROM flop_roofline WHERE run = 'causes' AND precision = 'fp16'")
    assert halves == pytest.approx(8192 * 256 * 512 * 4, rel=0.005)
    # Each layer's four products, forward and twice backward, but for the gradient of the input.
    qkv, others = (2 * 16 * 512 * 512 * width for width in (3 * 512, 512 + 2 * 2048))
    query = "SELECT sum(flops) FROM flop_roofline WHERE run = 'matrix-products' AND precision = 'tensor_bf16'"
    assert samples.one(query) == 2 * 3 * (qkv + others) - qkv


def test_attainable_is_the_least_projection(samples):
    query = "SELECT kernel, bound_by FROM flop_roofline WHERE run = 'naive' AND pct_of_roof > 85"
    assert samples.lookup(query) == {
        "triad": "dram",
        "table_scan": "l2",
        "polynomial<float>": "compute",
        "polynomial<double>": "compute",
    }
    query = "SELECT attainable_gflops, dram_intensity FROM flop_roofline WHERE run = 'naive' AND kernel = 'triad'"
    ((attainable, intensity),) = samples.rows(query)
    assert attainable == pytest.approx(3352 * intensity, rel=0.002) and intensity == pytest.approx(2 / 24, rel=0.02)
    query = "SELECT flops FROM region_flop_roofline WHERE run = 'naive' AND region = 'simulate' AND precision = 'fp64'"
    assert samples.one(query) == 3 * (POLYNOMIAL_FLOPS + 2 * 2**25)


def test_rates_and_peaks_agree_with_ncu(public, corpus, nsight):
    compared = 0
    for file in corpus.glob("public/ncu-rep/*.ncu-repz"):
        printed = subprocess.check_output(
            [nsight / "ncu", "--import", file, "--csv", "--page", "raw", "--print-units", "base"], text=True
        )
        _, *launches = csv.DictReader(io.StringIO(printed))
        longest = max(launches, key=lambda launch: float(launch.get("gpu__time_duration.sum", 0)))
        for letter, precision in (("d", "fp64"), ("f", "fp32")):
            counter = f"sass_thread_inst_executed_op_{letter}{{}}_pred_on.sum"
            if f"smsp__{counter.format('fma')}.per_cycle_elapsed" not in longest:
                continue

            def flops(launch, counter=counter):
                rates = (
                    float(launch[f"smsp__{counter.format(op)}.per_cycle_elapsed"])
                    for op in ("add", "mul", "fma", "fma")
                )
                return (
                    sum(rates)
                    * float(launch["smsp__cycles_elapsed.avg.per_second"])
                    * float(launch["gpu__time_duration.sum"])
                    / 1e9
                )

            chosen = f"run = '{file.stem}'"
            ours = public.one(
                f"SELECT coalesce(sum(flops), 0) FROM flop_roofline WHERE {chosen} AND precision = '{precision}'"
            )
            assert ours == pytest.approx(sum(map(flops, launches)), rel=0.01, abs=1e4), file
            peak = (
                2
                * float(longest[f"sm__{counter.format('fma')}.peak_sustained"])
                * float(longest["sm__cycles_elapsed.avg.per_second"])
            )
            assert public.one(f"SELECT value FROM ceilings WHERE {chosen} AND roof = '{precision}'") == pytest.approx(
                peak / 1e9, rel=0.01
            )
            compared += 1
    assert compared >= 10


def test_advisors_own_rates_follow_from_its_counts(public, corpus):
    lines = (corpus / "public/advisor/survey-2025-cachesim-EXCERPT.csv").read_text().splitlines()[6:]
    loops = {row["Function Call Sites and Loops"]: row for row in csv.DictReader(lines) if row["Self GFLOP"] != "0"}
    ours = public.lookup(
        "SELECT signature, [gflops, l1_intensity] FROM flop_roofline WHERE run = 'advisor' AND precision = 'mixed'"
    )
    assert ours == {
        n: pytest.approx([float(r["Self GFLOPS"]), float(r["Self AI"])], abs=0.002) for n, r in loops.items()
    }
    assert public.one("SELECT bound_by FROM flop_roofline WHERE run = 'advisor' AND kernel LIKE 'Evaluate%'") == "dram"
    assert public.one("SELECT sum(cpu_time_s) FROM calltree WHERE run = 'advisor'") == pytest.approx(
        46.951 + 11.105 + 9.336 + 1.16
    )


def test_an_advisor_survey_beside_a_gpu_run(db, tmp_path):
    (tmp_path / "cpu.survey.csv").write_text(
        "sep=,\n\nID,Function Call Sites and Loops,Self Time,Self Elapsed Time,Self GFLOP,"
        "Self Memory GB,Self DRAM GB,Data Types\n"
        "1,[loop in f at a.c:1],2.000s,2.000s,8.000,16.000,4.000,Float64; Int32\n"
        "2,[child]-[loop in f at a.c:1],2.000s,2.000s,8.000,16.000,4.000,Float64\n"
    )
    roofs = {
        "DRAM Bandwidth": 100e9,
        "DRAM Bandwidth (single-threaded)": 4e9,
        "DP Vector FMA Peak (single-threaded)": 50e9,
    }
    (tmp_path / "cpu.roofs.csv").write_text(
        "Name,Bandwidth,Type\n" + "".join(f"{n},{v:.0f},x\n" for n, v in roofs.items())
    )
    db.load(tmp_path / "cpu.survey.csv", tmp_path / "cpu.roofs.csv", *NAIVE)
    query = """SELECT kernel, precision, gflops, l1_intensity, attainable_gflops, bound_by FROM flop_roofline
        WHERE run = 'cpu'"""
    assert db.rows(query) == [("f at a.c:1", "fp64", 4, 0.5, 8, "dram")]
    db.cli("roofline", "--run", "*", "-o", "both.svg")
    assert all(name in (tmp_path / "both.svg").read_text() for name in ("f at a.c:1", "triad"))
