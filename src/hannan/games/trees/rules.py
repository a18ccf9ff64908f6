"""The user's own rules, with every answer checked."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence

from hannan.base import inputs
from hannan.base.errors import InputError, brief
from hannan.games.kinds import player_names
from hannan.games.trees.extensive import shown
from hannan.games.trees.nodes import CHANCE
from hannan.games.trees.walking import Turn

_MOST_PLAYERS = 10_000
_MOST_MOVES = 10**7  # at one node


class OwnRules:
    """An object as `Tree.from_rules` describes it, as a `Source`."""

    def __init__(self, rules: object) -> None:
        if isinstance(rules, type):
            raise InputError(f"give an instance of the rules, as {rules.__name__}()")
        self._turn = _method(rules, "turn")
        self._sees = _method(rules, "sees")
        self._moves = _method(rules, "moves")
        self._payoffs = _method(rules, "payoffs")
        self._chances = _method(rules, "chances") if hasattr(rules, "chances") else None
        if hasattr(rules, "start") != hasattr(rules, "after"):
            raise InputError("the rules need both `start` and `after`, or neither")
        self._after = _method(rules, "after") if hasattr(rules, "after") else None
        start = getattr(rules, "start", ())
        self.start: object = start() if callable(start) else start
        if not hasattr(rules, "players"):
            raise InputError("the rules need `players`: how many there are, or their names")
        self.players = counted_players(rules.players)

    def turn(self, state: object) -> Turn | None:
        mover = self._turn(state)
        if mover is None:
            return None
        moves = _listed("moves", self._moves(state))
        if isinstance(mover, str) and mover == "chance":
            return Turn(CHANCE, None, moves, self._chances_of(state, len(moves)))
        return Turn(self._index(mover), _hashable(self._sees(state)), moves)

    def after(self, state: object, move: object) -> object:
        if self._after is None:
            return (*state, move)  # type: ignore[misc]
        following = self._after(state, move)
        if following is None or (following is state and not _is_frozen(state)):
            raise InputError("`after` must return a new state, and leave the old one as it was")
        return following

    def payoffs(self, state: object) -> Sequence[float]:
        return _numbers("payoffs", self._payoffs(state), len(self.players), "player")

    def names(self, state: object, turn: Turn) -> tuple[str, ...]:
        return tuple(map(shown, turn.moves))

    def _index(self, mover: object) -> int:
        if isinstance(mover, str) and self.players.count(mover) == 1:
            return self.players.index(mover)
        if isinstance(mover, int | numbers.Integral) and 0 <= int(mover) < len(self.players):
            return int(mover)
        raise InputError(
            f"`turn` must return a player's name, her index from 0 to {len(self.players) - 1}, "
            f'"chance", or None at the end, not {brief(mover)}'
        )

    def _chances_of(self, state: object, count: int) -> tuple[float, ...]:
        if self._chances is None:
            return tuple(1 / count for _ in range(count))
        return _numbers("chances", self._chances(state), count, "move")


def _method(rules: object, name: str) -> Callable[..., object]:
    method = getattr(rules, name, None)
    if not callable(method):
        raise InputError(
            f"the rules have no method `{name}`: they need `players`, `turn`, `sees`, `moves` "
            "and `payoffs`"
        )
    return method


def counted_players(given: object) -> tuple[str, ...]:
    """The names, from their number or from a list."""
    if isinstance(given, numbers.Number):
        return player_names(None, inputs.count("players", given, most=_MOST_PLAYERS))
    return inputs.labels("players", inputs.listed("players", given))


def _listed(name: str, given: object) -> list[object]:
    if isinstance(given, set | frozenset | Mapping) or not isinstance(given, Iterable):
        raise InputError(f"`{name}` must return a list, in a fixed order, not {brief(given)}")
    items = [item for item, _ in zip(given, range(_MOST_MOVES + 1), strict=False)]
    if len(items) > _MOST_MOVES:
        raise InputError(f"`{name}` must return a list of at most {_MOST_MOVES:,}")
    return items


def _numbers(name: str, given: object, count: int, each: str) -> tuple[float, ...]:
    items = _listed(name, given)
    try:
        if len(items) == count and all(map(math.isfinite, items)):  # type: ignore[arg-type]
            return tuple(map(float, items))  # type: ignore[arg-type]
    except (TypeError, OverflowError):
        pass
    raise InputError(
        f"`{name}` must return {count} finite numbers, one for each {each}, not {brief(given)}"
    )


def _is_frozen(value: object) -> bool:
    return isinstance(value, str | tuple | frozenset | numbers.Number)


def _hashable(seen: object) -> Hashable:
    if seen is None:
        raise InputError("`sees` must return what the player knows, not None")
    try:
        hash(seen)
    except TypeError:
        raise InputError(
            f"`sees` must return text, a number or a tuple of them, not {brief(seen)}"
        ) from None
    return seen
