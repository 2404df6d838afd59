"""What the roofline shows, read back from its specification and its SVG."""

import re
import xml.etree.ElementTree as ElementTree
from itertools import combinations

import pytest

import perfdb
from perfdb.present.charts.geometry import Box, Dot, along, place_labels
from tests import writers
from tests.support import SAMPLES


def texts(samples, tmp_path, run="naive", **options):
    chart = perfdb.roofline(run, output=tmp_path / "chart.svg", db=samples.path, **options)
    chart.to_dict(validate=True)
    svg = ElementTree.parse(tmp_path / "chart.svg")
    return " | ".join("".join(text.itertext()) for text in svg.iter("{http://www.w3.org/2000/svg}text"))


@pytest.mark.parametrize(
    ("options", "shown"),
    [
        (
            {},
            [
                "Issue: 1,041 GIPS",
                "L2: 273.4 GTXN/s",
                "DRAM: 104.7 GTXN/s",
                "Nsight Compute",
                "want of counted traffic there: idle",
            ],
        ),
        ({"together": True, "by": "region", "region": "memory"}, ["L1, L2, DRAM", "lookup"]),
        ({"time": "calltree"}, ["time from the call tree", "Issue: 1,045 GIPS", "at boost clocks"]),
        (
            {"walls": True, "issued": True},
            ["stride 1, 4 B", "32-way conflict", "Shared: 260.1 GTXN/s", "issued instructions"],
        ),
        (
            {"ceiling": {"issue": 489.6, "dram": 25.9}, "level": "dram"},
            ["Issue: 489.6 GIPS", "DRAM: 25.9 GTXN/s", "Above a roof"],
        ),
        (
            {"model": "flop", "run": "full"},
            ["Tensor FP16", "FP64: 33.28 TFLOP/s", "Not profiled: seed", "a sample"],
        ),
        ({"run": ["naive", "tuned"]}, ["naive, tuned"]),
    ],
)
def test_what_a_chart_says(samples, tmp_path, options, shown):
    said = texts(samples, tmp_path, **options)
    assert [text for text in shown if text not in said] == []


def test_dots_are_where_the_view_puts_them(samples):
    chart = perfdb.roofline("naive", level="l2", db=samples.path)
    dots = {
        row["tooltip"]["title"]: [row["x"], row["y"]]
        for rows in chart.datasets.values()
        for row in rows
        if "area" in row
    }
    assert dots == samples.lookup("SELECT kernel, [l2_intensity, gips] FROM instruction_roofline WHERE run = 'naive'")
    labels = {row["text"] for rows in chart.datasets.values() for row in rows if "text" in row}
    assert dots.keys() - labels == {"idle"}


def test_an_arrow_leads_from_before_to_after(samples):
    chart = perfdb.roofline(["naive", "tuned"], level="l1", region="rescale", db=samples.path)
    (before,), (after,) = (
        samples.rows(f"SELECT l1_intensity, gips FROM instruction_roofline WHERE run = '{run}' AND kernel = 'rescale'")
        for run in ("naive", "tuned")
    )
    (arrow,) = chart.datasets["l1_arrows"]
    assert (arrow["x"], arrow["y"], arrow["x2"], arrow["y2"]) == (*before, *after)


def test_labels_keep_clear_of_each_other_and_of_the_dots():
    dots = [Dot(150 + 9 * (n % 4), 150 + 7 * (n // 4), 4, f"kernel_{n}") for n in range(12)]
    placed = [one.box for one in place_labels(dots, [], [], [], Box(0, 0, 330, 340), crowded=False)]
    marks = [Box.at(dot.x, dot.y, dot.radius, dot.radius) for dot in dots]
    assert len(placed) >= 8
    assert not any(a.touches(b) for a, b in combinations(placed, 2)) and not any(
        box.touches_any(marks) for box in placed
    )


@pytest.mark.parametrize(("suffix", "magic"), [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("html", b"<!DOCTYPE html>")])
def test_file_formats(samples, tmp_path, suffix, magic):
    samples.cli("roofline", "--run", "naive", "-o", f"chart.{suffix}")
    content = (tmp_path / f"chart.{suffix}").read_bytes()
    assert content.startswith(magic) and not re.search(rb"<script[^>]+src=", content)


def test_names_that_javascript_objects_inherit(db, tmp_path):
    metrics = writers.counters(**{"dram__sectors.sum": 100.0})
    launches = [([region, "inner"], "valueOf", metrics) for region in ("constructor", "toString", "solve")]
    db.load(writers.report(tmp_path / "r.ncu-rep", launches), gpu="A100-80GB")
    perfdb.roofline(output="r.svg")
    assert (tmp_path / "r.svg").read_text().count('aria-roledescription="point"') >= 3


def test_nothing_to_plot_is_an_error(samples, tmp_path):
    said = samples.cli("roofline", "--run", "full", "--time", "calltree", status=1).stderr
    assert "same launches" in said and not (tmp_path / "roofline.html").exists()


def test_each_dot_of_a_percent_plot_tells_its_own_value(samples):
    datasets = perfdb.roofline("naive", region="stream", db=samples.path).to_dict()["datasets"]
    dots = [row for rows in datasets.values() for row in rows if "percent" in row]
    told = [float(dot["tooltip"]["Percent of roof"]) for dot in dots]
    assert len(set(told)) > 2 and told == pytest.approx([dot["percent"] for dot in dots], rel=1e-3)


def test_incidental_flops_do_not_stretch_the_axes(db):
    db.load(SAMPLES / "gemms/gemms.ncu-repz")
    datasets = perfdb.roofline(model="flop", level="dram").to_dict()["datasets"]
    assert {dot["precision"] for dot in datasets["dram_dots"]} == {"tensor_bf16", "tensor_fp8", "tensor_tf32"}
    assert len(datasets["dram_labels"]) >= 7
    assert db.one("SELECT count(*) FROM flop_roofline WHERE is_incidental AND precision = 'fp32'") >= 3


def test_a_leader_crosses_no_roof():
    dots = [Dot(150 + 5 * n, 150 + 3 * (n % 3), 4, f"kernel_{n}") for n in range(10)]
    placed = list(place_labels(dots, [], along(0, 170, 330, 170, 1), [], Box(0, 0, 330, 340), crowded=False))
    leaders = [one.leader for one in placed if one.leader]
    assert leaders and all(y < 170 for _, y in leaders)
