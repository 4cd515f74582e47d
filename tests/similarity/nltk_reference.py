"""The classic measures by NLTK, as an independent reference."""

import math
import shutil
import warnings
from collections import defaultdict

import nltk
from nltk.corpus.reader.wordnet import WordNetCorpusReader


class _Reader(WordNetCorpusReader):
    def map_wn(self, version="wordnet"):
        """No other edition is at hand to map from."""


def open_copy(scratch):
    nltk.data.path.append(str(scratch))
    with warnings.catch_warnings(action="ignore"):
        return _Reader(str(scratch / "wordnet"), None)


def wordnet_reader(wordnet, scratch):
    """NLTK needs a `lexnames` file, which Debian leaves out, so it reads a copy."""
    folder = scratch / "wordnet"
    if wordnet.is_dir():
        shutil.copytree(wordnet, folder)
    else:
        shutil.unpack_archive(wordnet, scratch)
    (folder / "lexnames").write_text("".join(f"{k:02}\tfile{k}\t1\n" for k in range(45)))
    return open_copy(scratch)


class NltkMeasures:
    def __init__(self, wordnet, scratch):
        self.reader = wordnet_reader(wordnet, scratch)
        lines = map(str.split, (scratch / "wordnet" / "cntlist.rev").read_text().splitlines())
        uses = {key: int(count) for key, _, count in lines}
        counts = defaultdict(float)
        for synset in self.reader.all_synsets("n"):
            count = 1 + sum(uses.get(key, 0) for key in {lemma.key() for lemma in synset.lemmas()})
            counts[0] += count
            for ancestor in {above for path in synset.hypernym_paths() for above in path}:
                counts[ancestor.offset()] += count
        self.information = {"n": counts}

    def documented_wup(self, left, right):
        """Wu-Palmer as termwise defines it, from NLTK's ancestors and depths."""

        def steps(sense, ancestor):
            return min(far for above, far in sense.hypernym_distances() if above == ancestor)

        def value(a, b, ancestor):
            depth = 2 * (ancestor.max_depth() + 1)
            return 1 if a == b else depth / (depth + steps(a, ancestor) + steps(b, ancestor))

        return max(
            value(a, b, ancestor)
            for a in self.reader.synsets(left, "n")
            for b in self.reader.synsets(right, "n")
            for ancestor in a.lowest_common_hypernyms(b, use_min_depth=True)
        )

    def __call__(self, left, right):
        """The maximum over noun senses; `jcn` is NLTK's 1/distance, which may be 1e300."""
        ic, synsets = self.information, self.reader.synsets
        senses = [(a, b) for a in synsets(left, "n") for b in synsets(right, "n")]
        measures = {
            "path": lambda a, b: a.path_similarity(b),
            "lch": lambda a, b: a.lch_similarity(b),
            "wup": lambda a, b: a.wup_similarity(b),
            "res": lambda a, b: a.res_similarity(b, ic),
            "lin": lambda a, b: a.lin_similarity(b, ic),
            "jcn": lambda a, b: a.jcn_similarity(b, ic),
        }
        return {
            name: max((value(a, b) for a, b in senses), default=math.nan)
            for name, value in measures.items()
        }
