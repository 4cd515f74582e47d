"""Puts members into a front, in which each is larger and better than the one before."""

from collections.abc import Iterable

from termwise.formula import Formula
from termwise.model import Member


def largest_within(formulas: Iterable[Formula], size: int) -> Formula:
    """Or the smallest, if none is that small. Of equals, the last."""
    return sorted(formulas, key=lambda f: f.size if f.size <= size else -f.size)[-1]


def pareto_front(
    chosen: Member, others: Iterable[Member], insist: bool
) -> tuple[Member, list[Member]]:
    """The default member, and the front.

    A smaller and better member takes the chosen one's place, unless the caller does `insist`.
    """
    members = [
        m for m in others if not (insist and m.size <= chosen.size and m.error <= chosen.error)
    ]
    front: list[Member] = []
    for member in sorted([chosen, *members], key=lambda m: (m.size, m.error)):
        if not front or member.error < front[-1].error:
            front.append(member)
    return [member for member in front if member.size <= chosen.size][-1], front
