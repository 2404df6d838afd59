"""Small profiles in AMD's formats, written from their descriptions."""

import csv

AGENT = {"Node_Id": 8, "Logical_Node_Id": 2, "Agent_Type": "GPU", "Cu_Count": 100, "Max_Engine_Clk_Fcompute": 2000}
SYSINFO = {"workload_name": "app", "gpu_model": "MI200", "gpu_arch": "gfx90a", "cu_per_gpu": 100, "max_sclk": 2000}
ZEROS = [f"SQ_INSTS_VALU_{op}_F{bits}" for op in ("ADD", "MUL", "TRANS", "FMA") for bits in (16, 32, 64)]
ZEROS += [f"SQ_INSTS_VALU_MFMA_MOPS_{kind}" for kind in ("F16", "BF16", "F32", "F64", "I8")]
ZEROS += [f"TCP_TCC_{kind}_REQ_sum" for kind in ("READ", "WRITE", "ATOMIC_WITH_RET", "ATOMIC_WITHOUT_RET")]
ZEROS += [f"TCC_EA_{kind}_sum" for kind in ("RDREQ", "RDREQ_32B", "WRREQ", "WRREQ_64B")]
ZEROS += ["SQ_LDS_IDX_ACTIVE", "SQ_LDS_BANK_CONFLICT", "TA_TOTAL_WAVEFRONTS_sum", "TCP_TOTAL_CACHE_ACCESSES_sum"]


def sheet(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    return path


def counters(valu=1000, lanes=64, **more):
    vector = {"SQ_INSTS_VALU": valu, "SQ_ACTIVE_INST_VALU": valu, "SQ_THREAD_CYCLES_VALU": valu * lanes}
    return dict.fromkeys(ZEROS, 0) | vector | more


def workload(folder, dispatches, **sysinfo):
    """Each dispatch is a kernel's name, its nanoseconds and its counters."""
    sheet(folder / "sysinfo.csv", [SYSINFO | sysinfo])
    rows = [
        {"Dispatch_ID": number, "Kernel_Name": name, "GPU_ID": 2, "Grid_Size": 256_000, "Workgroup_Size": 256}
        | values
        | {"Start_Timestamp": 10**15 + number * 10**9, "End_Timestamp": 10**15 + number * 10**9 + ns}
        for number, (name, ns, values) in enumerate(dispatches)
    ]
    sheet(folder / "pmc_perf.csv", rows)
    return folder


def v3(
    folder, launches, prefix="app", *, traces=("kernel", "hip_api", "marker_api"), counted=(), ns=500, late=1_100_000
):
    """Each launch is a region and a kernel. By default its GPU work starts only once the next region has begun."""
    tables = {"agent_info": [AGENT | {"Name": "gfx90a", "Product_Name": "AMD Instinct"}]}
    for number, (region, kernel) in enumerate(launches, 1):
        now, host = number * 10**6, {"Process_Id": 7, "Thread_Id": 7}
        correlation = 2 * number + ("hip_api" in traces)
        on_gpu = {"Start_Timestamp": now + late, "End_Timestamp": now + late + ns}
        dispatch = {"Correlation_Id": correlation, "Dispatch_Id": number, "Agent_Id": "Agent 2", "Queue_Id": 1}
        dispatch |= {"Kernel_Name": kernel}
        sizes = {f"{name}_Size_{axis}": 1 for name in ("Grid", "Workgroup") for axis in "XYZ"}
        rows = {
            "marker_api": {"Domain": "MARKER_CORE_RANGE_API", "Function": region, **host, "Correlation_Id": 2 * number}
            | {"Start_Timestamp": now, "End_Timestamp": now + 900_000},
            "hip_api": {
                "Domain": "HIP_RUNTIME_API",
                "Function": "hipLaunchKernel",
                **host,
                "Correlation_Id": correlation,
            }
            | {"Start_Timestamp": now + 100, "End_Timestamp": now + 200},
            "kernel": {"Kind": "KERNEL_DISPATCH"}
            | dispatch
            | on_gpu
            | sizes
            | {"Grid_Size_X": 640, "Workgroup_Size_X": 64},
        }
        for kind in traces:
            tables.setdefault(f"{kind}_trace", []).append(rows[kind])
        for name, value in counted:
            row = dispatch | host | {"Grid_Size": 640, "Workgroup_Size": 64, "Counter_Name": name}
            tables.setdefault("counter_collection", []).append(row | {"Counter_Value": value * number} | on_gpu)
    for kind, rows in tables.items():
        sheet(folder / f"{prefix}_{kind}.csv", rows)
    return folder
