"""Game trees, beside OpenSpiel's CFR+ and HiGHS on the whole sequence form.

Gaps are shares of the payoff range. Ours is the greatest gain, and OpenSpiel's the mean, which is
easier. Each solve starts from a tree whose sequence form is built, as HiGHS does; taking out its
symmetries is timed. OpenSpiel's time to 1e-4 is estimated: that of one iteration, times the number
that the same algorithm takes here. noregret is faster than OpenSpiel but needs Python 3.12, so the
targets at 1e-4, which are against the fastest peer, cannot be judged from these rows.
"""

import numpy as np
import pyspiel
from scipy import sparse
from scipy.optimize import linprog

import hannan as hn
from benchmarks.minimax import mean_of
from benchmarks.timing import Row, best, once
from hannan.engine.tree_table import GAIN, Style, TreeTable
from hannan.equilibria.solvers.trees.conditions import flow_matrix

GOOFSPIEL = "goofspiel(imp_info=True,num_cards={},points_order={})"
BATTLESHIP = (
    "battleship(board_width=3,board_height=2,ship_sizes=[2],ship_values=[2],num_shots=3,"
    "allow_repeated_shots=False)"
)
# Our maker, if the game is built in, and OpenSpiel's name.
GAMES = {
    "Kuhn": (hn.games.kuhn, "kuhn_poker"),
    "Leduc": (hn.games.leduc, "leduc_poker"),
    "Goofspiel, 5 cards": (hn.games.goofspiel, GOOFSPIEL.format(5, "descending")),
    "Goofspiel, 4 cards at random": (None, GOOFSPIEL.format(4, "random")),
    "Oshi-Zumo, 5 coins": (None, "oshi_zumo(coins=5,size=1,horizon=4)"),
    "Liar's dice": (hn.games.liars_dice, "liars_dice"),
    "Battleship 3 x 2": (None, BATTLESHIP),
}
HIGHS_LIMIT = 10.0


def in_turns(name):
    game = pyspiel.load_game(name)
    simultaneous = game.get_type().dynamics == pyspiel.GameType.Dynamics.SIMULTANEOUS
    return pyspiel.convert_to_turn_based(game) if simultaneous else game


def walk(game):
    """The least that any import must do."""
    states = [game.new_initial_state()]
    while states:
        state = states.pop()
        if state.is_terminal():
            state.returns()
            continue
        if not state.is_chance_node():
            state.information_state_string()
        states += map(state.child, state.legal_actions())


def solving(tree, tol, concept="nash"):
    def solve():
        vars(tree).pop("quotient", None)
        hn.solve(tree, concept, tol=tol)

    return best(solve, budget=1.0)


def iteration(game):
    return best(pyspiel.CFRPlusSolver(game).evaluate_and_update_policy, budget=0.5)


def iterations_needed(tree):
    """Of CFR+, on the game without its symmetries, where it takes about the same steps."""
    form, rounds, mean_gain = tree.quotient.form, 0, np.inf
    style = Style(form, [hn.RegretMatching(plus=True)] * 2, False, False, True, 1.0, 0)
    table = TreeTable(style, 0)
    while mean_gain > 1e-4 * (tree.high - tree.low)[0]:
        table.play(rounds, following := rounds + 1 + rounds // 20)
        rounds, mean_gain = following, table.measure(following)[GAIN].mean()
    return rounds


def highs(tree):
    form = tree.form
    flows, (slopes,) = flow_matrix(form), form.payoffs.slopes(np.ones(form.size))
    first, second = form.of_player(0), form.of_player(1)
    hers, his = (flows[:, own][abs(flows[:, own]).sum(axis=1) > 0] for own in (first, second))
    cost = np.eye(1, first.stop + his.shape[0], first.stop)[0]
    upper = sparse.hstack([slopes.tocsr()[second, first], -his.T])
    equal = sparse.hstack([hers, sparse.csr_array((hers.shape[0], his.shape[0]))])
    limits = upper, np.zeros(upper.shape[0]), equal, np.eye(1, hers.shape[0])[0]
    bounds = np.repeat([[0, np.inf], [-np.inf, np.inf]], [first.stop, his.shape[0]], axis=0)
    options = {"time_limit": HIGHS_LIMIT}
    seconds = once(solve := lambda: linprog(cost, *limits, bounds, options=options))
    return best(solve, 2) if seconds < 0.5 else seconds


def rows():
    loose, tight = [], []
    for title, (ours, theirs) in GAMES.items():
        game = in_turns(theirs)
        if ours:
            walking = best(lambda: walk(game), budget=0.3)  # noqa: B023
            building = best(ours, 50, 0.3)
            yield Row(f"Build {title}", building, "Walking OpenSpiel's", walking, 5)
        tree = ours() if ours else hn.as_game(game)
        peer = iteration(game) * iterations_needed(tree)
        loose.append(Row(f"{title} to 1e-4", solving(tree, 1e-4), "OpenSpiel CFR+", peer))
        tight.append(Row(f"{title} to 1e-9", solving(tree, 1e-9), "HiGHS", highs(tree), 0.7))
    yield from [*loose, mean_of(loose, "Trees to 1e-4, mean", "OpenSpiel CFR+", None)]
    yield from [*tight, mean_of(tight, "Trees to 1e-9, mean", "HiGHS", 2)]

    ours = best(lambda: hn.solve(hn.games.leduc(3), "coarse", tol=1e-4), budget=0)
    solver = pyspiel.CFRPlusSolver(in_turns("leduc_poker(players=3)"))
    three = 3 * once(solver.evaluate_and_update_policy)
    yield Row(
        "Three-player Leduc, built and coarse to 1e-4", ours, "3 OpenSpiel iterations", three, 1
    )

    grid, fifteen = np.linspace(0, 1, 100), 15 * iteration(in_turns("leduc_poker"))
    for title, step in ("equal", 0), ("unequal", 0.25):
        auction = hn.games.private_auction([grid * (1 + step * k) for k in range(5)], grid)
        job = f"Five {title} bidders, 100 values and bids, to 1e-4"
        yield Row(job, solving(auction, 1e-4), "15 OpenSpiel Leduc iterations", fifteen, 1)
