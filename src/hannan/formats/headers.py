"""What the names of columns say."""

from __future__ import annotations

import re
from collections.abc import Sequence

_ROUNDS = re.compile(r"|unnamed: 0|#|row|index|round|ds|timestamp|(\w+[ _])?date([ _]?time)?")
_TIME = re.compile(r"t|id|step|period|time|hour|day|week|month|quarter|year")
_PAYOFF = re.compile(r"pay-?off|utility|reward|profit|^[uvr][ _]?\d+$", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]+|\d+")


def names_rounds(name: str) -> bool:
    """Whether only a column that numbers or dates the rows would have this name."""
    return bool(_ROUNDS.fullmatch(name.lower()))


def may_name_rounds(name: str) -> bool:
    """As `names_rounds`, and also names such as "day" that an expert or an action could have."""
    return names_rounds(name) or bool(_TIME.fullmatch(name.lower()))


def names_payoffs(name: str) -> bool:
    return bool(_PAYOFF.search(name))


def named_after(names: Sequence[str], headers: Sequence[str]) -> list[int] | None:
    """For each name, the one header that mentions it."""
    places = [found[0] for found in mentions(names, headers) if len(found) == 1]
    return places if len(set(places)) == len(names) else None


def mentions(names: Sequence[str], headers: Sequence[str]) -> list[list[int]]:
    """For each name, the headers that are that name, or else have the words that set it apart."""
    lower = [header.lower() for header in headers]
    if all(lower.count(name.lower()) == 1 for name in names):
        return [[lower.index(name.lower())] for name in names]
    words = [set(_WORD.findall(name.lower())) for name in names]
    shared = set.intersection(*words)
    given = [set(_WORD.findall(header)) for header in lower]
    keys = [own - shared for own in words]
    return [[j for j, found in enumerate(given) if key and key <= found] for key in keys]


def by_number(names: Sequence[str]) -> list[int]:
    """The order of names that differ only by a number, as P2 and P1 do. Others keep theirs."""
    matches = [re.fullmatch(r"(\D+)(\d{1,9})(\D*)", name) for name in names]
    numbered = [match for match in matches if match]
    if len(numbered) < len(names) or len({match.group(1, 3) for match in numbered}) > 1:
        return list(range(len(names)))
    return sorted(range(len(names)), key=lambda k: int(numbered[k][2]))
