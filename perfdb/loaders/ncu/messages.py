"""The messages of `report.proto`, from its compiled form."""

from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2, message_factory

_COMPILED = descriptor_pb2.FileDescriptorSet.FromString(Path(__file__).with_name("report.desc").read_bytes())
MESSAGES: dict[str, Any] = {
    name.removeprefix("report."): kind for name, kind in message_factory.GetMessages(_COMPILED.file).items()
}


def string(field: bytes) -> str:
    return field.decode(errors="replace")
