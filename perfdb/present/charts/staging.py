"""Turns the rows of a roofline view into a scene, with a note on whatever it cannot show."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from perfdb.messages import listed, printable, shortened
from perfdb.present.charts.roofs import distinct_roofs
from perfdb.present.charts.scene import Point, Roof, Scene
from perfdb.present.formatting import readable, seconds
from perfdb.rows import Rows

Record = dict[str, Any]
LEVELS = ("l1", "l2", "l3", "dram")
_MOST_POINTS = 2000
STAND_INS = {
    "full_warps": "masked threads count as work",
    "mean_lanes": "FLOPs by the mean of active lanes",
    "packed_once": "a packed FP32 or FP16 instruction counts once",
}


class _Model(NamedTuple):
    title: str
    rate: str
    unit: str
    x_title: str
    y_title: str
    roof_suffix: str

    def panels(self, levels: Iterable[str], flats: Iterable[str]) -> dict[str, list[str | None]]:
        """Where each of its roofs is drawn."""
        panels: dict[str, list[str | None]] = {name: [None] for name in flats}
        return panels | {level + self.roof_suffix: [level] for level in levels}


MODELS = {
    "instruction": _Model(
        "Instruction roofline",
        "gips",
        "GIPS",
        "Warp instructions per transaction",
        "Performance (warp GIPS)",
        "",
    ),
    "flop": _Model("FLOP roofline", "gflops", "GFLOP/s", "FLOPs per byte", "Performance (GFLOP/s)", "_bandwidth"),
}


@dataclass(frozen=True)
class Request:
    model: str | None = None
    by: str = "kernel"
    time: str = "ncu"
    levels: tuple[str, ...] = ()
    region: str | None = None
    together: bool = False
    issued: bool = False
    walls: bool = False


class Stage:
    """`kernels` lists the run, path, name and profiled launches of all, since some have no row in the view."""

    def __init__(self, runs: list[str], request: Request, name: str, rows: Rows, ceilings: Rows, kernels: Rows) -> None:
        self._runs, self._request, self._name = runs, request, name
        self.rows, self._ceilings, self._kernels = rows, ceilings, kernels
        self._model = MODELS[name]
        self._clock = "_calltree" if request.time == "calltree" else ""
        self._left_out: dict[str, list[str]] = defaultdict(list)
        self.lacks_counts = request.walls or request.issued

    def scene(self, profilers: list[str]) -> Scene:
        request, model = self._request, self._model
        records = [record for record in self.rows.records() if not record.get("is_incidental")]
        if incidental := sorted({one["precision"] for one in self.rows.records() if one.get("is_incidental")}):
            self._left_out["Not plotted where they are under 2% of a kernel's FLOPs"] = incidental
        known = [level for level in LEVELS if any(record.get(f"{level}_intensity") for record in records)]
        levels = [level for level in known if level in (request.levels or LEVELS)]
        for level in request.levels or ("l1", "l2", "dram"):
            if records and level not in known:
                self._left_out[f"No {level.upper()} intensity is known"] = []
                self.lacks_counts = True
        points = [point for record in records[:_MOST_POINTS] if (point := self._point(record, levels))]
        self._left_out[f"Beyond the {_MOST_POINTS:,} longest"] += map(self._label, records[_MOST_POINTS:])
        self._name_absent_kernels(records)
        ceilings = self._ceilings.records()
        roofs = self._roofs(ceilings, levels, {record.get("precision", "issue") for record in records})
        notes = [
            f"{reason}: {listed([shortened(name, 40) for name in dict.fromkeys(names)], 8)}." if names else f"{reason}."
            for reason, names in self._left_out.items()
            if names or reason.endswith("known")
        ]
        if points and not roofs:
            notes.append("No roofs: the files do not describe the device.")
        self.lacks_counts |= any("full_warps" in record.get("substitutes", ()) for record in records)
        return Scene(
            title=printable(
                f"{model.title}: {listed(self._runs, 4)}" + f", in {request.region}" * bool(request.region)
            ),
            subtitle=self._subtitle(records, ceilings, profilers),
            x_title=model.x_title,
            y_title=model.y_title,
            runs=list(map(printable, self._runs)),
            levels=levels,
            points=points,
            roofs=roofs,
            notes=notes,
            together=request.together,
            issued=request.issued,
            walls=request.walls,
        )

    def _label(self, record: Record) -> str:
        return printable(record.get("kernel") or (record["path"] or ["(root)"])[-1])

    def _point(self, record: Record, levels: list[str]) -> Point | None:
        label, model = self._label(record), self._model
        rate = record[model.rate + self._clock]
        places = {level: (x, rate) for level in levels if (x := record[f"{level}_intensity"])}
        if not rate or not places:
            is_untimed = self._clock and record[model.rate]
            reason = (
                "the call tree's time is not known to be of the same launches"
                if is_untimed
                else "counts are missing or zero"
            )
            self._left_out[f"Not plotted, since {reason}"].append(label)
            self.lacks_counts = True
            return None
        for level in levels:
            if level not in places and (level != "l3" or record["device"] == "CPU"):
                self._left_out[f"Not at {level.upper()}, for want of counted traffic there"].append(label)
        for space in ("global", "shared") if self._request.walls else ():
            if record[f"{space}_intensity"] and record[f"{space}_gips"]:
                places[space] = (record[f"{space}_intensity"], record[f"{space}_gips"])
        percent = record[f"pct_of_roof{self._clock}"]
        if percent and percent > 102:
            self._left_out["Above a roof, so that roof or the clock is off"].append(label)
        by_roof = {roof: record.get(f"pct_of_{roof}_roof") for roof in ("issue", *LEVELS)}
        if self._clock or self._name == "flop":
            by_roof = {"nearest" if self._clock else record["bound_by"]: percent}
        elif record["bound_by"]:  # the report's own figure may have stood in for that roof
            by_roof[record["bound_by"]] = percent
        time_s = record["calltree_gpu_time_s"] if self._clock else record["duration_ns"] / 1e9
        details = {
            "title": label,
            "Run": record["run"],
            "Region": record["region"],
            "Precision": record.get("precision"),
            "Launches": record["launches"],
            "Time": seconds(time_s),
            model.unit: rate,
            "Attainable": None if self._clock else record.get("attainable_gflops"),
            "Percent of roof": percent,
            "Nearest roof": None if self._clock else record["bound_by"],
        }
        return Point(
            run=printable(record["run"]),
            label=label,
            path=record["path"],
            identity=repr((record["path"], record.get("signature"), record.get("precision"))),
            group=shortened(printable((record["path"][-2:-1] or record["path"] or ["(root)"])[0]), 30),
            precision=record.get("precision", ""),
            time_s=time_s,
            places=places,
            issued_rate=record.get("issued_gips"),
            percentages={roof: value for roof, value in by_roof.items() if value is not None},
            details={name: readable(value) for name, value in details.items() if value not in (None, "")},
        )

    def _name_absent_kernels(self, records: list[Record]) -> None:
        """Kernels that have no row in the view at all."""
        by_region = self._request.by == "region"
        present = {(record["run"], tuple(record["path"]), record.get("kernel")) for record in records}
        for run, path, kernel, launches in self._kernels.rows:
            if not launches:
                self._left_out["Not profiled"].append(printable(kernel))
            elif (run, tuple(path), None if by_region else kernel) not in present:
                reason = "their FLOPs are zero or were not collected" if self._name == "flop" else ""
                outer = "only innermost regions are" if by_region else ""
                self._left_out[f"Not plotted, since {' or '.join(filter(None, (reason, outer)))}"].append(
                    printable(kernel)
                )

    def _roofs(self, ceilings: list[Record], levels: list[str], flats: set[str]) -> list[Roof]:
        panels = self._model.panels(levels, flats)
        if self._request.walls:
            panels |= {"l1": [*panels.get("l1", []), "global"], "shared": ["shared"]}
        in_order = sorted(ceilings, key=lambda ceiling: self._runs.index(ceiling["run"]))
        return list(distinct_roofs(in_order, panels, "nominal_value" if self._clock else "value"))

    def _subtitle(self, records: list[Record], ceilings: list[Record], profilers: list[str]) -> list[str]:
        devices = sorted({record["device"] for record in records if record["device"]})
        clocks = ["the call tree"] if self._clock else profilers + ["Advisor"] * ("CPU" in devices)
        origins = {
            "benchmark": "from benchmarks",
            "measured": "in theory, at measured clocks",
            "nominal": "in theory, at boost clocks",
            "user": "as given",
            "estimated": "with L2 at the SM clock",
        }
        sources = {
            "nominal" if self._clock and ceiling["source"] not in ("user", "benchmark") else ceiling["source"]
            for ceiling in ceilings
        }
        first = [*map(printable, devices), f"time from {' and '.join(clocks)}"]
        first += [f"roofs {', '.join(text for source, text in origins.items() if source in sources)}"] * bool(sources)
        first += ["dot area grows with time"] + ["darker dots are runs that coincide"] * (len(self._runs) > 1)
        first += ["ticks mark issued instructions"] * self._request.issued
        substitutes = sorted({name for record in records for name in record.get("substitutes", ())})
        others = [name for name in substitutes if name not in STAND_INS]
        second = [f"from substitute metrics: {', '.join(others)}"] * bool(others)
        second += [text for name, text in STAND_INS.items() if name in substitutes]
        second += ["L1 and L2 count returned data only"] * any(
            record.get("cache_traffic") == "returned" for record in records
        )
        second += ["a sample of the launches"] * any(record["sampled"] for record in records)
        return [" · ".join(line) for line in (first, second) if line]
