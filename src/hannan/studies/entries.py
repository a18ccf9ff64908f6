"""A study's lists of games and learners, with a label and an identity for each entry."""

from __future__ import annotations

import dataclasses
import itertools
import math
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

import numpy as np

import hannan as hn
from hannan.base import inputs, specs
from hannan.base.errors import InputError, brief
from hannan.base.paths import as_path
from hannan.studies.own_code import OwnCode, examine
from hannan.studies.statistics import BUILT_IN, Statistic, Statistics

if TYPE_CHECKING:
    from hannan.games.kinds import AnyGame

MOST_SETTINGS = 10**5

Learners = hn.Learner | list[hn.Learner]  # one for all the players, or one for each
Parameters = dict[str, object]
Value = TypeVar("Value", covariant=True)


@dataclasses.dataclass(frozen=True, eq=False)
class Entry(Generic[Value]):
    """A game, a table of learners, or all of the study's statistics.

    Attributes:
        family: Its label, but for the `parameters`.
        parameters: Those that the study gave it.
        identity: The same for two entries only if they are sure to play alike.
        own_code: None if all of its code is Hannan's.
        file: The file that it was read from.
    """

    value: Value
    label: str
    family: str
    parameters: Parameters
    identity: str
    own_code: OwnCode | None
    file: Path | None = None


def games_in(given: object, folder: Path) -> list[Entry[AnyGame]]:
    """Files are named from `folder`."""
    return _told_apart([_game(*variant, folder) for variant in _variants("games", given)])


def learners_in(given: object) -> list[Entry[Learners]]:
    return _told_apart([_learners(*variant) for variant in _variants("learners", given)])


def statistics_in(given: object) -> Entry[Statistics]:
    """From a list of built-in names, or a dict of functions and built-in names."""
    if not isinstance(given, Mapping):
        names = several("statistics", given) if given else []
        if any(map(callable, names)):
            raise InputError("statistics of your own need names: give a dict of functions")
        given = {str(name): name for name in names}
    functions = {}
    for name, source in given.items():
        if not (isinstance(name, str) and name):
            raise InputError(f"a statistic's name must be text, not {brief(name)}")
        functions[name] = _statistic(source)
    own = [function for function in functions.values() if function not in BUILT_IN.values()]
    code = examine(functions)
    identity = repr([code.digest, *map(_version_of, own)])
    return Entry(functions, "statistics", "statistics", {}, identity, code if own else None)


def _statistic(source: object) -> Statistic:
    return source if callable(source) else BUILT_IN[inputs.choice("statistic", source, BUILT_IN)]


def several(name: str, value: object) -> Sequence[object]:
    """A list of values, where one may stand alone."""
    value = without_numpy(value)
    return inputs.listed(name, value) if isinstance(value, list | tuple | range) else [value]


def without_numpy(value: object) -> object:
    if type(value) is list or type(value) is tuple:
        return type(value)(map(without_numpy, value))
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _variants(name: str, given: object) -> Iterator[tuple[object, Parameters]]:
    """Each entry, where `{name = "hedge", eta = [0.1, 1]}` is one for each value in its lists."""
    for entry in several(name, given):
        if not isinstance(entry, Mapping):
            yield entry, {}
            continue
        if "name" not in entry:
            raise InputError(f"{brief(dict(entry))} needs a name")
        swept = {key: several(key, value) for key, value in entry.items() if key != "name"}
        if math.prod(map(len, swept.values())) > MOST_SETTINGS:
            raise InputError(f"{brief(dict(entry))} may have at most {MOST_SETTINGS:,} variants")
        for values in itertools.product(*swept.values()):
            yield entry["name"], dict(zip(swept, values, strict=True))


def _spelled(name: object, parameters: Parameters) -> str:
    """As the command line would have it, such as `hedge:eta=0.1`."""
    if not isinstance(name, str):
        raise InputError(f"a name must be text, not {brief(name)}")
    if not parameters:
        return name
    items = [f"{key}={value!r}".replace(", ", ",") for key, value in parameters.items()]
    has_parameters = ":" in name.rpartition(")")[2]
    return name + ("," if has_parameters else ":") + ",".join(items)


def _game(source: object, parameters: Parameters, folder: Path) -> Entry[AnyGame]:
    file = None
    if isinstance(source, str | os.PathLike):
        family = os.fspath(source)
        label = _spelled(family, parameters)
        if _names_file(family, folder):
            file = folder / as_path(family)
            game = hn.as_game(file, **parameters)
        else:
            game = specs.build("game", label, hn.built_in_games())
    else:
        game = hn.as_game(source, **parameters)
        label = family = game.heading
    has_own_utility = game.to_recipe().maker == "own"
    if not has_own_utility and type(game).__module__.startswith("hannan."):
        return Entry(game, label, family, parameters, hn.fingerprint(game), None, file)
    code = examine(game)
    # A table's fingerprint covers all of it, but a user's function may read anything.
    version = _version_of(game) if has_own_utility else None
    identity = repr([hn.fingerprint(game), code.digest, version])
    return Entry(game, label, family, parameters, identity, code)


def _names_file(name: str, folder: Path) -> bool:
    """Whether a file has this name, or it is meant for one that is missing."""
    has_parameters = ":" in name[2:]  # past a drive's letter
    return os.path.isfile(folder / name) or (not has_parameters and ("." in name or os.sep in name))


def _learners(source: object, parameters: Parameters) -> Entry[Learners]:
    spelled = _spelled(source, parameters) if parameters else source
    table = [hn.as_player(learner) for learner in several("learners", spelled)]
    value = table if isinstance(source, list | tuple) else table[0]
    label = " vs ".join(learner.spec for learner in table)
    family = str(source) if parameters else label
    own = [learner for learner in table if not hn.is_built_in(learner)]
    if not own:
        identity = repr([hn.fingerprint(learner) for learner in table])
        return Entry(value, label, family, parameters, identity, None)
    code = examine(table)
    identity = repr([code.digest, *(_version_of(_users_part(learner)) for learner in own)])
    return Entry(value, label, family, parameters, identity, code)


def _users_part(learner: hn.Learner) -> object:
    """What the user wrote, inside any of Hannan's reductions and seats."""
    while type(learner) in hn.built_in_learners().values() and hasattr(learner, "base"):
        learner = learner.base
    return getattr(learner, "player", learner)


def _version_of(thing: object) -> str:
    """Only the user's `version` vouches for what no digest sees, such as files that code reads."""
    version = getattr(thing, "version", None)
    return os.urandom(8).hex() if version is None else repr(version)


def _told_apart(entries: list[Entry[Value]]) -> list[Entry[Value]]:
    """Numbers for those that only look alike, as untitled games or objects of one class do."""
    labels = Counter(entry.label for entry in entries)
    identities = Counter(entry.identity for entry in entries)
    numbered = []
    for number, entry in enumerate(entries, 1):
        if labels[entry.label] > 1 and identities[entry.identity] == 1:
            label, family = f"{entry.label} #{number}", f"{entry.family} #{number}"
            numbered.append(dataclasses.replace(entry, label=label, family=family))
        else:
            numbered.append(entry)
    return numbered
