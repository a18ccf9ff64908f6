"""A study: every combination of games, learners, parameters and seeds."""

from __future__ import annotations

import itertools
import tomllib
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import astuple, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from hannan.base import inputs
from hannan.base.errors import InputError, brief
from hannan.base.paths import about
from hannan.dynamics.play import begin
from hannan.formats.text import read_text
from hannan.saving.archive import fingerprint
from hannan.studies.cells import Terms, code_stamp
from hannan.studies.entries import (
    MOST_SETTINGS,
    Entry,
    Learners,
    games_in,
    learners_in,
    several,
    without_numpy,
)

if TYPE_CHECKING:
    from hannan.games.kinds import AnyGame

_DEFAULTS = {"rounds": 100_000, "seeds": 10, "runs": 1, "feedback": "sampled", "history": False}
_MOST_CELLS = 10**8
_LARGEST_SEED = 2**63 - 1  # that a column of the results can hold


class Cell(NamedTuple):
    """One call of `play`."""

    game: Entry[AnyGame]
    learners: Entry[Learners]
    terms: Terms

    @property
    def key(self) -> str:
        """Changes with anything that the result depends on, Hannan's own code included."""
        parts = [self.game.identity, self.learners.identity, *astuple(self.terms), code_stamp()]
        return fingerprint(parts)

    @property
    def name(self) -> str:
        return f"{self.learners.label} in {self.game.label}, seed {self.terms.seed}"

    @property
    def has_own_code(self) -> bool:
        return self.game.own_code is not None or self.learners.own_code is not None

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
        files: Those that it was read from.
        size: How many cells it has.
    """

    def __init__(self, given: Mapping[str, object], file: Path | None = None) -> None:
        for key in given:
            inputs.choice("setting", key, ["games", "learners", *_DEFAULTS])
        if "games" not in given or "learners" not in given:
            raise InputError("a study needs games and learners")
        given = {**_DEFAULTS, **given}
        self.games = games_in(given["games"], file.parent if file else Path())
        self.learners = learners_in(given["learners"])
        self.rounds = [inputs.count("rounds", n) for n in several("rounds", given["rounds"])]
        self.feedback = [
            inputs.choice("feedback", name, ("sampled", "expected"))
            for name in several("feedback", given["feedback"])
        ]
        self.runs = inputs.count("runs", given["runs"])
        self.history = inputs.flag("history", given["history"])
        self.seeds = _seeds(given["seeds"])
        self.files = [path for path in (file, *(game.file for game in self.games)) if path]

        settings = len(self.games) * len(self.learners) * len(self.rounds) * len(self.feedback)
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

    def settings(self) -> Iterator[Cell]:
        """A cell for each combination but the seed."""
        combinations = itertools.product(self.games, self.learners, self.rounds, self.feedback)
        for game, learners, rounds, feedback in combinations:
            yield Cell(game, learners, Terms(rounds, feedback, self.runs, self.history, seed=0))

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
    game, learners, terms = cell
    try:
        begin(game.value, learners.value, terms.rounds, terms.runs, terms.seed, terms.feedback)
    except InputError as error:
        raise InputError(f"{learners.label} in {game.label}: {error}") from None


def _require_distinct(name: str, values: Sequence[Hashable]) -> None:
    seen = set()
    for value in values:
        if value in seen:
            raise InputError(f"{name} has {brief(value)} twice, which would count it twice")
        seen.add(value)
