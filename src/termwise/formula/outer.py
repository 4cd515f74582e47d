"""The one function that may stand round a formula's whole sum, as in `a + b/(1 + exp(S))`."""

from itertools import accumulate

from termwise.formula.tree import Tree, Variable, starts

_SUMS = ("add", "sub")
_ARITHMETIC = (*_SUMS, "mul", "div", "neg")


def split_outer(tree: Tree) -> tuple[int, int]:
    """The slice of the tree that holds the sum, its constant included.

    Round the sum stand exactly one function, and any arithmetic with constants. If the tree is
    not of that form, or under two of the sum's terms vary, the slice is the whole tree.
    """
    begins, seen = starts(tree), [0, *accumulate(isinstance(node, Variable) for node in tree)]
    start, stop, functions = 0, len(tree), 0
    sum_stop = stop
    while isinstance(root := tree[stop - 1], str):
        middle = begins[stop - 2]
        left_varies, right_varies = seen[middle] > seen[start], seen[stop] > seen[middle]
        if left_varies and right_varies:
            return (start, sum_stop) if functions == 1 and root in _SUMS else (0, len(tree))
        functions += root not in _ARITHMETIC
        start, stop = (start, middle) if left_varies else (middle, stop - 1)
        if not (left_varies and root in _SUMS):
            sum_stop = stop
    return 0, len(tree)
