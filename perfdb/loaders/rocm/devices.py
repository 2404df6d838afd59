"""What AMD's tools say of the GPU: `agent_info.csv`, or `sysinfo.csv` with the roofs of `roofline.csv`."""

import re
from pathlib import Path

from perfdb.loaders.profile import DEVICE_PREFIX, Builder, Scalar
from perfdb.loaders.rocm import sheets

# Each attribute, and the columns that have held it.
_ATTRIBUTES = {
    "gpu_arch": ("gpu_arch", "gpu_soc", "Name"),
    "cu_per_gpu": ("cu_per_gpu", "numCU", "Cu_Count"),
    "max_sclk": ("max_sclk", "sclk", "Max_Engine_Clk_Fcompute"),
    "max_mclk": ("max_mclk", "mclk"),
    "num_xcd": ("num_xcd", "Num_Xcc"),
    "total_l2_chan": ("total_l2_chan", "L2Banks"),
    "chip_id": ("chip_id", "gpu_chip_id", "Device_Id"),
    "wave_size": ("wave_size", "waveSize", "Wave_Front_Size"),
}
_METADATA = {
    "rocm.version": ("rocm_version", "host_rocmver"),
    "workload": ("workload_name",),
    "hostname": ("hostname", "host_name"),
    "compute_partition": ("compute_partition",),
    "memory_partition": ("memory_partition",),
}


def of_agents(builder: Builder, path: Path | None) -> dict[int, int | None]:
    """The key of each GPU, by the number that the other files give it."""
    if path is None:
        return {}
    with sheets.opened(path) as sheet:
        sheet.at("Agent_Type", "Name", "Logical_Node_Id")
        gpus = [row for row in sheet.records() if row["Agent_Type"] == "GPU"]
        return {int(row["Logical_Node_Id"]): builder.device(_attributes(row)) for row in gpus}


def of_workload(builder: Builder, files: list[Path]) -> int | None:
    attributes: dict[str, Scalar] = {}
    for path in files:
        with sheets.opened(path) as sheet:
            rows = list(sheet.records())
            if path.name.startswith("roofline"):
                for number, row in enumerate(rows):
                    roofs = (name for name in row if re.search("(Bw|Flops|Ops)$", name) and row[name])
                    attributes |= {f"{name}[{number}]": float(row[name]) for name in roofs}
            elif rows:
                attributes |= _attributes(rows[0])
                for key, columns in _METADATA.items():
                    builder.metadata(key, _first(rows[0], columns))
    return builder.device(attributes)


def _attributes(row: dict[str, str]) -> dict[str, Scalar]:
    cells = {name: cell for name, columns in _ATTRIBUTES.items() if (cell := _first(row, columns))}
    model = _first(row, ("gpu_model", "Product_Name", "name")) or "AMD"
    numbers = {name: float(cell) if re.fullmatch(r"\d+(\.\d*)?", cell) else cell for name, cell in cells.items()}
    return {f"{DEVICE_PREFIX}display_name": f"{model} ({cells.get('gpu_arch', 'unknown')})", **numbers}


def _first(row: dict[str, str], columns: tuple[str, ...]) -> str | None:
    return next((row[name].strip() for name in columns if row.get(name, "").strip() not in ("", "NA", "N/A")), None)
