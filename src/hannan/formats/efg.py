"""Gambit's `.efg` format: a header, and then the tree's nodes, depth first."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from hannan.base.errors import InputError, brief
from hannan.formats.gambit_labels import (
    STRING,
    described,
    quoted,
    quoted_label,
    quoted_labels,
    unquoted,
)
from hannan.formats.numbers import number
from hannan.formats.stream import error_at
from hannan.formats.text import read_text, write_lines
from hannan.games.trees.builder import TreeBuilder
from hannan.games.trees.nodes import CHANCE, LEAF
from hannan.games.trees.tree import Tree

_TOKEN = re.compile(rf'{STRING}|[{{}}]|[^\s{{}}",]++|"')
_END = ""
_LARGEST_DENOMINATOR = 10**6  # of the fractions that are written


class _Set(NamedTuple):
    place: int
    label: str
    actions: tuple[str, ...]
    chances: tuple[float, ...]


class _Outcome(NamedTuple):
    place: int
    label: str
    payoffs: tuple[float, ...]


class _Reader:
    """Takes the tokens in turn. An error belongs to the line of the last one taken."""

    def __init__(self, text: str) -> None:
        self.tokens = [*_TOKEN.findall(text), _END]
        self.taken = 0
        self.sets: dict[tuple[int, int], _Set] = {}
        self.outcomes: dict[int, _Outcome] = {}
        self.numbers: dict[str, float] = {}

    def tree(self) -> Tree:
        self.word("EFG", "EFG")
        self.word("the version 2", "2")
        self.word("R or D", "R", "D")
        title = self.string()
        self.word("{", "{")
        players = []
        while not self.skip("}"):
            players.append(self.string())
        if not players:
            raise InputError("a game needs at least one player")
        self.players = tuple(players)
        self.builder = TreeBuilder(len(players))
        self.builder.labels.comment = self.label()
        self.outcomes[0] = _Outcome(0, "", (0.0,) * len(players))

        missing = 1
        while missing:
            missing += self.node() - 1
        self.word("the end of the file, since the tree is complete", _END)
        return Tree(self.builder.nodes(), self.builder.labels, self.players, title)

    def take(self) -> str:
        self.taken += 1
        return self.tokens[self.taken - 1]

    def skip(self, token: str) -> bool:
        """Take the token if it is next, and say whether it was."""
        if self.tokens[self.taken] != token:
            return False
        self.take()
        return True

    def unexpected(self, wanted: str) -> InputError:
        return InputError(f"expected {wanted}, not {described(self.tokens[self.taken - 1])}")

    def word(self, wanted: str, *options: str) -> str:
        word = self.take().upper()
        if word not in options:
            raise self.unexpected(wanted)
        return word

    def string(self) -> str:
        token = self.take()
        if len(token) < 2 or token[0] != '"':
            raise self.unexpected("a quoted label")
        return unquoted(token)

    def label(self) -> str:
        """A string that may be left out."""
        return self.string() if self.tokens[self.taken].startswith('"') else ""

    def whole(self, wanted: str) -> int:
        token = self.take()
        if not (token.isdecimal() and len(token) <= 18):
            raise self.unexpected(wanted)
        return int(token)

    def real(self, wanted: str) -> float:
        token = self.take()
        if token not in self.numbers:
            value = number(token)
            if value is None or not math.isfinite(value):
                raise self.unexpected(wanted)
            self.numbers[token] = value
        return self.numbers[token]

    def node(self) -> int:
        """Read a node, and return how many children it has."""
        kind = self.word("a node, which starts with c, p or t", "C", "P", "T")
        name = self.string()
        if name:
            self.builder.labels.nodes[len(self.builder)] = name
        if kind == "T":
            self.builder.add_node(LEAF, self.outcome())
            return 0
        found = self.information_set(CHANCE if kind == "C" else self.player())
        self.builder.add_node(found.place, self.outcome())
        return len(found.actions)

    def player(self) -> int:
        player = self.whole("a player's number")
        if not 1 <= player <= len(self.players):
            raise InputError(f"there is no player {player}: they are 1 to {len(self.players)}")
        return player - 1

    def information_set(self, owner: int) -> _Set:
        which = self.whole("the number of an information set")
        known, label = self.sets.get((owner, which)), self.label()
        actions: list[str] = []
        chances: list[float] = []
        is_listed = self.skip("{")
        while is_listed and not self.skip("}"):
            actions.append(self.string())
            if owner == CHANCE:
                chances.append(self.real("a probability"))
        found = _Set(-1, label, tuple(actions), tuple(chances))
        try:
            if known is not None:
                _require_same("label", known.label, label or known.label)
                if is_listed:
                    _require_same("actions", known.actions, found.actions)
                    _require_same("chances", known.chances, found.chances)
                return known
            if not is_listed:
                raise InputError("its first node must list its actions")
            index = self.builder.new_set(owner, label, found.actions, chances, which)
        except InputError as error:
            whose = "chance" if owner == CHANCE else self.players[owner] or f"player {owner + 1}"
            raise InputError(f"information set {which} of {whose}: {error}") from None
        self.sets[owner, which] = found._replace(place=index)
        return self.sets[owner, which]

    def outcome(self) -> int:
        which = self.whole("the number of an outcome")
        known, label = self.outcomes.get(which), self.label()
        payoffs: list[float] = []
        is_listed = self.skip("{")
        while is_listed and not self.skip("}"):
            payoffs.append(self.real("a finite payoff"))
        try:
            if (is_listed or known is None) and len(payoffs) != len(self.players):
                raise InputError(f"it needs {len(self.players)} payoffs, not {len(payoffs)}")
            if which == 0 and any(payoffs):
                raise InputError("it pays nothing, so give these payoffs another number")
            if known is not None and which != 0:
                _require_same("label", known.label, label or known.label)
                _require_same("payoffs", known.payoffs, tuple(payoffs) or known.payoffs)
        except InputError as error:
            raise InputError(f"outcome {which}: {error}") from None
        if known is None:
            known = _Outcome(self.builder.new_outcome(payoffs), label, tuple(payoffs))
            self.outcomes[which] = known
            if label:
                self.builder.labels.outcomes[known.place] = label
        return known.place


def _require_same(what: str, earlier: object, here: object) -> None:
    if earlier != here:
        raise InputError(f"it has the {what} {brief(here)} here, but {brief(earlier)} before")


def parse(text: str) -> Tree:
    reader = _Reader(text)
    try:
        return reader.tree()
    except InputError as error:
        last = min(reader.taken, len(reader.tokens) - 1) - 1
        token = next(itertools.islice(_TOKEN.finditer(text), max(last, 0), None), None)
        raise error_at(text, token.start() if token else 0, str(error)) from None


def read(path: Path, *, encoding: str | None = None) -> Tree:
    return parse(read_text(path, encoding))


def _exact(value: float) -> Fraction | Decimal:
    """A simple fraction that rounds to the value, or else its shortest decimal."""
    decimal = Decimal(repr(value + 0.0))
    if len(decimal.as_tuple().digits) < 15 or abs(value) > 1000:
        return decimal
    fraction = Fraction(value).limit_denominator(_LARGEST_DENOMINATOR)
    return fraction if float(fraction) == value else decimal


def _spelled(value: Fraction | Decimal) -> str:
    """Gambit 16 refuses a plus in an exponent."""
    return str(value).removesuffix(".0").replace("E", "e").replace("+", "")


def _spelled_chances(chances: list[float]) -> list[str]:
    """Gambit wants a sum of exactly 1, so the greatest chance may give up its last digits."""
    exact = list(map(_exact, chances))
    if sum(Fraction(chance) for chance in exact) == 1:
        return list(map(_spelled, exact))
    decimals = [Decimal(repr(chance)) for chance in chances]
    places = max(1, *(-int(decimal.as_tuple().exponent) for decimal in decimals))
    units = [int(Fraction(decimal) * 10**places) for decimal in decimals]
    units[units.index(max(units))] += 10**places - sum(units)
    return [f"{unit // 10**places}.{unit % 10**places:0{places}}" for unit in units]


def _set_texts(tree: Tree) -> Iterator[tuple[str, str]]:
    """For each set, what comes before a node's name, and what comes after."""
    nodes, labels = tree.nodes, tree.labels
    for index, (owner, first) in enumerate(zip(nodes.owners, nodes.first_moves, strict=True)):
        actions: Iterable[str] = map(quoted_label, labels.actions[index])
        name = f"{labels.numbers[index]} {quoted_label(labels.sets[index])}"
        if owner == CHANCE:
            chances = _spelled_chances(nodes.chances[first : first + nodes.widths[index]].tolist())
            actions = map(" ".join, zip(actions, chances, strict=True))
            yield "c", f" {name} {{ {' '.join(actions)} }}"
        else:
            yield "p", f" {owner + 1} {name} {{ {' '.join(actions)} }}"


def _lines(tree: Tree) -> Iterator[str]:
    nodes, labels = tree.nodes, tree.labels
    yield f"EFG 2 R {quoted(tree.title)} {{ {quoted_labels(tree.players)} }}"
    yield quoted(labels.comment) + "\n"
    sets = [*_set_texts(tree), ("t", "")]  # the last is `LEAF`'s
    spellings = {x: _spelled(_exact(x)) for x in set(nodes.payoffs.ravel().tolist())}
    for node, (index, outcome) in enumerate(zip(nodes.sets, nodes.outcomes, strict=True)):
        kind, description = sets[index]
        line = f"{kind} {quoted_label(labels.nodes.get(node, ''))}{description} {outcome}"
        if outcome:
            payoffs = ", ".join(map(spellings.__getitem__, nodes.payoffs[outcome].tolist()))
            line += f" {quoted_label(labels.outcomes.get(outcome, ''))} {{ {payoffs} }}"
        yield line


def write(game: object, path: Path) -> None:
    if not isinstance(game, Tree):
        raise InputError("only a tree can be written as .efg: write this game as .nfg")
    write_lines(path, _lines(game))
