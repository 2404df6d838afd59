"""The docs' examples run, their links lead somewhere, and the reference is current."""

import os
import re
import runpy
import shutil
import subprocess
import sys

import pytest

from tests.support import NAIVE, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|sql|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda page: page.name
)
def test_examples_run(page, db, tmp_path, request):
    for file in NAIVE:
        shutil.copy(file, tmp_path)
    (tmp_path / "tests").symlink_to(ROOT / "tests")
    if page.name == "thicket.md":
        rajaperf = request.getfixturevalue("corpus") / "rajaperf"
        (tmp_path / "rajaperf.cali").symlink_to(rajaperf / "base-1M.cali")
        (tmp_path / "rajaperf.ncu-rep").symlink_to(rajaperf / "base-1M.ncu-repz")
    environment = os.environ | {"PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]}  # noqa: PTH120
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "sql":
            assert db.rows(code), code
        else:
            command = ["sh", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
            done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
            assert done.returncode == 0, code + done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!#|https:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_is_current():
    for name, write in runpy.run_path(str(ROOT / "scripts/write_reference.py"))["PAGES"].items():
        assert (ROOT / "docs" / name).read_text("utf-8") == write(), "run scripts/write_reference.py"
