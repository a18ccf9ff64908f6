"""The other ways in, beside plain NumPy."""

import string

import numpy as np

import hannan as hn
from benchmarks.timing import Row, best


def numpy_play(tables, rounds, expected):
    rng, shape = np.random.default_rng(0), tables.shape[1:]
    totals, joint = [np.zeros(n) for n in shape], np.zeros(shape)
    axes = string.ascii_lowercase[: len(shape)]
    for t in range(1, rounds + 1):
        weights = [np.exp((x - x.max()) / t**0.5) for x in totals]
        strategies = [w / w.sum() for w in weights]
        if expected:
            joint += np.einsum(",".join(axes) + "->" + axes, *strategies)
        else:
            joint[
                drawn := tuple(p.cumsum().searchsorted(rng.random() * 0.999) for p in strategies)
            ] += 1
        for k, own in enumerate(totals):
            if not expected:
                own += tables[k][(*drawn[:k], slice(None), *drawn[k + 1 :])]
                continue
            paid = np.moveaxis(tables[k], k, 0)
            for p in reversed(strategies[:k] + strategies[k + 1 :]):
                paid = paid @ p
            own += paid


def playing(shape, feedback, rounds):
    game = hn.games.random(shape)
    ours = best(lambda: hn.play(game, "hedge", rounds, feedback=feedback)) / rounds
    theirs = best(lambda: numpy_play(game.payoffs, 500, feedback == "expected")) / 500
    return Row(f"Hedge round, {feedback}, {' x '.join(map(str, shape))}", ours, "NumPy", theirs, 2)


def numpy_gap(tables, joint):
    for k, n in enumerate(joint.shape):
        told, paid = (np.moveaxis(x, k, 0).reshape(n, -1) for x in (joint, tables[k]))
        gains = told @ paid.T
        (gains - gains.diagonal()[:, None]).max(1).sum()


def checking(shape):
    game, joint = hn.games.random(shape), np.full(shape, 1 / np.prod(shape))
    ours, theirs = (
        best(lambda: hn.check(game, joint).gap("correlated")),
        best(lambda: numpy_gap(game.payoffs, joint)),
    )
    return Row(f"`check`, {' x '.join(map(str, shape))}", ours, "NumPy, unchecked", theirs)


def numpy_replay(losses):
    past = losses.cumsum(0) - losses
    past -= past.min(1, keepdims=True)
    weights = np.exp(
        past * (-2 * np.sqrt(np.log(losses.shape[1]) / np.arange(1, len(past) + 1)))[:, None]
    )
    return weights / weights.sum(1, keepdims=True)


def replaying(shape):
    losses = np.random.default_rng(0).random(shape)
    ours, theirs = best(lambda: hn.replay(hn.Hedge(), losses)), best(lambda: numpy_replay(losses))
    return Row(
        f"`replay` of Hedge, {shape[0]:,} x {shape[1]:,}",
        ours,
        "NumPy, all rounds at once",
        theirs,
        2 if shape[0] > 100 else None,
    )


def rows():
    for shape in (5, 4, 3), (4,) * 6, (2, 3000), (1500, 1500), (40, 40, 40):
        yield playing(shape, "sampled", 50_000)
        yield playing(shape, "expected", max(500, 10**8 // int(np.prod(shape)) // 10))
    yield from map(checking, [(3, 3), (30, 30, 30), (1000, 1000)])
    yield from map(replaying, [(100, 5), (1_000_000, 5), (10_000, 1000)])
