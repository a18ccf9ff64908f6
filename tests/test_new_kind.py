"""A new kind of game, with just what docs/extending.md lists, gets every verb.

In this one, each player guesses a number and loses its squared distance from her target.
"""

import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

import hannan as hn
from hannan.dynamics import kinds
from hannan.dynamics.scores import Scores
from hannan.equilibria import checking
from hannan.equilibria.search import Candidate
from hannan.equilibria.solve import _SOLVERS
from hannan.games.kinds import AnyGame, made_by, player_names
from hannan.regret.deviation import Deviation


class Guessing(AnyGame):
    kind = "guessing"
    concepts = ("nash",)
    heading = title = "Guessing"

    def __init__(self, targets, players):
        self.targets = np.array(targets, float)
        self.players = player_names(players, len(targets))

    def _report(self):
        return [self.heading]


def guessing(targets, players=None):
    return made_by("guessing", Guessing(targets, players), targets=targets)


class GuessingCheck(hn.Check):
    @classmethod
    def _read(cls, game, given):
        return cls(game, np.array(given, float))

    @property
    def strategies(self):
        return tuple(self.play[:, None])

    @property
    def payoffs(self):
        return -((self.play - self.game.targets) ** 2)

    def gains(self, concept="nash"):
        return -self.payoffs

    def relative_gap(self, concept):
        return self.gap(concept)

    def deviation(self, concept="nash"):
        k = self.gains().argmax()
        return Deviation(self.game.players[k], self.gains()[k], self.game.targets[k : k + 1])

    def _play_report(self):
        return [f"The guesses are {self.play}."]


def search(problem):
    yield Candidate(problem.game.targets, "looking")


def fallback(problem):
    return []


class GuessingScores(Scores):
    kinds = ("external",)
    concepts = ("nash",)

    def __init__(self, run, guesses):
        super().__init__(run.game, run.learners, run.runs, np.array([len(guesses)]))
        self._guesses = np.broadcast_to(guesses, (run.runs, *guesses.shape))

    def payoffs(self, when):
        return -((self._guesses - self.game.targets) ** 2).mean(axis=1, keepdims=True)

    def averages(self, when):
        return np.split(self._guesses.mean(axis=1, keepdims=True), len(self.learners), axis=-1)

    def regret(self, kind, when):
        return -self.payoffs(when)

    def nash_gains(self, when):
        return (np.concatenate(self.averages(when), axis=-1) - self.game.targets) ** 2


class GuessingRun(hn.Run):
    """Each guess halves the distance."""

    default_learner = "gradient-ascent"
    rounds = 0

    def _guess(self, t):
        return self.game.targets * (1 - 0.5**t)

    @property
    def last(self):
        return tuple(np.full((self.runs, 1), x) for x in self._guess(self.rounds))

    def _state(self, player):
        return {"guess": self.last[player]}

    def _advance(self, stretch):
        self.rounds += stretch.rounds

    def _fork(self):
        return copy.copy(self)

    def _score(self):
        return GuessingScores(self, self._guess(np.arange(self.rounds)[:, None]))

    def snapshot(self):
        return {"rounds": self.rounds}

    def restore(self, saved):
        self.rounds = saved["rounds"]


@pytest.fixture
def game(monkeypatch):
    monkeypatch.setitem(checking._CHECKS, "guessing", f"{__name__}:GuessingCheck")
    monkeypatch.setitem(_SOLVERS, "guessing", __name__)
    monkeypatch.setitem(kinds._RUNS, "guessing", f"{__name__}:GuessingRun")
    monkeypatch.setattr(hn.games, "guessing", guessing, raising=False)
    monkeypatch.setattr(hn.games, "__all__", [*hn.games.__all__, "guessing"])
    return guessing([1.0, 2.0], ["Ann", "Bob"])


def test_it_is_checked_and_solved(game, tmp_path):
    assert hn.check(game, [1, 0]).gap() == 4
    found = hn.solve(game)
    assert "The guesses are [1. 2.]" in str(found)
    found.save(tmp_path / "found")
    assert_equal(hn.load(tmp_path / "found").to_dict(), found.to_dict())


def test_it_is_played_and_saved(game, tmp_path):
    hn.play(game, rounds=1, runs=2, seed=0).save(tmp_path / "run")
    run = hn.load(tmp_path / "run").resume(1)
    assert_allclose(run.regret(), [[1.25, 5.0]] * 2)
    assert np.isnan(run.bound()).all()
    assert run.to_frame()["player"].tolist() == ["Ann", "Bob"] * 2
    assert "2 runs of 2 rounds" in str(run)
    with pytest.raises(hn.InputError, match="guessing game does not take record="):
        run.resume(1, record=1)
