"""What every reader produces: concepts, their names, and the links between them."""

from dataclasses import dataclass, field
from typing import NamedTuple

from termwise.similarity.words import NOUN


class Sense(NamedTuple):
    """One meaning of a term."""

    term: str
    concept: int
    uses: int = 0
    """How often a corpus uses the term in this sense."""
    rank: int = 0
    """Its place among the term's senses, commonest first; 0 for all if that is unknown."""


@dataclass
class Source:
    names: list[str] = field(default_factory=list)
    glosses: list[str] = field(default_factory=list)
    kinds: list[int] = field(default_factory=list)
    senses: list[Sense] = field(default_factory=list)
    parents: list[tuple[int, int]] = field(default_factory=list)
    """Pairs of child and parent."""
    kin: list[tuple[int, int]] = field(default_factory=list)
    """Concepts of nearly one meaning, such as a verb and the noun derived from it."""
    associates: list[tuple[int, int]] = field(default_factory=list)
    """Concepts related in any other way, such as a part and its whole."""
    antonyms: list[tuple[int, int]] = field(default_factory=list)
    irregular: list[tuple[str, str, int]] = field(default_factory=list)
    """An inflected form, its base and its part of speech."""
    forgive_cycles: bool = False

    def add(self, name: str, gloss: str = "", kind: int = NOUN) -> int:
        """Add a concept, and give its number."""
        self.names.append(name)
        self.glosses.append(gloss)
        self.kinds.append(kind)
        return len(self.names) - 1
