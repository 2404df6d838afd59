"""The arrows run one way, and each file says what it needs."""

import os
import re
import subprocess
import sys

import pytest

from perfdb.storage import definitions
from tests.support import ROOT

PACKAGE = ROOT / "perfdb"
MAY_IMPORT = {
    "loaders": set(),
    "storage": {"loaders"},
    "ingest": {"loaders", "storage"},
    "collect": {"loaders", "storage"},
    "present": {"loaders", "storage"},
    "commands": {"loaders", "storage", "ingest", "collect", "present"},
}


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_imports_run_one_way(folder):
    source = "".join(path.read_text("utf-8") for path in (PACKAGE / folder).rglob("*.py"))
    assert set(re.findall(r"from perfdb\.(\w+)", source)) <= MAY_IMPORT[folder] | {folder, "errors", "messages", "rows"}


def test_a_sql_file_names_the_files_that_it_uses():
    owners = {one.name: file.name for file in definitions.files() for one in file.statements if one.name}
    for file in definitions.files():
        code = re.sub(r"--.*", "", "\n".join(one.sql for one in file.statements))
        used = set(re.findall(r"_derived\.\w+", code)) | set(re.findall(r"(?:FROM|JOIN|INTO) (\w+)\b(?!\.)", code))
        used -= set(re.findall(r"(\w+)(?: \([^()]*\))? AS (?:MATERIALIZED )?\(", code))
        assert {owners[name] for name in used & owners.keys()} <= {file.name, *file.needs, *file.fills}, file.name
        assert file.name.startswith("views") or not any(name.startswith("views") for name in file.needs), file.name


def test_only_a_vendors_folder_knows_its_counters_and_no_sql_a_format():
    for file in definitions.files():
        code = re.sub(r"--.*", "", "\n".join(one.sql for one in file.statements))
        assert not re.search(r"'(ncu-\w+|cali|caliper-json|nsys-\w+|torch)'", code), file.name
        assert "/nvidia/" in file.name or not re.search(r"\b(sm|smsp|l1tex|lts|dram)__", code), file.name


def test_the_compiled_schema_is_current(tmp_path):
    subprocess.run(
        [ROOT / "scripts/compile_proto", tmp_path / "new"], check=True, env=os.environ | {"PYTHON": sys.executable}
    )
    assert (tmp_path / "new").read_bytes() == (PACKAGE / "loaders/ncu/report.desc").read_bytes()
