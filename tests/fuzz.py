"""Fuzzes one parser with atheris: `python -m tests.fuzz PARSER -max_total_time=600`.

Any exception but a refusal is a finding, as is a slow input or a large allocation.
"""

import gzip
import json
import sys
import tempfile
from pathlib import Path

from tests import writers

FORMS = Path(__file__).parent / "samples/bottlenecks-forms"


def _lines(name, count):
    return b"".join((FORMS / name).read_bytes().splitlines(keepends=True)[:count])


def _report():
    metrics = writers.counters(**{"device__attribute_display_name": "GPU", "n": 2**60, "none": None})
    return writers.report_bytes(
        [(["a", "b"], "_Z6forallIZ7lambdasPfEUliE_EvT_", metrics), ([], "k<(int)1>(T1)", metrics)]
    )


def _trace():
    trace = json.loads(gzip.decompress((FORMS.parent / "train/train.json.gz").read_bytes()))
    trace["traceEvents"] = list({event.get("cat"): event for event in trace["traceEvents"]}.values())
    return json.dumps(trace).encode()


SEEDS = {
    "ncu-rep": _report,
    "ncu-csv": lambda: _lines("details-page.csv", 30),
    "ncu-text": lambda: _lines("details-page.txt", 54),
    "cali": (FORMS / "runtime-profile.cali").read_bytes,
    "caliper-json": (FORMS / "caliper-split.json").read_bytes,
    "caliper-records": (FORMS / "caliper-records.json").read_bytes,
    "torch": _trace,
    "nsys": (FORMS / "timeline.sqlite").read_bytes,
    "advisor": lambda: (
        b'sep=,\n"ID","Function Call Sites and Loops","Self Time","Self GFLOP"\n"1","[loop in f]","1.200s","< 0.001"\n'
    ),
}


def parse(content, path):
    """Everything that a load does to a file before the database sees it."""
    from perfdb.errors import BadProfile
    from perfdb.loaders import formats
    from perfdb.storage.insert import record_batch

    path.write_bytes(content)
    try:
        source = formats.identify(path, named=True)
        parts = formats.parts(source, formats.Options(partial=len(content) % 7 == 0)) if source else []
        profiles = [profile for part in parts for profile in formats.profiles_of(part)]
        for profile in (formats.combiner(source) or iter)(profiles) if source else []:
            for shape, chunks in profile.tables.items():
                for chunk in chunks:
                    record_batch(shape, 1, chunk)
    except BadProfile:
        return "refused"
    return "loaded"


def main():
    import atheris

    parser, *options = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder, "corpus")
        corpus.mkdir()
        (corpus / "seed").write_bytes(SEEDS[parser]())
        with atheris.instrument_imports(include=["perfdb"]):
            assert parse(SEEDS[parser](), Path(folder, "input")) == "loaded"
        arguments = [sys.argv[0], str(corpus), "-timeout=10", "-rss_limit_mb=2048", *options]
        atheris.Setup(arguments, lambda content: parse(content, Path(folder, "input")))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
