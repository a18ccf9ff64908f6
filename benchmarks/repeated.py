"""A round of repeated play, and the start of a process."""

import functools
import os
import tempfile

import jax
import jax.numpy as jnp
import numpy as np
from open_spiel.python.algorithms import regret_matching

import hannan as hn
from benchmarks.timing import Row, best, once, python, side_by_side

jax.config.update("jax_enable_x64", True)


@functools.partial(jax.jit, static_argnums=(3, 4))
def jax_hedge(a, b, key, rounds, runs):
    """A tuned loop: it inverts uniforms drawn ahead, which is far quicker than `categorical`."""

    def draw(totals, t, chance):
        logits = 2 * jnp.sqrt(jnp.log(len(totals)) / t) * totals
        return jnp.minimum((jnp.cumsum(jax.nn.softmax(logits)) < chance).sum(), len(totals) - 1)

    def step(state, given):
        (x, y, joint), (t, chances) = state, given
        i, j = draw(x, t, chances[0]), draw(y, t, chances[1])
        return (x + a[:, j], y + b[i], joint.at[i, j].add(1)), None

    def one_run(chances):
        start = jnp.zeros(a.shape[0]), jnp.zeros(a.shape[1]), jnp.zeros(a.shape)
        return jax.lax.scan(step, start, (jnp.arange(1.0, rounds + 1), chances))[0]

    chances = jax.random.uniform(key, (runs, rounds, 2))
    return one_run(chances[0]) if runs == 1 else jax.vmap(one_run)(chances)


def hedge(shape, runs, rounds, target):
    game = hn.games.random(shape)
    job = f"Hedge round, {shape[0]} x {shape[1]}, {runs} run{'s' * (runs > 1)}"
    inputs = *game.payoffs, jax.random.key(0), rounds // 2, runs
    ours, theirs = side_by_side(
        lambda: hn.play(game, hn.Hedge(), rounds, runs=runs, seed=0),
        lambda: jax.block_until_ready(jax_hedge(*inputs)),
        repeats=4,
    )
    return Row(job, ours / rounds / runs, "tuned JAX", theirs / (rounds // 2) / runs, target)


def expected(n, target):
    game = hn.games.random((n, n))
    ours, theirs = side_by_side(
        lambda: hn.play(game, hn.RegretMatching(), 500_000, feedback="expected"),
        lambda: regret_matching.regret_matching(np.array(game.payoffs), iterations=5000),
    )
    job = f"Regret matching round, expected, {n} x {n}"
    return Row(job, ours / 500_000, "OpenSpiel", theirs / 5000, target)


def rows():
    shapes = [(2, 2), (3, 3), (4, 4), (7, 5), (10, 10), (16, 16), (30, 7), (40, 40), (100, 100)]
    yield from (hedge(shape, 1, 300_000, 1 if shape == (2, 2) else 8) for shape in shapes)
    yield from (hedge(shape, 256, 8000, 3) for shape in shapes)
    yield from (expected(10, 200), expected(100, 10))
    floor, command = best(python("-c", "import numba")), ("-m", "hannan", "play", "shapley")
    yield Row(
        "`hannan play`, whole process", best(python(*command)), "`import numba`", floor, 1 / 2.5
    )
    with tempfile.TemporaryDirectory() as cache:
        cold = once(python(*command, env=os.environ | {"NUMBA_CACHE_DIR": cache}))
    yield Row("`hannan play`, first use", cold, "`import numba`", floor, 1 / 20)
    yield Row("`hannan --help`", best(python("-m", "hannan", "--help")), "`import numba`", floor, 1)
