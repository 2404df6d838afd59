"""The fields of a report that perfdb reads, after NVIDIA's "Report File Format"."""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

# Each field is "name number type"; `*` repeats it. Environments are not declared, so they are never read.
_RESULT = "thread 1 uint32, metrics {} MergedMetrics, rules {} bytes*, nvtx {} Nvtx, clock {} Clock"
_MESSAGES = {
    "FileHeader": "version 1 uint32",
    "BlockHeader": "sources 1 uint32, kernels 2 uint32, session 3 Session, strings 4 Strings,"
    " payload_size 5 uint32, process 6 Process, ranges 7 uint32, cmdlists 8 uint32, graphs 9 uint32",
    "Strings": "strings 1 bytes*",
    "Process": "id 1 uint32, name 3 bytes",
    "Session": "created 2 uint64, target 4 System, versions 8 Version*, settings 10 Settings, command_line 11 bytes",
    "System": "host 5 bytes",
    "Version": "provider 1 bytes, version 2 bytes",
    "Settings": "from_start 3 bool, filter 5 Filter, clock_control 8 bytes, replay_mode 11 bytes",
    "Filter": "kernel 1 bytes, kernel_id 3 bytes, skip 4 uint32, skip_before 5 uint32, count 6 uint32, nvtx 7 bytes",
    "kernel": _RESULT.format(13, 19, 21, 25)
    + ", mangled 5 bytes, demangled 7 bytes, grid 10 Size, block 11 Size, stream 23 uint32",
    "range": _RESULT.format(4, 20, 10, 12),
    "cmdlist": _RESULT.format(4, 21, 10, 13) + ", stream 12 uint32",
    "graph": _RESULT.format(4, 22, 10, 13) + ", stream 12 uint32",
    "Size": "x 1 uint64, y 2 uint64, z 3 uint64",
    "Clock": "locked 2 bool",
    # A repeated message that is declared single is merged: one list of names and one of values, made in C.
    "MergedMetrics": "names 1 uint32*, values 2 bytes*",
    "MergedValues": "doubles 3 double*, integers 5 uint64*",
    "KernelMetrics": "metrics 13 Metric*",
    "OtherMetrics": "metrics 4 Metric*",
    "Metric": "name 1 uint32, value 2 bytes",
    "Value": "text 1 bytes, single 2 float, double 3 double, narrow 4 uint32, wide 5 uint64",
    "Rule": "id 1 bytes, body 3 RuleBody",
    "RuleBody": "items 1 RuleItem*",
    "RuleItem": "message 1 RuleMessage, speedup 10 Speedup",
    "RuleMessage": "text 1 bytes, type 2 uint32, title 4 bytes",
    "Speedup": "type 1 uint32, value 2 double",
    "Nvtx": "domains 1 Domain*, threads 2 Thread*, start_end 3 StartEndDomain*, default_domain 4 uint64,"
    " process_scope 5 bool",
    "Domain": "id 1 uint64, name 2 bytes",
    "Thread": "id 1 uint32, domains 2 PushPopDomain*",
    "PushPopDomain": "id 1 uint64, ranges 3 PushPopRange*",
    "PushPopRange": "name 1 bytes, attributes 2 Attributes",
    "StartEndDomain": "id 1 uint64, ranges 3 StartEndRange*",
    "StartEndRange": "name 2 bytes, attributes 3 Attributes, thread 5 uint32",
    "Attributes": "category 2 uint32, color 3 Color, payload 4 Payload",
    "Color": "type 1 uint32, argb 2 uint32",
    "Payload": "wide 2 uint64, signed_wide 3 int64, double 4 double, narrow 5 uint32, signed 6 int32,"
    " single 7 float, text 8 bytes",
}


def _classes() -> dict[str, Any]:
    field_type = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="report.proto", package="report")
    for message_name, fields in _MESSAGES.items():
        message = file.message_type.add(name=message_name)
        for declaration in fields.split(","):
            name, number, kind = declaration.split()
            label = field_type.LABEL_REPEATED if kind.endswith("*") else field_type.LABEL_OPTIONAL
            field = message.field.add(name=name, number=int(number), label=label)
            if kind[0].isupper():
                field.type, field.type_name = field_type.TYPE_MESSAGE, f".report.{kind.rstrip('*')}"
            else:
                field.type = getattr(field_type, f"TYPE_{kind.rstrip('*').upper()}")
            if kind in ("uint32*", "uint64*", "double*"):
                field.options.packed = True
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return {name: message_factory.GetMessageClass(pool.FindMessageTypeByName(f"report.{name}")) for name in _MESSAGES}


MESSAGES = _classes()


def string(field: bytes) -> str:
    return field.decode(errors="replace")
