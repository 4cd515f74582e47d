"""Small differences that change a text's meaning: negation, numbers and symbols."""

import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal
from difflib import SequenceMatcher

import numpy as np

from termwise.similarity.measures.units import Units
from termwise.similarity.taxonomy.lexicon import Lexicon
from termwise.similarity.words import MINUS, is_content, is_symbol

Contrast = tuple[list[str], list[str]]
"""What sets the left text apart, and what the right."""

_NEGATION = re.compile(
    r"""\b(?: not(?!\ only\b) | no | non | nor | neither | never | none | nobody | nothing | nowhere
    | without | w\ o | hardly | scarcely | barely | seldom | rarely | unable | absent | absence
    | lack(?:s|ed|ing)? | den(?:y|ies|ied|ying) | (?:fail|refus)(?:e|e?s|ed|ing|ure|al)?\ to
    | negative\ for | (?:free|devoid)\ (?:of|from) | rule[sd]?\ out
    | (?:do|does|did|is|are|was|were|has|have|had|ca|wo|ai|could|should|would|must)nt )\b""",
    re.VERBOSE,
)
_NEGATIVE_PREFIX = re.compile("(?:un|in|im|il|ir|non|dis|ab|a)(?=...)")
_NUMBER_WORDS = dict(
    zip(
        """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
        fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty
        ninety hundred thousand million billion trillion""".split(),  # noqa: SIM905
        [*range(20), *range(20, 101, 10), 10**3, 10**6, 10**9, 10**12],
        strict=True,
    )
)
_DIGITS = re.compile(r"\d+(?:\.\d+)?")


def _unprefixed(words: list[str], other: list[str], lexicon: Lexicon) -> list[str]:
    """The words, with "unfit" as "not fit" if that is its meaning and the other text has "fit"."""

    def spelt_out(word: str) -> list[str]:
        prefix = _NEGATIVE_PREFIX.match(word)
        if not prefix or word in other or (base := word[prefix.end() :]) not in other:
            return [word]
        senses = lexicon.senses_of([word, base])
        opposed = (senses[[0]] @ lexicon.store.matrix("antonyms")).multiply(senses[[1]]).nnz
        coined = prefix[0] in ("un", "non") and not lexicon.knows(word)
        return ["not", base] if opposed or coined else [word]

    return [part for word in words for part in spelt_out(word)]


def _denials(words: list[str], lexicon: Lexicon) -> tuple[list[tuple[str, str]], set[str]]:
    """Each negation with the stem that it denies (the next of content), and the other stems."""
    text, denials = " ".join(words), []
    stems = [lexicon.stem(word) for word in words if is_content(word)]
    for cue in _NEGATION.finditer(text) if len(words) > 1 else ():
        denied = next(filter(is_content, text[cue.end() :].split()), "")
        denials.append((f"{cue[0]} {denied}".strip(), stem := denied and lexicon.stem(denied)))
        if stem in stems:
            stems.remove(stem)
    return denials, set(stems)


def _negations(left: list[str], right: list[str], lexicon: Lexicon) -> Contrast:
    """Where both texts have negations, they agree unless each or the one with more contradicts."""
    ours, we_assert = _denials(_unprefixed(left, right, lexicon), lexicon)
    theirs, they_assert = _denials(_unprefixed(right, left, lexicon), lexicon)
    a = [phrase for phrase, stem in ours if stem in they_assert or not theirs]
    b = [phrase for phrase, stem in theirs if stem in we_assert or not ours]
    return (a, b) if (a and b) or len(ours) != len(theirs) else ([], [])


def _unmatched(left: list[str], right: list[str]) -> Contrast:
    """The items that are left over when the two lists are lined up in order."""
    a: list[str] = []
    b: list[str] = []
    if left != right:
        for tag, i, j, k, m in SequenceMatcher(None, left, right, autojunk=False).get_opcodes():
            if tag != "equal":
                a, b = a + left[i:j], b + right[k:m]
    return a, b


def _values(words: list[str]) -> list[str]:
    """Each number in one spelling: "twenty five", "25" and "25.0" are the same."""
    values: list[Decimal] = []
    goes_on = False
    for before, word in zip(["", *words], words, strict=False):
        value = None if (before, word) == ("no", "one") else _NUMBER_WORDS.get(word)
        if value is None:
            values += [Decimal("-" * (before == MINUS) + d) for d in _DIGITS.findall(word)]
        elif goes_on and value >= 100:
            values[-1] *= value
        elif _NUMBER_WORDS.get(before, 0) >= max(20, 10 ** len(str(value))):
            values[-1] += value
        else:
            values.append(Decimal(value))
        goes_on = value is not None or word[0].isdecimal()
    return [re.sub(r"\.0*$|(\.\d*?)0+$", r"\1", f"{value:f}") for value in values]


def _numbers(left: list[str], right: list[str], _: Lexicon) -> Contrast:
    return _unmatched(_values(left), _values(right))


def _symbols(left: list[str], right: list[str], lexicon: Lexicon) -> Contrast:
    """A symbol that the other text spells out, as "percent" or "dollars", is no difference."""

    def unspelt(symbols: list[str], other: list[str]) -> list[str]:
        names = {f"{lexicon.stem(word).upper()} SIGN" for word in other} if symbols else set()
        return [symbol for symbol in symbols if unicodedata.name(symbol, "") not in names]

    a, b = _unmatched(*(list(filter(is_symbol, words)) for words in (left, right)))
    return unspelt(a, right), unspelt(b, left)


FINDERS: dict[str, Callable[[list[str], list[str], Lexicon], Contrast]] = {
    "polarity": _negations,
    "amounts": _numbers,
    "symbols": _symbols,
}


def find(name: str, units: Units) -> list[Contrast]:
    """For each pair. Synonyms have none: "twelve" and "dozen" differ only in their spelling."""
    lexicon, found = units.taxonomy.lexicon, []
    for i, j in units.pairs.tolist():
        a, b = FINDERS[name](units.texts[i], units.texts[j], lexicon)
        terms = [" ".join(units.texts[k]) for k in (i, j)]
        if (a or b) and all(map(lexicon.knows, terms)):
            senses = lexicon.senses_of(terms)
            a, b = ([], []) if senses[[0]].multiply(senses[[1]]).nnz else (a, b)
        found.append((a, b))
    return found


def _counts(name: str, units: Units) -> np.ndarray:
    return np.array([len(a) + len(b) for a, b in find(name, units)], float)


def polarity(units: Units) -> np.ndarray:
    return np.minimum(_counts("polarity", units), 1)


def amounts(units: Units) -> np.ndarray:
    counts = _counts("amounts", units)
    return counts / (counts + 1)


def symbols(units: Units) -> np.ndarray:
    return np.minimum(_counts("symbols", units), 1)
