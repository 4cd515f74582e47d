"""How many known laws the default search recovers, with 20 s, two threads and 2,000 rows."""

import time
import warnings
from functools import partial

import numpy as np
import pandas as pd

from benchmarks import harness, peers
from benchmarks.known_laws import Law, by_our_rule, by_srbench_rule, feynman, generated
from termwise import Formula, SymbolicRegressor
from termwise.problem import Problem
from termwise.search.laws.refinement import refine

ROWS, SECONDS, SEED = 2000, 20, 2027
"""The search was developed on other seeds."""
PARTS = {
    "noise 0": (0.0, 1, 0),
    "noise 0.01": (0.01, 1, 0),
    "noise 0.001": (0.001, 4, 0),
    "noise 0.1": (0.1, 4, 0),
    "three irrelevant columns": (0.0, 4, 3),
}
"""The noise, every how many equations are taken, and the columns that are added."""


def termwise(laws: dict[str, Law], noise: float, extra: int, name: str, trial: int) -> harness.Row:
    warnings.simplefilter("ignore", UserWarning)
    law, random = laws[name], np.random.default_rng(trial)
    X, y = law.draw(ROWS, random)
    y = y + random.normal(0, noise * np.sqrt(np.mean(y**2)), ROWS)
    X = X.assign(**{f"extra{k}": random.uniform(1, 5, ROWS) for k in range(extra)})
    start = time.perf_counter()
    found = SymbolicRegressor(max_time=SECONDS, n_jobs=2, random_state=trial).fit(X, y).formula_
    return {
        "seconds": time.perf_counter() - start,
        "our rule": by_our_rule(law, found, noise),
        "SRBench's rule": name.isdigit() or by_srbench_rule(law, found),
        "formula": str(found),
    }


def best_of_front(law: Law, front: list[str]) -> harness.Row:
    """Any of Operon's ten best counts, after termwise's own refitting, snapping and simplifying."""
    X, y = law.draw(ROWS, np.random.default_rng(0))
    problem = Problem(tuple(X), X.to_numpy().T.copy(), y, np.ones(ROWS))
    texts = [text for text in front if "nan" not in text and "inf" not in text][:10]
    forms = (refine(Formula.parse(text), problem, False, lambda formula: True) for text in texts)
    return {"our rule": any(form and by_our_rule(law, form.formula, 0.0) for form in forms)}


def operon(laws: dict[str, Law], name: str, trial: int) -> harness.Row:
    X, y = laws[name].draw(ROWS, np.random.default_rng(0))
    return best_of_front(laws[name], peers.operon_front(X.to_numpy(), y, list(X), SECONDS))


def main() -> None:
    parser = harness.options(__doc__)
    parser.add_argument(
        "--parts", nargs="+", choices=[*PARTS, "generated"], default=[*PARTS, "generated"]
    )
    arguments, table = parser.parse_args(), {}
    SymbolicRegressor(max_iter=1).fit(np.eye(3), np.arange(3))  # Compile before any timing.

    def run(part: str, case: object, names: list[str], rules: list[str]) -> pd.DataFrame:
        fresh = arguments.fresh and not part.startswith("peers")
        path = harness.RESULTS / f"{part if 'peers' in part else 'laws/' + part}.jsonl"
        rows = harness.run_cases(path, case, names[:: 8 if arguments.quick else 1], 1, fresh=fresh)
        found = rows[rows[rules[-1]]]
        table[part] = {"laws": len(rows), **rows[rules].sum()}
        table[part]["median seconds"] = found["seconds"].median() if "seconds" in rows else None
        return rows

    for part in arguments.parts:
        if part == "generated":
            laws = {str(k): generated(SEED, k) for k in range(60)}
            run(part, partial(termwise, laws, 0.0, 0), list(laws), ["our rule"])
            run("peers/operon-laws", partial(operon, laws), list(laws), ["our rule"])
            continue
        (noise, stride, extra), laws = PARTS[part], feynman(arguments.data)
        rules, case = ["our rule", "SRBench's rule"], partial(termwise, laws, noise, extra)
        rows = run(part, case, list(laws)[::stride], rules)
        if part == "noise 0":
            table["noise 0, every fourth"] = {"laws": len(rows[::4]), **rows[::4][rules].sum()}
    harness.show("Laws recovered", pd.DataFrame(table).T)


if __name__ == "__main__":
    main()
