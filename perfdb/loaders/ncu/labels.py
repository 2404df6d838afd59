"""The labels and units of ncu's printed pages, in terms of metric names and base units."""

import re
from functools import cache

_ELAPSED = "avg.pct_of_peak_sustained_elapsed"
_ACTIVE = "avg.pct_of_peak_sustained_active"

# Labels whose metric differs between versions, such as "SM Busy", are left out and keep their label.
_PERCENTAGES = {
    "Memory Throughput": f"gpu__compute_memory_throughput.{_ELAPSED}",
    "SOL Memory": f"gpu__compute_memory_throughput.{_ELAPSED}",
    "Memory [%]": f"gpu__compute_memory_throughput.{_ELAPSED}",
    "Compute (SM) Throughput": f"sm__throughput.{_ELAPSED}",
    "Compute (SM) [%]": f"sm__throughput.{_ELAPSED}",
    "SOL SM": f"sm__throughput.{_ELAPSED}",
    "SM [%]": f"sm__throughput.{_ELAPSED}",
    "DRAM Throughput": f"gpu__dram_throughput.{_ELAPSED}",
    "SOL DRAM": f"gpu__dram_throughput.{_ELAPSED}",
    "L2 Cache Throughput": f"lts__throughput.{_ELAPSED}",
    "SOL L2 Cache": f"lts__throughput.{_ELAPSED}",
    "L1/TEX Cache Throughput": f"l1tex__throughput.{_ACTIVE}",
    "SOL L1/TEX Cache": f"l1tex__throughput.{_ACTIVE}",
    "Mem Busy": f"gpu__compute_memory_access_throughput.{_ELAPSED}",
    "Max Bandwidth": f"gpu__compute_memory_request_throughput.{_ELAPSED}",
    "Mem Pipes Busy": f"sm__memory_throughput.{_ELAPSED}",
    "L1/TEX Hit Rate": "l1tex__t_sector_hit_rate.pct",
    "L2 Hit Rate": "lts__t_sector_hit_rate.pct",
    "One or More Eligible": f"smsp__issue_active.{_ACTIVE}",
    "No Eligible": f"smsp__issue_inst0.{_ACTIVE}",
    "Achieved Occupancy": f"sm__warps_active.{_ACTIVE}",
    "Theoretical Occupancy": "sm__maximum_warps_per_active_cycle_pct",
    "Cluster Occupancy": "launch__occupancy_cluster_pct",
    "Overall GPU Occupancy": "launch__occupancy_cluster_gpu_pct",
    "Branch Efficiency": "smsp__sass_average_branch_targets_threads_uniform.pct",
}
_OTHERS = {
    "Duration": "gpu__time_duration.sum",
    "SM Frequency": "gpc__cycles_elapsed.avg.per_second",
    "DRAM Frequency": "dram__cycles_elapsed.avg.per_second",
    "Elapsed Cycles": "gpc__cycles_elapsed.max",
    "SM Active Cycles": "sm__cycles_active.avg",
    "Memory Throughput": "dram__bytes.sum.per_second",
    "Executed Instructions": "smsp__inst_executed.sum",
    "Issued Instructions": "smsp__inst_issued.sum",
    "Avg. Executed Instructions Per Scheduler": "smsp__inst_executed.avg",
    "Avg. Issued Instructions Per Scheduler": "smsp__inst_issued.avg",
    "Executed Ipc Active": "sm__inst_executed.avg.per_cycle_active",
    "Executed Ipc Elapsed": "sm__inst_executed.avg.per_cycle_elapsed",
    "Issued Ipc Active": "sm__inst_issued.avg.per_cycle_active",
    "Issued Warp Per Scheduler": "smsp__issue_active.avg.per_cycle_active",
    "Active Warps Per Scheduler": "smsp__warps_active.avg.per_cycle_active",
    "Eligible Warps Per Scheduler": "smsp__warps_eligible.avg.per_cycle_active",
    "Warp Cycles Per Issued Instruction": "smsp__average_warp_latency_per_inst_issued.ratio",
    "Warp Cycles Per Executed Instruction": "smsp__average_warps_active_per_inst_executed.ratio",
    "Avg. Active Threads Per Warp": "smsp__thread_inst_executed_per_inst_executed.ratio",
    "Avg. Not Predicated Off Threads Per Warp": "smsp__thread_inst_executed_pred_on_per_inst_executed.ratio",
    "Branch Instructions": "smsp__inst_executed_op_branch.sum",
    "Avg. Divergent Branches": "smsp__sass_branch_targets_threads_divergent.avg",
    "Achieved Active Warps Per SM": "sm__warps_active.avg.per_cycle_active",
    "Theoretical Active Warps per SM": "sm__maximum_warps_avg_per_active_cycle",
    "Block Limit Barriers": "launch__occupancy_limit_barriers",
    "Block Limit Registers": "launch__occupancy_limit_registers",
    "Block Limit SM": "launch__occupancy_limit_blocks",
    "Block Limit Shared Mem": "launch__occupancy_limit_shared_mem",
    "Block Limit Warps": "launch__occupancy_limit_warps",
    "Block Size": "launch__block_size",
    "Grid Size": "launch__grid_size",
    "Threads": "launch__thread_count",
    "Waves Per SM": "launch__waves_per_multiprocessor",
    "Registers Per Thread": "launch__registers_per_thread",
    "Shared Memory Configuration Size": "launch__shared_mem_config_size",
    "Driver Shared Memory Per Block": "launch__shared_mem_per_block_driver",
    "Dynamic Shared Memory Per Block": "launch__shared_mem_per_block_dynamic",
    "Static Shared Memory Per Block": "launch__shared_mem_per_block_static",
    "Function Cache Configuration": "launch__func_cache_config",
    "Cluster Scheduling Policy": "launch__cluster_scheduling_policy",
    "Cluster Size": "launch__cluster_size",
    "Max Active Clusters": "launch__cluster_max_active",
    "Max Cluster Size": "launch__cluster_max_potential_size",
    "Stack Size": "launch__stack_size",
    "Uses Green Context": "launch__uses_green_context",
    "Enabled TPC IDs": "launch__tpc_enabled",
    "# SMs": "launch__sm_count",
    "# TPCs": "launch__tpc_count",
}
_UNITS = {"DRAM": "dram", "L1": "l1tex", "L2": "lts", "SM": "sm", "SMSP": "smsp"}
_OTHERS |= {f"Average {label} Active Cycles": f"{unit}__cycles_active.avg" for label, unit in _UNITS.items()}
_OTHERS |= {f"Total {label} Elapsed Cycles": f"{unit}__cycles_elapsed.sum" for label, unit in _UNITS.items()}

_NANOSECONDS = {"n": 1.0, "u": 1e3, "µ": 1e3, "μ": 1e3, "m": 1e6, "": 1e9}
_MULTIPLES = {"K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15}
_TIME = re.compile(r"([nuµμm]?)s(?:econd)?")
_SCALED = re.compile(r"([KMGTP])(byte|hz|Hz|cycle|sector|inst|request|warp|thread)s?")
_NAME_IN_LABEL = re.compile(r"(?:.*\()?((?:\w+[.:])*\w+_\w+(?:\.\w+)*)\)?", re.ASCII)


@cache
def metric_name(section: str, label: str, unit: str) -> str:
    if found := _NAME_IN_LABEL.fullmatch(label):
        return found[1]
    known = (_PERCENTAGES if unit == "%" else _OTHERS).get(label)
    return known or (f"{section}: {label}" if section else label)


@cache
def base_unit(unit: str) -> tuple[str, float]:
    """The base unit and the factor to it: durations are in ns, rates per second."""
    above, _, below = unit.partition("/")
    factor = 1.0
    if time := _TIME.fullmatch(above):
        above, factor = "ns", _NANOSECONDS[time[1]]
    elif scaled := _SCALED.fullmatch(above):
        above, factor = scaled[2].lower(), _MULTIPLES[scaled[1]]
    if time := _TIME.fullmatch(below):
        below, factor = "s", factor * 1e9 / _NANOSECONDS[time[1]]
    elif scaled := _SCALED.fullmatch(below):
        # ncu divides a value by 1,000 for "K" even below the line: 2,614 %/byte is printed as 2.61 %/Kbyte.
        below, factor = scaled[2], factor * _MULTIPLES[scaled[1]]
    return (f"{above}/{below}" if below else above), factor
