"""Gambit's `.nfg` format. The first player's action varies fastest."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from hannan.base.arrays import Floats
from hannan.base.errors import InputError, brief
from hannan.formats.gambit_labels import STRING, described, quoted, quoted_labels, unquoted
from hannan.formats.numbers import number, spelled
from hannan.formats.stream import cells_of, error_at, numbers_from, word_error
from hannan.formats.text import read_text, write_lines
from hannan.games.finite.table import Game

_TOKEN = re.compile(rf'[\s,]*+({STRING}|[{{}}]|[^\s{{}}",]++|"?)')
_OUTCOME = re.compile(rf'[\s,]*+\{{\s*+{STRING}([^{{}}"]*+)\}}')


class _Tokens:
    def __init__(self, text: str) -> None:
        self.text = text
        self.seek(0)

    def seek(self, position: int) -> None:
        match = _TOKEN.match(self.text, position)
        assert match is not None
        self.next = match[1]
        self.start, self._end = match.span(1)

    def take(self, wanted: str, pattern: str) -> str:
        token = self.next
        if not re.fullmatch(pattern, token):
            raise error_at(self.text, self.start, f"expected {wanted}, not {described(token)}")
        self.seek(self._end)
        return token

    def skip(self, token: str) -> bool:
        found = self.next == token
        if found:
            self.seek(self._end)
        return found

    def string(self) -> str:
        return unquoted(self.take("a quoted label", STRING))

    def strings(self) -> list[str]:
        self.take("{", r"\{")
        labels = []
        while not self.skip("}"):
            labels.append(self.string())
        return labels


def read(path: Path, *, encoding: str | None = None) -> Game:
    tokens = _Tokens(read_text(path, encoding))
    for wanted, pattern in ("NFG", "(?i)NFG"), ("the version 1", "1"), ("R or D", "[RDrd]"):
        tokens.take(wanted, pattern)
    title, players = tokens.string(), tokens.strings()
    tokens.take("{", r"\{")
    labeled = tokens.next == "{"
    actions, shape = [], []
    while not tokens.skip("}"):
        if labeled:
            actions.append(tokens.strings())
            shape.append(len(actions[-1]))
        else:
            shape.append(int(tokens.take("a count", "[0-9]{1,30}")))
    try:
        if len(shape) != len(players):
            raise InputError(f"{len(players)} players are named, but {len(shape)} have strategies")
        cells = cells_of(shape)
    except InputError as error:
        raise error_at(tokens.text, len(tokens.text[: tokens.start].rstrip()), str(error)) from None
    if tokens.next.startswith('"'):
        tokens.string()
    if tokens.skip("{"):
        table = _by_outcome(tokens, len(players), cells)
    else:
        table = numbers_from(_without_commas(tokens), tokens.start, cells * len(shape), "payoffs")
    return Game(table.reshape(*shape[::-1], len(shape)).T, players, actions or None, title)


def _without_commas(tokens: _Tokens) -> str:
    return tokens.text.replace(",", " ")


def _by_outcome(tokens: _Tokens, players: int, cells: int) -> Floats:
    text, position = tokens.text, tokens.start
    outcomes = [0.0] * players  # outcome 0 pays nothing
    while match := _OUTCOME.match(text, position):
        payoffs = [number(word) for word in match[1].replace(",", " ").split()]
        finite = [x for x in payoffs if x is not None and math.isfinite(x)]
        outcomes += finite
        if not players == len(payoffs) == len(finite):
            problem = f"an outcome needs {players} finite payoffs, not {brief(match[1].strip())}"
            raise error_at(text, match.start(1), problem)
        position = match.end()
    tokens.seek(position)
    tokens.take('an outcome such as { "" 1, 2 }, or }', r"\}")
    text, table = _without_commas(tokens), np.reshape(outcomes, (-1, players))
    indices = numbers_from(text, tokens.start, cells, "outcome numbers")
    wrong = indices != np.clip(indices.round(), 0, len(table) - 1)
    if wrong.any():
        problem = f"names no outcome: they are 0 to {len(table) - 1}"
        raise word_error(text, tokens.start, int(wrong.argmax()), problem)
    return table[indices.astype(np.int64)]


def write(game: Game, path: Path) -> None:
    def lines() -> Iterable[str]:
        yield f"NFG 1 R {quoted(game.title)} {{ {quoted_labels(game.players)} }}"
        yield "{ " + "\n".join(f"{{ {quoted_labels(labels)} }}" for labels in game.actions) + " }"
        yield '""\n'
        for line in game.payoffs.T.reshape(-1, game.shape[0] * len(game.shape)):
            yield " ".join(spelled(line))

    write_lines(path, lines())
