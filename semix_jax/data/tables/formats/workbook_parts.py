"""The XML parts of a workbook, as trees that keep their namespace prefixes.

ElementTree's own parser renames prefixes and drops those that no tag uses. Excel lists some of
them in an attribute, and calls a file without them damaged.
"""

import posixpath
import re
import zipfile
from collections.abc import Callable
from typing import IO, NamedTuple, Self
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers import expat

_MERGED = re.compile(rb"""mergeCell\s[^<>]*?ref=["']([$A-Z\d:]+)""")


class Area(NamedTuple):
    """A range of cells, with both its ends. Rows count from 1, and columns from 0."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def of(cls, reference: str) -> Self:
        """Takes a range such as A1:C9."""
        from openpyxl.utils.cell import range_boundaries

        left, top, right, bottom = (end or 1 for end in range_boundaries(reference))
        return cls(top, left - 1, bottom, right - 1)

    def meets(self, other: "Area") -> bool:
        shares_rows = self.top <= other.bottom and other.top <= self.bottom
        return shares_rows and self.left <= other.right and other.left <= self.right


def letters(column: int) -> str:
    from openpyxl.utils.cell import get_column_letter

    return get_column_letter(column + 1)


def sheet_named(archive: zipfile.ZipFile, title: str) -> tuple[str, Element, str]:
    """Returns the name of the workbook's own part, its tree, and the name of a sheet's part."""
    (book_part,) = _related(archive, "", "officeDocument").values()
    book = parse(archive.open(book_part))
    (sheet,) = (each for each in find(book, "sheet") if each.get("name") == title)
    (link,) = (value for name, value in sheet.items() if name.endswith(":id"))
    return book_part, book, _related(archive, book_part, "worksheet")[link]


def tables(archive: zipfile.ZipFile, sheet: str) -> dict[str, Element]:
    """Returns what Excel calls tables, by the names of their parts."""
    return {part: parse(archive.open(part)) for part in _related(archive, sheet, "table").values()}


def merged(sheet: bytes) -> list[Area]:
    return [Area.of(reference.decode()) for reference in _MERGED.findall(sheet)]


def parse(part: IO[bytes], take_row: Callable[[Element], None] | None = None) -> Element:
    """Reads and closes a part. A sheet's rows go to `take_row`, and not into the tree."""
    builder, parser, parents = ElementTree.TreeBuilder(), expat.ParserCreate(), list[Element]()

    def end(name: str) -> None:
        builder.end(name)
        element = parents.pop()
        if take_row and parents and tag(parents[-1]) == "sheetData":
            parents[-1].remove(element)
            take_row(element)

    parser.StartElementHandler = lambda name, given: parents.append(builder.start(name, given))
    parser.EndElementHandler, parser.CharacterDataHandler = end, builder.data
    with part:
        parser.ParseFile(part)
    return builder.close()


def serialised(element: Element) -> bytes:
    # A bare carriage return would be read back as a line feed.
    return ElementTree.tostring(element, "unicode").replace("\r", "&#13;").encode()


def tag(element: Element) -> str:
    return element.tag.rpartition(":")[2]


def find(parent: Element, name: str) -> list[Element]:
    return [element for element in parent.iter() if tag(element) == name]


def add(parent: Element, name: str, attributes: dict[str, str] | None = None) -> Element:
    """Adds a child in its parent's namespace."""
    prefix = parent.tag.removesuffix(tag(parent))
    return ElementTree.SubElement(parent, prefix + name, attributes or {})


def _related(archive: zipfile.ZipFile, part: str, kind: str) -> dict[str, str]:
    """Returns the parts of one kind that a part links to, by the ids of the links."""
    folder, name = posixpath.split(part)
    if (links := posixpath.join(folder, "_rels", f"{name}.rels")) not in archive.namelist():
        return {}
    return {
        link.attrib["Id"]: posixpath.normpath(posixpath.join("/", folder, link.attrib["Target"]))[
            1:
        ]
        for link in parse(archive.open(links))
        if link.attrib["Type"].endswith(f"/{kind}")
    }
