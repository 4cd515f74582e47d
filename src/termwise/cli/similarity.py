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
    from termwise.similarity.taxonomy import Location
    from termwise.tables.table import Table

app = typer.Typer(
    no_args_is_help=True, help="Explainable similarity of two words, terms or sentences."
)

PairsPath = Annotated[
    Path,
    typer.Argument(metavar="PAIRS", help="A table with the columns left and right, or two texts."),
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
Header = Annotated[
    bool | None,
    typer.Option(
        "--header/--no-header",
        help="Whether PAIRS has one, where it leaves that in doubt.",
    ),
]


def _read(
    path: Path, header: bool | None, decimal: str | None, sheet: str | None, aligned: bool = True
) -> "Table":
    from termwise.similarity.columns import has_header, without_header

    table = open_data(path, decimal, None, sheet, aligned).whole()
    if header is None:
        header = path.suffix == ".parquet" or has_header(table)
    return table if header else without_header(table)


def _check_output(output: Path | None, taxonomy: "Location", *inputs: Path | None) -> None:
    from termwise.similarity.taxonomy import source_files

    if output:
        check_output(output, *filter(None, inputs), *source_files(taxonomy))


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
    header: Header = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
) -> None:
    """Learn a formula from pairs of texts and their scores."""
    from termwise.similarity import SimilarityModel
    from termwise.similarity.measures.catalogue import CATALOGUE
    from termwise.similarity.pairs import Pairs

    _check_output(output, taxonomy or "wordnet", pairs, corpus)
    for name in CATALOGUE.keys() & set(column or ()):
        raise InputError(f"{name!r} is the name of a built-in measure; rename your column")
    table = _read(pairs, header, decimal, sheet, aligned=False)
    texts = Pairs.of(table)
    others = [name for name in table.names if name not in ("", *texts.columns, *(column or ()))]
    target = target or (others[0] if len(others) == 1 else "score")
    scores = texts.spread(texts.pick(table, target))
    chosen = [*_measures(measures, corpus), *(column or ())]
    model = SimilarityModel(
        max_size=max_size,
        method=method,
        measures=chosen,
        taxonomy=taxonomy or "wordnet",
        random_state=seed,
    ).fit(texts, scores)
    print(f"{model.model_}\n\nsize {model.formula_.size}, fitted on {len(texts):,} pairs")
    print(f"for a text that the taxonomy lacks: {model.fallback_}")
    if output:
        model.save(output)
        note(f"Saved {output}")
    if not holdout:
        return
    try:
        results = model.validate(texts, scores)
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
    header: Header = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
) -> None:
    """Print one score for each pair, as CSV."""
    opened = _open(model, taxonomy, corpus)
    _check_output(output, opened.taxonomy, pairs, model, corpus)
    write_csv([{"prediction": opened.predict(_read(pairs, header, decimal, sheet))}], output)


@app.command()
def measure(
    pairs: PairsPath,
    output: CsvOutput = None,
    taxonomy: Taxonomy = None,
    measures: Names = None,
    corpus: Corpus = None,
    header: Header = None,
    sheet: Sheet = None,
) -> None:
    """Print the pairs' file with a column added for each measure, as CSV."""
    from termwise.similarity.measuring import compute, plan
    from termwise.similarity.pairs import Pairs

    _check_output(output, taxonomy or "wordnet", pairs, corpus)
    table = _read(pairs, header, None, sheet)
    texts, columns = Pairs.of(table), {name: table.cells(name) for name in table.names if name}
    values = compute(texts, plan(_measures(measures, corpus)), taxonomy or "wordnet")
    for name, column in values.items():
        heading = name
        while table.has(heading):
            heading += "_measure"
        if heading != name:
            note(f"{name!r} is one of your columns, so the measure is headed {heading!r}")
        columns[heading] = texts.spread(column)
    write_csv([columns], output)
