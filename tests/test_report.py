"""The rows that the report holds."""

import json
import re

import pytest

import perfdb
from tests import writers
from tests.support import SAMPLES


def embedded(path, name):
    columns = json.loads(re.search(r'<script id="tables"[^>]*>(.*?)</script>', path.read_text("utf-8"))[1])[name]
    plain = [
        [one["values"][code] for code in one["codes"]] if isinstance(one, dict) else one for one in columns.values()
    ]
    return [dict(zip(columns, row, strict=True)) for row in zip(*plain, strict=True)]


def test_the_timelines_slices_add_up_to_the_budget(db):
    db.load(*sorted((SAMPLES / "ddp").iterdir()), run="ddp")
    slices = embedded(perfdb.report(), "slices")
    budget = db.lookup("SELECT rank, category, duration_ns FROM time_budget")
    summed = {
        (rank, category): sum(one[category] * one["duration_ns"] / 100 for one in slices if one["rank"] == rank)
        for rank, category in budget
    }
    assert summed == pytest.approx(budget)


def test_the_page_does_not_grow_with_the_events(db, tmp_path):
    sizes = []
    for launches in (500, 20_000):
        db.load(writers.program(tmp_path / f"{launches}.json", [("a", "k", 5, launches), ("b", "nccl_k", 5, launches)]))
        page = perfdb.report(str(launches))
        slices = embedded(page, "slices")
        assert (slices[0]["path"], slices[-1]["path"]) == (["a"], ["b"])
        assert slices[0]["compute"] > 99 and slices[-1]["communication"] > 99
        sizes.append(page.stat().st_size)
    assert sizes[1] - sizes[0] < 5000


def test_source_is_quoted_only_for_findings_unless_asked(db):
    db.load(SAMPLES / "blur/v0-full.ncu-repz")
    assert {row["text"] for row in embedded(perfdb.report(), "lines")} == {None}
    assert all(row["text"] for row in embedded(perfdb.report(source=True), "lines"))


def test_the_bundled_libraries_have_their_licences(db):
    db.load(SAMPLES / "blur/v0.ncu-repz")
    footer = re.search("<footer>.*</footer>", perfdb.report().read_text("utf-8"), re.DOTALL)[0]
    assert "Redistribution and use in source" in footer and "Permission is hereby granted" in footer
