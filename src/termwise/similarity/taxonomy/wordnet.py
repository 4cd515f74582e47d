"""Finds, fetches and reads WordNet's database files."""

import os
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from termwise.errors import InputError
from termwise.similarity.taxonomy.source import Sense, Source
from termwise.similarity.words import ADJECTIVE, ADVERB, NOUN, VERB

URL = "https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/corpora/wordnet.zip"
CHECKSUM = "md5:b3f38606f626e54c6f060548546f71f0"
SYSTEM_FOLDERS = ("/usr/share", "/usr/local/share", "/usr/lib", "/usr/local/lib", sys.prefix)

_FILES = {NOUN: "noun", VERB: "verb", ADJECTIVE: "adj", ADVERB: "adv"}
_DATABASE = (
    *(form.format(kind) for form in ("data.{}", "index.{}", "{}.exc") for kind in _FILES.values()),
    "cntlist.rev",
)
_LETTERS = {"n": NOUN, "v": VERB, "a": ADJECTIVE, "s": ADJECTIVE, "r": ADVERB}
_KEY_DIGITS = {"1": NOUN, "2": VERB, "3": ADJECTIVE, "4": ADVERB, "5": ADJECTIVE}
_KIN = {"+", "\\", "<", "$", "&", "^"}
"""Derivation, pertainym, participle, verb group, similar-to and see-also."""
_MARKER = re.compile(r"\(.*\)$")


def _usual_places() -> Iterator[Path]:
    if folder := os.environ.get("WNSEARCHDIR"):
        yield Path(folder)
    yield from (Path(folder, "wordnet") for folder in SYSTEM_FOLDERS)
    homes = (str(Path.home()), os.environ.get("APPDATA"), *SYSTEM_FOLDERS)
    named = os.environ.get("NLTK_DATA", "").split(os.pathsep)
    for data in (
        *map(Path, filter(None, named)),
        *(Path(home, "nltk_data") for home in homes if home),
    ):
        yield from (Path(data, "corpora", name) for name in ("wordnet", "wordnet.zip"))
    yield user_cache_path("termwise") / "wordnet.zip"


def find() -> Path:
    """A folder or zip file of WordNet from its usual places, or else downloaded, once."""
    for place in _usual_places():
        if (place / "data.noun").is_file() or (place.suffix == ".zip" and place.is_file()):
            return place
    import pooch

    try:
        return Path(pooch.retrieve(URL, CHECKSUM, "wordnet.zip", user_cache_path("termwise")))
    except (OSError, ValueError) as error:
        problem = "its checksum was wrong" if isinstance(error, ValueError) else "that failed"
        raise InputError(
            f"WordNet is not installed; termwise tried to download it, but {problem}. Install "
            f"Debian's or Ubuntu's wordnet-base, or fetch {URL} and give that file, or a folder "
            "that holds data.noun, as the taxonomy"
        ) from error


def files(path: Path) -> list[Path]:
    """The database's files in a folder, or up to two folders down, whatever their names."""
    return [
        file for depth in range(3) for name in _DATABASE for file in path.glob("*/" * depth + name)
    ]


def _folder(path: Path) -> Traversable:
    held: list[Any]
    if path.is_dir():
        held = files(path)
    else:
        archive = zipfile.ZipFile(path)
        held = [zipfile.Path(archive, name) for name in archive.namelist()]
    folders = [file.parent for file in held if file.name == "data.noun"]
    if not folders:
        raise InputError("it holds no data.noun, so it is not WordNet's database")
    if len(folders) > 1 and path not in folders:
        raise InputError(f"it holds several WordNets; give one of {', '.join(map(str, folders))}")
    return folders[0]


def _records(file: Traversable) -> Iterator[str]:
    """The lines after the licence, which is indented."""
    from charset_normalizer import from_bytes

    data = file.read_bytes() if file.is_file() else b""
    text = str(from_bytes(data, threshold=1, cp_isolation=["utf_8", "latin_1"]).best() or "")
    return (line for line in text.split("\n") if line[:1].strip())


def _read(folder: Traversable) -> Source:
    source = Source(forgive_cycles=True)
    numbers: dict[tuple[int, str], int] = {}
    pointers: list[tuple[int, str, tuple[int, str], bool]] = []
    lexical: dict[tuple[str, int], str] = {}
    for kind, suffix in _FILES.items():
        for line in _records(folder / f"data.{suffix}"):
            head, _, gloss = line.partition(" | ")
            fields = head.split()
            end = 4 + 2 * int(fields[3], 16)
            lemmas = [_MARKER.sub("", lemma) for lemma in fields[4:end:2]]
            concept = source.add(", ".join(lemmas).replace("_", " "), gloss.strip(), kind)
            numbers[kind, fields[0]] = concept
            for lemma, number in zip(lemmas, fields[5:end:2], strict=True):
                lexical.setdefault((lemma.lower(), concept), f"{fields[1]}:{int(number, 16):02}")
            for at in range(end + 1, end + 1 + 4 * int(fields[end]), 4):
                target = _LETTERS[fields[at + 2]], fields[at + 1]
                pointers.append((concept, fields[at], target, fields[2] == "s"))

    heads: dict[int, str] = {}
    for concept, symbol, target, satellite in pointers:
        link = concept, numbers[target]
        if symbol == "&" and satellite:  # An adjective's cluster serves as its parent.
            heads[concept] = source.names[link[1]].split(", ")[0].lower().replace(" ", "_")
            source.parents.append(link)
        elif symbol[0] == "@":
            source.parents.append(link)
        elif symbol == "!":
            source.antonyms.append(link)
        elif symbol[0] != "~" and symbol != "&":
            (source.kin if symbol in _KIN else source.associates).append(link)

    # Counts are matched by sense key: the file's sense numbers are those of an older edition.
    uses = {}
    for key, _, count in map(str.split, _records(folder / "cntlist.rev")):
        lemma, _, rest = key.rpartition("%")
        digit, file, number, head, *_ = rest.split(":")
        uses[lemma, _KEY_DIGITS[digit], f"{file}:{number}", _MARKER.sub("", head)] = int(count)
    for kind, suffix in _FILES.items():
        for fields in map(str.split, _records(folder / f"index.{suffix}")):
            for rank, offset in enumerate(fields[-int(fields[2]) :]):
                lemma, concept = fields[0], numbers[kind, offset]
                count_key = lemma, kind, lexical.get((lemma, concept), ""), heads.get(concept, "")
                source.senses.append(Sense(lemma, concept, uses.get(count_key, 0), rank))
        for form, *bases in map(str.split, _records(folder / f"{suffix}.exc")):
            source.irregular += [(form, base, kind) for base in bases]
    return source


def read(path: Path) -> Source:
    try:
        return _read(_folder(path))
    except (LookupError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"it is a damaged copy of WordNet ({error!r})") from None
