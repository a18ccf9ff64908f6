"""Strategies by information set, to print and to put in a frame."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from hannan.base.arrays import Floats, Ints
from hannan.base.reports import MOST_ROWS, Report, Table, counted, number
from hannan.games.trees.extensive import ExtensiveGame, Strategy, mixture_text, shown

_LONGEST_KEY, _LONGEST_PLAY = 110, 44  # characters in a table's cell


def strategy_report(game: ExtensiveGame, by_move: Sequence[Floats], independent: bool) -> Report:
    """The sets with a choice. If they are many, each player's likeliest, or an even sample."""
    reach = game.reach(by_move)
    choices = [np.flatnonzero(widths > 1) for widths in game.widths]
    total = sum(map(len, choices))
    room = MOST_ROWS if total <= MOST_ROWS else max(1, MOST_ROWS // len(choices))
    rows = []
    for k, own in enumerate(choices[:MOST_ROWS]):
        strategy, sets = Strategy(game, k, by_move[k]), list(game.information_sets[k].items())
        for index in own[_to_show(reach[k][own], room)]:
            key, actions = sets[index]
            where = _cut(" ".join(shown(key).split()), _LONGEST_KEY)
            plays = _cut(mixture_text(actions, strategy[key]), _LONGEST_PLAY)
            rows.append([game.players[k], where, plays, number(reach[k][index], 3)])

    header = ["player", game.set_name, "plays", "reached"][: 4 if independent else 3]
    rows = [row[: len(header)] for row in rows]
    report: Report = [Table(header, rows, labeled=3, total=total, whole=True)]
    unreached = sum(int((reach[k][own] == 0).sum()) for k, own in enumerate(choices))
    if independent and unreached:
        report.append(
            f"Play never reaches {counted(unreached, 'set')}. What is played there need not be "
            "best there: it only keeps the others from deviating."
        )
    return report


def _to_show(reach: Floats, room: int) -> Ints:
    if len(reach) <= room:
        return np.arange(len(reach))
    likeliest = np.flatnonzero(reach >= np.sort(reach)[-room] * (1 - 1e-9))
    return likeliest[np.linspace(0, len(likeliest) - 1, room).round().astype(int)]


def _cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 3] + "..."


def strategy_columns(
    game: ExtensiveGame, by_move: Sequence[Floats], independent: bool
) -> dict[str, object]:
    """A row for each move. `reached` is the probability that play comes to its set."""
    widths = np.concatenate(game.widths)
    keys = np.array([key for sets in game.information_sets for key in sets], object)
    columns: dict[str, object] = {
        "player": np.repeat(np.array(game.players, object), list(map(len, by_move))),
        "information_set": np.repeat(keys, widths).tolist(),
        "action": [x for sets in game.information_sets for own in sets.values() for x in own],
        "probability": np.concatenate(by_move),
    }
    if independent:
        columns["reached"] = np.repeat(np.concatenate(game.reach(by_move)), widths)
    return columns
