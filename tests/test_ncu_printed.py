"""ncu's CSV and console text, against the report that they were printed from."""

import csv
import io
import re
import subprocess

import pytest

import perfdb
from perfdb import PerfdbError
from tests.support import FORMS, JOINS, TRAIN

COLUMNS = "warp_instructions, l1_transactions, l2_transactions, dram_transactions, gips"


def per_launch(samples, run, columns):
    query = (
        f"SELECT {columns} FROM launch_instruction_roofline WHERE run = '{run}' AND kernel != 'seed' ORDER BY ordinal"
    )
    return samples.rows(query)[:12]


def test_base_units_give_the_same_roofline(samples):
    query = """SELECT * EXCLUDE (run, signature, issued_instructions, issued_gips) FROM instruction_roofline
        WHERE run = '{}' ORDER BY kernel"""
    printed, exact = samples.rows(query.format("raw-page-base-units")), samples.rows(query.format("tutorial-metrics"))
    assert len(printed) == len(exact) == 13
    for ours, theirs in zip(printed, exact, strict=True):
        for value, expected in zip(ours, theirs, strict=True):
            if isinstance(expected, float):
                assert value == pytest.approx(expected, rel=1e-3, abs=0.02)  # percentages have two decimals
            elif expected is not False:  # only the report knows that it is no sample
                assert value == expected


@pytest.mark.parametrize("run", ["raw-page", "raw-page.txt", "details-page", "details-page.txt"])
def test_rounded_forms_agree_within_their_rounding(samples, run):
    exact = per_launch(samples, "tutorial-metrics", COLUMNS)
    printed = per_launch(samples, run, COLUMNS)
    assert len(printed) >= 3 and printed == [pytest.approx(row, rel=0.005) for row in exact[: len(printed)]]


@pytest.mark.parametrize("run", ["raw-page", "raw-page.txt", "details-page", "details-page.txt"])
def test_every_value_is_in_base_units_under_its_metric_name(samples, run):
    query = """SELECT metric, value FROM launch_metrics JOIN launches USING (run, launch_id)
        WHERE run = '{}' AND kernel = 'transpose' AND value IS NOT NULL QUALIFY rank() OVER (ORDER BY ordinal) = 1"""
    printed, exact = samples.lookup(query.format(run)), samples.lookup(query.format("tutorial-metrics"))
    assert len(printed) > 50
    assert printed == {name: pytest.approx(exact[name], rel=0.005, abs=0.006) for name in printed}


def test_a_summary_keeps_counts_and_totals(samples):
    query = "SELECT kernel, [launches, warp_instructions, dram_transactions] FROM instruction_roofline WHERE run = '{}'"
    exact = samples.lookup(query.format("tutorial-metrics"))
    assert samples.lookup(query.format("summary-per-kernel")) == {
        k: pytest.approx(v, abs=0.1) for k, v in exact.items()
    }
    assert samples.column("SELECT DISTINCT min_duration_ns FROM kernels WHERE run = 'summary-per-kernel'") == [None]


def test_roofs_come_from_the_gpu_option_or_another_file(db):
    issue_roof = "SELECT value FROM ceilings WHERE roof = 'issue' AND run = '{}'"
    done = db.cli("load", FORMS / "live-output.csv", "--run", "bare")
    assert "--gpu" in done.stderr and db.column(issue_roof.format("bare")) == []
    assert "No roofs" in db.cli("roofline", "-o", "bare.svg").stderr
    db.load(FORMS / "live-output.csv", run="bare", gpu="h100")
    db.load(FORMS / "live-output.csv", FORMS / "timeline.sqlite", run="lent")
    assert db.one(issue_roof.format("bare")) == db.one(issue_roof.format("lent")) == pytest.approx(132 * 4 * 1.98)
    with pytest.raises(PerfdbError, match=r"compute capability 9\.0, not a V100"):
        db.load(FORMS / "live-output.csv", run="wrong", gpu="V100")


def resaved(text, edit=list, **dialect):
    rows = list(csv.reader(line for line in text.splitlines() if line.startswith('"')))
    if dialect.get("delimiter") == ";":
        rows = [[re.sub(r"^(\d+)\.(\d+)$", r"\1,\2", cell) for cell in row] for row in rows]
    saved = io.StringIO()
    csv.writer(saved, **dialect).writerows(map(edit, rows))
    return saved.getvalue().encode()


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: b"step 1: \xff\xfe residual\n" * 9000 + text.encode() + b"done, 3 steps\n",
        lambda text: re.sub(r'"(\d{4,})"$', lambda number: f'"{int(number[1]):,}"', text, flags=re.MULTILINE).encode(),
        lambda text: resaved(text),
        lambda text: resaved(text, delimiter=";"),
        lambda text: resaved(text, lambda row: row[::-1]),
        lambda text: resaved(text, lambda row: [cell.lower() for cell in row] if row[0] == "ID" else row),
    ],
    ids=["windows", "powershell", "program output", "thousands", "spreadsheet", "german spreadsheet", "order", "case"],
)
def test_a_csv_as_users_save_it(db, samples, tmp_path, save):
    (tmp_path / "saved.csv").write_bytes(save((FORMS / "live-output.csv").read_text()))
    db.load(tmp_path / "saved.csv")
    query = """SELECT ordinal, nvtx_path, metric, value FROM launch_metrics JOIN launches USING (run, launch_id)
        WHERE run = '{}' ORDER BY ALL"""
    assert db.rows(query.format("saved")) == samples.rows(query.format("live-output"))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:-9], "cut short"),
        (lambda text: "".join(text.splitlines(keepends=True)[:-3]), "--partial"),
        (lambda text: text.replace('"sector","0"', '"sector","1,5"', 1), "mixes decimal"),
        (lambda text: text.replace('"sector","0"', '"sector","#REF!"', 1), "not a number"),
    ],
)
def test_a_spoilt_csv_is_refused(db, tmp_path, spoil, message):
    (tmp_path / "spoilt.csv").write_text(spoil((FORMS / "live-output.csv").read_text()))
    with pytest.raises(PerfdbError, match=message):
        db.load(tmp_path / "spoilt.csv")


@pytest.mark.parametrize(
    "form", [["--csv"], ["--csv", "--page", "raw"], [], ["--csv", "--print-kernel-base", "mangled"]]
)
def test_names_that_ncu_shortened_join_as_the_report_does(db, nsight, tmp_path, form):
    for tree, report in [
        (TRAIN / "train.json.gz", TRAIN / "train.ncu-repz"),
        (JOINS / "joins.cali", JOINS / "joins.ncu-rep"),
    ]:
        printed = tmp_path / f"{report.stem}.txt"
        printed.write_bytes(subprocess.check_output([nsight / "ncu", "--import", report, *form]))
        query = """SELECT path, signature, match FROM launches JOIN launch_nodes USING (run, launch_id)
            WHERE run = '{}' ORDER BY ordinal"""
        (first,), (second,) = db.load(tree, report, run=report.name), db.load(tree, printed, run=printed.name)
        assert db.rows(query.format(second)) == db.rows(query.format(first))


def test_public_files(public):
    duration = "SELECT duration_ns FROM launches WHERE run = '{}' ORDER BY ordinal LIMIT 1"
    assert public.one(duration.format("a10g-flop-metrics-nsecond")) == 10_776_576
    assert public.one(duration.format("a10g-summary-min-max-avg")) == 2.88e6
    assert public.one(duration.format("cc12.0-attention-full")) == 4.18e6
    assert public.rows("SELECT grid_size, duration_ns FROM launches WHERE run LIKE '%failed-nan'") == [(None, None)]


def test_a_short_row_with_both_a_rule_and_a_metric_is_refused(db, tmp_path):
    (tmp_path / "r.csv").write_text("ID,Kernel Name,Rule Name,Metric Name,Metric Unit,Metric Value\n0,k,r,m\n")
    with pytest.raises(perfdb.PerfdbError, match="line 2 has too few columns"):
        db.load(tmp_path / "r.csv")
