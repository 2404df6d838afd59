"""The line table of a cubin.

pyelftools reads the ELF and the table's header. It knows neither NVIDIA's relocations nor the opcode that marks
inlined code, so the table's program is run here.
"""

import io
import posixpath
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from elftools.dwarf.structs import DWARFStructs
from elftools.elf.elffile import ELFFile

from perfdb.loaders import limits

Chain = tuple[tuple[str, int], ...]  # files and lines, from the outermost caller
_EXTENDED, _COPY, _ADVANCE_PC, _ADVANCE_LINE, _SET_FILE, _CONST_ADD_PC, _FIXED_ADVANCE_PC = 0, 1, 2, 3, 4, 8, 9
_END_SEQUENCE, _SET_ADDRESS, _INLINED_AT = 1, 2, 0x90


class Place(NamedTuple):
    section: int
    offset: int


class LineTable:
    """Raises whatever a damaged binary makes it raise."""

    def __init__(self, binary: bytes) -> None:
        elf: Any = ELFFile(io.BytesIO(binary))
        sections = {section.name: section for section in elf.iter_sections()}
        self.functions: dict[str, tuple[Place, int]] = {}  # with the size of its section
        self._rows: dict[int, dict[int, Chain]] = defaultdict(dict)
        if ".debug_line" in sections:
            symbols = list(sections[".symtab"].iter_symbols())
            sizes = {at: section["sh_size"] for at, section in enumerate(elf.iter_sections())}
            places = [Place(symbol["st_shndx"], symbol["st_value"]) for symbol in symbols]
            self.functions = {
                s.name: (at, sizes[at.section]) for s, at in zip(symbols, places, strict=True) if at.section in sizes
            }
            targets = {
                entry["r_offset"]: (places[entry["r_info_sym"]], entry["r_addend"] if entry.is_RELA() else None)
                for name in sections.keys() & {".rel.debug_line", ".rela.debug_line"}
                for entry in sections[name].iter_relocations()
            }
            for place, chain in _rows(sections[".debug_line"].data(), targets):
                self._rows[place.section][place.offset] = chain  # the last at an address is the innermost
        self._offsets = {section: sorted(rows) for section, rows in self._rows.items()}

    def chain(self, place: Place) -> Chain:
        offsets = self._offsets.get(place.section, [])
        at = bisect_right(offsets, place.offset)
        return self._rows[place.section][offsets[at - 1]] if at else ()


def _rows(table: bytes, targets: dict[int, tuple[Place, int | None]]) -> Iterator[tuple[Place, Chain]]:
    stream = io.BytesIO(table)
    structs: Any = DWARFStructs(little_endian=True, dwarf_format=32, address_size=8)
    while (start := stream.tell()) < len(table):
        header = structs.Dwarf_lineprog_header.parse_stream(stream)
        if header.version > 4:
            raise ValueError(f"DWARF {header.version}")
        folders = [b"", *header.include_directory]
        files = [posixpath.join(folders[one.dir_index], one.name).decode(errors="replace") for one in header.file_entry]
        stream.seek(start + 10 + header.header_length)
        end = start + 4 + header.unit_length
        while stream.tell() < end:
            yield from _sequence(stream, header, files, targets)
        stream.seek(end)


def _sequence(
    stream: io.BytesIO, header: Any, files: list[str], targets: dict[int, tuple[Place, int | None]]
) -> Iterator[tuple[Place, Chain]]:
    section, address, file, line, caller = -1, 0, 1, 1, 0
    chains: list[Chain] = [()]
    while True:
        opcode = stream.read(1)[0]
        if opcode >= header.opcode_base:
            steps, lines = divmod(opcode - header.opcode_base, header.line_range)
            address += steps * header.minimum_instruction_length
            line += header.line_base + lines
        elif opcode == _EXTENDED:
            after = _number(stream) + stream.tell()
            kind = stream.read(1)[0]
            if kind == _END_SEQUENCE:
                return
            if kind == _SET_ADDRESS:
                (section, base), addend = targets.get(stream.tell(), (Place(-1, 0), 0))
                address = base + (int.from_bytes(stream.read(8), "little") if addend is None else addend)
            elif kind == _INLINED_AT:
                caller = _number(stream)
            stream.seek(after)
        elif opcode == _ADVANCE_PC:
            address += _number(stream) * header.minimum_instruction_length
        elif opcode == _ADVANCE_LINE:
            line += _number(stream, signed=True)
        elif opcode == _SET_FILE:
            file = _number(stream)
        elif opcode == _CONST_ADD_PC:
            address += (255 - header.opcode_base) // header.line_range * header.minimum_instruction_length
        elif opcode == _FIXED_ADVANCE_PC:
            address += int.from_bytes(stream.read(2), "little")
        else:
            for _ in range(header.standard_opcode_lengths[opcode - 1]):
                _number(stream)
        if opcode == _COPY or opcode >= header.opcode_base:
            chains.append((*chains[caller][-limits.NESTING :], (files[file - 1], line if 0 < line < 1 << 31 else 0)))
            yield Place(section, address), chains[-1]


def _number(stream: io.BytesIO, *, signed: bool = False) -> int:
    """LEB128."""
    value = 0
    for shift in range(0, 70, 7):
        byte = stream.read(1)[0]
        value |= (byte & 127) << shift
        if byte < 128:
            return value - (128 << shift) if signed and byte & 64 else value
    raise ValueError("a number without an end")
