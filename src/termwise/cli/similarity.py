"""`termwise similarity`: fit, score, predict and measure."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from termwise.cli.common import (
    CsvOutput,
    Decimal,
    ModelOutput,
    Seed,
    Sheet,
    check_output,
    note,
    open_data,
    write_csv,
)
from termwise.errors import InputError

if TYPE_CHECKING:
    from termwise.similarity import SimilarityModel

app = typer.Typer(
    no_args_is_help=True, help="Explainable similarity of two words, terms or sentences."
)

PairsPath = Annotated[
    Path,
    typer.Argument(metavar="PAIRS", help="A table: the columns left and right, or its first two."),
]
Taxonomy = Annotated[
    str | None,
    typer.Option(
        metavar="PATH",
        help="A WordNet folder, MeSH's mtrees file, an OBO file or a child,parent table. "
        "[default: the model's, or wordnet]",
    ),
]
SavedModel = Annotated[
    Path | None, typer.Option("--model", metavar="MODEL", help="[default: the pretrained one]")
]
Names = Annotated[
    str | None, typer.Option(metavar="A,B", help="Use only these built-in measures or columns.")
]
Corpus = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Add the measure corpus_lsa, from one document a line."),
]


def _corpus(path: Path | None) -> list[Any]:
    from termwise.similarity import corpus_lsa

    return [corpus_lsa(open_data(path).text().splitlines())] if path else []


def _measures(names: str | None, corpus: Path | None) -> list[Any]:
    from termwise.similarity import MEASURES

    return [*(map(str.strip, names.split(",")) if names else MEASURES), *_corpus(corpus)]


def _open(path: Path | None, taxonomy: str | None, corpus: Path | None) -> "SimilarityModel":
    from termwise.similarity import SimilarityModel

    if path:
        return SimilarityModel.load(path, _corpus(corpus), taxonomy)
    return SimilarityModel.pretrained(taxonomy or "wordnet")


@app.command()
def fit(
    pairs: PairsPath,
    output: ModelOutput = None,
    target: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="[default: score, or the only other one]")
    ] = None,
    taxonomy: Taxonomy = None,
    method: Annotated[str, typer.Option(metavar="termwise|syre|syre-op")] = "termwise",
    max_size: Annotated[int, typer.Option(metavar="N", help="The most nodes.")] = 30,
    measures: Names = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Add a column of PAIRS as a measure.")
    ] = None,
    corpus: Corpus = None,
    seed: Seed = 0,
    holdout: Annotated[bool, typer.Option(help="Measure held-out correlations.")] = True,
    decimal: Decimal = None,
    sheet: Sheet = None,
) -> None:
    """Learn a formula from pairs of texts and their scores."""
    from termwise.similarity import SimilarityModel
    from termwise.similarity.pairs import Pairs

    check_output(output, pairs)
    table = open_data(pairs, decimal, None, sheet).whole()
    texts = Pairs.of(table).columns
    others = [name for name in table.names if name not in ("", *texts, *(column or ()))]
    scores = table.numbers(target or (others[0] if len(others) == 1 else "score"))
    chosen = [*_measures(measures, corpus), *(column or ())]
    model = SimilarityModel(
        max_size=max_size,
        method=method,
        measures=chosen,
        taxonomy=taxonomy or "wordnet",
        random_state=seed,
    ).fit(table, scores)
    print(f"{model.model_}\n\nsize {model.formula_.size}, fitted on {table.rows:,} pairs")
    print(f"for a text that the taxonomy lacks: {model.fallback_}")
    if output:
        model.save(output)
        note(f"Saved {output}")
    if not holdout:
        return
    try:
        results = model.validate(table, scores)
    except InputError as error:
        note(f"No pairs can be held out, since that leaves {error}")
        return
    print(f"\nHeld out, pooled over 5 folds{'':2}Pearson (95% interval, p){'':9}Spearman")
    for label, correlations in results.items():
        cells = (
            f"{r:6.3f} ({low:.2f} to {high:.2f}, p={p:.1g})"
            for r, low, high, p in correlations.values()
        )
        print(f"  {label:<28}" + "".join(f"{cell:<34}" for cell in cells).rstrip())


@app.command()
def score(
    left: Annotated[str, typer.Argument(metavar="LEFT")],
    right: Annotated[str, typer.Argument(metavar="RIGHT")],
    model: SavedModel = None,
    taxonomy: Taxonomy = None,
    corpus: Corpus = None,
    explain: Annotated[bool, typer.Option(help="Give the reasons after the score.")] = True,
) -> None:
    """Score two texts, and say why."""
    explanation = _open(model, taxonomy, corpus).explain(left, right)
    print(f"{explanation.score:.4g}")
    if explain:
        print(f"\n{explanation}")


@app.command()
def predict(
    pairs: PairsPath,
    output: CsvOutput = None,
    model: SavedModel = None,
    taxonomy: Taxonomy = None,
    corpus: Corpus = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
) -> None:
    """Print one score for each pair, as CSV."""
    check_output(output, pairs, *filter(None, [model]))
    scores = _open(model, taxonomy, corpus).predict(open_data(pairs, decimal, None, sheet).whole())
    write_csv([{"prediction": scores}], output)


@app.command()
def measure(
    pairs: PairsPath,
    output: CsvOutput = None,
    taxonomy: Taxonomy = None,
    measures: Names = None,
    corpus: Corpus = None,
    sheet: Sheet = None,
) -> None:
    """Print the pairs' file with a column added for each measure, as CSV."""
    from termwise.similarity.measuring import compute, plan
    from termwise.similarity.pairs import Pairs

    check_output(output, pairs)
    table = open_data(pairs, sheet=sheet).whole()
    values = compute(Pairs.of(table), plan(_measures(measures, corpus)), taxonomy or "wordnet")
    write_csv([{name: table.cells(name) for name in table.names if name} | values], output)
