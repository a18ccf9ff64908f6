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
from hannan.formats.interop import built_in_games, is_file_name
from hannan.learners.catalog import built_in_learners, is_built_in
from hannan.learners.python_object import as_player
from hannan.saving.archive import fingerprint
from hannan.saving.models import describe_game, describe_learner
from hannan.studies.own_code import OwnCode, examine

if TYPE_CHECKING:
    from hannan.games.kinds import AnyGame

MOST_SETTINGS = 10**5

Learners = hn.Learner | list[hn.Learner]  # one for all the players, or one for each
Parameters = dict[str, object]
Value = TypeVar("Value", covariant=True)


@dataclasses.dataclass(frozen=True, eq=False)
class Entry(Generic[Value]):
    """A game, or a table of learners.

    Attributes:
        parameters: Those that the study gave it.
        identity: The same for two entries only if they are sure to play alike.
        own_code: None if all of its code is Hannan's.
        file: The file that it was read from.
    """

    value: Value
    label: str
    parameters: Parameters
    identity: str
    own_code: OwnCode | None
    file: Path | None = None


def games_in(given: object, folder: Path) -> list[Entry[AnyGame]]:
    """Files are named from `folder`."""
    return _told_apart([_game(*variant, folder) for variant in _variants("games", given)])


def learners_in(given: object) -> list[Entry[Learners]]:
    return _told_apart([_learners(*variant) for variant in _variants("learners", given)])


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
        name = os.fspath(source)
        label = _spelled(name, parameters)
        if is_file_name(name) or os.path.isfile(folder / name):
            file = folder / as_path(name)
            game = hn.as_game(file, **parameters)
        else:
            game = specs.build("game", label, built_in_games())
    else:
        game = hn.as_game(source, **parameters)
        label = game.heading
    description = describe_game(game)
    if description["maker"] != "own" and type(game).__module__.startswith("hannan."):
        return Entry(game, label, parameters, fingerprint(description), None, file)
    code = examine(game)
    # A table's description holds all of it, but a user's function may read anything.
    version = _version_of(game) if description["maker"] == "own" else None
    return Entry(game, label, parameters, fingerprint([description, code.digest, version]), code)


def _learners(source: object, parameters: Parameters) -> Entry[Learners]:
    if parameters:
        source = specs.build("learner", _spelled(source, parameters), built_in_learners())
    table = [as_player(learner) for learner in several("learners", source)]
    value = table if isinstance(source, list | tuple) else table[0]
    label = " vs ".join(learner.spec for learner in table)
    own = [learner for learner in table if not is_built_in(learner)]
    if not own:
        return Entry(
            value, label, parameters, fingerprint(list(map(describe_learner, table))), None
        )
    code = examine(table)
    versions = [_version_of(_users_part(learner)) for learner in own]
    return Entry(value, label, parameters, fingerprint([code.digest, versions]), code)


def _users_part(learner: hn.Learner) -> object:
    """What the user wrote, inside any of Hannan's reductions and seats."""
    while type(learner) in built_in_learners().values() and hasattr(learner, "base"):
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
            numbered.append(dataclasses.replace(entry, label=f"{entry.label} #{number}"))
        else:
            numbered.append(entry)
    return numbered
