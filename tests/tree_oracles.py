"""Random trees, and slow ways to judge play in them that share no code with the library."""

import itertools
import random

import numpy as np

import hannan as hn


class RandomRules:
    """Each move is seen by some players and not by others, and all remember what they saw."""

    def __init__(self, seed, players=2, depth=4, ties=False, constant_sum=False, widest=3):
        self.seed, self.players, self.depth, self.widest = seed, players, depth, widest
        self.ties, self.constant_sum = ties, constant_sum
        plan = random.Random(seed)
        self.movers = plan.sample([*range(players), "chance"] * (depth // (players + 1) + 1), depth)
        self.watchers = [
            {k for k in range(players) if k == mover or plan.random() < 0.35}
            for mover in self.movers
        ]

    def _draw(self, *facts):
        return random.Random(repr((self.seed, *facts)))

    def turn(self, state):
        if len(state) == self.depth or (state and self._draw("end", state).random() < 0.12):
            return None
        return self.movers[len(state)]

    def sees(self, state):
        mover = self.turn(state)
        return "at:" + "".join(m if mover in self.watchers[i] else "?" for i, m in enumerate(state))

    def moves(self, state):
        known = state if self.turn(state) == "chance" else self.sees(state)
        return list("abcdefgh"[: self._draw("width", known).choice([1, 2, 2, 2, 2, self.widest])])

    def chances(self, state):
        draw = self._draw("chances", state)
        weights = np.array([1] + [draw.randrange(4) for _ in self.moves(state)[1:]])
        return weights / weights.sum()

    def payoffs(self, state):
        draw = self._draw("payoffs", state)
        paid = [draw.randrange(3) if self.ties else draw.gauss(0, 1) for _ in range(self.players)]
        return [paid[0], 5 - paid[0]] if self.constant_sum else paid


def random_tree(seed, **options):
    rules = RandomRules(seed, **options)
    return rules, hn.Tree.from_rules(rules)


def random_strategies(tree, rng):
    """With many zeros, so that some sets are never reached."""

    def mixture(n):
        return np.eye(n)[rng.integers(n)] if rng.random() < 0.5 else rng.dirichlet(np.ones(n))

    return [{key: mixture(len(own)) for key, own in sets.items()} for sets in tree.information_sets]


def expected_payoffs(rules, strategies, state=()):
    mover = rules.turn(state)
    if mover is None:
        return np.array(rules.payoffs(state), float)
    chances = rules.chances(state) if mover == "chance" else strategies[mover][rules.sees(state)]
    moves = zip(rules.moves(state), chances, strict=True)
    return sum(p * expected_payoffs(rules, strategies, (*state, move)) for move, p in moves if p)


def table_mixture(tree, table, k, strategy):
    """The mixture over a reduced table's actions that plays as a behavior strategy does."""
    choices = [(key, own) for key, own in tree.information_sets[k].items() if len(own) > 1]
    weights = np.ones(table.shape[k])
    for i, label in enumerate(table.actions[k]):
        for (key, actions), action in zip(choices, label.split("/"), strict=False):
            if action != "*":
                weights[i] *= strategy[key][actions.index(action)]
    return weights


def auction_table(auction):
    """Every profile of bid functions, by going through all values and the rule's own words."""
    functions = [list(itertools.product(auction.bids, repeat=len(own))) for own in auction.values]
    table = np.zeros((len(functions), *map(len, functions)))
    for cell in np.ndindex(table.shape[1:]):
        for drawn in np.ndindex(*map(len, auction.values)):
            bids = [functions[k][cell[k]][i] for k, i in enumerate(drawn)]
            chance = np.prod([auction.probabilities[k][i] for k, i in enumerate(drawn)])
            for k, bid in enumerate(bids):
                if bid < auction.reserve:
                    continue
                share = (bid == max(bids)) / bids.count(bid)
                rival = max([auction.reserve, *bids[:k], *bids[k + 1 :]])
                paid = {"first": share * bid, "second": share * rival, "all-pay": bid}[auction.rule]
                table[k][cell] += chance * (share * auction.values[k][drawn[k]] - paid)
    return table
