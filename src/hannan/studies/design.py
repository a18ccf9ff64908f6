"""A study: every combination of games, learners, parameters and seeds."""

from __future__ import annotations

import hashlib
import itertools
import json
import math
import os
import pickle
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hannan.base import inputs, specs
from hannan.base.errors import InputError, brief
from hannan.base.paths import about, read_text
from hannan.dynamics.play import begin
from hannan.formats.interop import as_game, built_in_games, is_file_name
from hannan.learners.base import Learner
from hannan.learners.catalog import built_in, is_built_in
from hannan.learners.python_object import as_player
from hannan.saving.archive import fingerprint
from hannan.saving.models import describe_game

_DEFAULTS: dict[str, Any] = {
    "rounds": 100_000,
    "seeds": 10,
    "runs": 1,
    "feedback": "sampled",
    "history": False,
}
_MOST_SETTINGS, _MOST_CELLS = 10**5, 10**8


class Entry(NamedTuple):
    """A game or a table of learners, with its label and the parameters that the study gave it."""

    value: Any
    label: str
    parameters: Mapping[str, Any]
    identity: str


class Cell(NamedTuple):
    """One call of `play`. `game` is an index, since games are sent to workers only once."""

    game: int
    learners: Entry
    rounds: int
    feedback: str
    runs: int
    history: bool
    seed: int


@cache
def versions() -> dict[str, str]:
    return {f"{name}_version": version(name) for name in ("hannan", "numpy", "numba")}


def _several(name: str, value: Any) -> Sequence[Any]:
    value = _without_numpy(value)
    return inputs.listed(name, value) if isinstance(value, list | tuple | range) else [value]


def _without_numpy(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_without_numpy, value))
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _variants(entry: Mapping[str, Any]) -> Iterator[tuple[Any, dict[str, Any]]]:
    """A table such as `{name = "hedge", eta = [0.1, 1]}`, once for each value in its lists."""
    options = {key: _several(key, value) for key, value in entry.items() if key != "name"}
    if "name" not in entry or math.prod(map(len, options.values())) > _MOST_SETTINGS:
        raise InputError(
            f"{brief(dict(entry))} needs a name, and at most {_MOST_SETTINGS:,} variants"
        )
    for values in itertools.product(*options.values()):
        yield entry["name"], dict(zip(options, values, strict=True))


def _entries(name: str, given: Any) -> Iterator[tuple[Any, dict[str, Any]]]:
    for entry in _several(name, given):
        yield from _variants(entry) if isinstance(entry, Mapping) else [(entry, {})]


def _spelled(name: Any, options: Mapping[str, Any]) -> str:
    if not isinstance(name, str):
        raise InputError(f"a name must be text, not {brief(name)}")
    items = ",".join(f"{key}={value!r}".replace(", ", ",") for key, value in options.items())
    return name + (",:"[":" not in name.rpartition(")")[2]] + items if items else "")


def _own_identity(thing: Any) -> str:
    """Nothing tells whether a user's code has changed, but the `version` that she gives it."""
    stated = getattr(getattr(thing, "player", thing), "version", None)
    return os.urandom(8).hex() if stated is None else repr(stated)


def _attributes(learner: Any) -> str:
    """A digest of what a user's learner was set up with; if there is none, it is never the same."""
    try:
        return hashlib.sha256(pickle.dumps(vars(getattr(learner, "player", learner)))).hexdigest()
    except (TypeError, AttributeError, pickle.PicklingError):
        return os.urandom(8).hex()


def _games(entries: Any, folder: Path) -> Iterator[Entry]:
    for source, options in _entries("games", entries):
        if not isinstance(source, str | os.PathLike):
            game = as_game(source, **options)
            label = game.heading
        elif is_file_name(label := os.fspath(source)) or (folder / label[:255]).is_file():
            game, label = (
                as_game(folder / Path(label).expanduser(), **options),
                _spelled(label, options),
            )
        else:
            game = specs.build("game", label := _spelled(label, options), built_in_games())
        saved = describe_game(game)
        own = _own_identity(game) if saved["maker"] == "own" else ""
        yield Entry(game, label, options, fingerprint([saved, own]))


def _learners(entries: Any) -> Iterator[Entry]:
    for source, options in _entries("learners", entries):
        if options:
            source = specs.build("learner", _spelled(source, options), built_in())
        table: list[Learner] = list(map(as_player, _several("learners", source)))
        label = " vs ".join(learner.spec for learner in table)
        own = [
            repr(x) if is_built_in(x) else [x.spec, _own_identity(core), _attributes(core)]
            for x, core in zip(table, map(_innermost, table), strict=True)
        ]
        value = table if isinstance(source, list | tuple) else table[0]
        yield Entry(value, label, options, json.dumps(own))


def _innermost(learner: Any) -> Any:
    wraps = type(learner) in built_in().values() and hasattr(learner, "base")
    return _innermost(learner.base) if wraps else learner


def _told_apart(entries: list[Entry]) -> list[Entry]:
    """Numbers for those that only look alike, as untitled games or objects of one class do."""
    labels, twins = Counter(x.label for x in entries), Counter(x.identity for x in entries)
    return [
        x._replace(label=f"{x.label} #{i + 1}") if labels[x.label] > twins[x.identity] == 1 else x
        for i, x in enumerate(entries)
    ]


def _require_distinct(name: str, values: Sequence[Any]) -> None:
    seen = set()
    for value in () if isinstance(values, range) else values:
        if value in seen:
            raise InputError(f"{name} has {brief(value)} twice, which would count it twice")
        seen.add(value)


class Study:
    """A study in which every combination is known to be playable."""

    def __init__(self, source: Any) -> None:
        if isinstance(source, Mapping):
            self._read(source, Path())
            return
        with about(source) as path:
            try:
                self._read(tomllib.loads(read_text(path)), path.parent)
            except (tomllib.TOMLDecodeError, RecursionError) as error:
                raise InputError(f"it is not valid TOML: {error}") from None

    def _read(self, given: Mapping[str, Any], folder: Path) -> None:
        for key in given:
            inputs.choice("setting", key, ["games", "learners", *_DEFAULTS])
        if not {"games", "learners"} <= given.keys():
            raise InputError("a study needs games and learners")
        plan = {**_DEFAULTS, **given}
        self.games = _told_apart(list(_games(plan["games"], folder)))
        self.learners = _told_apart(list(_learners(plan["learners"])))
        self.rounds = [inputs.count("rounds", n) for n in _several("rounds", plan["rounds"])]
        self.feedback = _several("feedback", plan["feedback"])
        self.runs, self.history = (
            inputs.count("runs", plan["runs"]),
            inputs.flag("history", plan["history"]),
        )
        self.seeds: Sequence[int]
        if isinstance(seeds := _without_numpy(plan["seeds"]), list | tuple | range):
            self.seeds = [
                inputs.count("a seed", x, 0, 2**63 - 1) for x in inputs.listed("seeds", seeds)
            ]
        else:
            self.seeds = range(inputs.count("seeds", seeds))
        settings = len(self.games) * len(self.learners) * len(self.rounds) * len(self.feedback)
        self.size = settings * len(self.seeds)
        if settings > _MOST_SETTINGS or self.size > _MOST_CELLS:
            raise InputError(
                f"a study has at most {_MOST_SETTINGS:,} settings and {_MOST_CELLS:,} cells"
            )
        for cell in self.settings():
            try:
                begin(
                    self.games[cell.game].value,
                    cell.learners.value,
                    cell.rounds,
                    self.runs,
                    0,
                    cell.feedback,
                )
            except InputError as error:
                raise InputError(
                    f"{cell.learners.label} in {self.games[cell.game].label}: {error}"
                ) from None
        _require_distinct("games", [game.label for game in self.games])
        _require_distinct("learners", [table.label for table in self.learners])
        for name in "rounds", "feedback", "seeds":
            _require_distinct(name, getattr(self, name))

    def settings(self) -> Iterator[Cell]:
        """A cell for each combination but the seed."""
        axes = range(len(self.games)), self.learners, self.rounds, self.feedback
        return (Cell(*choice, self.runs, self.history, 0) for choice in itertools.product(*axes))  # type: ignore[call-arg]

    def cells(self) -> Iterator[Cell]:
        return (cell._replace(seed=seed) for cell in self.settings() for seed in self.seeds)

    def key(self, cell: Cell) -> str:
        """Changes with anything that the cell's result depends on."""
        named = [self.games[cell.game].identity, cell.learners.identity, *cell[2:]]
        return fingerprint([*named, versions()["hannan_version"]])

    def name(self, cell: Cell) -> str:
        return f"{cell.learners.label} in {self.games[cell.game].label}, seed {cell.seed}"
