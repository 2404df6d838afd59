"""The HTML files in headless Chromium, with the network off."""

import csv
import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import perfdb
from tests import writers

DOTS = "#instruction_roofline g[class*='mark-symbol role-mark l2'] path"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    context = browser.new_context(offline=True, viewport={"width": 1400, "height": 1000})
    opened = context.new_page()
    problems = []
    opened.on("console", lambda message: message.type == "error" and problems.append(message.text))
    opened.on("pageerror", lambda error: problems.append(error))
    opened.on("request", lambda request: request.url.startswith(("file:", "data:")) or problems.append(request.url))
    yield opened
    context.close()
    assert problems == []


def test_the_reports_interactions(samples, page, tmp_path):
    page.goto(perfdb.report(["naive", "tuned"], output=tmp_path / "r.html", db=samples.path).as_uri())
    visible = page.locator("#tree tbody tr:visible")
    expect(page.locator(DOTS)).to_have_count(26)
    expect(page.locator("#flop_roofline svg.marks")).to_be_visible()
    expect(page.locator("#comparison td", has_text="faster")).to_have_count(4)

    page.get_by_role("button", name="compute", exact=True).click()
    expect(page.locator(DOTS)).to_have_count(8)
    expect(page.locator("#comparison tbody tr:visible")).to_have_count(4)
    page.get_by_role("button", name="Show all").click()
    expect(page.locator(DOTS)).to_have_count(26)

    rows = visible.count()
    page.locator("#tree tr", has=page.get_by_role("button", name="memory", exact=True)).locator(".toggle").click()
    expect(visible).to_have_count(rows - 12)
    page.locator("#tree input").fill("TRIAD")
    expect(visible.locator(".name")).to_have_text(["(root)", "simulate", "memory", "stream", "triad"])

    links = page.locator("a.download").all()
    assert len(links) == 7
    for link in links:
        with page.expect_download() as download:
            link.click()
        assert len(list(csv.DictReader(download.value.path().open(encoding="utf-8-sig")))) >= 2


def test_names_stay_text(db, page, tmp_path):
    names = [
        "<b>bold</b>",
        "</script><script>window.ran = true</script>",
        '"><img src=x onerror="window.ran = true">',
        "<!--",
    ]
    metrics = writers.counters(**{"lts__t_sectors.sum": 50.0})
    db.load(
        writers.report(tmp_path / "r.ncu-rep", [([name], name, metrics) for name in names]),
        run=names[1],
        tag={names[0]: names[2]},
    )
    page.goto(perfdb.report(output=tmp_path / "r.html").as_uri())
    expect(page.locator(DOTS)).to_have_count(4)
    expect(page.locator("#tree tr.region .name")).to_have_text(["(root)", *names])
    page.locator("#tree tr.region .name").nth(2).click()
    expect(page.locator(DOTS)).to_have_count(1)
    page.locator(DOTS).hover(force=True)
    expect(page.locator("#vg-tooltip-element")).to_contain_text(names[1])
    assert page.evaluate("window.ran") is None and page.locator("main b, img").count() == 0
    perfdb.roofline(output=tmp_path / "c.html")
    page.goto((tmp_path / "c.html").as_uri())
    expect(page.locator("svg.marks")).to_contain_text(names[0])
    assert page.evaluate("window.ran") is None


def test_each_dot_of_a_percent_plot_tells_its_own_value(samples):
    datasets = perfdb.roofline("naive", region="stream", db=samples.path).to_dict()["datasets"]
    dots = [row for rows in datasets.values() for row in rows if "percent" in row]
    told = [float(dot["tooltip"]["Percent of roof"]) for dot in dots]
    assert len(set(told)) > 2 and told == pytest.approx([dot["percent"] for dot in dots], rel=1e-3)


def test_a_roofline_has_tooltips_and_zooms(samples, page, tmp_path):
    perfdb.roofline("naive", level="l2", region="stream", output=tmp_path / "c.html", db=samples.path)
    page.goto((tmp_path / "c.html").as_uri())
    dot = page.locator(DOTS.removeprefix("#instruction_roofline "))
    dot.hover(force=True)
    expect(page.locator("#vg-tooltip-element")).to_contain_text("simulate/memory/stream")
    before = dot.get_attribute("transform")
    box = dot.bounding_box()
    page.mouse.move(box["x"] + 60, box["y"] - 30)
    page.mouse.wheel(0, -300)
    expect(dot).not_to_have_attribute("transform", before)
