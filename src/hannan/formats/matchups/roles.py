"""Which columns of a list hold what: as the user says, or as their names do."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from hannan.base.errors import InputError, brief
from hannan.formats.matchups.meaning import Meaning
from hannan.formats.matchups.records import is_entry, record_in
from hannan.formats.matchups.results import some_of
from hannan.formats.table import Table

_WORD = re.compile(r"(?i:home|away)|[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W\d_]+|%")
_OPPOSITES = {
    **{"a": ("b",), "0": ("1",), "1": ("2",), "one": ("two",), "x": ("y",), "i": ("j",)},
    **{"left": ("right",), "first": ("second",), "row": ("column", "col")},
    **{"home": ("away", "visitor", "visiting"), "white": ("black",), "red": ("blue",)},
    **{"r": ("b",), "winner": ("loser",), "winning": ("losing",), "w": ("l",)},
}
_AGENT = re.compile(
    r"(p|model|agent|bot|team|club|player|deck|archetype|fighter|char|character|hero|champion"
    r"|system|item|side)? ?(name|id)?"
)
_RIVAL = re.compile(rf"(opponent|opp|opposing|vs|versus|against|enemy|rival) ?{_AGENT.pattern}")
_SCORE = re.compile(r"(team |player |p )?(ft )?(score|goals?|points|pts|runs|winner)")
_FOOTBALL = (("fthg", "ftag"), ("hg", "ag"), ("hgoal", "vgoal"))  # home and away goals
_NAMED = {
    "winner": re.compile(r"winner( name)?|result|outcome|won|win|ftr"),
    "drawn": re.compile(r"(is )?(tied?|drawn?)|result|outcome"),
    "score": re.compile(r"(final )?score|ft"),
    "record": re.compile(r"record|w l( [dt])?"),
    "wins": re.compile(r"wins|won|w"),
    "losses": re.compile(r"losses|lost|l"),
    "ties": re.compile(r"ties|tied|draws|drawn|[dt]"),
    "rate": re.compile(r"(win ?)?(rate|ratio|%|pct|percent|percentage|prob|probability)( %)?|wr"),
    "margin": re.compile(r"(mean )?margin"),
    "games": re.compile(
        r"((total|n|num|number of) )?(games|matches|battles)( played| count)?"
        r"|(game |match )?count|total|n|played"
    ),
    "count": re.compile(r"count"),
}
_WHICH_RESULT = (
    "say which column has the result, as winner=, scores=, record= or rate= "
    "(--winner, --scores, --record, --rate)"
)


def words_of(name: str) -> tuple[str, ...]:
    """`HomeTeam`, `home_team` and `Home team` have the same words."""
    return tuple(word.lower() for word in _WORD.findall(name))


class Roles(NamedTuple):
    """The columns of the two sides, of their result, and of the games that a row stands for.

    Attributes:
        told_by: How the result is told: "winner", "scores", "record", "rate", "margin", or
            "order" where the first side is the winner, unless a result column marks a tie.
    """

    sides: Sequence[int]
    told_by: str
    result: Sequence[int]
    games: int | None


class Header:
    """The names of a table's columns, as words."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.words = [words_of(name) for name in table.names]
        self.phrases = [" ".join(words) for words in self.words]

    def named(self, role: str) -> list[int]:
        return [j for j, phrase in enumerate(self.phrases) if _NAMED[role].fullmatch(phrase)]

    @cached_property
    def opposed(self) -> list[tuple[str, list[int]]]:
        """Two columns whose names differ as `team 1` and `team 2` do, with what the names share."""
        columns = {words: j for j, words in enumerate(self.words)}
        found = []
        for j, words in enumerate(self.words):
            for k, word in enumerate(words):
                for opposite in _OPPOSITES.get(word, ()):
                    other = columns.get((*words[:k], opposite, *words[k + 1 :]))
                    if other is not None:
                        found.append((" ".join(words[:k] + words[k + 1 :]), [j, other]))
        return found

    def possible_sides(self) -> list[list[int]]:
        """The pairs of columns that may name the agents. Names are preferred to numbers."""
        found = [columns for shared, columns in self.opposed if _AGENT.fullmatch(shared)]
        agents = [j for j, phrase in enumerate(self.phrases) if phrase and _AGENT.fullmatch(phrase)]
        rivals = [j for j, phrase in enumerate(self.phrases) if _RIVAL.fullmatch(phrase)]
        found += [[agent, rival] for agent in agents for rival in rivals]
        if len(found) > 1 and len(self.table):
            texts = (self.table.columns[columns[0]].text(0) for columns in found)
            worded = [x for x, text in zip(found, texts, strict=True) if not is_entry(text)]
            return worded or found
        return found

    def roles(self, meaning: Meaning) -> Roles:
        sides = [self.table.find(name) for name in meaning.sides] or self._sides()
        found = self._given_result(meaning) or self.result(sides)
        if found is None:
            raise InputError(f"{_WHICH_RESULT}: the header has {some_of(self.table.names)}")
        told_by, result = found
        if told_by != "winner" and set(sides) & set(result):
            raise InputError("one column cannot hold both a side and the result")
        if isinstance(meaning.games, str):
            return Roles(sides, told_by, result, self.table.find(meaning.games))
        # In a log, "games" may be those within a match, so only a count is taken for a weight.
        is_log = told_by in ("winner", "scores", "order")
        games = self.named("count" if is_log else "games")
        if meaning.games is not None or told_by == "margin" or meaning.margins:
            games = []
        games = [j for j in games if j not in (*sides, *result)]
        return Roles(sides, told_by, result, self._only(games, "games") if games else None)

    def _sides(self) -> list[int]:
        found = self.possible_sides()
        if len(found) != 1:
            raise InputError(
                "say which two columns name the agents, as sides=(FIRST, SECOND) "
                f"(--sides FIRST SECOND): the header has {some_of(self.table.names)}"
            )
        return found[0]

    def _given_result(self, meaning: Meaning) -> tuple[str, list[int]] | None:
        given = [x for x in ("winner", "scores", "record", "rate") if x in meaning.given]
        if len(given) > 1:
            raise InputError(f"give {given[0]} or {given[1]}, not both")
        if meaning.scores is True:
            raise InputError("in a list, scores needs the names of its columns")
        if not given:
            return None
        names = getattr(meaning, given[0])
        names = names if isinstance(names, tuple) else [names]
        return given[0], [self.table.find(name) for name in names]

    def result(self, sides: Sequence[int]) -> tuple[str, list[int]] | None:
        """Counts say more than a rate, and a winner more than scores, which may hide a play-off."""
        if {"winner", "winning", "w"} & set(self.words[sides[0]]):
            return "order", [j for j in self.named("drawn") if j not in sides]
        wins, losses, ties = (self.named(role)[:1] for role in ("wins", "losses", "ties"))
        wins_by_side = self._by_side(sides, re.compile(r"(.* )?wins"))
        if wins_by_side or (wins and losses):
            return "record", (wins_by_side or wins + losses) + ties
        if rates := self.named("rate"):
            return "rate", [self._only(rates, "rate")]
        if wins and self.named("games") and not ties:
            return "record", wins
        if records := self.named("record"):
            return "record", [self._only(records, "record")]
        scores = self.scores(sides)
        winners = self.named("winner")
        if len(winners) == 1 or (winners and not scores):
            return "winner", [self._only(winners, "winner")]
        if scores:
            return "scores", scores
        if margins := self.named("margin"):
            return "margin", [self._only(margins, "rate")]
        return None

    def scores(self, sides: Sequence[int]) -> list[int]:
        """The columns of the two sides' scores, or one that has both, or none."""
        return self._by_side(sides, _SCORE) or self._football(sides) or self._joint_score()

    def is_from_one_side(self, sides: Sequence[int]) -> bool:
        """Whether the second side is called the opponent, as when each agent lists her games."""
        return bool(_RIVAL.fullmatch(self.phrases[sides[1]]))

    def marks(self, sides: Sequence[int]) -> list[set[str]]:
        """For each side, the words that set its column's name apart from the other's."""
        first, second = (set(self.words[j]) for j in sides)
        return [first - second, second - first]

    def _by_side(self, sides: Sequence[int], shared_words: re.Pattern[str]) -> list[int]:
        """The two columns, such as `home goals` and `away goals`, that go with the sides."""
        marks, found = self.marks(sides), []
        side_words = set(self.words[sides[0]])
        for shared, columns in self.opposed:
            rest = " ".join(word for word in shared.split() if word not in side_words)
            if shared_words.fullmatch(rest):
                found += [x for x in (columns, columns[::-1]) if self.marks(x) == marks]
        return found[0] if len(found) == 1 else []

    def _football(self, sides: Sequence[int]) -> list[int]:
        for goals in _FOOTBALL:
            if "home" in self.words[sides[0]] and set(goals) <= set(self.phrases):
                return [self.phrases.index(name) for name in goals]
        return []

    def _joint_score(self) -> list[int]:
        found = [j for j in self.named("score") if record_in(self.table.columns[j].text(0))]
        return found if len(found) == 1 else []

    def _only(self, columns: Sequence[int], option: str) -> int:
        if len(columns) > 1:
            first, second = (brief(self.table.names[j]) for j in columns[:2])
            raise InputError(f"{first} or {second} may be meant: give {option}= (--{option})")
        return columns[0]
