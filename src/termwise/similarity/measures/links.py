"""Measures from links beyond the hierarchy: derivation across parts of speech, and antonymy."""

import numpy as np
from scipy.sparse import csr_array

from termwise.engine.jit import kernel
from termwise.similarity.measures.senses import greatest
from termwise.similarity.measures.units import Sparse, Units
from termwise.similarity.measures.vectors import dots

_RARITY, _KIN, _ROOT = 0.6, 0.7, 6.0
"""Costs, in steps: of a sense e times rarer, of a link to kin, and of passing through a root."""


@kernel
def _route(
    senses: Sparse,
    kin: Sparse,
    above: Sparse,
    tolls: np.ndarray,
    couples: np.ndarray,
    out: np.ndarray,
) -> None:
    """Each couple's cheapest route. `tolls[1]` is scratch, and infinite between calls."""
    costs = tolls[1]
    for couple in range(len(couples)):
        # Mark what the first unit reaches, meet it from the second, then wipe the marks.
        for phase in range(3):
            unit = couples[couple, phase % 2]
            commonest = greatest(senses, unit)
            for i in range(senses.starts[unit], senses.starts[unit + 1]):
                sense, rare = senses.columns[i], _RARITY * np.log(commonest / senses.values[i])
                for k in range(kin.starts[sense] - 1, kin.starts[sense + 1]):
                    itself = k < kin.starts[sense]
                    start = sense if itself else kin.columns[k]
                    for at in range(above.starts[start], above.starts[start + 1]):
                        place, cost = (
                            above.columns[at],
                            rare + above.values[at] + _KIN * (not itself),
                        )
                        if phase == 1:
                            out[couple] = min(out[couple], cost + costs[place] + tolls[0, place])
                        else:
                            costs[place] = min(costs[place], cost) if phase == 0 else np.inf


def route_costs(units: Units) -> np.ndarray:
    """Steps between a couple's senses, by way of kin and ancestors; vague ancestors cost more."""
    store = units.taxonomy.store
    above = Sparse(store["ancestor_starts"], store["ancestors"], store["distances"])
    vague = _ROOT * (1 - store["information_seco"]) ** 2
    out, tolls = np.full(len(units.couples), np.inf), np.array([vague, np.full(len(vague), np.inf)])
    _route(
        Sparse.of(units.senses), Sparse.of(store.matrix("kin")), above, tolls, units.couples, out
    )
    return out


def antonymy(units: Units) -> np.ndarray:
    """Up to 1 where common senses are opposites, and less where only their parents or kin are."""
    store = units.taxonomy.store
    senses = csr_array(units.senses.sqrt())
    near = senses + 0.5 * senses @ store.matrix("parents") + 0.3 * senses @ store.matrix("kin")
    opposites = near @ store.matrix("antonyms")
    both_ways = dots(opposites, senses, units.couples) + dots(senses, opposites, units.couples)
    # A word with opposite senses of its own, such as "dust", is not its own antonym.
    return np.sqrt(np.minimum(both_ways / 2, 1)) * (units.couples[:, 0] != units.couples[:, 1])
