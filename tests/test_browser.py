"""The HTML files in headless Chromium and Firefox, worked with a mouse and keys."""

import csv
import os
import re
import shutil
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

import perfdb
from tests import writers
from tests.support import DEMO, SAMPLES, TRAIN, Database

DOTS = "g.role-mark[class*=_dots_marks] path"
NAMES = "tbody tr td:first-child"
PROGRAMS = {"chromium": ["chromium", "google-chrome"], "firefox": ["firefox-esr", "firefox"]}


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request):
    program = next(filter(None, map(shutil.which, PROGRAMS[request.param])), None)
    if not program and not os.environ.get("CI"):
        pytest.skip(f"{request.param} is not on PATH")
    with sync_playwright() as playwright:
        stock = {"channel": "moz-firefox"} if request.param == "firefox" else {}
        launched = getattr(playwright, request.param).launch(executable_path=program, **stock)
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    context = browser.new_context(viewport={"width": 1280, "height": 720})
    opened = context.new_page()
    problems = []
    opened.on("console", lambda message: message.type == "error" and problems.append(message.text))
    opened.on("pageerror", lambda error: problems.append(error))
    opened.on(
        "request", lambda request: request.url.startswith(("file:", "data:", "blob:")) or problems.append(request.url)
    )
    yield opened
    context.close()
    assert problems == []


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    db = Database(folder / "perfdb.duckdb")
    db.load(DEMO)
    db.load(TRAIN / "train.json.gz", TRAIN / "train.ncu-repz", run="train")
    db.load(*sorted((SAMPLES / "ddp").iterdir()), run="ddp")
    db.load(SAMPLES / "blur/v0-full.ncu-repz", run="blur")
    for number in (1, 2, 3):
        db.load(writers.program(folder / f"night{number}.json", [("solve", "k", 100 * number, 1)]))
    runs = {"two": ["naive", "tuned"], "all": None}
    return db, {
        name: perfdb.report(run, output=folder / f"{name}.html", db=db.path).as_uri() for name, run in runs.items()
    }


def settle(page):
    page.wait_for_selector("body[aria-busy=false]")


def visit(page, address):
    page.goto(address)
    settle(page)


def only_chromium(page):
    if page.context.browser.browser_type.name != "chromium":
        pytest.skip("Playwright cannot do this in a stock Firefox")


def centre(locator):
    locator.scroll_into_view_if_needed()
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def words(locator):
    return [text for text in locator.locator("text").all_text_contents() if text]


def test_one_selection_drives_every_panel_and_lives_in_the_address(reports, page):
    visit(page, reports[1]["two"])
    dots, kernels = page.locator(f"#roofline .l2 {DOTS}"), page.locator(f"#kernels {NAMES}")
    expect(dots).to_have_count(13)
    ranking, axes = page.locator(f"#findings {NAMES}").all_inner_texts(), words(page.locator(".l2 .role-axis-label"))

    page.locator("#tree tr.region", has_text="compute").click()
    settle(page)
    inside = ["polynomial<double>", "polynomial<float>", "tensor_tiles", "sparse_update"]
    expect(kernels).to_have_text(inside)
    expect(dots).to_have_count(4)
    expect(page.locator(f"#changes {NAMES}")).to_have_count(4)
    expect(page.locator("#top .finding").first).to_contain_text("FP64 heavy")
    assert words(page.locator(".l2 .role-axis-label")) != axes
    assert "tensor_tiles" in words(page.locator(".l2 .panel_fitted")) and "memory" not in words(page.locator("#flame"))

    kernels.get_by_text("tensor_tiles").click()
    expect(page.locator("#kernel h2")).to_have_text("tensor_tiles")
    page.reload()
    expect(page.locator("#kernel h2")).to_have_text("tensor_tiles")
    expect(kernels).to_have_text(inside)
    expect(page.locator("#kernels tr.chosen, #tree tr.kernel.chosen")).to_have_count(2)

    page.evaluate("history.back()")
    expect(page.locator("#kernel")).to_be_hidden()
    page.get_by_role("button", name="Whole run").click()
    expect(page.locator(f"#findings {NAMES}")).to_have_text(ranking)

    page.locator("#search").press_sequentially("atomic")
    expect(kernels).to_have_text(["histogram"])
    expect(page.locator("#tree .name")).to_have_text(["(root)", "simulate", "memory", "count", "histogram"])


def test_the_figures_are_the_views(reports, page):
    db, addresses = reports
    visit(page, addresses["two"] + "#run=naive")
    page.locator("#kernels th", has_text="GIPS").click()
    fastest = db.column("SELECT kernel FROM instruction_roofline WHERE run = 'naive' ORDER BY gips DESC LIMIT 12")
    expect(page.locator(f"#kernels {NAMES}")).to_have_text(fastest)
    page.locator("#model").select_option("flop")
    page.locator("#level").select_option("dram")
    expect(page.locator("#roofline .chart")).to_have_count(1)
    expect(page.locator("#kernels th", has_text="intensity")).to_have_text(["DRAM intensity"])
    expect(page.locator("#kernels th", has_text="GFLOP/s")).to_have_count(1)
    expect(page.locator("#totals tbody tr").first).to_contain_text("11.6 ms")

    only_chromium(page)
    with page.expect_download() as download:
        page.locator("#kernels").get_by_text("Download CSV").click()
    rows = csv.DictReader(download.value.path().open(encoding="utf-8-sig"))
    assert {row["kernel"]: float(row["duration_ns"]) for row in rows} == db.lookup(
        "SELECT kernel, duration_ns FROM kernels WHERE run = 'naive'"
    )


def test_from_the_first_screen_to_the_line(reports, page):
    db, addresses = reports
    visit(page, addresses["all"] + "#run=blur")
    line, text = db.rows("SELECT line, trim(line_text) FROM findings WHERE run = 'blur' AND line > 0 ORDER BY rank")[0]
    expect(page.locator("#top .finding").first).to_contain_text(f":{line}: {text}")
    page.locator("#top .finding button").first.click()
    expect(page.locator("#kernel h3")).to_contain_text(["Findings", "Source lines", "Stalls"])
    expect(page.locator("#kernel table")).to_contain_text(text)
    page.keyboard.press("Escape")
    expect(page.locator("#kernel")).to_be_hidden()


def test_timelines_operators_and_every_run(reports, page):
    visit(page, reports[1]["all"] + "#run=ddp")
    assert sorted(word for word in words(page.locator("#timeline")) if "rank" in word) == [
        f"rank {n}, GPU 0" for n in range(4)
    ]
    expect(page.locator("#top .finding").first).to_contain_text("rank 2")
    page.locator("#run").select_option("train")
    expect(page.locator("#flame")).to_contain_text("aten::mm")
    settle(page)
    page.mouse.click(*centre(page.locator("#flame text", has_text="forward").first))
    expect(page.locator("#crumbs")).to_have_text("Whole run / step / forward")

    visit(page, reports[1]["all"] + "#run=night3&kernel=k&at=solve")
    history = page.locator("#kernel .mark-symbol path")
    expect(history).to_have_count(3)
    page.mouse.click(*centre(history.first))
    expect(page.locator("#run")).to_have_value("night1")
    expect(page.locator("#kernel .figures")).to_contain_text("100 µs")
    page.locator("#run").select_option("naive")
    expect(page.locator("#stale")).to_have_text("naive has no kernel k in solve.")


def test_an_empty_panel_says_why(reports, page):
    visit(page, reports[1]["two"] + "#search=latency/idle")
    expect(page.locator("#roofline .l1")).to_contain_text("no traffic there")
    expect(page.locator(f"#roofline .l2 {DOTS}")).to_have_count(1)


@pytest.mark.parametrize("source", ["report", "chart"])
def test_zoom_and_pan_refit_ticks_and_labels(reports, page, tmp_path, source):
    db, addresses = reports
    if source == "report":
        visit(page, addresses["two"])
        panel = page.locator("#roofline .dram")
    else:
        perfdb.roofline("tuned", output="chart.html", db=db.path)
        page.goto((tmp_path / "chart.html").as_uri())
        panel = page.locator("g.role-scope.dram_group")
    dot = panel.locator(DOTS).nth(4)
    x, y = centre(dot)
    ticks, roof = words(panel.locator(".role-axis-label")), panel.locator("text", has_text="GTXN/s")
    page.mouse.move(x, y)
    expect(page.locator("#vg-tooltip-element")).to_contain_text("DRAM intensity")
    for _ in range(6):
        page.mouse.wheel(0, -300)
    expect(panel.locator("g[class*=_fitted]")).to_contain_text("triad")
    page.wait_for_timeout(300)
    assert len(set(words(panel.locator(".role-axis-label"))) - set(ticks)) >= 2
    frame, label = panel.bounding_box(), roof.bounding_box()
    assert (
        frame["x"] < label["x"] < frame["x"] + frame["width"] and frame["y"] < label["y"] < frame["y"] + frame["height"]
    )

    x, y = centre(dot)
    before = dot.bounding_box()
    page.mouse.move(x + 40, y + 40)
    page.mouse.down()
    page.mouse.move(x + 70, y + 60, steps=3)
    page.mouse.up()
    page.wait_for_timeout(300)
    after = dot.bounding_box()
    assert (after["x"] - before["x"], after["y"] - before["y"]) == pytest.approx((30, 20), abs=2)


def test_the_keyboard_walks_the_tree_and_reads_the_dots(reports, page):
    db, addresses = reports
    visit(page, addresses["two"])
    stop = page.locator("#tree [tabindex='0'], #tree button")
    expect(stop).to_have_count(1)
    stop.focus()
    rows = page.locator("#tree tbody tr").count()
    for key in ("ArrowDown", "ArrowRight", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#crumbs")).to_have_text("Whole run / simulate / memory")
    expect(page.locator("#tree tbody tr")).to_have_count(rows - 12)

    settle(page)
    page.locator("#roofline .l2").focus()
    page.keyboard.press("ArrowRight")
    gips = db.one("SELECT gips FROM instruction_roofline WHERE run = 'tuned' AND kernel = 'histogram'")
    expect(page.locator("#roofline .readout")).to_contain_text(re.compile(f"^histogram.*GIPS: {gips:.4g}"))
    page.keyboard.press("Enter")
    expect(page.locator("#kernel h2")).to_have_text("histogram")


@pytest.mark.parametrize(("width", "height"), [(1280, 720), (390, 800)])
def test_nothing_is_clipped_and_figures_come_first(reports, page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    visit(page, reports[1]["two"])
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    for part in ("#budget .stack", "#totals table", "#top .finding"):
        expect(page.locator(part).first).to_be_in_viewport()
    dram = page.locator("#roofline .dram svg").bounding_box()
    assert dram["width"] > 300 and dram["x"] + dram["width"] <= width
    page.locator("#kernels .scroll").evaluate("box => box.scrollLeft = 5000")
    assert page.locator(f"#kernels {NAMES}").first.bounding_box()["x"] >= 0


def test_print_keeps_every_finding_and_panel(reports, page, tmp_path):
    db, addresses = reports
    visit(page, addresses["all"] + "#run=train")
    findings = db.one("SELECT count(*) FROM findings WHERE run = 'train'")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(page.locator(f"#findings {NAMES}")).to_have_count(findings)
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    expect(page.locator(f"#findings {NAMES}")).to_have_count(12)

    only_chromium(page)
    page.pdf(path="report.pdf")
    text = subprocess.run(["pdftotext", "-raw", "report.pdf", "-"], capture_output=True, text=True, check=True).stdout
    undetermined = db.one("SELECT count(*) FROM findings WHERE run = 'train' AND finding = 'undetermined'")
    assert text.count("Undetermined") >= undetermined > 12 and text.count("Warp instructions per transaction") == 3


def test_dark_mode(reports, page):
    only_chromium(page)
    visit(page, reports[1]["two"])
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(21, 25, 30)")
    expect(page.locator(".l2 .role-axis-title text").first).to_have_css("color", "rgb(227, 231, 235)")


def test_names_stay_text(db, page, tmp_path):
    names = [
        "<b>bold</b>",
        "</script><script>window.ran = true</script>",
        '"><img src=x onerror="window.ran = true">',
        "<!--",
        "constructor",
        "=1+1 & #a",
    ]
    metrics = writers.counters(**{"lts__t_sectors.sum": 50.0})
    db.load(
        writers.report(tmp_path / "r.ncu-rep", [([name], name, metrics) for name in names]),
        run=names[1],
        tag={names[0]: names[2]},
    )
    visit(page, perfdb.report(output=tmp_path / "r.html").as_uri())
    expect(page.locator(DOTS)).to_have_count(6)
    expect(page.locator("#tree tr.region .name")).to_have_text(["(root)", *names])
    for place, name in enumerate(names, 1):
        page.locator("#tree tr.region .name").nth(place).click()
        expect(page.locator("#kernels tbody td:nth-child(2)")).to_have_text([name])
        settle(page)
        page.mouse.move(*centre(page.locator(DOTS)))
        expect(page.locator("#vg-tooltip-element")).to_contain_text(name)
    page.mouse.click(*centre(page.locator(DOTS)))
    expect(page.locator("#kernel h2")).to_have_text(names[-1])
    assert page.evaluate("window.ran") is None and page.locator("img, b:text-is('bold')").count() == 0
    perfdb.roofline(output=tmp_path / "c.html")
    page.goto((tmp_path / "c.html").as_uri())
    expect(page.locator("svg.marks")).to_contain_text(names[0])
    assert page.evaluate("window.ran") is None
