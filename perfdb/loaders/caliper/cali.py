"""Caliper's own format: lines that define a tree of attribute values, and records that point into it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from perfdb.errors import BadProfile
from perfdb.loaders import limits, text
from perfdb.loaders.caliper.metadata import variables_in
from perfdb.loaders.caliper.records import Attribute, Record, to_profile
from perfdb.loaders.formats import Options
from perfdb.loaders.profile import Profile

# Nodes that every stream takes as given: the types, and the attributes that describe attributes.
_TYPES = {0: "usr", 1: "int", 2: "uint", 3: "string", 4: "addr", 5: "double", 6: "bool", 7: "type", 11: "ptr"}
_NAME, _TYPE, _PROPERTIES = 8, 9, 10
_HIDDEN, _NESTED, _GLOBAL, _AGGREGATABLE = 128, 256, 512, 2048
_API_ATTRIBUTES = {"cupti.runtimeAPI", "cupti.driverAPI", "mpi.function", "rocm.api"}

_ESCAPES = {"\\\\": "\x01", "\\,": "\x02", "\\=": "\x03"}
_RESTORE = str.maketrans("\x01\x02\x03", "\\,=")
_ESCAPE = re.compile(r"\\(.)")


class _Node(NamedTuple):
    attribute: int
    data: str
    parent: int | None
    depth: int


class _Definition(NamedTuple):
    attribute: Attribute
    is_number: bool
    properties: int
    is_adiak: bool


def read(path: Path, options: Options) -> Profile:
    stream = _Stream()
    for number, line in enumerate(text.lines(text.read_text(path)), 1):
        if line.strip():
            try:
                stream.feed(_fields(line))
            except (KeyError, IndexError, ValueError) as error:
                raise BadProfile(f"is cut short or damaged at line {number}; collect it again") from error
    if not stream.ended and any(record.path or record.apis or record.functions for record in stream.records):
        raise BadProfile("is cut short: it lacks the globals that Caliper writes last; collect it again")
    return to_profile(stream.records, stream.globals, stream.variables)


def _fields(line: str) -> dict[str, list[str]]:
    if "\\" not in line:
        return {key: values for key, *values in (field.split("=") for field in line.split(","))}
    # Caliper writes no control characters, so they can stand in for the escaped separators.
    line = _ESCAPE.sub(lambda found: _ESCAPES.get(found[0]) or found[1].replace("n", "\n"), line)
    fields = (field.split("=") for field in line.split(","))
    return {key: [value.translate(_RESTORE) for value in values] for key, *values in fields}


class _Stream:
    def __init__(self) -> None:
        self._nodes = {node_id: _Node(_TYPE, name, None, 1) for node_id, name in _TYPES.items()}
        self._nodes[_NAME] = _Node(_NAME, "cali.attribute.name", 3, 2)
        self._nodes[_TYPE] = _Node(_NAME, "cali.attribute.type", 7, 2)
        self._nodes[_PROPERTIES] = _Node(_NAME, "cali.attribute.prop", 1, 2)
        self._definitions: dict[int, _Definition] = {}
        self._last_node: int | None = None
        self.records: list[Record] = []
        self.globals: dict[str, str] = {}
        self.variables: set[str] = set()
        self.ended = False

    def feed(self, fields: dict[str, list[str]]) -> None:
        kind = fields["__rec"][0].strip()
        self.ended = False
        if kind == "node":
            self._add_node(fields)
        elif kind == "ctx":
            self.records.append(self._record(fields))
        elif kind == "globals":
            self.globals |= {known.attribute.name: data for known, data in self._entries(fields)}
            for reference in fields.get("ref", []):
                chain = (known for known, _ in self._entries({"ref": [reference]}))
                self.variables.update(
                    variables_in((k.attribute.name, not k.is_number and not k.is_adiak) for k in chain)
                )
            # A node is written just before the record that needs it, so a whole line uses the last one.
            used = {int(node_id) for node_id in fields.get("ref", []) + fields.get("attr", [])}
            self.ended = self._last_node is None or self._last_node in used
        else:
            raise ValueError(kind)
        if kind != "node":
            self._last_node = None

    def _add_node(self, fields: dict[str, list[str]]) -> None:
        node_id = int(fields["id"][0])
        parent = int(fields["parent"][0]) if "parent" in fields else None
        # A parent must come first and a node must not change, which rules out cycles.
        depth = 1 if parent is None else self._nodes[parent].depth + 1
        node = _Node(int(fields["attr"][0]), "=".join(fields.get("data", [])), parent, depth)
        if self._nodes.setdefault(node_id, node) != node and node_id > max(_TYPES):
            raise BadProfile(f"defines node {node_id} twice, as when files are joined; load each one alone")
        if depth > 8 * limits.NESTING:  # globals chain up too, and are not regions
            limits.check_nesting(depth)
        self._last_node = node_id

    def _ancestry(self, node_id: int | None) -> list[_Node]:
        chain = []
        while node_id is not None:
            chain.append(self._nodes[node_id])
            node_id = chain[-1].parent
        return chain[::-1]

    def _definition(self, node_id: int) -> _Definition:
        if node_id not in self._definitions:
            facts = {self._nodes[node.attribute].data: node.data for node in self._ancestry(node_id)}
            properties = int(facts.get("cali.attribute.prop", 0))
            attribute = Attribute(
                facts["cali.attribute.name"],
                facts.get("attribute.alias", ""),
                facts.get("attribute.unit") or facts.get("time.unit", ""),
                hidden=bool(properties & _HIDDEN),
                adds_up=bool(properties & _AGGREGATABLE) or "class.aggregatable" in facts,
            )
            is_number = facts["cali.attribute.type"] in ("int", "uint", "double")
            self._definitions[node_id] = _Definition(attribute, is_number, properties, "adiak.type" in facts)
        return self._definitions[node_id]

    def _entries(self, fields: dict[str, list[str]]) -> Iterator[tuple[_Definition, str]]:
        for reference in fields.get("ref", []):
            for node in self._ancestry(int(reference)):
                yield self._definition(node.attribute), node.data
        for attribute, data in zip(fields.get("attr", []), fields.get("data", []), strict=True):
            yield self._definition(int(attribute)), data

    def _record(self, fields: dict[str, list[str]]) -> Record:
        record = Record()
        path: list[str] = []
        apis: list[str] = []
        for (attribute, is_number, properties, _), data in self._entries(fields):
            if properties & _NESTED and not attribute.hidden:
                (apis if attribute.name in _API_ATTRIBUTES else path).append(data)
                limits.check_nesting(len(path) + len(apis))
            elif attribute.name == "source.function#callpath.address":
                record.functions += (data,)
            elif is_number and not properties & _GLOBAL:
                record.numbers[attribute] = float(data)
            else:
                record.labels[attribute.name] = data
        record.path, record.apis = tuple(path), tuple(apis)
        return record
