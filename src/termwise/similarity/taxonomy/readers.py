"""Reads MeSH's tree file, OBO ontologies and child,parent tables."""

import io
import re
import unicodedata
from pathlib import Path

from termwise.errors import InputError
from termwise.similarity.taxonomy.source import Sense, Source
from termwise.similarity.words import NOUN
from termwise.tables.files import TableFile
from termwise.tables.table import Table, format_names

_MESH_LINE = re.compile(r"(.*\S)\s*;\s*([A-Z][0-9]{2}(?:\.[0-9]+)*)")
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"\s*(\w*)')


def _mesh(text: str, entry_terms: list[Path]) -> Source:
    """Each tree number is a concept, so a descriptor in several trees has several senses."""
    source, numbers = Source(), dict[str, int]()
    places: dict[str, list[int]] = {}
    for row, line in enumerate(text.splitlines(), 1):
        if match := _MESH_LINE.fullmatch(line.strip()):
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
            source.senses += [
                Sense(term, at) for at in places.get(descriptor.strip().casefold(), ())
            ]
    return source


def _obo(text: str) -> Source:
    import obonet

    try:
        graph = obonet.read_obo(io.StringIO(text), ignore_obsolete=False)
    except (KeyError, ValueError) as error:
        raise InputError(f"it is a damaged OBO file ({str(error).strip()[:100]})") from None
    source, numbers = Source(), {}
    successors: dict[str, list[str]] = {}
    for key, term in graph.nodes(data=True):
        for retired in term.get("alt_id", ()):
            successors.setdefault(retired, []).append(key)
        if term.get("is_obsolete") == "true":
            successors.setdefault(key, []).extend(term.get("replaced_by", ()))

    def current(key: str) -> list[str]:
        """The terms in use that an identifier stands for, through any chain of replacements."""
        found = [key]
        for old in found:
            found += [new for new in successors.get(old, ()) if new not in found]
        return [key for key in found if key in numbers]

    for key, term in graph.nodes(data=True):
        if term.get("is_obsolete") == "true" or (not term and key in successors):
            continue
        definition = _QUOTED.match(term.get("def", ""))
        name = term.get("name", key)
        numbers[key] = concept = source.add(name, definition[1] if definition else "")
        source.senses += [Sense(name, concept), Sense(key, concept)]
        for synonym in filter(None, map(_QUOTED.match, term.get("synonym", ()))):
            source.senses.append(Sense(synonym[1], concept, rank=int(synonym[2] != "EXACT")))
    for child, parent, relation in graph.edges(keys=True):
        links = source.parents if relation == "is_a" else source.associates
        if child in numbers:
            above = [parent] if parent in numbers else current(parent)
            links += [(numbers[child], numbers[key]) for key in above if key != child]
    # A retired identifier is looked up as another form of the current one.
    retired_keys = (key for key in successors if key not in numbers)
    source.irregular += [(old, new, NOUN) for old in retired_keys for new in current(old)]
    return source


def _table(table: Table) -> Source:
    if not (table.has("child") and table.has("parent")):
        raise InputError(
            "it is not a taxonomy: expected WordNet, MeSH's mtrees file, an OBO file, or a table "
            f"with the columns child and parent (this has {format_names(table.names)})"
        )
    source, numbers = Source(), dict[str, int]()

    def concept(name: str) -> int:
        key = " ".join(unicodedata.normalize("NFKC", name).casefold().rstrip(".").split())
        if key not in numbers:
            numbers[key] = source.add(name)
            source.senses.append(Sense(name, numbers[key]))
        return numbers[key]

    def cells(name: str) -> list[str]:
        given = table.cells(name).tolist() if table.has(name) else [""] * table.rows
        return [cell or "" for cell in given]

    columns = map(cells, ("child", "parent", "definition", "synonyms"))
    for row, (child, parent, definition, synonyms) in enumerate(zip(*columns, strict=True)):
        if not (child or parent or definition or synonyms):
            continue
        if not child:
            raise InputError(f"{table.places([row])} has no child")
        number = concept(child)
        source.glosses[number] = definition or source.glosses[number]
        source.senses += [Sense(synonym, number) for synonym in synonyms.split("|")]
        if parent and concept(parent) != number:
            source.parents.append((number, concept(parent)))
    return source


def read(path: Path, entry_terms: list[Path]) -> Source:
    """The format of a text file is told by its content."""
    file = TableFile(path)
    text = "" if path.suffix.lower() in (".xlsx", ".xlsm", ".parquet") else file.text()
    if re.search(r"^\[Term\]\s*$", text, re.MULTILINE):
        return _obo(text)
    if _MESH_LINE.fullmatch(text.lstrip()[:1000].partition("\n")[0].strip()):
        return _mesh(text, entry_terms)
    return _table(file.whole())
