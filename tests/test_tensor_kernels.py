"""Roofs and advice on tensor-core kernels, and on one kernel with known faults."""

import pytest

from tests.support import BLOCK, SAMPLES, Database

# Nsight Compute's own percentage of each kernel's tensor path.
PEAK_PCT = {
    "bf16_8192": 93.3, "bf16_4096": 89.8, "fp8_8192": 91.9, "tf32_4096": 88.2, "int8_4096": 66.9, "decode_m16": 4.7,
    "misaligned_4095": 23.3, "triton_good": 85.8, "triton_nopipe": 28.7, "cudnn_attn": 69.8, "flash2": 53.2,
}  # fmt: skip


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    database = Database(tmp_path_factory.mktemp("tensor") / "tensor.duckdb")
    database.load(SAMPLES / "gemms/set-full.ncu-repz", SAMPLES / "gemms/gemms.json.gz", run="gemms")
    database.load(BLOCK / "attention-full.ncu-repz", *(SAMPLES / "blur").glob("*.ncu-repz"))
    return database


def test_percent_of_peak_is_nsight_computes(loaded):
    query = "SELECT region, pct_of_compute_roof FROM flop_roofline WHERE run = 'gemms' AND precision ^@ 'tensor'"
    assert loaded.lookup(query) == pytest.approx(PEAK_PCT, abs=1)


def test_tensor_kernels_have_global_traffic(loaded):
    # Each of the two operands is read at least once, in sectors of 32 bytes.
    query = "SELECT l1_transactions FROM instruction_roofline WHERE run = 'gemms' AND region = 'bf16_4096'"
    assert loaded.one(query) >= 2 * 4096**2 * 2 / 32


def test_a_histogram_counts_its_atomics(samples):
    query = "SELECT kernel, max(l1_transactions / launches) FROM instruction_roofline WHERE run = 'set-full' GROUP BY 1"
    assert samples.lookup(query)["histogram"] == 1_310_720


def test_advice(loaded):
    advice = loaded.lookup("SELECT region, string_agg(advice) FROM findings WHERE run = 'gemms' GROUP BY 1")
    assert [advice[done] for done in ("bf16_8192", "bf16_4096", "fp8_8192", "decode_m16")] == [None] * 4
    assert "multiple of 8" in advice["misaligned_4095"] and "wgmma" in advice["flash2"]
    assert "larger tiles and more pipeline stages" in advice["triton_nopipe"]
    causes = loaded.column("SELECT region FROM findings WHERE run = 'gemms' AND kind = 'cause' AND kernel IS NOT NULL")
    assert sorted(causes) == ["misaligned_4095", "triton_nopipe"]


@pytest.mark.parametrize(
    ("runs", "causes"),
    [
        ("v0*", {"atomic_contention", "bank_conflicts", "uncoalesced_access"}),
        ("v4*", set()),
        ("v5*", {"uncoalesced_access"}),
        ("attention-full", set()),
    ],
)
def test_both_metric_lists_find_the_planted_causes_alone(loaded, runs, causes):
    query = f"""SELECT run, coalesce(list(finding) FILTER (kind = 'cause'), []) FROM findings
        WHERE run GLOB '{runs}' AND kernel != 'init' GROUP BY run"""
    assert all(set(found) == causes for found in loaded.lookup(query).values())


def test_modelled_flops_are_the_counted_ones(loaded):
    query = """SELECT region, operators.flops / counted.flops
        FROM operators JOIN flop_roofline AS counted USING (run, region)
        WHERE is_modelled AND counted.precision ^@ 'tensor'"""
    ratios = loaded.lookup(query)
    assert len(ratios) == 9 and all(0.98 < ratio <= 1 for ratio in ratios.values())  # tiles are padded
