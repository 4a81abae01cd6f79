"""The XML parts of a workbook, as trees that keep their namespace prefixes.

ElementTree's own parser renames prefixes and drops those that no tag uses. Excel lists some of
them in an attribute, and calls a file without them damaged.
"""

import posixpath
import zipfile
from collections.abc import Callable
from typing import IO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers import expat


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


def related(archive: zipfile.ZipFile, part: str, kind: str) -> dict[str, str]:
    """Returns the parts of one kind that a part links to, by the ids of the links."""
    folder, name = posixpath.split(part)
    if (links := posixpath.join(folder, "_rels", f"{name}.rels")) not in archive.namelist():
        return {}
    return {
        link.attrib["Id"]: posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip(
            "/"
        )
        for link in parse(archive.open(links))
        if link.attrib["Type"].endswith(f"/{kind}")
    }
