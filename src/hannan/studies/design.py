"""A study: every combination of games, learners, parameters and seeds."""

from __future__ import annotations

import hashlib
import itertools
import math
import tomllib
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import hannan as hn
from hannan.base import inputs
from hannan.base.errors import InputError, brief
from hannan.base.paths import about
from hannan.formats.text import read_text
from hannan.studies.cells import Models, Terms, code_stamp, versions
from hannan.studies.entries import (
    MOST_SETTINGS,
    Entry,
    Learners,
    games_in,
    learners_in,
    several,
    statistics_in,
    without_numpy,
)
from hannan.studies.measures import COUNTS, FIGURES, LABELS, MEASURES
from hannan.studies.statistics import BUILT_IN, Statistics
from hannan.studies.summary import Setting

if TYPE_CHECKING:
    from hannan.games.kinds import AnyGame

_DEFAULTS = {
    "rounds": 100_000,
    "seeds": 10,
    "runs": 1,
    "feedback": "sampled",
    "history": False,
    "statistics": (),
}
_MOST_CELLS = 10**8
_LARGEST_SEED = 2**63 - 1  # that a column of the results can hold


class Cell(NamedTuple):
    """One call of `play`."""

    game: Entry[AnyGame]
    learners: Entry[Learners]
    statistics: Entry[Statistics]
    terms: Terms

    @property
    def entries(self) -> list[Entry[object]]:
        """In the order of `models`."""
        return [self.game, self.learners, self.statistics]

    @property
    def models(self) -> Models:
        return Models(self.game.value, self.learners.value, self.statistics.value)

    @property
    def key(self) -> str:
        """Changes with anything that the result depends on, Hannan's own code included."""
        parts = [*(entry.identity for entry in self.entries), self.terms, code_stamp()]
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    @property
    def name(self) -> str:
        options = "".join(f", {name}={value}" for name, value in self.terms.options.items())
        return f"{self.learners.label} in {self.game.label}{options}, seed {self.terms.seed}"

    @property
    def has_own_code(self) -> bool:
        return any(entry.own_code is not None for entry in self.entries)

    @property
    def setting(self) -> Setting:
        game, learners, _, terms = self
        parameters = {f"game_{name}": x for name, x in game.parameters.items()}
        parameters |= {f"learner_{name}": x for name, x in learners.parameters.items()}
        return Setting(
            game.label,
            learners.label,
            (game.family, learners.family),
            terms.rounds,
            terms.feedback,
            dict(terms.options),
            parameters,
        )

    def with_seed(self, seed: int) -> Cell:
        return self._replace(terms=replace(self.terms, seed=seed))


def read_study(source: object) -> Study:
    """From a TOML file, or a dict with the same keys."""
    if isinstance(source, Mapping):
        return Study(source)
    with about(source) as file:
        try:
            given = tomllib.loads(read_text(file))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"it is not valid TOML: {error}") from None
        return Study(given, file)


class Study:
    """A study in which every combination is known to be playable.

    Attributes:
        options: The values of each further argument of `play`.
        files: Those that it was read from.
        size: How many cells it has.
    """

    def __init__(self, given: Mapping[str, object], file: Path | None = None) -> None:
        if "games" not in given or "learners" not in given:
            raise InputError(f"a study needs games and learners, but has {brief(list(given))}")
        self.games = games_in(given["games"], file.parent if file else Path())
        offered = dict.fromkeys(name for game in self.games for name in hn.play_options(game.value))
        for key in given:
            inputs.choice("setting", key, ["games", "learners", *_DEFAULTS, *offered])
        self.options = {name: several(name, given[name]) for name in offered if name in given}
        given = {**_DEFAULTS, **given}
        self.learners = learners_in(given["learners"])
        self.rounds = [inputs.count("rounds", n) for n in several("rounds", given["rounds"])]
        self.feedback = [
            inputs.choice("feedback", name, ("sampled", "expected"))
            for name in several("feedback", given["feedback"])
        ]
        self.runs = inputs.count("runs", given["runs"])
        self.history = inputs.flag("history", given["history"])
        self.seeds = _seeds(given["seeds"])
        self.statistics = statistics_in(given["statistics"])
        self.files = [path for path in (file, *(game.file for game in self.games)) if path]

        settings = len(self.games) * len(self.learners) * len(self.rounds) * len(self.feedback)
        settings *= math.prod(len(values) for values in self.options.values())
        self.size = settings * len(self.seeds)
        if settings > MOST_SETTINGS or self.size > _MOST_CELLS:
            raise InputError(
                f"a study has at most {MOST_SETTINGS:,} settings and {_MOST_CELLS:,} cells"
            )
        for setting in self.settings():
            _require_playable(setting)
        _require_distinct("games", [game.label for game in self.games])
        _require_distinct("learners", [table.label for table in self.learners])
        _require_distinct("rounds", self.rounds)
        _require_distinct("feedback", self.feedback)
        for name, values in self.options.items():
            _require_distinct(name, values)
        self._require_usable_statistics()

    def _require_usable_statistics(self) -> None:
        functions = self.statistics.value
        if "record" in self.options and self.statistics.own_code is None:
            raise InputError("a sweep keeps no paths, so record serves only your own statistics")
        taken = {*LABELS, *COUNTS, *FIGURES, *MEASURES, *versions(), *self.options}
        taken.update(name for cell in self.settings() for name in cell.setting.parameters)
        for name, function in functions.items():
            if name in taken:
                raise InputError(f"the results already have {name!r}: rename that statistic")
            if function in BUILT_IN.values():
                for game in self.games:
                    with _naming(f"{name} in {game.label}"):
                        function(hn.play(game.value, rounds=1, seed=0))

    def settings(self) -> Iterator[Cell]:
        """A cell for each combination but the seed."""
        swept = self.games, self.learners, self.rounds, self.feedback
        for game, learners, rounds, feedback in itertools.product(*swept):
            for values in itertools.product(*self.options.values()):
                options = dict(zip(self.options, values, strict=True))
                terms = Terms(rounds, feedback, self.runs, self.history, options, seed=0)
                yield Cell(game, learners, self.statistics, terms)

    def cells(self) -> Iterator[Cell]:
        return (setting.with_seed(seed) for setting in self.settings() for seed in self.seeds)


def _seeds(given: object) -> Sequence[int]:
    """From a list of seeds, or a count of them."""
    given = without_numpy(given)
    if not isinstance(given, list | tuple | range):
        return range(inputs.count("seeds", given))
    seeds = [inputs.count("a seed", x, 0, _LARGEST_SEED) for x in inputs.listed("seeds", given)]
    _require_distinct("seeds", seeds)
    return seeds


def _require_playable(cell: Cell) -> None:
    game, learners, _, terms = cell
    with _naming(f"{learners.label} in {game.label}"):
        hn.check_play(
            game.value,
            learners.value,
            terms.rounds,
            runs=terms.runs,
            feedback=terms.feedback,
            **terms.options,
        )


@contextmanager
def _naming(culprit: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{culprit}: {error}") from None


def _require_distinct(name: str, values: Sequence[Hashable]) -> None:
    seen = set()
    for value in values:
        if value in seen:
            raise InputError(f"{name} has {brief(value)} twice, which would count it twice")
        seen.add(value)
