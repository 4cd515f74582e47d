"""Splitting English text into words, and the rules of inflection."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

NOUN, VERB, ADJECTIVE, ADVERB = KINDS = range(4)
"""Parts of speech. Every concept of a taxonomy other than WordNet is a noun."""

STOP_WORDS = frozenset(
    """a about after all also am an and any are as at be been before being both but by can could
    did do does each for from had has have having he her here hers him his how i if in into is it
    its may me might must my no nor not of on one's onto or our s shall she should so some such t
    than that the their them then there these they this those to too upon us very was we were what
    when where which while who whom whose why will with would you your""".split()  # noqa: SIM905
)
MINUS = "\u2212"

Splitter = Callable[[str], list[str]]

_WORD = re.compile(r"\d+(?:\.\d+)+|[^\W_]+")
_ACCENTS = re.compile("[\u0300-\u036f]|(?<=\\d),(?=\\d{3}\\b)")
_CONTRACTION = re.compile("n['\u2019]t\\b|(?<=\\bcan)not\\b")
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in {
        # English writes its accents or not, as it likes. In other scripts marks make other words.
        "(?<=[a-z])[\u0300-\u036f]+": "",
        r"(?<=\d),(?=\d{3}\b)": "",
        r"(?<![\w.])\.(?=\d)": "0.",
        "\\bwon['\u2019]t\\b": "will not",
        "\\bcan['\u2019]t\\b": "can not",
        _CONTRACTION.pattern: " not",
        "[\u2010-\u2013\u2212]": "-",
        r"\b([a-z]+)-free\b": r"without \1",
        "\u2044": "/",
        r"(?<![\w*])(\*{1,3})(\w[^*]*)\1": r"\2",  # Emphasis.
        "!=": "\u2260",
        r"(?<![\w+])\+(?=\d)": "",
        # A hyphen that joins nothing is a minus: before a number, or after a word but for the
        # first of "pre- and post-war".
        r"(?<![\w%)-])-(?=[$£€¥]?\d)|(?<=\de)-(?=\d)": MINUS,
        r"(?<=[\w(])-(?![\w-]|,? (?:and|or|to) \w+-\w)(?=[\s.,;:)/]|$)|(?<= )-$": MINUS,
    }.items()
]
_RAISED = re.compile("(?<=\\d)(?=[\u00b2\u00b3\u00b9\u2070-\u207b])")
_FRACTION = re.compile("(?=[\u00bc-\u00be\u2150-\u215e])")
_ORNAMENTS = re.compile("[\u00a9\u00ae\u2122\ufffd|]")
_ENDINGS = {
    NOUN: "s: ses:s ves:f xes:x zes:z ches:ch shes:sh men:man ies:y",
    VERB: "s: ies:y es:e es: ed:e ed: ing:e ing:",
    ADJECTIVE: "er: est: er:e est:e",
}
_RULES: dict[str, list[tuple[str, str, int]]] = {}
for _kind, _rules in _ENDINGS.items():
    for _ending, _, _replacement in (rule.partition(":") for rule in _rules.split()):
        _RULES.setdefault(_ending[-1], []).append((_ending, _replacement, _kind))


def bare_words(text: str) -> list[str]:
    """The words, with no symbols or marks at all, as models without `symbols` read them."""
    if text.isascii() and text.isalpha() and not text.endswith("nnot"):
        return [text.lower()]
    text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold()
    return _WORD.findall(_CONTRACTION.sub(" not", text))


@cache
def _token() -> re.Pattern[str]:
    """A number, a word with its combining marks, or one symbol. `re` lacks Unicode's categories."""
    found = dict.fromkeys(("Mn", "Mc", "Sm", "Sc", "So"), "")
    for character in map(chr, range(0x20000)):
        if (category := unicodedata.category(character)) in found:
            found[category] += character
    marks, symbols = found["Mn"] + found["Mc"], found["Sm"] + found["Sc"] + found["So"]
    word = f"[^\\W_]+(?:(?![\\0-\\x7f])[{marks}]+[^\\W_]*)*"
    return re.compile(rf"\d+(?:\.\d+)+|{word}|(?<=\d)[/:](?=\d)|(?!\s)[#%*^\u2030\u2032{symbols}]")


def split(text: str) -> list[str]:
    """The words and symbols, without letter case, Latin accents or punctuation."""
    if text.isascii() and text.isalpha() and not text.lower().endswith("nnot"):
        return [text.lower()]
    # Otherwise 10² would become 102, and 1½ eleven halves.
    text = _FRACTION.sub(" ", _RAISED.sub("^", _ORNAMENTS.sub(" ", text)))
    text = unicodedata.normalize("NFKD", text).casefold()
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return _token().findall(unicodedata.normalize("NFC", text))


def is_symbol(word: str) -> bool:
    return not word[0].isalnum()


def is_content(word: str) -> bool:
    return word not in STOP_WORDS and not is_symbol(word)


def regular_bases(word: str) -> list[tuple[str, int]]:
    """What the word might be a regular inflection of, each with its part of speech."""
    return [
        (word[: -len(ending)] + replacement, kind)
        for ending, replacement, kind in _RULES.get(word[-1], ())
        if word.endswith(ending)
    ]
