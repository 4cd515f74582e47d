"""Makes the pretrained similarity formula: python scripts/pretrain.py [DATA FOLDER]

It learns from three public sets, none under a non-commercial licence, each put on a scale of
0 to 1 and given the same total weight.
"""

import sys
from pathlib import Path

import pandas as pd

from termwise.similarity import SimilarityModel

SETS = {"simlex999": 10, "men3000": 50, "stsb-train": 5}
"""Each set's top score."""


def training_pairs(data: Path) -> pd.DataFrame:
    frames = []
    for name, top in SETS.items():
        frame = pd.read_csv(data / "similarity" / "pairs" / f"{name}.csv", keep_default_na=False)
        frames.append(frame.assign(score=frame["score"] / top, weight=1 / len(frame)))
    return pd.concat(frames)


if __name__ == "__main__":
    pairs = training_pairs(Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data"))
    model = SimilarityModel().fit(pairs, pairs["score"], pairs["weight"])
    model.save(Path(__file__).parent.parent / "src/termwise/similarity/pretrained.json")
    print(model.model_, model.fallback_, sep="\n")
