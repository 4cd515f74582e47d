"""From a name or a path to a Taxonomy, by way of the cache."""

import hashlib
import os
from functools import lru_cache
from pathlib import Path

from platformdirs import user_cache_path

from termwise.errors import InputError
from termwise.similarity.taxonomy import wordnet
from termwise.similarity.taxonomy.source import Source
from termwise.similarity.taxonomy.store import Store
from termwise.similarity.taxonomy.taxonomy import Taxonomy
from termwise.similarity.words import Splitter, split

Location = str | os.PathLike[str]

INDEX_VERSION = 2
"""Part of the cache's key. Raise it with any change to what an index holds."""
_WORTH_CACHING = 300_000
"""Smaller files are indexed afresh, in under a second."""


def _entry_terms(path: Path) -> list[Path]:
    """Files beside a MeSH tree file with a descriptor, a tab and an entry term on each line."""
    return sorted(path.parent.glob("*entry[-_]terms*")) if "mtrees" in path.name else []


def _read(path: Path) -> Source:
    if path.is_dir() or path.suffix.lower() == ".zip":
        return wordnet.read(path)
    from termwise.similarity.taxonomy import readers

    return readers.read(path, _entry_terms(path))


@lru_cache(maxsize=4)
def _open(path: Path, stamps: tuple[tuple[int, int], ...], split: Splitter) -> Taxonomy:
    identity = INDEX_VERSION, str(path), stamps, split.__name__
    key = hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
    large = sum(size for size, _ in stamps) > _WORTH_CACHING
    folder = user_cache_path("termwise") / f"taxonomy-{key}" if large else None
    try:
        return Taxonomy(Store(folder, path.name), lambda: _read(path), split)
    except InputError as error:
        raise InputError(f"cannot use {path} as a taxonomy: {error}") from None


def _locate(location: Location) -> Path:
    path = (wordnet.find() if str(location).lower() == "wordnet" else Path(location)).resolve()
    if not path.exists():
        raise InputError(f"there is no taxonomy at {location}; give 'wordnet' or a path")
    return path


def source_files(location: Location) -> list[Path]:
    """The files that a taxonomy is read from."""
    path = _locate(location)
    return wordnet.files(path) if path.is_dir() else [path, *_entry_terms(path)]


def open_taxonomy(location: Location = "wordnet", split: Splitter = split) -> Taxonomy:
    """Open "wordnet", a WordNet folder or zip file, MeSH's tree file, an OBO file or a table."""
    path = _locate(location)
    stamps = tuple((s.st_size, s.st_mtime_ns) for s in map(Path.stat, source_files(path)))
    return _open(path, stamps, split)
