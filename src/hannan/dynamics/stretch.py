"""The arguments that say how to play some more rounds."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from hannan.base import inputs
from hannan.base.errors import InputError, brief
from hannan.engine.workers import Progress
from hannan.games.kinds import AnyGame


class Stretch(NamedTuple):
    """Checked arguments of `play` or `resume`, which has their meaning.

    Attributes:
        force: By player, whose action each kind of run checks for itself.
        record: None to go on as before, and 0 to keep nothing.
    """

    rounds: int
    threads: int | None = None
    progress: Progress | None = None
    record: int | None = None
    until_stable: int | None = None
    game: AnyGame | None = None
    force: Mapping[int, object] | None = None
    learn: bool = True

    def unusual(self) -> list[str]:
        """The arguments that ask for more than plain play."""
        given = {
            "record": self.record is not None,
            "until_stable": self.until_stable is not None,
            "game": self.game is not None,
            "force": self.force is not None,
            "learn": not self.learn,
        }
        return [name for name, is_given in given.items() if is_given]

    def split(self, rounds: int) -> tuple[Stretch, Stretch]:
        """The first `rounds` and the rest, each with its share of the progress."""
        first = self._replace(rounds=rounds)
        rest = self._replace(rounds=self.rounds - rounds)
        progress = self.progress
        if progress is None:
            return first, rest
        share = rounds / self.rounds
        return (
            first._replace(progress=lambda done: progress(done * share)),
            rest._replace(progress=lambda done: progress(share + done * (1 - share))),
        )


def checked_stretch(
    rounds: object, threads: object, progress: Progress | None, record: object, until_stable: object
) -> Stretch:
    return Stretch(
        inputs.count("rounds", rounds),
        None if threads is None else inputs.count("threads", threads, most=4096),
        inputs.watcher(progress),
        None if record is None else inputs.count("record", record, least=0),
        None if until_stable is None else inputs.count("until_stable", until_stable),
    )


def player_index(game: AnyGame, player: object) -> int:
    """A player, given by her index from 0 or by her name."""
    if not isinstance(player, str):
        return inputs.count("a player's index", player, least=0, most=len(game.players) - 1)
    if game.players.count(inputs.choice("player", player, game.players)) > 1:
        raise InputError(f"several players are named {brief(player)}: give an index from 0")
    return game.players.index(player)


def checked_force(game: AnyGame, force: object) -> dict[int, object] | None:
    if force is None:
        return None
    if not isinstance(force, Mapping):
        raise InputError(f"force must be a dict such as {{player: action}}, not {brief(force)}")
    by_index = {player_index(game, player): action for player, action in force.items()}
    if len(by_index) < len(force):
        raise InputError("force names one player twice")
    return by_index or None
