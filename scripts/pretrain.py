"""Makes the pretrained similarity formula: python -m scripts.pretrain [--data FOLDER]

It learns from three public sets, none under a non-commercial licence, and from pairs generated
from WordNet. Each of the four is put on a scale of 0 to 1 and given the same total weight.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression

from benchmarks import fetching
from termwise.data.dataset import Dataset
from termwise.formula import Formula
from termwise.similarity import SimilarityModel, measure
from termwise.similarity.formulas import Formulas
from termwise.similarity.measures.catalogue import CORE
from termwise.similarity.measures.contrasts import FINDERS
from termwise.similarity.taxonomy import open_taxonomy
from termwise.similarity.training import problem_of

SETS = {"simlex999": 10, "men3000": 50, "stsb-train": 5}
"""Each set's top score."""
TERMS = (("umbc", "max(linked, gloss)", "is_a"), ("min(lsa, 0.27)",), ("antonym",))
"""Each group shares a coefficient. A search among the core measures found these, and its other
seeds give other formulas that fit about as well, so only the coefficients are fitted here."""


def anchors(count: int = 1000) -> pd.DataFrame:
    """Pairs that pin the scale: WordNet's synonyms at the top, and terms drawn at random at 0.

    Synonyms here are terms whose commonest sense is the same.
    """
    lexicon, random = open_taxonomy().lexicon, np.random.default_rng(0)
    terms = pd.DataFrame({"term": lexicon.terms, "sense": lexicon.senses.argmax(axis=1)})
    terms = terms[lexicon.senses.sum(axis=1) > 1].sample(frac=1, random_state=random)
    synonyms = [
        names[:2] for names in terms.groupby("sense", sort=False)["term"].agg(list) if names[1:]
    ]
    strangers = terms["term"].to_numpy()[: 2 * count].reshape(-1, 2).tolist()
    pairs = pd.DataFrame(synonyms[:count] + strangers, columns=["left", "right"])
    return pairs.assign(score=np.repeat([1.0, 0.0], count), weight=1 / len(pairs), set="anchors")


def training_pairs(data: Path | None) -> pd.DataFrame:
    frames = []
    for name, top in SETS.items():
        frame = fetching.read(data, f"similarity/pairs/{name}")
        frames.append(frame.assign(score=frame["score"] / top, weight=1 / len(frame), set=name))
    return pd.concat([*frames, anchors()], ignore_index=True)


def common_scale(pairs: pd.DataFrame) -> np.ndarray:
    """Each set's scores, shifted and stretched to follow the core measures as the anchors do.

    Raters of different sets use their scales differently. Left so, a formula spends its nodes on
    guessing which set a pair came from.
    """
    core = measure(pairs, CORE).mean(axis=1)
    lines = {
        name: np.polyfit(core[part.index], part["score"], 1) for name, part in pairs.groupby("set")
    }
    slope, offset = np.array(pairs["set"].map(lines).tolist()).T
    return np.polyval(lines["anchors"], (pairs["score"] - offset) / slope).clip(0, 1)


def with_contrasts(likeness: str, agreement: str) -> Formula:
    """A negation or a symbol takes 0.33 from texts that otherwise agree, and a number half that.

    This is set, not fitted: raters judged whether texts share a topic, and in their pairs a lone
    negation is mostly incidental. Squaring the agreement spares pairs that are far apart anyway.
    """
    loss = f"0.33*{agreement}**2"
    return Formula.parse(f"{likeness} - {loss}*max(polarity, symbols) - {loss}*amounts")


def pretrain(pairs: pd.DataFrame) -> SimilarityModel:
    values = measure(pairs, [*CORE, "antonym", *FINDERS]).dropna()
    scores, weights = common_scale(pairs)[values.index], pairs["weight"].to_numpy()[values.index]
    columns = {name: column.to_numpy() for name, column in values.items()}
    terms = np.column_stack([Formula.parse(" + ".join(group)).evaluate(columns) for group in TERMS])
    line = LinearRegression().fit(terms, scores, weights)
    parts = (
        f"{c:.3f}*{term}" for c, group in zip(line.coef_, TERMS, strict=True) for term in group
    )
    likeness = f"{' + '.join(parts)} + {line.intercept_:.3f}".replace("+ -", "- ")
    data = Dataset.plain(problem_of(columns, scores, weights), "score")
    member = data.member(with_contrasts(likeness, "umbc"))
    main = replace(data.model("termwise", member, [member]), limits=(0.0, 1.0))
    # An unknown word is taken for an unrelated one, unless it is spelt much alike.
    strangers = pairs.eval("set == 'anchors' and score == 0")[values.index]
    unrelated = np.quantile(line.predict(terms[strangers]), 0.8)
    model = SimilarityModel()
    model._fitted = Formulas(main, with_contrasts(f"max(ngram**2, {unrelated:.2f})", "ngram"))
    return model


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a local copy of the data, in place of downloads")
    model = pretrain(training_pairs(parser.parse_args().data))
    model.save(Path(__file__).parent.parent / "src/termwise/similarity/pretrained.json")
    print(model.formula_, model.fallback_, sep="\n")
