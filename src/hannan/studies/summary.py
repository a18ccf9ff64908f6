"""A study's summary, setting by setting: as rows, as printed tables and as a heat map's squares."""

from __future__ import annotations

import json
import numbers
from collections.abc import Sequence
from typing import NamedTuple

from hannan.base import inputs
from hannan.base.errors import InputError
from hannan.base.reports import MOST_ROWS, Report, Table, number
from hannan.studies.measures import CONCEPTS, GAPS, Interval

_FIRST_COLUMNS = "game", "learners", "feedback", "rounds", "measure", *Interval._fields
_MOST_PANELS = 12
_WIDEST_CORNER = 32  # of a printed table; a longer name stands above it


class Setting(NamedTuple):
    """What tells some cells from the study's others, whatever their seeds.

    Attributes:
        family: The names of the game and the learners, without their swept `parameters`.
        options: The other arguments of `play` that the study gives.
        parameters: Those of the game and the learners, as `game_firms` or `learner_alpha`.
    """

    game: str
    learners: str
    family: tuple[str, str]
    rounds: int
    feedback: str
    options: dict[str, object]
    parameters: dict[str, object]

    @property
    def terms(self) -> dict[str, object]:
        return {"rounds": self.rounds, "feedback": self.feedback, **self.options}

    @property
    def choices(self) -> dict[str, object]:
        """All that a heat map may have on its axes."""
        return self.parameters | self.terms


Measures = dict[str, Interval]
Summary = Sequence[tuple[Setting, Measures]]


def as_cell(value: object) -> object:
    """A parameter's value as a table can hold it."""
    is_plain = isinstance(value, str | numbers.Real | None)
    return value if is_plain else json.dumps(value, default=str)


def summary_columns(summary: Summary) -> list[str]:
    swept = (name for setting, _ in summary for name in setting.choices)
    return list(dict.fromkeys([*_FIRST_COLUMNS, *swept]))


def summary_rows(summary: Summary) -> list[dict[str, object]]:
    """A row for each setting and measure."""
    blank, rows = dict.fromkeys(summary_columns(summary)), []
    for setting, measures in summary:
        labels = blank | {"game": setting.game, "learners": setting.learners}
        labels |= {name: as_cell(value) for name, value in setting.choices.items()}
        rows += [labels | {"measure": name, **x._asdict()} for name, x in measures.items()]
    return rows


def by_game(summary: Summary) -> dict[str, dict[str, Measures]]:
    """Measures by game, then by learners. A game is named with any terms that vary."""
    varied = _varied([setting.terms for setting, _ in summary])
    found: dict[str, dict[str, Measures]] = {}
    for setting, measures in summary:
        if not measures:  # all of its cells failed
            continue
        terms = [_spelled(name, setting.terms[name]) for name in varied]
        found.setdefault(", ".join([setting.game, *terms]), {})[setting.learners] = measures
    return found


def _varied(choices: Sequence[dict[str, object]]) -> list[str]:
    names = dict.fromkeys(name for given in choices for name in given)
    return [name for name in names if len({as_cell(given.get(name)) for given in choices}) > 1]


def _spelled(name: str, value: object) -> str:
    return str(value) if name in ("rounds", "feedback") else f"{name}={as_cell(value)}"


def printed_table(game: str, learners: dict[str, Measures], statistics: Sequence[str]) -> Report:
    """No label is cut short, as two may differ only at the end."""
    rows = [
        [label, *(_shown(measures.get(name)) for name in [*GAPS, *statistics])]
        for label, measures in list(learners.items())[:MOST_ROWS]
    ]
    corner = game if len(game) <= _WIDEST_CORNER else "learners"
    table = Table([corner, *CONCEPTS, *statistics], rows, total=len(learners), whole=True)
    return [table] if corner == game else [f"{game}:", table]


def _shown(interval: Interval | None) -> str:
    if interval is None:
        return "-"
    return f"{number(interval.mean, 3)} ± {number(interval.high - interval.mean, 2)}"


def axis_named(name: object, settings: Sequence[Setting]) -> str:
    """The full name of a parameter, such as `learner_alpha` for `alpha`."""
    full_names = list(dict.fromkeys(x for setting in settings for x in setting.choices))
    meanings = [x for x in full_names if x in (name, f"game_{name}", f"learner_{name}")]
    if name not in meanings and len(meanings) > 1:
        raise InputError(f"both a game and a learner have {name}: write {' or '.join(meanings)}")
    return inputs.choice("parameter", meanings[0] if meanings else name, full_names)


def panels_of(settings: Sequence[Setting], x: str, y: str) -> dict[str, list[int]]:
    """The positions of the settings that have both parameters, by all else that sets them apart."""
    if x == y:
        raise InputError(f"a heat map needs two different parameters, not {x} twice")
    chosen = {i: s for i, s in enumerate(settings) if x in s.choices and y in s.choices}
    if not chosen:
        raise InputError(f"nothing in the study has both {x} and {y}")
    others = [name for name in _varied([s.choices for s in chosen.values()]) if name not in (x, y)]
    panels: dict[str, list[int]] = {}
    for i, setting in chosen.items():
        game, learners = setting.family
        rest = [_spelled(name, setting.choices[name]) for name in others if name in setting.choices]
        panels.setdefault(", ".join([f"{learners} in {game}", *rest]), []).append(i)
    if len(panels) > _MOST_PANELS:
        raise InputError(
            f"the heat map would need {len(panels)} panels for all else that varies, and may have "
            f"{_MOST_PANELS}: sweep fewer settings into the same folder, which reuses their cells"
        )
    return panels
