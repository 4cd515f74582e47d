"""Reads MeSH's tree file, OBO ontologies and child,parent tables."""

import io
import re
import unicodedata
from pathlib import Path

from termwise.errors import InputError
from termwise.similarity.taxonomy.source import Sense, Source
from termwise.tables.files import TableFile
from termwise.tables.table import Table, listed

_MESH_LINE = re.compile(r"(.+);([A-Z][0-9]{2}(?:\.[0-9]+)*)\s*")
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"\s*(\w*)')


def _mesh(text: str, entry_terms: list[Path]) -> Source:
    """Each tree number is a concept, so a descriptor in several trees has several senses."""
    source, numbers = Source(), dict[str, int]()
    places: dict[str, list[int]] = {}
    for row, line in enumerate(text.splitlines(), 1):
        if match := _MESH_LINE.fullmatch(line):
            numbers[match[2]] = concept = source.add(match[1])
            places.setdefault(match[1].casefold(), []).append(concept)
            source.senses.append(Sense(match[1], concept))
        elif line.strip():
            raise InputError(f"line {row} is not of MeSH's form Name;TreeNumber: {line[:60]!r}")
    for letter in sorted({number[0] for number in numbers}):
        numbers[letter] = source.add(f"category {letter}")
    for number, concept in numbers.items():
        above = number
        while len(above) > 1 and (above == number or above not in numbers):
            above = above.rpartition(".")[0] or above[0]
        if above != number:
            source.parents.append((concept, numbers[above]))
    for path in entry_terms:
        for descriptor, _, term in (
            line.partition("\t") for line in TableFile(path).text().splitlines()
        ):
            source.senses += [Sense(term, at) for at in places.get(descriptor.casefold(), ())]
    return source


def _obo(text: str) -> Source:
    import obonet

    try:
        graph = obonet.read_obo(io.StringIO(text))
    except (KeyError, ValueError) as error:
        raise InputError(f"it is a damaged OBO file ({str(error).strip()[:100]})") from None
    source, numbers = Source(), {}
    for key, term in graph.nodes(data=True):
        definition = _QUOTED.match(term.get("def", ""))
        name = term.get("name", key)
        numbers[key] = concept = source.add(name, definition[1] if definition else "")
        source.senses += [Sense(name, concept), Sense(key, concept)]
        for synonym in filter(None, map(_QUOTED.match, term.get("synonym", ()))):
            source.senses.append(Sense(synonym[1], concept, rank=int(synonym[2] != "EXACT")))
    for child, parent, relation in graph.edges(keys=True):
        links = source.parents if relation == "is_a" else source.associates
        links.append((numbers[child], numbers[parent]))
    return source


def _table(table: Table) -> Source:
    if not (table.has("child") and table.has("parent")):
        raise InputError(
            "it is not a taxonomy: expected WordNet, MeSH's mtrees file, an OBO file, or a table "
            f"with the columns child and parent (this has {listed(table.names)})"
        )
    source, numbers = Source(), dict[str, int]()

    def concept(name: str) -> int:
        key = " ".join(unicodedata.normalize("NFKC", name).casefold().rstrip(".").split())
        if key not in numbers:
            numbers[key] = source.add(name)
            source.senses.append(Sense(name, numbers[key]))
        return numbers[key]

    def cells(name: str) -> list[str]:
        return table.cells(name).tolist() if table.has(name) else [""] * table.rows

    columns = map(cells, ("child", "parent", "definition", "synonyms"))
    for row, (child, parent, definition, synonyms) in enumerate(zip(*columns, strict=True)):
        if not child:
            raise InputError(f"{table.places([row])} has no child")
        number = concept(child)
        source.glosses[number] = definition or source.glosses[number]
        source.senses += [Sense(synonym, number) for synonym in synonyms.split("|")]
        if parent and concept(parent) != number:
            source.parents.append((number, concept(parent)))
    return source


def read(path: Path, entry_terms: list[Path]) -> Source:
    """The format is told by the content."""
    text = TableFile(path).text()
    if re.search(r"^\[Term\]\s*$", text, re.MULTILINE):
        return _obo(text)
    if _MESH_LINE.fullmatch(text.lstrip()[:1000].partition("\n")[0]):
        return _mesh(text, entry_terms)
    return _table(TableFile(path).whole())
