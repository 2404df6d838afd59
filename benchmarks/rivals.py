"""The same work in Thicket and HolisticTraceAnalysis. Run by an interpreter that has them."""

import json
import sys
from pathlib import Path


def thicket_join(tree: str, report: str) -> None:
    import thicket

    thicket.Thicket.from_caliperreader(tree, disable_tqdm=True).add_ncu({report: tree}, disable_tqdm=True)


def thicket_load(folder: str):
    import thicket

    return thicket.Thicket.from_caliperreader(sorted(map(str, Path(folder).rglob("*.cali"))), disable_tqdm=True)


def thicket_stats(folder: str, metric: str) -> None:
    """Prints each node's path with its mean, standard deviation, minimum, median and maximum."""
    import thicket

    ensemble = thicket_load(folder)
    names = ["mean", "std", "minimum", "median", "maximum"]
    columns = [getattr(thicket.stats, name)(ensemble, [metric])[0] for name in names]
    rows = ensemble.statsframe.dataframe[columns].iterrows()
    print(json.dumps([[[step.frame["name"] for step in node.path()], list(values)] for node, values in rows]))


def hta_diagnosis(folder: str) -> None:
    from hta.trace_analysis import TraceAnalysis

    analysis = TraceAnalysis(trace_dir=folder)
    analysis.get_temporal_breakdown(visualize=False)
    analysis.get_idle_time_breakdown(visualize=False)


def hta_ranges(folder: str) -> None:
    from hta.trace_analysis import TraceAnalysis

    TraceAnalysis(trace_dir=folder).get_gpu_user_annotation_breakdown(visualize=False)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
