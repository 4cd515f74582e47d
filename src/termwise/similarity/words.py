"""Splitting English text into words, and the rules of inflection."""

import re
import unicodedata

NOUN, VERB, ADJECTIVE, ADVERB = KINDS = range(4)
"""Parts of speech. Every concept of a taxonomy other than WordNet is a noun."""

STOP_WORDS = frozenset(
    """a about after all also am an and any are as at be been before being both but by can could
    did do does each for from had has have having he her here hers him his how i if in into is it
    its may me might must my no nor not of on one's onto or our s shall she should so some such t
    than that the their them then there these they this those to too upon us very was we were what
    when where which while who whom whose why will with would you your""".split()  # noqa: SIM905
)
NEGATIONS = frozenset({"no", "not", "nor", "never", "none", "nobody", "nothing", "without"})

_WORD = re.compile(r"\d+(?:\.\d+)+|[^\W_]+")
_ACCENTS = re.compile("[\u0300-\u036f]|(?<=\\d),(?=\\d{3}\\b)")
_CONTRACTION = re.compile("n['\u2019]t\\b|(?<=\\bcan)not\\b")
_ENDINGS = {
    NOUN: "s: ses:s ves:f xes:x zes:z ches:ch shes:sh men:man ies:y",
    VERB: "s: ies:y es:e es: ed:e ed: ing:e ing:",
    ADJECTIVE: "er: est: er:e est:e",
}
_RULES: dict[str, list[tuple[str, str, int]]] = {}
for _kind, _rules in _ENDINGS.items():
    for _ending, _, _replacement in (rule.partition(":") for rule in _rules.split()):
        _RULES.setdefault(_ending[-1], []).append((_ending, _replacement, _kind))


def split(text: str) -> list[str]:
    """The words, without letter case, accents or punctuation."""
    if text.isascii() and text.isalpha() and not text.endswith("nnot"):
        return [text.lower()]
    text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold()
    return _WORD.findall(_CONTRACTION.sub(" not", text))


def normalise(text: str) -> str:
    return " ".join(split(text))


def regular_bases(word: str) -> list[tuple[str, int]]:
    """What the word might be a regular inflection of, each with its part of speech."""
    return [
        (word[: -len(ending)] + replacement, kind)
        for ending, replacement, kind in _RULES.get(word[-1], ())
        if word.endswith(ending)
    ]
