"""Gives each column of a file its role in a fit."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from termwise.data.blocks import Blocks, Part, Roles
from termwise.data.schema import choose_inputs, column_of
from termwise.errors import InputError
from termwise.losses import LOSSES
from termwise.model import Column
from termwise.tables.table import Table


class ColumnOptions(NamedTuple):
    """The columns that the user named, in any letter case."""

    target: str
    weight: str | None = None
    group: str | None = None
    use: Sequence[str] = ()
    drop: Sequence[str] = ()
    categories: Sequence[str] = ()

    def _target(self, first: Table, name: str, loss: str | None) -> Column:
        """Text and truth values are classes, unless another loss was asked for."""
        if loss and not LOSSES[loss].is_for_classes:
            return Column(name)
        labels = set(first.take(slice(1000)).labels(name, ("false", "true"))) - {""}
        if labels and labels <= {"true", "false"}:
            return Column(name, levels=("false", "true"))
        return column_of(name, "category" if loss or first.kind(name) == "category" else "number")

    def roles(self, first: Table, loss: str | None) -> Roles:
        def own(name: str) -> str:
            return first.names[first.position(name)]

        target, weight, group = (name and own(name) for name in self[:3])
        use, drop, categories = ([own(name) for name in names] for names in self[3:])
        named = [*filter(None, (target, weight, group)), *dict.fromkeys(use), *set(drop)]
        if twice := [name for name in named if named.count(name) > 1]:
            raise InputError(f"the options give the column {twice[0]!r} two roles")
        names = list(dict.fromkeys(use)) or [name for name in first.names if name not in named]
        inputs = choose_inputs(first, names, categories, insist=bool(use))
        return Roles(inputs, self._target(first, own(self.target), loss), weight, group)


def blocks_of(file: Iterable[Table], request: ColumnOptions, loss: str | None) -> Blocks:
    roles = request.roles(next(iter(file)), loss)
    return Blocks(lambda: (Part(table, table) for table in file), roles)
