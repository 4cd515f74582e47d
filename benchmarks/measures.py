"""Six classic measures' speed against NLTK's, and a command's. Run it on an idle Unix machine."""

import resource
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks import harness, resources
from termwise.similarity import measure
from termwise.similarity.taxonomy import open_taxonomy, wordnet

SIX = ("path", "lch", "wup", "res", "lin", "jcn")


def main() -> None:
    harness.options(__doc__).parse_args()
    measure([("car", "bicycle")])  # Index and compile before any timing.
    taxonomy = open_taxonomy()
    senses, kinds = taxonomy.lexicon.senses, taxonomy.store["kinds"]
    is_noun = kinds[senses.indices[senses.indptr[:-1]]] == 0
    uses = dict(zip(taxonomy.lexicon.terms, senses.sum(axis=1) * is_noun, strict=True))
    nouns = sorted((term for term in uses if term.isalpha() and uses[term]), key=uses.get)
    rates = {}
    for label, words in {
        "3,000 commonest nouns": nouns[-3000:],
        "all one-word nouns": nouns,
    }.items():
        picks = np.random.default_rng(0).choice(len(words) ** 2, 100_000, replace=False)
        pairs = [(words[k // len(words)], words[k % len(words)]) for k in picks.tolist()]
        start = time.perf_counter()
        measure(pairs, SIX)
        rates[label] = len(pairs) / (time.perf_counter() - start), pairs[:1000]
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:,.0f} MB")
    for label, (ours, sample) in rates.items():
        theirs = nltk_rate(sample)
        print(
            f"Pairs a second, {label}: {ours:,.0f}; NLTK {theirs:,.0f}; ratio {ours / theirs:.0f}"
        )
    command = resources.measure("-m", "termwise", "similarity", "score", "car", "bus")
    print(f"termwise similarity score: {command['seconds']:.2f} s")


def nltk_rate(pairs: list[tuple[str, str]]) -> float:
    from tests.similarity.nltk_reference import NltkMeasures

    with tempfile.TemporaryDirectory() as folder:
        reference = NltkMeasures(wordnet.find(), Path(folder))
        reference("car", "bicycle")
        start = time.perf_counter()
        for pair in pairs:
            reference(*pair)
        return len(pairs) / (time.perf_counter() - start)


if __name__ == "__main__":
    main()
