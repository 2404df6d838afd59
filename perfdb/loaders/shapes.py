"""The rows that loaders produce. Each shape fills the table of its name in `schema/facts.sql`."""

from typing import NamedTuple

Names = tuple[str, ...]


class Metadata(NamedTuple):
    key: str
    value: str


class Issues(NamedTuple):
    issue: str
    message: str  # goes on from the file's name


class Arguments(NamedTuple):
    argument: str
    fingerprint: int


class Texts(NamedTuple):
    text_id: int
    text: str


class KernelNames(NamedTuple):
    name_id: int
    signature: str
    skeleton_id: int
    parameters_id: int | None
    scopes: Names
    labels: Names


class Metrics(NamedTuple):
    metric_id: int
    metric: str
    printed_unit: str | None
    vendor: str


class Paths(NamedTuple):
    path_id: int
    path: Names
    apis: Names


class DeviceAttributes(NamedTuple):
    device_key: int
    attribute: str
    value: float | None
    text: str | None


class Launches(NamedTuple):
    ordinal: int
    kind: str
    name_id: int
    path_id: int
    device_key: int | None = None
    grid_size: int | None = None
    block_size: int | None = None
    process_id: int | None = None
    thread_id: int | None = None
    stream: int | None = None
    is_average: bool = False


class StackRanges(NamedTuple):
    path_id: int
    domain: str
    style: str
    depth: int | None
    name: str
    thread_id: int | None = None
    color: int | None = None
    payload: str | None = None
    category: int | None = None


class RuleMessages(NamedTuple):
    ordinal: int
    rule: str
    severity: str
    message: str
    title: str | None = None
    speedup_pct: float | None = None
    speedup_scope: str | None = None


class InstructionValues(NamedTuple):
    path_id: int
    name_id: int
    instruction: int
    site_id: int | None
    metric_id: int
    value: float


class InstructionLaunches(NamedTuple):
    path_id: int
    name_id: int
    launches: int


class OpcodeCounts(NamedTuple):
    path_id: int
    name_id: int
    opcode: str
    value: float


class SourceSites(NamedTuple):
    site_id: int
    depth: int
    file: str
    line: int


class SourceTexts(NamedTuple):
    file: str
    line: int
    text: str


class TreeRecords(NamedTuple):
    position: int
    path_id: int
    rank: int | None
    activity: str | None
    name_id: int | None
    calls: int | None = None
    cpu_s: float | None = None
    cpu_inclusive_s: float | None = None
    cpu_min_s: float | None = None
    cpu_mean_s: float | None = None
    cpu_max_s: float | None = None
    gpu_s: float | None = None
    gpu_inclusive_s: float | None = None
    gpu_min_s: float | None = None
    gpu_mean_s: float | None = None
    gpu_max_s: float | None = None


class RecordValues(NamedTuple):
    position: int
    metric: str
    value: float
    merge_rule: str | None


class Ranges(NamedTuple):
    process_id: int
    thread_id: int
    start_ns: int
    end_ns: int
    name: str
    domain: str
    style: str
    color: int | None = None
    payload: str | None = None
    category: int | None = None
    left_open: bool = False
    path_id: int | None = None


class OpenPaths(NamedTuple):
    process_id: int
    thread_id: int
    since_ns: int
    path_id: int


class ApiCalls(NamedTuple):
    process_id: int
    thread_id: int
    start_ns: int
    end_ns: int
    correlation: int
    name_id: int


class GpuActivities(NamedTuple):
    process_id: int
    correlation: int
    start_ns: int
    end_ns: int
    device: int
    stream: int
    name_id: int
    activity: str
    grid_size: int | None = None
    block_size: int | None = None
    bytes: int | None = None
    operator_id: int | None = None
    operator_call: int | None = None
    inputs_id: int | None = None
    source_memory: str | None = None
    target_memory: str | None = None


class Clocks(NamedTuple):
    origin_ns: int


class Threads(NamedTuple):
    process_id: int
    thread_id: int
    name: str | None


class HostOperators(NamedTuple):
    process_id: int
    thread_id: int
    start_ns: int
    end_ns: int
    name_id: int


class OperatorInputs(NamedTuple):
    inputs_id: int
    shapes: Names
    types: Names
    constants: Names


class Collectives(NamedTuple):
    process_id: int
    correlation: int
    operation: str
    process_group: str | None
    group_size: int | None
    elements: int | None
    element_type: str | None


class CpuLoops(NamedTuple):
    position: int
    name: str
    data_types: str | None
    self_time_s: float | None
    elapsed_s: float | None
    gflop: float | None
    l1_gb: float | None
    l2_gb: float | None
    l3_gb: float | None
    dram_gb: float | None


class CpuRoofs(NamedTuple):
    name: str
    per_second: float
