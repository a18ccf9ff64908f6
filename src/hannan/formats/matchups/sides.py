"""The two agents in each row of a list."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hannan.base import inputs
from hannan.base.arrays import Ints
from hannan.base.errors import brief
from hannan.formats.matchups.results import require_agents
from hannan.formats.numbers import number
from hannan.formats.table import Table

# Fewer than stand for a missing number, since a team may be called NA, and a deck None.
_NO_NAME = re.compile(r"|nan|#?n/a|<na>|null|\?|#[a-z/0]+[!?]")


class Sides(NamedTuple):
    """The agents' names, and each row's two agents among them.

    Attributes:
        places: Each agent's index, by every spelling of its name.
    """

    agents: Sequence[str]
    places: Mapping[str, int]
    first: Ints
    second: Ints

    def place_of(self, name: str) -> int:
        """The agent's index, or -1. A frame with gaps writes the whole number 7 as 7.0."""
        return self.places.get(name, self.places.get(name.removesuffix(".0"), -1))


def _unspelled(name: str) -> str | float:
    """What stays of a name in another case, width or spacing, or of a number in another form."""
    value = number(name) if name[0].isdigit() else None
    if value is not None and abs(value) < 2**53:
        return value
    return " ".join(unicodedata.normalize("NFKC", name).casefold().rstrip(".").split())


def read_sides(table: Table, columns: Sequence[int], spellings: str | None) -> Sides:
    """`spellings` says whether names such as Ash and ASH are to "merge", or "keep" apart."""
    if spellings is not None:
        inputs.choice("spellings", spellings, ("merge", "keep"))
    agents: list[str] = []
    places: dict[str, int] = {}
    first_spelled: dict[str | float, int] = {}
    codes = []
    for j in columns:
        names = table.labels(j)
        for name in [name for name in names.distinct if name not in places]:
            if _NO_NAME.fullmatch(name.lower()):
                raise table.error(names.first_row(name), j, "an agent's name is missing")
            key = name if spellings == "keep" else _unspelled(name)
            places[name] = first_spelled.setdefault(key, len(agents))
            if places[name] == len(agents):
                agents.append(name)
            elif spellings is None:
                problem = (
                    f"{brief(name)} may be {brief(agents[places[name]])}: give spellings='merge' "
                    "if such names are one agent's, or 'keep' if not (--spellings)"
                )
                raise table.error(names.first_row(name), j, problem)
        codes.append(np.array([places[name] for name in names.distinct])[names.codes])
    require_agents(len(agents))
    return Sides(agents, places, *codes)
