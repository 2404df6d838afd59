import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import perfdb
from tests.support import DEMO, FORMS, JOINS, TRAIN, Database

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

_RUNS = {
    "naive": [DEMO / "naive.cali", DEMO / "naive.ncu-repz"],
    "tuned": [DEMO / "tuned.cali", DEMO / "tuned.ncu-repz"],
    "full": [DEMO / "naive.cali", FORMS / "set-full.ncu-repz"],
    "joins": [JOINS / "joins.cali", JOINS / "joins.ncu-rep"],
    "joins-timeline": [JOINS / "joins.sqlite", JOINS / "joins.ncu-rep"],
    "joins-csv": [JOINS / "joins.cali", JOINS / "joins.csv"],
    "train-timeline": [TRAIN / "train.sqlite", TRAIN / "train.ncu-repz"],
    "train-trace": [TRAIN / "train.json.gz", TRAIN / "train.ncu-repz"],
}


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PERFDB_DB", raising=False)


@pytest.fixture
def db(tmp_path):
    """The default database of the test's folder, which does not exist yet."""
    return Database(tmp_path / "perfdb.duckdb")


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    """The samples, each under its stem, and the runs above. Tests only read it."""
    loaded = Database(tmp_path_factory.mktemp("samples") / "samples.duckdb")
    for run, files in _RUNS.items():
        loaded.load(*files, run=run)
    text_twins = {"details-page.txt", "raw-page.txt"}
    alone = [file for file in sorted(FORMS.iterdir()) if file.name not in text_twins]
    loaded.load(*alone, JOINS / "whole-graphs.ncu-repz", TRAIN / "matrix-products.csv.gz")
    loaded.load(FORMS.parent / "causes")
    for name in text_twins:
        loaded.load(FORMS / name, run=name)
    return loaded


def _folder_from(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def corpus():
    """Other people's profiles, which are not part of this repository."""
    return _folder_from("PERFDB_CORPUS")


@pytest.fixture(scope="session")
def nsight():
    """An installation of Nsight Compute, for its sample reports and its tools."""
    return _folder_from("PERFDB_NSIGHT")


@pytest.fixture(scope="session")
def public(corpus, tmp_path_factory):
    loaded = Database(tmp_path_factory.mktemp("public") / "public.duckdb")
    with pytest.raises(perfdb.PerfdbError, match="1 bad file"):  # Caliper 1.x
        loaded.load(corpus / "public", corpus / "rajaperf", corpus / "tutorial")
    advisor = corpus / "public/advisor"
    loaded.load(*advisor.glob("*2025*"), run="advisor")
    return loaded
