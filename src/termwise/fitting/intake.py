"""Gives each column of a file its role in a fit."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from termwise.errors import InputError
from termwise.fitting.blocks import Blocks, Part, Roles
from termwise.fitting.choosing import choose_inputs, column_of
from termwise.tables.table import Table


class Request(NamedTuple):
    """The columns that the user named, in any letter case."""

    target: str
    weight: str | None = None
    group: str | None = None
    use: Sequence[str] = ()
    drop: Sequence[str] = ()
    categories: Sequence[str] = ()

    def roles(self, first: Table) -> Roles:
        def own(name: str) -> str:
            return first.names[first.position(name)]

        target, weight, group = (name and own(name) for name in self[:3])
        use, drop, categories = ([own(name) for name in names] for names in self[3:])
        named = [*filter(None, (target, weight, group)), *dict.fromkeys(use), *set(drop)]
        if twice := [name for name in named if named.count(name) > 1]:
            raise InputError(f"the options give the column {twice[0]!r} two roles")
        names = list(dict.fromkeys(use)) or [name for name in first.names if name not in named]
        inputs = choose_inputs(first, names, categories, insist=bool(use))
        return Roles(inputs, column_of(own(self.target), "number"), weight, group)


def blocks_of(file: Iterable[Table], request: Request) -> Blocks:
    return Blocks(lambda: (Part(table, table) for table in file), request.roles(next(iter(file))))
